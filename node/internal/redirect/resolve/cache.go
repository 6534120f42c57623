package resolve

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/puzpuzpuz/xsync/v4"

	"github.com/slugring/slugring/node/internal/redirect/arena"
)

// second is a time on the cache's clock. That is monotonic, so setting the time of day back keeps nothing fresh.
type second uint32

// cache keeps the highest version that it has seen of each link, under its register's key.
type cache struct {
	records      *arena.Arena
	started      time.Time
	stripes      [1024]stripe
	hits, misses *xsync.Counter
}

// stripe serves the keys that hash to it.
type stripe struct {
	changes    atomic.Uint32 // counts notices
	refreshing atomic.Bool

	mu   sync.Mutex // held from reading an entry to replacing it
	held Target     // guarded by mu; room to read that entry
}

// maxKeptBytes bounds the room that a stripe keeps for the next time.
const maxKeptBytes = 1 << 10

func newCache(maxBytes uint64) *cache {
	return &cache{started: time.Now(), records: arena.New(maxBytes), hits: xsync.NewCounter(), misses: xsync.NewCounter()}
}

func (c *cache) clock(now time.Time) second { return second(max(0, now.Sub(c.started)) / time.Second) }

func (c *cache) get(key string, into *Target) bool {
	record, found := c.records.Get(into.record[:0], key)
	if found {
		into.parse(record)
	}
	return found
}

func (c *cache) stripe(key string) *stripe {
	return &c.stripes[xxhash.Sum64String(key)%uint64(len(c.stripes))]
}

// put stores target, or first makes it a higher version that is held. amend sees which, and may change it.
func (c *cache) put(key string, target *Target, amend func(*Target)) {
	s := c.stripe(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.get(key, &s.held) && s.held.version >= target.version {
		target.copyFrom(&s.held)
	}
	if cap(s.held.record) > maxKeptBytes {
		s.held = Target{}
	}
	amend(target)
	c.records.Set(key, target.record)
}

// raise takes notice of a version. It is stored as already stale, because a
// late notice may not be of the newest version: it serves as a floor for the next fill.
func (c *cache) raise(key string, target *Target) {
	c.stripe(key).changes.Add(1)
	c.put(key, target, func(*Target) {})
}

// invalidate takes notice of a version that cannot be stored.
func (c *cache) invalidate(key string) {
	c.stripe(key).changes.Add(1)
	if held := new(Target); c.get(key, held) {
		c.put(key, held, func(newest *Target) { newest.freshen(0, unconfirmed) })
	}
}

// extend keeps the key's entry fresh for longer, unless it has changed since target was read from it. It sets target to it.
func (c *cache) extend(key string, target *Target, until second) bool {
	s, basis, was := c.stripe(key), target.basis, target.freshUntil
	s.mu.Lock()
	defer s.mu.Unlock()
	if !c.get(key, target) || target.basis != basis || target.freshUntil < was {
		return false
	}
	target.freshen(until, basis)
	c.records.Set(key, target.record)
	return true
}

// fill is a read whose result is to be cached.
type fill struct {
	cache   *cache
	key     string
	changes uint32
}

func (c *cache) beginFill(key string) fill { return fill{c, key, c.stripe(key).changes.Load()} }

// finish caches what was read, and makes that a higher version if one came meanwhile.
func (f fill) finish(read *Target, until second, basis basis) {
	f.cache.put(f.key, read, func(newest *Target) {
		// A notice that came during the read may be of this key, and evicted already.
		undisturbed := f.cache.stripe(f.key).changes.Load() == f.changes
		// A tombstone is never fresh: only a majority can say that a link is deleted.
		if undisturbed && !newest.Deleted {
			newest.freshen(until, basis)
		}
	})
}

func (c *cache) stats() Stats {
	entries, bytes := c.records.Size()
	return Stats{Hits: uint64(c.hits.Value()), Misses: uint64(c.misses.Value()), Entries: entries, Bytes: bytes}
}
