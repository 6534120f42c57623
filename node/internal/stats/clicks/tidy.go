package clicks

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/slugring/slugring/kv"
)

const (
	// groupsPerTick takes a pass over the groups about a quarter of an hour.
	groupsPerTick = 5
	// unpackAfter lets the last flush of a quarter arrive, so that a pack is unpacked once.
	unpackAfter = time.Minute
)

// tidyLoop unpacks and compacts the keys whose primary is this node, at a pace that does not depend on traffic.
func (c *Counter) tidyLoop(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	compactTimer := time.NewTimer(compactDelay)
	defer compactTimer.Stop()
	next := group(rand.N(groups)) // so that short runs do not all begin with the same groups
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			for range groupsPerTick {
				if next = (next + 1) % groups; c.store.Owns(next.key()) && c.store.Reachable(next.key()) {
					c.report(ctx, "unpack", c.unpack(ctx, next, c.Now()))
				}
				if next == 0 {
					c.report(ctx, "save trends", c.store.SaveLocal(savedTrends, c.trends.encode()))
				}
			}
		case <-compactTimer.C:
			compactTimer.Reset(c.compactUnlessRestoring(ctx))
		}
	}
}

func (c *Counter) report(ctx context.Context, step string, err error) {
	if err != nil && ctx.Err() == nil {
		c.logger.Debug("click counts stay as they are until the next pass", "step", step, "error", err)
	}
}

// unpack copies a group's finished packs to their links' tallies, and then blanks them.
// It may stop at any point, and run on several nodes at once.
func (c *Counter) unpack(ctx context.Context, g group, now time.Time) error {
	packs, err := c.store.Tallies(ctx, g.key())
	if err != nil {
		return err
	}
	running := uint64(quarterOf(now.Add(-unpackAfter)))
	var copies, blanks []kv.Tally
	for _, pack := range packs {
		if !isPack(pack) || pack.Bucket >= running {
			continue
		}
		if copies, err = appendCopies(copies, pack); err != nil {
			return err
		}
		blanks = append(blanks, blankOf(pack))
	}
	failed, late := addTallies(ctx, c.store, copies)
	if len(failed) == 0 {
		failed, _ = addTallies(ctx, c.store, blanks)
	}
	if len(failed) > 0 {
		return kv.ErrUnavailable
	}
	for _, i := range late {
		c.late.Add(copies[i].Total)
	}
	return nil
}

// Load stores the tallies of a backup. It also copies each pack to its links: this
// cluster may have compacted the group's blanks, and would then refuse the pack.
func Load(ctx context.Context, store *kv.Store, tallies []kv.Tally) error {
	var copies []kv.Tally
	for _, pack := range tallies {
		if IsPackKey(pack.Key) && isPack(pack) {
			copies, _ = appendCopies(copies, pack) // one that cannot be read is still kept as it is
		}
	}
	if failed, _ := addTallies(ctx, store, copies); len(failed) > 0 || len(store.AddTallies(ctx, tallies)) > 0 {
		return kv.ErrUnavailable
	}
	return nil
}

func appendCopies(copies []kv.Tally, pack kv.Tally) ([]kv.Tally, error) {
	err := eachEntry(pack.Detail, func(link uint64, counts []byte) { copies = append(copies, linkTally(pack, link, counts)) })
	return copies, err
}

// linkTally returns a pack's entry as the link's own tally.
func linkTally(pack kv.Tally, link uint64, counts []byte) kv.Tally {
	in := read(counts)
	return kv.Tally{
		Key: linkKey(link), Bucket: pack.Bucket, Origin: pack.Origin,
		Total: sum{in.Uvarint(), in.Uvarint()}.visits(), Detail: slices.Concat(pack.Detail[:1], counts),
	}
}
