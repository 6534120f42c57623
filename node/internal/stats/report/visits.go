package report

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

const (
	// MaxPageVisits is the most rows of one page.
	MaxPageVisits = 10_000
	// maxRuns bounds the memory of a page that lies deep in the visits of many links.
	maxRuns = 200_000
	// maxRowDestination bounds the bytes of a page, whose every row may repeat a very long one.
	maxRowDestination = 1000
)

// VisitQuery asks for a page of visits. Only Limit is needed.
type VisitQuery struct {
	clicks.Range
	Filter Filter
	NoBots bool
	Cursor string // a VisitPage's Next
	Skip   uint64 // visits to pass over, for numbered pages
	Limit  int    // 1 to MaxPageVisits
}

// VisitPage is visits, newest first.
type VisitPage struct {
	Visits []client.Visit
	Total  uint64 // of all pages, or with a Cursor of those from its quarter hour on
	Next   string // empty at the end
}

// Visits returns a row for each visit to some links, which the caller has been allowed to read.
func (s *Service) Visits(ctx context.Context, links []link.Link, query VisitQuery) (VisitPage, error) {
	if query.Limit < 1 || query.Limit > MaxPageVisits {
		return VisitPage{}, refusal.BadInput("limit is %d; use 1 to %d", query.Limit, MaxPageVisits)
	}
	if query.Cursor != "" {
		var seconds uint64
		if _, err := fmt.Sscanf(query.Cursor, "%10d-%18d\n", &seconds, &query.Skip); err != nil {
			return VisitPage{}, refusal.BadInput("the cursor is not a nextCursor of this list").WithCode(code.CursorInvalid)
		}
		if end := time.Unix(int64(seconds), 0).Add(clicks.Resolution); query.To.IsZero() || end.Before(query.To) {
			query.To = end
		}
	}
	newest := newestRuns{needed: min(query.Skip, 1<<62) + uint64(query.Limit)}
	err := clicks.ReadEach(ctx, s.store, idsOf(links), func(i int, past *clicks.History) { newest.add(&links[i], past, query) })
	if newest.trim(); err != nil {
		return VisitPage{}, err
	} else if newest.overflowed {
		return VisitPage{}, refusal.BadInput("this page lies too far back among so many visits; narrow the range of dates")
	}
	runs, next := newest.page(query.Skip)
	known := destinations{}
	for _, run := range runs {
		known.want(visitor.Find(run.Traits, visitor.Destination))
	}
	if err := s.name(ctx, known, links); err != nil {
		return VisitPage{}, err
	}
	page := VisitPage{Visits: []client.Visit{}, Total: newest.total, Next: next}
	for _, run := range runs {
		page.Visits = append(page.Visits, slices.Repeat([]client.Visit{run.row(known)}, int(run.Visits))...)
	}
	return page, nil
}

// MissedVisits is Visits for those that found no link. A row's slug is the path that was asked for, if that was kept.
func (s *Service) MissedVisits(ctx context.Context, query VisitQuery) (VisitPage, error) {
	return s.Visits(ctx, []link.Link{{ID: clicks.Misses}}, query)
}

func idsOf(links []link.Link) []uint64 {
	ids := make([]uint64, len(links))
	for i := range links {
		ids[i] = links[i].ID
	}
	return ids
}

type linkRun struct {
	clicks.Run
	link *link.Link
}

func (r linkRun) row(known destinations) client.Visit {
	name := r.link.Shown()
	if path := visitor.Find(r.Traits, visitor.Path); path != nil {
		name = link.ParseCompact(string(path.Value()))
	}
	row := client.Visit{Time: r.At, Domain: name.Domain, Slug: name.Slug, Bot: r.Bot, Detailed: r.Combined}
	for i := range lists {
		if trait := visitor.Find(r.Traits, lists[i].dimension); trait != nil {
			*lists[i].field(&row) = lists[i].nameOf(trait, known)
		}
	}
	if len(row.Destination) > maxRowDestination {
		row.Destination = strings.ToValidUTF8(row.Destination[:maxRowDestination], "") + "…"
	}
	return row
}

// newestRuns keeps the runs that hold the newest visits of many histories.
type newestRuns struct {
	needed     uint64 // visits
	total      uint64
	runs       []linkRun
	trimmed    int // how many runs the last trim left
	overflowed bool
}

func (n *newestRuns) add(l *link.Link, past *clicks.History, query VisitQuery) {
	var own uint64
	for run := range past.Runs(query.Range, query.Filter.passes()) {
		if run.Bot && query.NoBots {
			continue
		}
		if own < n.needed && !n.overflowed {
			run.Traits = bytes.Clone(run.Traits) // or it would keep the whole history in memory
			n.runs = append(n.runs, linkRun{run, l})
		}
		own += run.Visits
	}
	if n.total += own; len(n.runs) > 2*n.trimmed+1024 {
		n.trim()
	}
}

// trim sorts the runs, and cuts them off after the visits that are needed.
func (n *newestRuns) trim() {
	slices.SortStableFunc(n.runs, func(a, b linkRun) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.link.ID, b.link.ID)) })
	end := 0
	for left := n.needed; end < len(n.runs) && left > 0; end++ {
		n.runs[end].Visits = min(n.runs[end].Visits, left)
		left -= n.runs[end].Visits
	}
	n.runs, n.trimmed, n.overflowed = n.runs[:end], end, n.overflowed || end > maxRuns
}

// page returns the runs after some visits. The cursor counts from the start of
// a quarter hour, so that visits in later ones do not move it.
func (n *newestRuns) page(skip uint64) (runs []linkRun, next string) {
	var at time.Time
	var inQuarter uint64
	for _, run := range n.runs {
		if !run.At.Equal(at) {
			at, inQuarter = run.At, 0
		}
		inQuarter += run.Visits
		skipped := min(skip, run.Visits)
		if skip, run.Visits = skip-skipped, run.Visits-skipped; run.Visits > 0 {
			runs = append(runs, run)
		}
	}
	if n.total > n.needed {
		next = fmt.Sprintf("%d-%d", at.Unix(), inQuarter)
	}
	return runs, next
}
