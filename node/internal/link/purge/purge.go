// Package purge erases links for good, and leaves only their tombstones. It needs level 2.
//
// A purge has three parts, and any node can finish one that another began:
//
//  1. A job is stored, which holds each link as it was at one version.
//  2. Each link that still has that version becomes a tombstone. This commits its purge: an edit or a
//     restore that came first wins, and the link is passed over.
//  3. The steps erase what other services keep under the link's ID, and the job is dropped.
package purge

import (
	"context"
	"errors"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/link"
	"golang.org/x/sync/errgroup"
)

// parallelCalls is enough for the store to batch its peer calls and fsyncs.
const parallelCalls = 64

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
	clock *clock.Clock
	steps []Step
}

// New returns a purger with no steps.
func New(store *kv.Store, clock *clock.Clock) *Purger {
	return &Purger{store: store, clock: clock}
}

// Add adds a step to every purge. Call it before the node serves.
func (p *Purger) Add(step Step) { p.steps = append(p.steps, step) }

// Now returns the time to record for a delete.
func (p *Purger) Now() time.Time { return p.clock.Now() }

// Record stores a job for links. From then on each is purged, unless its version has changed.
func (p *Purger) Record(ctx context.Context, links ...link.Link) error {
	_, err := p.store.Create(ctx, newJobKey(links[0]), encodeJob(links))
	return err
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

// commit makes sure that the link's register no longer holds more of it than its tombstone.
func (p *Purger) commit(ctx context.Context, l link.Link) error {
	_, err := p.store.Update(ctx, l.Key(), func(value kv.Value) ([]byte, error) {
		current, err := link.Decode(l.Name, value)
		switch {
		case err != nil:
			return nil, err
		case current.ID != l.ID || current.Purged:
			return nil, errAlreadyPurged
		case current.Version != l.Version:
			return nil, ErrChanged
		}
		tombstone := current.PurgedTombstone()
		return tombstone.Encode(), nil
	})
	if errors.Is(err, errAlreadyPurged) {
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
