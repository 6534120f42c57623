package links

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
)

// sampleRows is about how many rows a pass samples on its way to a deep page.
const sampleRows = link.MaxKept / 2

// Numbered is List for pages that have numbers. It returns query.Limit links after the first skip of an
// order, and how many the whole list has. It ignores the query's cursor, and never gives a partial list.
func (s *Service) Numbered(ctx context.Context, caller auth.Caller, query Query, order link.Order, skip int) (_ []link.Link, total int, _ error) {
	if skip < 0 {
		return nil, 0, refusal.BadInput("a page cannot start before the first link")
	}
	query.Cursor, query.AllowPartial, skip = "", false, min(skip, math.MaxInt32)
	query, err := s.checkQuery(query)
	if err != nil {
		return nil, 0, err
	}
	scans, err := s.scans(caller, query, query.prefix)
	if err != nil || len(scans) == 0 {
		return nil, 0, err
	}
	if site, path, ok := s.ShortLink(query.Text, query.Host); ok && len(strings.Fields(query.Text)) == 1 {
		visited, err := s.listVisited(ctx, caller, query, site, path)
		return Cut(visited.Links, skip, query.Limit), len(visited.Links), err
	}
	query.Text = s.withBareSlugs(query.Text, query.Host)
	everything := caller.IsAdmin() && query.Team == "" && len(query.Tags) == 0 && !query.Deleted && !query.isSelective(query.filter())

	// The index answers for a short list, and for the first pages of all links, whose number the replicas keep.
	first := query
	first.Limit = max(minTrial, s.newIndexTrial().entries/2)
	if everything && order == (link.Order{}) && skip+query.Limit <= max(first.Limit, MaxPageLinks) {
		first.Limit = skip + query.Limit
	} else if everything {
		first.Limit = 0
	}
	if first.Limit > 0 {
		read, err := s.readIndex(ctx, caller, first, scans, "")
		switch {
		case err != nil:
			return nil, 0, err
		case read.ended:
			return Cut(sorted(read.links, order), skip, query.Limit), len(read.links), nil
		case everything && len(read.links) == first.Limit:
			count, err := s.store.Count(ctx)
			return read.links[skip:], int(count), err
		}
	}
	pass, err := newPass(caller, query)
	if err != nil {
		return nil, 0, err
	}
	pass.Order = order
	rows, total, err := seek(pass, skip, query.Limit, func(pass link.Pass) (*link.Result, error) { return s.run(ctx, pass) })
	if err != nil {
		return nil, 0, err
	}
	page, err := s.readRows(ctx, caller, query, rows)
	return page, total, err
}

// Cut returns up to limit items after the first skip, which may be negative.
func Cut[T any](all []T, skip, limit int) []T {
	return all[min(max(skip, 0), len(all)):min(max(skip+limit, 0), len(all))]
}

func sorted(links []link.Link, order link.Order) []link.Link {
	positions := make(map[link.Name]string, len(links))
	for i := range links {
		positions[links[i].Name] = order.Position(&links[i])
	}
	slices.SortFunc(links, func(a, b link.Link) int { return strings.Compare(positions[a.Name], positions[b.Name]) })
	return links
}

// seek returns limit rows after the first skip, in bounded memory. A pass cannot keep all the rows before a deep page.
// So it samples them, and the next starts at a row that is very likely a little before the page, as in Floyd and
// Rivest's selection. Every pass counts the rows before its start, so the estimates decide the cost and not the page.
func seek(pass link.Pass, skip, limit int, run func(link.Pass) (*link.Result, error)) (_ []link.Row, total int, _ error) {
	var earlier []byte // the start before the latest estimate
	ahead := skip      // about how many rows lie between the start and the page
	for margin := 3.0; ; {
		if pass.OneIn, pass.Keep = 1, ahead+limit; pass.Keep > link.MaxKept {
			pass.OneIn, pass.Keep = uint64(ahead/sampleRows+1), link.MaxKept
		}
		result, err := run(pass)
		if err != nil || skip >= result.Total {
			return nil, result.Total, err
		}
		rows := result.Rows()
		switch ahead = skip - result.Before; {
		case ahead < 0:
			pass.After, earlier, ahead, margin = earlier, nil, skip, margin+1
		case pass.OneIn == 1 && (ahead+limit <= len(rows) || result.Before+len(rows) == result.Total):
			return Cut(rows, ahead, limit), result.Total, nil
		default:
			expected := float64(ahead) / float64(pass.OneIn)
			spread := margin * math.Sqrt(expected*(1-1/float64(pass.OneIn)))
			if passed := min(int(expected-spread), len(rows)); passed > 0 {
				earlier, pass.After = pass.After, []byte(rows[passed-1].Position)
				ahead = int((expected - float64(passed) + spread) * float64(pass.OneIn))
			}
		}
	}
}
