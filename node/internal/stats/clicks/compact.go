package clicks

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/slugring/slugring/kv"
)

const (
	// compactAfter is how late visits can be delivered, since a compaction refuses what it covers.
	compactAfter = 24 * time.Hour
	compactEvery = 6 * time.Hour
	// compactDelay passes before a compaction where packs may be days old: after a start, and after a restore.
	compactDelay = time.Hour
)

var errRestoreBegan = errors.New("a restore has begun")

// Restore is the state of the latest restore into the cluster, and zero if there was none.
type Restore struct {
	Version    uint64 // grows when one begins or finishes
	Unfinished bool
}

// LastRestore reads that state from the cluster.
type LastRestore func(context.Context, *kv.Store) (Restore, error)

// compactUnlessRestoring returns how long to wait before the next call. A restore
// brings old tallies in no order of time, and a compaction would refuse the rest.
func (c *Counter) compactUnlessRestoring(ctx context.Context) time.Duration {
	restore, err := c.lastRestore(ctx, c.store)
	switch {
	case err != nil:
		c.report(ctx, "compact", err)
	case restore.Unfinished:
		c.logger.Warn("old click counts are not compacted while a restore is unfinished; if it was interrupted, run it again")
	case restore != c.seenRestore:
		c.seenRestore = restore
	default:
		if err = c.Compact(ctx); !errors.Is(err, errClocksDisagree) {
			c.report(ctx, "compact", err)
			return compactEvery
		}
		c.logger.Warn("old click counts are not compacted while no majority of the nodes agrees on the time; check their clocks")
	}
	return compactDelay
}

// Compact turns each link's old tallies into its history, and drops old blanks. A pass
// can take hours, and gives up once what it has read may be a part of a new restore.
func (c *Counter) Compact(ctx context.Context) error {
	now, err := c.majorityTime(ctx)
	if err != nil {
		return err
	}
	unpacked := map[group]bool{}
	return c.store.Compact(ctx, kv.Compaction{
		Through: uint64(quarterOf(now.Add(-compactAfter))),
		// A link waits until its group's packs are copied, since its history would refuse the copies.
		Ready: func(key string) bool {
			link, isLink := linkOf(key)
			if !isLink {
				return true
			}
			g := groupOf(link)
			if _, tried := unpacked[g]; !tried {
				unpacked[g] = c.store.Reachable(g.key()) && c.unpack(ctx, g, now) == nil
			}
			return unpacked[g]
		},
		Merge: compactedDetail,
		Confirm: func() error {
			restore, err := c.lastRestore(ctx, c.store)
			if err == nil && restore != c.seenRestore {
				return errRestoreBegan
			}
			return err
		},
	})
}

func compactedDetail(tallies []kv.Tally) (detail []byte, ok bool) {
	key := tallies[0].Key
	if _, isLink := linkOf(key); isLink {
		past, err := historyOf(tallies)
		if err != nil {
			return nil, false // it may be a newer build's
		}
		return past.compact()
	}
	// A pack that is not copied yet is the only record of its visits.
	return nil, !IsPackKey(key) || !slices.ContainsFunc(tallies, isPack)
}

// Reopen is for kv.Config. A compacted tally ends a day in the past, unless a wrong clock made it. Such a
// tally would refuse all visits until its time has come, so it is cut back to what it holds.
func (c *Counter) Reopen(compacted kv.Tally) (bucket uint64) {
	now := c.Now()
	if compacted.Bucket < uint64(quarterOf(now.Add(-compactAfter/2))) {
		return compacted.Bucket
	}
	if _, isLink := linkOf(compacted.Key); !isLink {
		return 0 // it holds nothing, and to unpack a pack again is harmless
	}
	var past History
	if past.decode(compacted.Detail) != nil {
		return compacted.Bucket
	}
	// The wrong clock may have dated visits in the future, too.
	for _, point := range slices.Backward(past.points) {
		if point.quarter <= quarterOf(now) {
			return uint64(point.quarter)
		}
	}
	return 0
}
