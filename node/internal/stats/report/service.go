package report

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

const concurrentReads = 64

// Limits says how many links are read for one request. Past them, answers come from a survey.
type Limits struct{ Summed, Ranked int }

// DefaultLimits ranks fewer than it sums, since every page of a list needs the order again.
var DefaultLimits = Limits{Summed: 20_000, Ranked: 2000}

// Service is one node's reports.
type Service struct {
	store   *kv.Store
	links   *links.Service
	now     func() time.Time
	limits  Limits
	log     *slog.Logger
	surveys surveys
}

// NewService returns a service, which needs Run for selections past its limits.
func NewService(store *kv.Store, service *links.Service, now func() time.Time, limits Limits, log *slog.Logger) *Service {
	return &Service{
		store: store, links: service, now: now, limits: limits, log: log,
		surveys: surveys{byKey: map[string]*subject{}, wake: make(chan struct{}, 1)},
	}
}

// Counted is a link and its clicks.
type Counted struct {
	link.Link
	Clicks uint64
}

// Totals returns the clicks that each link has ever had, with those imported and without bots.
func (s *Service) Totals(ctx context.Context, links []link.Link) ([]Counted, error) {
	totals, err := clicks.Totals(ctx, s.store, idsOf(links))
	counted := make([]Counted, len(links))
	for i, l := range links {
		counted[i] = Counted{l, totals[i]}
	}
	return counted, err
}

// Gather returns the links that a caller's query finds, or the newest of them if there are too many to read at once.
// It ignores the query's cursor and limit.
func (s *Service) Gather(ctx context.Context, caller auth.Caller, query links.Query) (found []link.Link, all bool, err error) {
	return s.gather(ctx, caller, query, s.limits.Summed)
}

func (s *Service) gather(ctx context.Context, caller auth.Caller, query links.Query, limit int) (found []link.Link, all bool, err error) {
	query.Cursor, query.Limit = "", min(limit+1, links.MaxPageLinks)
	// A search's pages may be short, so their number is bounded too.
	for range limit/links.MaxPageLinks + 5 {
		page, err := s.links.List(ctx, caller, query)
		if err != nil {
			return nil, false, err
		}
		if found = append(found, page.Links...); len(found) > limit {
			return found[:limit], false, nil
		}
		if query.Cursor = page.Next; page.Next == "" {
			return found, true, nil
		}
	}
	return found, false, nil
}

// reread returns the ranked links as they are now, less those that have left the selection.
func (s *Service) reread(ctx context.Context, selection links.Selection, ranked []clicks.Ranked) ([]Counted, error) {
	counted := make([]Counted, len(ranked))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(concurrentReads)
	for i, rank := range ranked {
		reads.Go(func() error {
			l, err := s.links.Get(ctx, link.ParseCompact(rank.Slug))
			if err != nil && !refusal.Is(err, refusal.Gone) && !refusal.Is(err, refusal.NotFound) {
				return err
			}
			if l.ID == rank.Link && selection.Has(l) {
				counted[i] = Counted{l, rank.Count}
			}
			return nil
		})
	}
	err := reads.Wait()
	return slices.DeleteFunc(counted, func(c Counted) bool { return c.ID == 0 }), err
}

func compactName(l *link.Link) string {
	if l.Domain == "" {
		return l.Slug
	}
	return string(l.AppendCompact(nil))
}
