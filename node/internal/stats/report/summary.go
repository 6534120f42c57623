package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// spareCandidates is read besides those that a survey ranks first, since its counts are rough.
const spareCandidates = 50

// Question says which clicks to add up.
type Question struct {
	clicks.Range
	Filter Filter
	// Top is how many of the most clicked links to name.
	Top int
}

// undated reports whether imported clicks, which have no time and no traits, are among those asked for.
func (q Question) undated() bool { return q.From.IsZero() && q.To.IsZero() && q.Filter.IsZero() }

// Summary is the clicks of some links.
type Summary struct {
	*clicks.Report
	Links  int
	Oldest time.Time // when the first of them was made; zero if there are none
	Top    []Counted
	AsOf   time.Time // when the survey that it comes from began; zero if there was none

	shares       []clicks.Share
	destinations destinations
}

// Sum reads each of some links, which the caller has been allowed to read.
func (s *Service) Sum(ctx context.Context, links []link.Link, asked Question) (*Summary, error) {
	summary := &Summary{Report: clicks.NewReport(asked.Range, asked.Filter.passes()), Links: len(links)}
	counted := make([]Counted, len(links))
	if err := clicks.ReadEach(ctx, s.store, idsOf(links), func(i int, past *clicks.History) {
		if counted[i] = (Counted{links[i], summary.Add(past)}); asked.undated() {
			counted[i].Clicks = past.AllClicks()
		}
		summary.Oldest = earliest(summary.Oldest, links[i].CreatedAt)
	}); err != nil {
		return nil, err
	}
	counted = slices.DeleteFunc(counted, func(c Counted) bool { return c.Clicks == 0 })
	slices.SortFunc(counted, func(a, b Counted) int {
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Slug, b.Slug))
	})
	summary.Top = counted[:min(len(counted), asked.Top)]
	return summary, s.nameDestinations(ctx, summary, counted)
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

func (s *Service) nameDestinations(ctx context.Context, summary *Summary, busiest []Counted) error {
	summary.shares, summary.destinations = summary.Traits(), destinations{}
	for _, share := range summary.shares {
		summary.destinations.want(share.Trait)
	}
	return s.name(ctx, summary.destinations, linksOf(busiest))
}

func linksOf(counted []Counted) []link.Link {
	links := make([]link.Link, len(counted))
	for i := range counted {
		links[i] = counted[i].Link
	}
	return links
}

// gatherIfFew returns a query's links unless there are over Limits.Summed. It reads none if a survey has shown that.
func (s *Service) gatherIfFew(ctx context.Context, caller auth.Caller, query links.Query, selection links.Selection) (_ []link.Link, few bool, _ error) {
	if s.surveys.knowsOver(s.limits.Summed, selection) {
		return nil, false, nil
	}
	return s.gather(ctx, caller, query, s.limits.Summed)
}

// SumAll adds up the links that a caller's query finds, as they are now: a link that changes its tags or team takes all its clicks along.
func (s *Service) SumAll(ctx context.Context, caller auth.Caller, query links.Query, asked Question) (*Summary, error) {
	selection, err := s.links.Select(caller, query)
	if err != nil {
		return nil, err
	}
	found, few, err := s.gatherIfFew(ctx, caller, query, selection)
	if err != nil {
		return nil, err
	}
	if few {
		return s.Sum(ctx, found, asked)
	}
	taken, err := s.surveys.get(ctx, selection, asked.Filter)
	if err != nil {
		return nil, err
	}
	candidates := taken.ranking.first(asked.Top + spareCandidates)
	if !asked.undated() {
		candidates = taken.rollup.Candidates(asked.Range, asked.Top+spareCandidates)
	}
	current, err := s.reread(ctx, selection, candidates)
	if err != nil {
		return nil, err
	}
	leaders, err := s.Sum(ctx, linksOf(current), asked)
	if err != nil {
		return nil, err
	}
	summary := &Summary{Report: taken.rollup.Report(asked.Range), Links: taken.links, Oldest: taken.oldest, Top: leaders.Top, AsOf: taken.asOf}
	return summary, s.nameDestinations(ctx, summary, current)
}

// Miss is a name that people asked for and found no link at.
type Miss struct {
	link.Name
	Visits uint64
}

// Misses returns the visits in a range that found no link, and the names that were asked for most.
func (s *Service) Misses(ctx context.Context, within clicks.Range) (*clicks.Report, []Miss, error) {
	summary, err := s.Sum(ctx, []link.Link{{ID: clicks.Misses}}, Question{Range: within})
	if err != nil {
		return nil, nil, err
	}
	var misses []Miss
	for _, share := range summary.shares {
		if share.Trait.Dimension() == visitor.Path && len(share.Trait.Value()) > 0 {
			misses = append(misses, Miss{link.ParseCompact(string(share.Trait.Value())), share.Clicks})
		}
	}
	return summary.Report, misses, nil
}
