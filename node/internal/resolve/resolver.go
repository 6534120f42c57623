// Package resolve finds where a slug leads, as quickly as is safe: the cache,
// then this node's store, then a peer. It imports only kv and link.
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
	freshFor      = 10 * time.Second
	refreshWithin = 3 * time.Second
	// staleFor is how long an entry that kv could not confirm is served before kv is waited for again.
	staleFor = 5 * time.Second

	refreshers     = 8
	refreshBacklog = 4096
)

// Store is the part of kv.Store that visits read.
type Store interface {
	Local(key string) (value kv.Value, ok, sole bool)
	Lookup(ctx context.Context, key string, suffices func(kv.Value) bool) (kv.Value, error)
}

// Resolver answers visits.
type Resolver struct {
	store   Store
	cache   *cache
	lookups singleflight.Group
	due     chan *Target
}

// New returns a resolver whose cache takes at most cacheBytes of memory.
func New(store Store, cacheBytes uint64) *Resolver {
	return &Resolver{store: store, cache: newCache(cacheBytes), due: make(chan *Target, refreshBacklog)}
}

// Cached returns the slug's target if the cache has a fresh one. It allocates
// nothing and does not keep slug.
func (r *Resolver) Cached(slug string, now time.Time) *Target {
	target := r.cache.get(slug)
	if target == nil {
		return nil
	}
	left := time.Duration(target.freshUntil.Load()) - r.cache.clock(now)
	if left <= 0 {
		return nil
	}
	if left < refreshWithin && !target.refreshing.Load() && target.refreshing.CompareAndSwap(false, true) {
		select {
		case r.due <- target:
		default:
			target.refreshing.Store(false)
		}
	}
	r.cache.hits.Add(1)
	return target
}

// Resolve returns the slug's target, which may be deleted or expired, or nil if
// the slug is known not to exist. An error means that this node cannot know.
// It does not keep slug.
func (r *Resolver) Resolve(slug string, now time.Time) (*Target, error) {
	if target := r.Cached(slug, now); target != nil {
		return target, nil
	}
	r.cache.misses.Add(1)
	return r.fetch(slug)
}

func (r *Resolver) fetch(slug string) (*Target, error) {
	key := link.Key(slug)
	slug, _ = link.SlugOf(key) // a copy, for free
	fill := r.cache.beginFill(slug)
	value, ok, sole := r.store.Local(key)
	if sole && value.Version == 0 {
		return nil, nil
	}
	if ok || sole {
		target, err := newTarget(slug, value)
		if err != nil {
			return nil, err
		}
		if sole || !target.Deleted {
			return fill.finish(target, freshFor), nil
		}
	}
	return r.share(key, slug)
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
	fill := r.cache.beginFill(slug)
	value, err := r.store.Lookup(context.Background(), key, link.IsLive)
	if err != nil {
		if stale := r.cache.peek(slug); stale != nil && !stale.Deleted {
			return fill.finish(stale, staleFor), nil
		}
		return nil, err
	}
	if value.Version == 0 {
		return nil, nil
	}
	target, err := newTarget(slug, value)
	if err != nil {
		return nil, err
	}
	return fill.finish(target, freshFor), nil
}

// Changed takes a notice from kv.Config.Changed, for any key.
func (r *Resolver) Changed(key string, value kv.Value) {
	if slug, ok := link.SlugOf(key); ok {
		if target, err := newTarget(strings.Clone(slug), value); err == nil {
			r.cache.raise(target)
		}
	}
}

// Run refreshes hot entries until ctx ends.
func (r *Resolver) Run(ctx context.Context) {
	var workers sync.WaitGroup
	for range refreshers {
		workers.Go(func() {
			for {
				select {
				case target := <-r.due:
					_, _ = r.fetch(target.Slug) // if it fails, the entry goes stale and a visit meets the error
					target.refreshing.Store(false)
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
