package clicks

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
)

// idsPerRound keeps a search for orphans within 16 MiB. Each round walks the cluster twice.
const idsPerRound = 1 << 20

// EraseOrphans erases the clicks that no link has the ID of. Before level 2, a link that took over a deleted one's slug left such clicks.
func (c *Counter) EraseOrphans(ctx context.Context, confirm func() error) error {
	return findOrphans(ctx, c.store, idsPerRound, func(orphans []uint64) error {
		if err := confirm(); err != nil {
			return err
		}
		return c.erase(ctx, orphans, orphans)
	})
}

// findOrphans finds the clicks before it looks for the links. A link is committed
// before it has clicks and never changes its key, so the second walk cannot miss it.
func findOrphans(ctx context.Context, store *kv.Store, perRound int, visit func(orphans []uint64) error) error {
	for after := uint64(Misses); after < math.MaxUint64; {
		ids, through, err := clickedLinks(ctx, store, after, perRound)
		if err == nil && len(ids) > 0 {
			ids, err = withoutLinks(ctx, store, ids)
		}
		if err != nil {
			return err
		}
		for orphans := range slices.Chunk(ids, sendTallies) {
			if err := visit(orphans); err != nil {
				return err
			}
		}
		after = through
	}
	return nil
}

// clickedLinks returns in order the lowest IDs after one that have clicks, and how far that list is complete.
func clickedLinks(ctx context.Context, store *kv.Store, after uint64, limit int) (ids []uint64, through uint64, err error) {
	through = math.MaxUint64
	trim := func() {
		slices.Sort(ids)
		if ids = slices.Compact(ids); len(ids) > limit {
			ids, through = ids[:limit], ids[limit-1]
		}
	}
	add := func(id uint64, _ []byte) {
		if after < id && id <= through {
			if ids = append(ids, id); len(ids) == 2*limit {
				trim()
			}
		}
	}
	err = store.Walk(ctx, kv.Visitor{Tally: func(tally kv.Tally) error {
		if id, isLink := linkOf(tally.Key); isLink {
			add(id, nil)
		} else if IsPackKey(tally.Key) && isPack(tally) {
			_ = eachEntry(tally.Detail, add) // what cannot be read stays
		}
		return nil
	}})
	trim()
	return ids, through, err
}

// withoutLinks returns those of some sorted IDs that belong to no link, or to a purged one.
func withoutLinks(ctx context.Context, store *kv.Store, ids []uint64) (orphans []uint64, _ error) {
	used := make([]bool, len(ids))
	err := store.Walk(ctx, kv.Visitor{Entry: func(entry kv.Entry) error {
		name, isLink := link.NameOf(entry.Key)
		if !isLink {
			return nil
		}
		l, err := link.Decode(name, entry.Value)
		if err != nil && !errors.Is(err, link.ErrAlias) {
			return fmt.Errorf("any of the clicks may be those of the link %q: %w", name.Label(), err)
		}
		if i, found := slices.BinarySearch(ids, l.ID); found && !l.Purged {
			used[i] = true
		}
		return nil
	}})
	orphans = ids[:0]
	for i, id := range ids {
		if !used[i] {
			orphans = append(orphans, id)
		}
	}
	return orphans, err
}
