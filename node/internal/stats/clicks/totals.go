package clicks

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv"
)

const concurrentReads = 32

// Imported is the clicks that a link had in another service.
type Imported struct{ Link, Clicks uint64 }

// Import stores totals, and returns the indexes of those that it could not. A
// link keeps the highest that it was given, so a repeat changes nothing.
func Import(ctx context.Context, store *kv.Store, totals []Imported) (failed []int) {
	tallies := make([]kv.Tally, len(totals))
	for i, total := range totals {
		tallies[i] = kv.Tally{Key: linkKey(total.Link), Bucket: importedBucket, Origin: importedOrigin, Total: total.Clicks, Detail: []byte{format}}
	}
	failed, _ = addTallies(ctx, store, tallies) // no compaction reaches their bucket
	return failed
}

// Totals returns the clicks that each link has ever had, with those imported and without bots.
func Totals(ctx context.Context, store *kv.Store, links []uint64) ([]uint64, error) {
	return measure(ctx, store, links, (*History).AllClicks)
}

func measure(ctx context.Context, store *kv.Store, links []uint64, of func(*History) uint64) ([]uint64, error) {
	results := make([]uint64, len(links))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(concurrentReads)
	for i, link := range links {
		reads.Go(func() error {
			past, err := Read(ctx, store, link)
			results[i] = of(&past)
			return err
		})
	}
	return results, reads.Wait()
}

// Read returns a link's history, as a majority of its replicas know it.
func Read(ctx context.Context, store *kv.Store, link uint64) (History, error) {
	// The packs are read first. One that is blank by then was copied before, so
	// the second read has it; in the other order it could slip between the two.
	packs, err := store.Tallies(ctx, groupOf(link).key())
	if err != nil {
		return History{}, err
	}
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
	var compacted uint64
	if len(tallies) > 0 && tallies[0].Origin == 0 {
		compacted = tallies[0].Bucket
	}
	for _, pack := range packs {
		if !isPack(pack) || pack.Bucket <= compacted {
			continue
		}
		if err := eachEntry(pack.Detail, func(entry uint64, counts []byte) {
			if entry == link {
				tallies = append(tallies, linkTally(pack, link, counts))
			}
		}); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(tallies, func(a, b kv.Tally) int {
		return cmp.Or(cmp.Compare(a.Bucket, b.Bucket), cmp.Compare(a.Origin, b.Origin), cmp.Compare(b.Total, a.Total))
	})
	return slices.CompactFunc(tallies, func(a, b kv.Tally) bool { return a.Bucket == b.Bucket && a.Origin == b.Origin }), nil
}
