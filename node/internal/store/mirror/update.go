package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/slugring/slugring/kv"
)

const (
	maxBatch = 1024
	// writeTimeout is how long a batch goes on trying against other nodes' batches.
	writeTimeout = 20 * time.Second
)

var (
	errOutdated   = errors.New("the document has a newer version")
	errAllRefused = errors.New("every change was refused")
)

// update is one call of Update.
type update[T any] struct {
	change  func(document *T) error
	refusal error // of the latest run of change
	done    chan error
}

// Update commits what change makes of the document, and has the members save it.
// It returns ErrNotSpread if only the first succeeded. It needs Run to be running.
//
// change may run several times, but never after Update has returned, and must leave the document as it was if it returns an error.
// After a round whose outcome is unknown it runs on a document that may have its
// effect already, and must then succeed without repeating that.
func (m *Mirror[T]) Update(ctx context.Context, change func(document *T) error) error {
	var running sync.Mutex // guards returned, and is held while change runs
	returned := false
	defer func() {
		running.Lock()
		defer running.Unlock()
		returned = true
	}()
	u := &update[T]{done: make(chan error, 1), change: func(document *T) error {
		running.Lock()
		defer running.Unlock()
		if returned {
			return context.Canceled
		}
		return change(document)
	}}
	select {
	case m.updates <- u:
	case <-m.stopped:
		return fmt.Errorf("%w: this node is stopping", kv.ErrUnavailable)
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-u.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// writeBatches commits all the updates that wait in one round, since each round rewrites the whole document.
func (m *Mirror[T]) writeBatches(ctx context.Context) {
	defer close(m.stopped)
	for {
		select {
		case first := <-m.updates:
			m.write(ctx, m.withWaiting(first))
		case <-ctx.Done():
			return
		}
	}
}

func (m *Mirror[T]) withWaiting(batch ...*update[T]) []*update[T] {
	for len(batch) < maxBatch {
		select {
		case next := <-m.updates:
			batch = append(batch, next)
		default:
			return batch
		}
	}
	return batch
}

// write tells each update of the batch its outcome.
func (m *Mirror[T]) write(ctx context.Context, batch []*update[T]) {
	err := m.commit(ctx, batch)
	if errors.Is(err, kv.ErrTooLarge) && len(batch) > 1 {
		// Fail only the changes that do not fit.
		m.write(ctx, batch[:len(batch)/2])
		m.write(ctx, batch[len(batch)/2:])
		return
	}
	decided := err == nil || errors.Is(err, errAllRefused)
	if err == nil {
		err = m.spread(ctx)
	}
	for _, u := range batch {
		if decided && u.refusal != nil {
			u.done <- u.refusal
		} else {
			u.done <- err
		}
	}
}

// commit tries rounds until one decides the batch, the replicas look down, or writeTimeout has passed.
func (m *Mirror[T]) commit(ctx context.Context, batch []*update[T]) error {
	var unknown error // of a round that may have taken effect
	for deadline := time.Now().Add(writeTimeout); time.Now().Before(deadline); {
		switch err := m.round(ctx, batch); {
		case err == nil, errors.Is(err, errAllRefused):
			return err
		case errors.Is(err, errOutdated):
		case errors.Is(err, kv.ErrUnavailable) && m.store.Reachable(m.key) && sleep(ctx, rand.N(retryEvery)):
			unknown = err
		default:
			return cmp.Or(unknown, err)
		}
	}
	return fmt.Errorf("%w: other nodes kept writing %q first", kv.ErrUnavailable, m.key)
}

// round applies the batch to the copy, and commits that if the copy is still the register's value.
// Decoding and encoding 1 MiB between the phases of a round would give every rival time to outbid it.
func (m *Mirror[T]) round(ctx context.Context, batch []*update[T]) error {
	base := m.value()
	data, failure := m.apply(base, batch)
	value, err := m.store.Update(ctx, m.key, func(current kv.Value) ([]byte, error) {
		if current.Version > base.Version { // it is below only if a forced removal has lost the copy's version
			return nil, errOutdated
		}
		return data, failure
	})
	if err == nil || errors.Is(err, errOutdated) {
		return cmp.Or(m.adopt(value), err)
	}
	return err
}

func (m *Mirror[T]) apply(base kv.Value, batch []*update[T]) ([]byte, error) {
	if StageOf(base.Data) != InUse {
		return nil, ErrSealed
	}
	document, err := m.decode(base)
	if err != nil {
		return nil, err
	}
	changed := false
	for _, u := range batch {
		u.refusal = u.change(&document)
		changed = changed || u.refusal == nil
	}
	if !changed {
		return nil, errAllRefused
	}
	return marshal(document)
}
