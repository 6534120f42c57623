// Package resolve finds where a slug leads, as quickly as is safe: the cache,
// then this node's store, then a peer. It imports only kv, link and arena.
package resolve

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"golang.org/x/sync/singleflight"
)

const (
	// An entry is served for freshFor. One that is visited in the last
	// refreshWithin of that is refreshed in the background, so a hot link never waits.
	freshFor      second = 10
	refreshWithin second = 3
	// staleFor is how long an entry that kv could not confirm is served before kv is waited for again.
	staleFor second = 5

	refreshers = 8
)

// Store is the part of kv.Store that visits read.
type Store interface {
	CaughtUp(key string) bool
	QuietSince(key string) (_ time.Time, known bool)
	Local(key string) (value kv.Value, ok, sole bool)
	Lookup(ctx context.Context, key string, suffices func(kv.Value) bool) (_ kv.Value, confirmed bool, err error)
}

// Resolver answers visits. Its methods do not keep the slugs that they are given.
type Resolver struct {
	store   Store
	cache   *cache
	lookups singleflight.Group
	due     chan string // has room for a slug of each stripe
}

// New returns a resolver whose cache takes at most cacheBytes of memory.
func New(store Store, cacheBytes uint64) *Resolver {
	cache := newCache(cacheBytes)
	return &Resolver{store: store, cache: cache, due: make(chan string, len(cache.stripes))}
}

// Cached sets target if the cache has a fresh one. It reads no disk, and allocates only to refresh the entry.
func (r *Resolver) Cached(slug string, now time.Time, target *Target) bool {
	if !r.cache.get(slug, target) {
		return false
	}
	if clock := r.cache.clock(now); target.freshUntil <= clock+refreshWithin && !r.renew(slug, clock, target) {
		if target.freshUntil <= clock {
			return false
		}
		if refreshing := &r.cache.stripe(slug).refreshing; !refreshing.Load() && refreshing.CompareAndSwap(false, true) {
			r.due <- strings.Clone(slug)
		}
	}
	r.cache.hits.Add(1)
	return true
}

// renew refreshes an entry without a read, if this node would have heard of a change.
func (r *Resolver) renew(slug string, clock second, target *Target) bool {
	unchanged := false
	switch target.basis {
	case ownCopy:
		unchanged = r.store.CaughtUp(link.Name{Slug: slug}.Key())
	case lookedUp:
		since, known := r.store.QuietSince(link.Name{Slug: slug}.Key())
		unchanged = known && r.cache.clock(since)+freshFor < target.freshUntil
	}
	return unchanged && r.cache.extend(slug, target, clock+freshFor)
}

// Resolve sets target, which may be deleted or expired, unless the slug is known
// not to exist. An error means that this node cannot know.
func (r *Resolver) Resolve(slug string, now time.Time, target *Target) (found bool, err error) {
	if r.Cached(slug, now, target) {
		return true, nil
	}
	r.cache.misses.Add(1)
	return r.fetch(slug, now, target)
}

func (r *Resolver) fetch(slug string, now time.Time, target *Target) (found bool, err error) {
	key := link.Name{Slug: slug}.Key()
	name, _ := link.NameOf(key)
	slug = name.Slug // a copy, for free
	fill := r.cache.beginFill(slug)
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
	shared, err := r.share(key, slug)
	if shared != nil {
		target.copyFrom(shared)
	}
	return shared != nil, err
}

// share makes one call for all the concurrent lookups of a slug.
func (r *Resolver) share(key, slug string) (*Target, error) {
	began := false
	lookup := func() (any, error) {
		began = true
		return r.lookup(key, slug)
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

func (r *Resolver) lookup(key, slug string) (*Target, error) {
	fill, target := r.cache.beginFill(slug), &Target{}
	until, basis := r.cache.clock(time.Now())+freshFor, lookedUp
	value, confirmed, err := r.store.Lookup(context.Background(), key, link.IsLive)
	switch {
	case err != nil:
		if !r.cache.get(slug, target) || target.Deleted {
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
	name, ok := link.NameOf(key)
	if !ok || name.Domain != "" {
		return
	}
	slug := name.Slug
	var target Target
	if target.read(value) == nil {
		r.cache.raise(slug, &target)
	} else {
		r.cache.spoil(slug) // a newer release wrote it, and the next visit meets the error
	}
}

// Run refreshes hot entries until ctx ends.
func (r *Resolver) Run(ctx context.Context) {
	var workers sync.WaitGroup
	for range refreshers {
		workers.Go(func() {
			var target Target
			for {
				select {
				case slug := <-r.due:
					_, _ = r.fetch(slug, time.Now(), &target) // if it fails, the entry goes stale and a visit meets the error
					r.cache.stripe(slug).refreshing.Store(false)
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
