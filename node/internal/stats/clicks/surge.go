package clicks

import (
	"context"
	"slices"
)

// surgeLinks is slotLinks for the last minute on a node that watches for surges,
// and the most that one question names.
const surgeLinks = 2048

// WatchSurges makes the counter follow more links for Surging, which takes up to 5 MiB.
func (c *Counter) WatchSurges() { c.trends.follow(surgeLinks) }

// Surging returns the links, except those to skip, that had at least that many visits in the
// last minute across the cluster, bots included. It asks the other nodes only about links of which
// this one has seen its even share, as at least one must have. crowded means that
// more links were visited than it can follow, so that it may have missed some.
func (c *Counter) Surging(ctx context.Context, visits uint64, skip func(link uint64) bool) (surging []Ranked, crowded bool) {
	members := uint64(c.store.Metrics().Members)
	own, unseen := c.trends.lastMinute(c.Now())
	crowded = unseen*members >= visits
	for id, link := range own {
		if link.Count*members < visits || skip(id) {
			delete(own, id)
		}
	}
	if len(own) == 0 {
		return nil, crowded
	}
	surging = own.first(surgeLinks)
	board, _ := c.ask(ctx, question{Links: idsOf(surging)})
	for i, link := range surging {
		surging[i].Count = max(link.Count, board[link.Link].Count)
	}
	return slices.DeleteFunc(surging, func(link Ranked) bool { return link.Count < visits }), crowded
}
