package clicks

import (
	"context"

	"github.com/slugring/slugring/kv"
)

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
	return results, ReadEach(ctx, store, links, func(i int, past *History) { results[i] = of(past) })
}
