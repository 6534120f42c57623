package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

// These serve while some partitions lack a majority.

// AvailableTotals is Totals with nil for a link whose clicks cannot be read.
func (s *Service) AvailableTotals(ctx context.Context, links []link.Link) ([]*uint64, error) {
	return clicks.MeasureAvailable(ctx, s.store, idsOf(links), (*clicks.History).AllClicks)
}

// RankAvailable returns the query.Limit highest by a measure, among the newest links in reach whose clicks can be read.
func (s *Service) RankAvailable(ctx context.Context, caller auth.Caller, query links.Query, of func(*clicks.History) uint64) (ranked []Counted, _ error) {
	query.AllowPartial = true
	found, _, err := s.gather(ctx, caller, query, s.limits.Ranked)
	if err != nil {
		return nil, err
	}
	counts, err := clicks.MeasureAvailable(ctx, s.store, idsOf(found), of)
	for i, count := range counts {
		if count != nil {
			ranked = append(ranked, Counted{found[i], *count})
		}
	}
	slices.SortStableFunc(ranked, func(a, b Counted) int { return cmp.Compare(b.Clicks, a.Clicks) })
	return ranked[:min(len(ranked), query.Limit)], err
}
