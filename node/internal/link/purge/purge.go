// Package purge erases links for good, and leaves only their tombstones. It needs level 2.
//
// A purge has three parts, and any node can finish one that another began:
//
//  1. A job is stored, which holds each link as it was at one version.
//  2. Each link that still has that version becomes a tombstone. This commits its purge: an edit or a
//     restore that came first wins, and the link is passed over.
//  3. The steps erase what other services keep under the link's ID, and the job is dropped.
//
// A Sweeper begins the purges whose time has come, and finishes those that were left.
package purge

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/store"
	"golang.org/x/sync/errgroup"
)

const (
	// parallelCalls is enough for the store to batch its peer calls and fsyncs.
	parallelCalls = 128
	// linksPerJob is a page of the index, which also ends at 256 KiB and so fits a register.
	linksPerJob = 1000
)

// ErrChanged means that a link was edited or restored after it was read, and so was not purged.
var ErrChanged = errors.New("the link changed before it was purged")

var errAlreadyPurged = errors.New("the link is purged already")

// Step erases what one service keeps of links.
type Step interface {
	// Erase gets links as they last were, once their purge is committed. It may be called again for the same
	// links, on any node and at the same time. Their slugs may have passed to other links, so it goes by ID.
	Erase(ctx context.Context, purged []link.Link) error
}

// Purger purges links.
type Purger struct {
	store *kv.Store
	clock *store.MedianClock
	steps []Step

	purged  atomic.Uint64
	running sync.Map // the keys of the jobs that purgeAll is at
}

// New returns a purger with no steps.
func New(cluster *kv.Store, own *clock.Clock) *Purger {
	return &Purger{store: cluster, clock: store.NewMedianClock(cluster, own)}
}

// Add adds a step to every purge. Call it before the node serves.
func (p *Purger) Add(step Step) { p.steps = append(p.steps, step) }

// Purged returns how many links this node has turned into tombstones since it started.
func (p *Purger) Purged() uint64 { return p.purged.Load() }

// Record stores a job for a link. From then on it is purged, unless its version has changed.
func (p *Purger) Record(ctx context.Context, l link.Link) error {
	_, err := p.store.Create(ctx, p.newJobKey(l), encodeJob([]link.Link{l}))
	return err
}

// purgeAll stores a job for links, and finishes it.
func (p *Purger) purgeAll(ctx context.Context, links []link.Link) error {
	job := p.newJobKey(links[0])
	p.running.Store(job, nil)
	defer p.running.Delete(job)
	if _, err := p.store.Create(ctx, job, encodeJob(links)); err != nil {
		return err
	}
	return p.finish(ctx, []string{job}, links)
}

// Purge purges a link now. Its job stays, so the steps run once more and erase what was being written meanwhile.
func (p *Purger) Purge(ctx context.Context, l link.Link) error {
	if err := p.Record(ctx, l); err != nil {
		return err
	}
	if err := p.commit(ctx, l); err != nil {
		return err
	}
	return p.erase(ctx, []link.Link{l})
}

// finish does what is left of some jobs, given all their links, and drops them.
func (p *Purger) finish(ctx context.Context, jobs []string, links []link.Link) error {
	var mu sync.Mutex // guards purged
	var purged []link.Link
	err := Each(ctx, links, func(ctx context.Context, l link.Link) error {
		if err := p.commit(ctx, l); errors.Is(err, ErrChanged) {
			return nil
		} else if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		purged = append(purged, l)
		return nil
	})
	for some := range slices.Chunk(purged, linksPerJob) {
		err = errors.Join(err, p.erase(ctx, some))
	}
	if err != nil {
		return err
	}
	return Each(ctx, jobs, func(ctx context.Context, key string) error { return p.store.Drop(ctx, key, nil) })
}

// commit makes sure that the link's register no longer holds more of it than its tombstone.
func (p *Purger) commit(ctx context.Context, l link.Link) error {
	_, err := p.store.Update(ctx, l.Key(), func(value kv.Value) ([]byte, error) {
		current, err := link.Decode(l.Name, value)
		switch {
		case errors.Is(err, link.ErrAlias), err == nil && (current.ID != l.ID || current.Purged):
			return nil, errAlreadyPurged
		case err != nil, current.Version != l.Version: // it could be read when the job was stored
			return nil, ErrChanged
		}
		tombstone := current.PurgedTombstone()
		return tombstone.Encode(), nil
	})
	if err == nil {
		p.purged.Add(1)
	} else if errors.Is(err, errAlreadyPurged) {
		return nil
	}
	return err
}

// erase runs every step, so that one that fails does not keep the others' data.
func (p *Purger) erase(ctx context.Context, purged []link.Link) (err error) {
	for _, step := range p.steps {
		err = errors.Join(err, step.Erase(ctx, purged))
	}
	return err
}

// Each calls do for all items, several at a time, and returns the first error.
func Each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCalls)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}
