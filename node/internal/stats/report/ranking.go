package report

import (
	"context"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

// maxRanked is how many links of a selection are put in order. The rest follow them, newest first.
const maxRanked = 100_000

// A cursor starts with the part of the list that it is in.
const (
	inRanking = "r" // then the last link's clicks, a dot, and its name in base64
	inRest    = "n" // then a cursor of links.List
)

// ranking is the most clicked links of a selection.
type ranking struct {
	order []clicks.Ranked
	ids   []uint64 // sorted
}

func newRanking(leaders *clicks.Leaders) ranking {
	r := ranking{order: slices.Clone(leaders.Sorted())}
	for _, rank := range r.order {
		r.ids = append(r.ids, rank.Link)
	}
	slices.Sort(r.ids)
	return r
}

func (r ranking) first(limit int) []clicks.Ranked { return r.order[:min(limit, len(r.order))] }

func (r ranking) has(l link.Link) bool {
	_, found := slices.BinarySearch(r.ids, l.ID)
	return found
}

// after returns the links that follow a cursor. It holds a place in the order and no index, so it works with another node's ranking too.
func (r ranking) after(cursor string) ([]clicks.Ranked, error) {
	if cursor == "" {
		return r.order, nil
	}
	place, ok := strings.CutPrefix(cursor, inRanking)
	count, encoded, _ := strings.Cut(place, ".")
	name, badName := base64.RawURLEncoding.DecodeString(encoded)
	number, badNumber := strconv.ParseUint(count, 10, 64)
	if !ok || badName != nil || badNumber != nil {
		return nil, refusal.BadInput("the cursor is not a nextCursor of this list; keep sort the same from page to page").WithCode(code.CursorInvalid)
	}
	i, found := slices.BinarySearchFunc(r.order, clicks.Ranked{Slug: string(name), Count: number}, clicks.ByCount)
	if found {
		i++
	}
	return r.order[i:], nil
}

func cursorAfter(rank clicks.Ranked) string {
	return inRanking + strconv.FormatUint(rank.Count, 10) + "." + base64.RawURLEncoding.EncodeToString([]byte(rank.Slug))
}

// RankedPage is links, most clicked first. It may be short or empty and still have a Next.
type RankedPage struct {
	Links []Counted
	Next  string    // empty at the end
	AsOf  time.Time // as Summary.AsOf
}

// ByClicks is links.Service.List in the order of all-time clicks. The links with none come last, newest first.
func (s *Service) ByClicks(ctx context.Context, caller auth.Caller, query links.Query) (page RankedPage, err error) {
	if query.Limit < 1 || query.Limit > links.MaxPageLinks {
		return page, refusal.BadInput("limit is %d; use 1 to %d", query.Limit, links.MaxPageLinks)
	}
	selection, err := s.links.Select(caller, query)
	if err != nil {
		return page, err
	}
	var ranked ranking
	if ranked, page.AsOf, err = s.rank(ctx, selection); err != nil {
		return page, err
	}
	restCursor, inTheRest := strings.CutPrefix(query.Cursor, inRest)
	if !inTheRest {
		following, err := ranked.after(query.Cursor)
		if err != nil {
			return page, err
		}
		taken := following[:min(len(following), query.Limit)]
		if page.Links, err = s.reread(ctx, selection, taken); err != nil {
			return page, err
		}
		if len(taken) < len(following) {
			page.Next = cursorAfter(taken[len(taken)-1])
			return page, nil
		}
		restCursor = ""
	}
	query.Cursor = restCursor
	return s.addRest(ctx, caller, query, ranked, page)
}

// maxRestPages bounds the work of passing over ranked links.
const maxRestPages = 20

// addRest fills a page with links that are not ranked.
func (s *Service) addRest(ctx context.Context, caller auth.Caller, query links.Query, ranked ranking, page RankedPage) (RankedPage, error) {
	var rest []link.Link
	room := query.Limit - len(page.Links)
	page.Next = inRest + query.Cursor
	for pages := 0; pages < maxRestPages && page.Next != ""; pages++ {
		// A page that is too long cannot be cut, since its cursor is after its end. It is asked for again.
		listed, err := s.links.List(ctx, caller, query)
		if err != nil {
			return page, err
		}
		if fitting := fitting(listed.Links, ranked, room-len(rest)); fitting == 0 && len(listed.Links) > 0 {
			break
		} else if fitting < len(listed.Links) {
			query.Limit = fitting
			continue
		}
		rest = append(rest, slices.DeleteFunc(listed.Links, ranked.has)...)
		if query.Cursor, query.Limit, page.Next = listed.Next, links.MaxPageLinks, inRest+listed.Next; listed.Next == "" {
			page.Next = ""
		} else if len(rest) == room {
			break
		}
	}
	counted, err := s.Totals(ctx, rest)
	page.Links = append(page.Links, counted...)
	return page, err
}

// fitting returns how many of the first links have no more than room that are not ranked.
func fitting(listed []link.Link, ranked ranking, room int) int {
	for i, l := range listed {
		if !ranked.has(l) {
			if room--; room < 0 {
				return i
			}
		}
	}
	return len(listed)
}

func (s *Service) rank(ctx context.Context, selection links.Selection) (_ ranking, asOf time.Time, _ error) {
	if !s.surveys.knowsOver(s.limits.Ranked, selection) {
		found, all, err := s.gather(ctx, selection.Caller, selection.Query, s.limits.Ranked)
		if err != nil {
			return ranking{}, asOf, err
		}
		if all {
			counted, err := s.Totals(ctx, found)
			leaders := clicks.Leaders{Keep: maxRanked}
			for i := range counted {
				leaders.Add(clicks.Ranked{Link: counted[i].ID, Slug: compactName(&counted[i].Link), Count: counted[i].Clicks})
			}
			return newRanking(&leaders), asOf, err
		}
	}
	taken, err := s.surveys.get(ctx, selection, Filter{})
	if err != nil {
		return ranking{}, asOf, err
	}
	return taken.ranking, taken.asOf, nil
}
