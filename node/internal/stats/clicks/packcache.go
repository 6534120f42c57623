package clicks

import (
	"context"
	"sync"
	"time"

	"github.com/slugring/slugring/kv"
)

const (
	packsKeptFor      = 10 * time.Second
	maxKeptPacksBytes = 48 << 20
)

// PackCache lets the pages of an export share packs. Each page has links of most groups, and so
// would read nearly all the cluster's recent clicks again. Packs may be read any time before a link's
// own tallies, so a total is never too high, and lacks at most the clicks of the last packsKeptFor.
// The zero value is ready.
type PackCache struct {
	mu      sync.Mutex
	current *keptPacks
}

// keptPacks has only packs whose reads began after it was made.
type keptPacks struct {
	mu    sync.Mutex // guards the fields below
	byKey map[string][]kv.Tally
	bytes int
}

// Totals is the function Totals. With anew it uses no packs that were read before, as for a first page.
func (c *PackCache) Totals(ctx context.Context, store *kv.Store, links []uint64, anew bool) ([]uint64, error) {
	kept, totals := c.kept(anew), make([]uint64, len(links))
	packsOf := func(ctx context.Context, keys []string) ([][]kv.Tally, error) { return kept.read(ctx, store, keys) }
	return totals, readEach(ctx, store, packsOf, links, func(i int, past *History) { totals[i] = past.AllClicks() })
}

func (c *PackCache) kept(anew bool) *keptPacks {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		time.AfterFunc(packsKeptFor, c.clear)
	}
	if c.current == nil || anew {
		c.current = &keptPacks{byKey: map[string][]kv.Tally{}}
	}
	return c.current
}

func (c *PackCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = nil
}

func (k *keptPacks) read(ctx context.Context, store *kv.Store, keys []string) ([][]kv.Tally, error) {
	packs := make([][]kv.Tally, len(keys))
	var missing []string
	var places []int
	k.mu.Lock()
	for i, key := range keys {
		var found bool
		if packs[i], found = k.byKey[key]; !found {
			missing, places = append(missing, key), append(places, i)
		}
	}
	k.mu.Unlock()
	read, err := store.TalliesOf(ctx, missing)
	if err != nil {
		return nil, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for i, key := range missing {
		if packs[places[i]] = read[i]; k.bytes < maxKeptPacksBytes {
			k.byKey[key] = read[i]
			for _, pack := range read[i] {
				k.bytes += len(pack.Detail)
			}
		}
	}
	return packs, nil
}
