package clicks

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv"
)

// concurrentReads is enough for the store to batch its peer calls.
const concurrentReads = 64

// Read returns a link's history, as a majority of its replicas know it.
func Read(ctx context.Context, store *kv.Store, link uint64) (past History, err error) {
	err = ReadEach(ctx, store, []uint64{link}, func(_ int, read *History) { past = *read })
	return past, err
}

// ReadEach is Read for many links. It gives visit each link's index and history, in no order and one at a time.
func ReadEach(ctx context.Context, store *kv.Store, links []uint64, visit func(i int, past *History)) error {
	byGroup := map[group][]int{}
	for i, link := range links {
		byGroup[groupOf(link)] = append(byGroup[groupOf(link)], i)
	}
	var visiting sync.Mutex
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(concurrentReads)
	for g, members := range byGroup {
		reads.Go(func() error {
			// The packs are read first. One that is blank by then was copied before, so
			// the second read has it; in the other order it could slip between the two.
			packs, err := store.Tallies(ctx, g.key())
			if err != nil {
				return err
			}
			for _, i := range members {
				past, err := readAfterPacks(ctx, store, links[i], packs)
				if err != nil {
					return err
				}
				visiting.Lock()
				visit(i, &past)
				visiting.Unlock()
			}
			return ctx.Err()
		})
	}
	return reads.Wait()
}

func readAfterPacks(ctx context.Context, store *kv.Store, link uint64, packs []kv.Tally) (History, error) {
	tallies, err := store.Tallies(ctx, linkKey(link))
	if err != nil {
		return History{}, err
	}
	if tallies, err = withPacks(tallies, packs, link); err != nil {
		return History{}, err
	}
	return historyOf(tallies)
}

// withPacks returns a link's tallies as they will be once packs are unpacked.
func withPacks(tallies, packs []kv.Tally, link uint64) ([]kv.Tally, error) {
	var copies []kv.Tally
	for _, pack := range packs {
		if !isPack(pack) {
			continue
		}
		if err := eachEntry(pack.Detail, func(entry uint64, counts []byte) {
			if entry == link {
				copies = append(copies, linkTally(pack, link, counts))
			}
		}); err != nil {
			return nil, err
		}
	}
	return withCopies(tallies, copies), nil
}

// withCopies merges as a replica does: a compacted tally refuses what it covers, and of two totals the higher stays.
func withCopies(tallies, copies []kv.Tally) []kv.Tally {
	if len(tallies) > 0 && tallies[0].Origin == 0 {
		copies = slices.DeleteFunc(copies, func(copied kv.Tally) bool { return copied.Bucket <= tallies[0].Bucket })
	}
	tallies = append(tallies, copies...)
	slices.SortFunc(tallies, func(a, b kv.Tally) int {
		return cmp.Or(cmp.Compare(a.Bucket, b.Bucket), cmp.Compare(a.Origin, b.Origin), cmp.Compare(b.Total, a.Total))
	})
	return slices.CompactFunc(tallies, func(a, b kv.Tally) bool { return a.Bucket == b.Bucket && a.Origin == b.Origin })
}
