package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

// maxUnrankedPages bounds the reading of a list for the links that a ranking lacks.
const maxUnrankedPages = 300

// ClickOrder is an order by visits of all time. Past Limits.Ranked it comes from a survey, which counts no bots.
type ClickOrder struct{ WithBots, Ascending bool }

// NumberedByClicks is links.Service.Numbered for a ClickOrder. It ignores the query's cursor and limit.
func (s *Service) NumberedByClicks(ctx context.Context, caller auth.Caller, query links.Query, order ClickOrder, skip, limit int) (_ []link.Link, total int, _ error) {
	query.Cursor, query.Limit = "", 1
	_, total, err := s.links.Numbered(ctx, caller, query, link.Order{}, 0)
	if err != nil || skip >= total {
		return nil, total, err
	}
	if total <= s.limits.Ranked {
		found, all, err := s.Gather(ctx, caller, query)
		if err != nil {
			return nil, 0, err
		}
		if all {
			err := s.sortByClicks(ctx, found, order)
			return links.Cut(found, skip, limit), len(found), err
		}
	}
	query.UnexpiredAt = query.UnexpiredAt.Truncate(clicks.Resolution) // or each request would need a survey of its own
	selection, err := s.links.Select(caller, query)
	if err != nil {
		return nil, 0, err
	}
	taken, err := s.surveys.get(ctx, selection, Filter{})
	if err != nil {
		return nil, 0, err
	}
	page, err := s.numberedByRanking(ctx, selection, taken.ranking, order.Ascending, skip, limit)
	return page, total, err
}

// sortByClicks keeps the order of links that have equal counts.
func (s *Service) sortByClicks(ctx context.Context, found []link.Link, order ClickOrder) error {
	counts, err := s.Counts(ctx, found)
	visits := make(map[uint64]uint64, len(found))
	for i, count := range counts {
		if visits[found[i].ID] = count.Clicks; order.WithBots {
			visits[found[i].ID] += count.Bots
		}
	}
	slices.SortStableFunc(found, func(a, b link.Link) int {
		if order.Ascending {
			return cmp.Compare(visits[a.ID], visits[b.ID])
		}
		return cmp.Compare(visits[b.ID], visits[a.ID])
	})
	return err
}

// numberedByRanking puts the links that are not ranked, newest first, at the end that has the fewest clicks.
func (s *Service) numberedByRanking(ctx context.Context, selection links.Selection, ranked ranking, ascending bool, skip, limit int) ([]link.Link, error) {
	if !ascending {
		first, err := s.reread(ctx, selection, links.Cut(ranked.order, skip, limit))
		if err != nil {
			return nil, err
		}
		rest, _, err := s.unranked(ctx, selection, ranked, skip-len(ranked.order), limit)
		return append(linksOf(first), rest...), err
	}
	first, passed, err := s.unranked(ctx, selection, ranked, skip, limit)
	if err != nil {
		return nil, err
	}
	end := len(ranked.order) - (skip - passed)
	rest, err := s.reread(ctx, selection, links.Cut(ranked.order, end-limit, limit))
	slices.Reverse(rest)
	return append(first, linksOf(rest)...), err
}

// unranked cuts a page from the links that are not ranked. It has read skip+limit of them or more, unless there are no more.
func (s *Service) unranked(ctx context.Context, selection links.Selection, ranked ranking, skip, limit int) (page []link.Link, read int, _ error) {
	query := selection.Query
	query.Limit = links.MaxPageLinks
	for pages := 0; read < skip+limit && (pages == 0 || query.Cursor != ""); pages++ {
		if pages == maxUnrankedPages || skip > maxUnrankedPages*links.MaxPageLinks {
			return nil, 0, refusal.BadInput("this page lies too far down the order by visits; add a filter, or use another order")
		}
		listed, err := s.links.List(ctx, selection.Caller, query)
		if err != nil {
			return nil, 0, err
		}
		rest := slices.DeleteFunc(listed.Links, ranked.has)
		page, read, query.Cursor = append(page, links.Cut(rest, skip-read, limit)...), read+len(rest), listed.Next
	}
	return page, read, nil
}
