package collection

import (
	"bytes"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// parallelWrites is enough for many to share each fsync and peer call.
const parallelWrites = 256

var errUnchanged = errors.New("the record is as it should be")

// Update commits what change makes of a record, has the members save it, and returns it.
// It returns ErrNotSpread, with the record, if only the commit succeeded.
// change gets a copy of its own, may run several times, and takes effect at most once.
func (c *Collection[T]) Update(ctx context.Context, name string, change func(record *T, exists bool) error) (*T, error) {
	value, err := c.commit(ctx, name, change)
	if err != nil {
		return nil, err
	}
	record, err := decode[T](value.Data)
	if err != nil {
		return nil, err
	}
	return record, c.registry.spread(ctx, c.kind.Key(name))
}

// UpdateAll is Update for many records at once. After an error, some of them may have changed.
func (c *Collection[T]) UpdateAll(ctx context.Context, names []string, change func(name string, record *T, exists bool) error) error {
	writes, failed := errgroup.WithContext(ctx)
	writes.SetLimit(parallelWrites)
	keys := make([]string, len(names))
	for i, name := range names {
		if failed.Err() != nil {
			break
		}
		keys[i] = c.kind.Key(name)
		writes.Go(func() error {
			_, err := c.commit(ctx, name, func(record *T, exists bool) error { return change(name, record, exists) })
			return err
		})
	}
	if err := errors.Join(writes.Wait(), ctx.Err()); err != nil {
		return err
	}
	return c.registry.spread(ctx, keys...)
}

func (c *Collection[T]) commit(ctx context.Context, name string, change func(record *T, exists bool) error) (kv.Value, error) {
	if err := c.requireLevel(); err != nil {
		return kv.Value{}, err
	}
	key := c.kind.Key(name)
	held := c.registry.copies.get(key)
	value, err := c.registry.cluster.Update(ctx, key, func(current kv.Value) ([]byte, error) {
		exists, rewound := current.Version > 0, held.outranks(current)
		if rewound {
			current.Data, exists = held.data, held.data != nil
		} else if !exists {
			current.Data = nil
		}
		data, err := rewrite(current.Data, func(record *T) error { return change(record, exists) })
		switch {
		case err != nil:
			return nil, err
		case !exists && c.Len() >= c.maxRecords:
			return nil, refusal.New(refusal.Conflict, "a cluster holds at most %d records of the kind %q", c.maxRecords, c.kind.Name)
		case !rewound && bytes.Equal(data, current.Data):
			return nil, errUnchanged
		}
		return data, nil
	})
	if errors.Is(err, errUnchanged) {
		err = nil
	}
	if err == nil {
		c.registry.copies.adopt(key, copyOf(value))
	}
	return value, err
}

// Delete removes a record for good, unless confirm returns an error. confirm may be nil.
// It is given nil if there is no such record, and runs as Update's change does.
func (c *Collection[T]) Delete(ctx context.Context, name string, confirm func(record *T) error) error {
	if err := c.requireLevel(); err != nil {
		return err
	}
	if confirm == nil {
		confirm = func(*T) error { return nil }
	}
	key := c.kind.Key(name)
	if err := c.markDeleted(ctx, key); err != nil {
		return err
	}
	dropped, found := c.registry.copies.get(key).version, false
	err := c.registry.cluster.Drop(ctx, key, func(current kv.Value) error {
		if current.Version == 0 {
			return nil
		}
		record, err := decode[T](current.Data)
		if err != nil {
			return err
		}
		dropped, found = max(dropped, current.Version), true
		return confirm(record)
	})
	if err != nil {
		return err
	}
	c.registry.copies.adopt(key, tombstone(dropped))
	// Spread even if there was no record: this may repeat a delete that most members missed.
	err = c.registry.spread(ctx, key)
	if err == nil && !found {
		return confirm(nil)
	}
	return err
}

func (c *Collection[T]) requireLevel() error {
	return store.RequireLevel(c.registry.cluster, c.kind.Level, "storing a record of the kind \""+c.kind.Name+"\"")
}
