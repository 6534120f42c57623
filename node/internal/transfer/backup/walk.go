package backup

import (
	"context"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

// Walk visits all that belongs in a backup of a running cluster. Recent clicks
// move from a pack to their link's tallies, and the pack is then blanked. A
// single pass could see the link before that and the pack after, so packs go first.
func Walk(ctx context.Context, cluster func(context.Context, kv.Visitor) error, visit kv.Visitor) error {
	tallies := func(packs bool) func(kv.Tally) error {
		return func(tally kv.Tally) error {
			if clicks.IsPackKey(tally.Key) != packs {
				return nil
			}
			return visit.Tally(tally)
		}
	}
	if err := cluster(ctx, kv.Visitor{Tally: tallies(true)}); err != nil {
		return err
	}
	return cluster(ctx, backedUp(kv.Visitor{Entry: visit.Entry, Tally: tallies(false)}))
}
