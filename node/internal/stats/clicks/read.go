package clicks

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv"
)

const (
	// concurrentReads is enough for the store to batch its peer calls.
	concurrentReads = 64
	// These bound the packs that ReadEach holds at once.
	linksPerBatch, concurrentBatches = 128, 2
)

// Read returns a link's history, as a majority of its replicas know it.
func Read(ctx context.Context, store *kv.Store, link uint64) (past History, err error) {
	err = ReadEach(ctx, store, []uint64{link}, func(_ int, read *History) { past = *read })
	return past, err
}

// ReadEach is Read for many links. It gives visit each link's index and history, in no order and one at a time.
func ReadEach(ctx context.Context, store *kv.Store, links []uint64, visit func(i int, past *History)) error {
	return readEach(ctx, store, store.TalliesOf, links, visit)
}

// packReader returns the packs under each of some groups' keys.
type packReader func(ctx context.Context, keys []string) ([][]kv.Tally, error)

func readEach(ctx context.Context, store *kv.Store, packsOf packReader, links []uint64, visit func(i int, past *History)) error {
	byID := make([]int, len(links)) // so that a group's links are neighbours
	for i := range byID {
		byID[i] = i
	}
	slices.SortFunc(byID, func(a, b int) int { return cmp.Compare(links[a], links[b]) })
	var visiting sync.Mutex
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(concurrentBatches)
	for batch := range slices.Chunk(byID, linksPerBatch) {
		reads.Go(func() error {
			return readBatch(ctx, store, packsOf, links, batch, func(i int, past *History) {
				visiting.Lock()
				defer visiting.Unlock()
				visit(i, past)
			})
		})
	}
	return reads.Wait()
}

// readBatch reads the links at some indexes, which are in the order of the links.
func readBatch(ctx context.Context, store *kv.Store, packsOf packReader, links []uint64, batch []int, visit func(i int, past *History)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	groupKeys, linkKeys := make([]string, len(batch)), make([]string, len(batch))
	for n, i := range batch {
		groupKeys[n], linkKeys[n] = groupOf(links[i]).key(), linkKey(links[i])
	}
	groupKeys = slices.Compact(groupKeys)
	// The packs are read first. One that is blank by then was copied before, so
	// the second read has it; in the other order it could slip between the two.
	packs, err := packsOf(ctx, groupKeys)
	if err != nil {
		return err
	}
	own, err := store.TalliesOf(ctx, linkKeys)
	if err != nil {
		return err
	}
	for n, i := range batch {
		if n > 0 && groupOf(links[i]) != groupOf(links[batch[n-1]]) {
			packs = packs[1:]
		}
		past, err := historyWithPacks(own[n], packs[0], links[i])
		if err != nil {
			return err
		}
		visit(i, &past)
	}
	return nil
}

func readAfterPacks(ctx context.Context, store *kv.Store, link uint64, packs []kv.Tally) (History, error) {
	tallies, err := store.Tallies(ctx, linkKey(link))
	if err != nil {
		return History{}, err
	}
	return historyWithPacks(tallies, packs, link)
}

func historyWithPacks(tallies, packs []kv.Tally, link uint64) (_ History, err error) {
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
