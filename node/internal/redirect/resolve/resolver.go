// Package resolve finds where a slug leads, as quickly as is safe: the cache,
// then this node's store, then a peer. It imports only kv, link and arena.
package resolve

import (
	"context"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"golang.org/x/sync/singleflight"
)

const (
	refreshers = 8

	// maxSlugBytes is more than any slug has, and bounds the room that a Target keeps for a key.
	maxSlugBytes = 512
)

// Store is the part of kv.Store that visits read.
type Store interface {
	CaughtUp(key string) bool
	QuietSince(key string) (_ time.Time, known bool)
	Local(key string) (value kv.Value, ok, sole bool)
	Lookup(ctx context.Context, key string, suffices func(kv.Value) bool) (_ kv.Value, confirmed bool, err error)
}

// Resolver answers visits. Its methods do not keep the names that they are given.
type Resolver struct {
	store   Store
	cache   *cache
	lookups singleflight.Group
	due     chan string // has room for a key of each stripe
}

// New returns a resolver whose cache takes at most cacheBytes of memory.
func New(store Store, cacheBytes uint64) *Resolver {
	cache := newCache(cacheBytes)
	return &Resolver{store: store, cache: cache, due: make(chan string, len(cache.stripes))}
}

// Cached sets target if the cache has a fresh one. It reads no disk, and allocates only to refresh the entry.
func (r *Resolver) Cached(name link.Name, now time.Time, target *Target) bool {
	if len(name.Slug) > maxSlugBytes {
		return false
	}
	target.key = name.AppendKey(target.key[:0])
	key := view(target.key)
	if !r.cache.get(key, target) {
		return false
	}
	if clock := r.cache.clock(now); target.freshUntil <= clock+refreshWithin && !r.renew(key, clock, target) {
		if target.freshUntil <= clock {
			return false
		}
		if refreshing := &r.cache.stripe(key).refreshing; !refreshing.Load() && refreshing.CompareAndSwap(false, true) {
			r.due <- strings.Clone(key)
		}
	}
	r.cache.hits.Inc()
	return true
}

// view is a string that lasts only as long as its bytes stay as they are.
func view(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

// renew refreshes an entry without a read, if this node would have heard of a change.
func (r *Resolver) renew(key string, clock second, target *Target) bool {
	unchanged := false
	switch target.basis {
	case ownCopy:
		unchanged = r.store.CaughtUp(key)
	case lookedUp:
		since, known := r.store.QuietSince(key)
		unchanged = known && r.cache.clock(since)+freshFor < target.freshUntil
	}
	return unchanged && r.cache.extend(key, target, clock+freshFor)
}

// Resolve sets target, which may be deleted, expired or an alias for Follow, unless the name is known
// not to exist. An error means that this node cannot know.
func (r *Resolver) Resolve(name link.Name, now time.Time, target *Target) (found bool, err error) {
	if r.Cached(name, now, target) {
		return true, nil
	}
	r.cache.misses.Inc()
	return r.fetch(name.Key(), now, target)
}

func (r *Resolver) fetch(key string, now time.Time, target *Target) (found bool, err error) {
	fill := r.cache.beginFill(key)
	value, ok, sole := r.store.Local(key)
	if sole && value.Version == 0 {
		return false, nil
	}
	if ok || sole {
		if err := target.read(value); err != nil {
			return false, err
		}
		if sole || !target.Deleted {
			fill.finish(target, r.cache.clock(now)+freshFor, ownCopy)
			return true, nil
		}
	}
	shared, err := r.share(key)
	if shared != nil {
		target.copyFrom(shared)
	}
	return shared != nil, err
}

// share makes one call for all the concurrent lookups of a key.
func (r *Resolver) share(key string) (*Target, error) {
	began := false
	lookup := func() (any, error) {
		began = true
		return r.lookup(key)
	}
	result, err, _ := r.lookups.Do(key, lookup)
	if target, _ := result.(*Target); !began && err == nil && (target == nil || target.Deleted) {
		// That call began before this request arrived, perhaps before the link's
		// create returned. The next call begins after that one has ended.
		result, err, _ = r.lookups.Do(key, lookup)
	}
	target, _ := result.(*Target)
	return target, err
}

func (r *Resolver) lookup(key string) (*Target, error) {
	fill, target := r.cache.beginFill(key), &Target{}
	until, basis := r.cache.clock(time.Now())+freshFor, lookedUp
	value, confirmed, err := r.store.Lookup(context.Background(), key, link.IsLive)
	switch {
	case err != nil:
		if !r.cache.get(key, target) || target.Deleted {
			return nil, err
		}
	case value.Version == 0:
		return nil, nil
	default:
		if err := target.read(value); err != nil {
			return nil, err
		}
	}
	if !confirmed {
		until, basis = r.cache.clock(time.Now())+staleFor, unconfirmed
	}
	fill.finish(target, until, basis)
	return target, nil
}

// Changed takes a notice from kv.Config.Changed, for any key.
func (r *Resolver) Changed(key string, value kv.Value) {
	if _, isLink := link.NameOf(key); !isLink {
		return
	}
	var target Target
	if target.read(value) == nil {
		r.cache.raise(key, &target)
	} else {
		r.cache.invalidate(key) // a newer release wrote it, and the next visit meets the error
	}
}

// Forget empties the cache, which would otherwise keep versions that a forced removal has lost.
func (r *Resolver) Forget() { r.cache.records.Clear() }

// Run refreshes hot entries until ctx ends.
func (r *Resolver) Run(ctx context.Context) {
	var workers sync.WaitGroup
	for range refreshers {
		workers.Go(func() {
			var target Target
			for {
				select {
				case key := <-r.due:
					_, _ = r.fetch(key, time.Now(), &target) // if it fails, the entry goes stale and a visit meets the error
					r.cache.stripe(key).refreshing.Store(false)
				case <-ctx.Done():
					return
				}
			}
		})
	}
	workers.Wait()
}

// Stats describes the cache.
type Stats struct {
	Hits, Misses   uint64 // since the node started
	Entries, Bytes uint64
}

// Stats returns the cache's counters.
func (r *Resolver) Stats() Stats { return r.cache.stats() }
