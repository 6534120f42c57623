package clicks

import (
	"context"
	"errors"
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

var errRestoreBegan = errors.New("a restore has begun")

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
		c.report(ctx, "fold", c.fold(ctx))
		return foldEvery
	}
	return timeToSettle
}

// fold turns each link's old tallies into its history, and drops old blanks. A pass
// can take hours, and gives up once what it has read may be a part of a new restore.
func (c *Counter) fold(ctx context.Context) error {
	return c.store.Fold(ctx, uint64(quarterOf(c.now().Add(-foldAfter))), foldedDetail, func() error {
		restore, err := c.lastRestore(ctx, c.store)
		if err == nil && restore != c.seenRestore {
			return errRestoreBegan
		}
		return err
	})
}

func foldedDetail(tallies []kv.Tally) []byte {
	if tallies[0].Key[0] != linkKeyPrefix {
		return nil
	}
	past, err := historyOf(tallies)
	if err != nil && tallies[0].Origin == 0 {
		// A merge cannot refuse. Better to lose these hours than a history that a newer build wrote.
		return tallies[0].Detail
	}
	return past.fold()
}
