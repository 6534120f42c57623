package clicks

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Ranking is the most clicked links since some moment.
type Ranking struct {
	Since time.Time
	Links []Ranked
	// Partial means that a node or a stored summary was out of reach, so a link may be missing.
	Partial bool
	// Unread means that some links are left out, since no majority answered for their clicks.
	Unread bool
}

// Top ranks about limit links, and some to spare, by their clicks in the last
// span of up to a day. The span is stretched to begin on a quarter hour. The
// nodes' summaries only name the links: the counts are those of their histories.
func (c *Counter) Top(ctx context.Context, span time.Duration, limit int) (Ranking, error) {
	now := c.Now()
	from, to := quarterOf(now.Add(-span)), quarterOf(now)+1
	board, partial := c.ask(ctx, question{Quarters: int64(to - from)})
	stored, err := readSummaries(ctx, c.store, from, to)
	partial = partial || err != nil
	for id, link := range stored {
		if link.Count > board[id].Count { // both have the clicks of the nodes that are running
			board[id] = link
		}
	}
	links := board.first(2*limit + 10)
	counts, err := MeasureAvailable(ctx, c.store, idsOf(links), func(past *History) uint64 { return past.points.between(from, to).clicks })
	if err != nil {
		return Ranking{}, err
	}
	for i := range links {
		links[i].Count = *cmp.Or(counts[i], new(uint64))
	}
	links = slices.DeleteFunc(links, func(link Ranked) bool { return link.Count == 0 })
	slices.SortFunc(links, ByCount)
	return Ranking{from.start(), links, partial, slices.Contains(counts, nil)}, nil
}
