package clicks

import (
	"context"
	"time"

	"github.com/slugring/slugring/kv"
)

const (
	// foldAfter is how late visits can be delivered, since a fold turns away what it covers.
	foldAfter = 24 * time.Hour
	foldEvery = 6 * time.Hour
	// timeToSettle passes before a fold where packs may be days old: after a start, and after a restore.
	timeToSettle = time.Hour
)

// Restore is the state of the latest restore into the cluster, and zero if there was none.
type Restore struct {
	Version    uint64 // grows when one begins or finishes
	Unfinished bool
}

// LastRestore reads that state from the cluster.
type LastRestore func(context.Context, *kv.Store) (Restore, error)

// foldUnlessRestoring returns how long to wait before the next call. A restore
// brings old tallies in no order of time, and a fold would turn the rest away.
func (c *Counter) foldUnlessRestoring(ctx context.Context) time.Duration {
	restore, err := c.lastRestore(ctx, c.store)
	switch {
	case err != nil:
		c.report(ctx, "fold", err)
	case restore.Unfinished:
		c.logger.Warn("old click counts are not compacted while a restore is unfinished; if it was interrupted, run it again")
	case restore != c.seenRestore:
		c.seenRestore = restore
	default:
		c.report(ctx, "fold", fold(ctx, c.store, c.now()))
		return foldEvery
	}
	return timeToSettle
}

// fold turns each link's old tallies into its history, and drops old blanks.
func fold(ctx context.Context, store *kv.Store, now time.Time) error {
	return store.Fold(ctx, uint64(quarterOf(now.Add(-foldAfter))), func(tallies []kv.Tally) []byte {
		if tallies[0].Key[0] != linkKeyPrefix {
			return nil
		}
		past, err := historyOf(tallies)
		if err != nil && tallies[0].Origin == 0 {
			// A merge cannot refuse. Better to lose these hours than a history that a newer build wrote.
			return tallies[0].Detail
		}
		return past.fold()
	})
}
