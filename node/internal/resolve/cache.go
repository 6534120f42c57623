package resolve

import (
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/maypok86/otter/v2"
)

// entryOverhead is the memory of an entry besides its two strings: the Target,
// otter's node, and its share of otter's table and sketch.
const entryOverhead = 200

// cache keeps the highest version that it has seen of each slug.
type cache struct {
	targets *otter.Cache[string, *Target]
	started time.Time
	// changes counts the notices for the slugs that hash to each stripe.
	changes      [1024]atomic.Uint32
	hits, misses atomic.Uint64
}

func newCache(maxBytes uint64) *cache {
	return &cache{started: time.Now(), targets: otter.Must(&otter.Options[string, *Target]{
		MaximumWeight: max(1, maxBytes),
		Weigher: func(slug string, target *Target) uint32 {
			return uint32(entryOverhead + len(slug) + len(target.Destination))
		},
	})}
}

// clock is monotonic, so that setting the time of day back keeps nothing fresh.
func (c *cache) clock(now time.Time) time.Duration { return now.Sub(c.started) }

func (c *cache) get(slug string) *Target {
	target, _ := c.targets.GetIfPresent(slug)
	return target
}

// peek is get that does not count as a use.
func (c *cache) peek(slug string) *Target {
	entry, _ := c.targets.GetEntryQuietly(slug)
	return entry.Value
}

func (c *cache) stripe(slug string) *atomic.Uint32 {
	return &c.changes[xxhash.Sum64String(slug)%uint64(len(c.changes))]
}

// raise takes notice of a version. It is stored as already stale, because a
// late notice may not be of the newest version: it serves as a floor for the next fill.
func (c *cache) raise(target *Target) {
	c.stripe(target.Slug).Add(1)
	c.targets.Compute(target.Slug, func(held *Target, found bool) (*Target, otter.ComputeOp) {
		if found && held.version >= target.version {
			return held, otter.CancelOp
		}
		return target, otter.WriteOp
	})
}

// fill is a read of kv whose result is to be cached.
type fill struct {
	cache   *cache
	stripe  *atomic.Uint32
	changes uint32
}

func (c *cache) beginFill(slug string) fill {
	stripe := c.stripe(slug)
	return fill{c, stripe, stripe.Load()}
}

// finish caches what was read, and returns it or a higher version that came meanwhile.
func (f fill) finish(read *Target, freshFor time.Duration) *Target {
	newest := read
	f.cache.targets.Compute(read.Slug, func(held *Target, found bool) (*Target, otter.ComputeOp) {
		if found && held.version >= read.version {
			newest = held
		}
		// A notice that came during the read may be of this slug, and evicted already.
		undisturbed := f.stripe.Load() == f.changes
		// A tombstone is never fresh: only a majority can say that a link is deleted.
		if undisturbed && !newest.Deleted {
			newest.freshUntil.Store(int64(f.cache.clock(time.Now()) + freshFor))
		}
		if newest == held {
			return held, otter.CancelOp
		}
		return newest, otter.WriteOp
	})
	return newest
}

func (c *cache) stats() Stats {
	return Stats{
		Hits: c.hits.Load(), Misses: c.misses.Load(),
		Entries: uint64(c.targets.EstimatedSize()), Bytes: c.targets.WeightedSize(),
	}
}
