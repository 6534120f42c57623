// Package collection keeps sets of named records, one register each, in every node's memory and on
// its disk. It is for what is read on each request and seldom written. It imports kv, store and mirror.
//
// A write is committed in its register, and then saved by the members. Every 3 s each node compares
// one digest of all its records with every member's, and pulls what differs. So a node that has
// heard from a majority of the members has every acknowledged write, whichever replicas are down.
package collection

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store"
)

// Collection is the records of one kind. T is a struct that is stored as JSON.
// The records that it returns are shared, and must not be changed.
type Collection[T any] struct {
	registry   *Registry
	kind       *store.Kind
	maxRecords int

	records sync.Map // *T by name
	count   atomic.Int64
	changes atomic.Uint64
}

// Entry is a record and its name.
type Entry[T any] struct {
	Name   string
	Record *T
}

// Open returns the records of a kind as this node last saved them. Call it before Registry.Run.
func Open[T any](registry *Registry, kind *store.Kind, maxRecords int) (*Collection[T], error) {
	if !kind.Droppable || !kind.Listed || kind.Level < level {
		return nil, fmt.Errorf("the kind %q must be droppable, listed and of level %d to be a collection", kind.Name, level)
	}
	c := &Collection[T]{registry: registry, kind: kind, maxRecords: maxRecords}
	registry.copies.watch(kind, c.show)
	return c, nil
}

// show makes stored data, or nil for none, what reads of a name return.
func (c *Collection[T]) show(name string, data []byte) {
	defer c.changes.Add(1) // last, so that a Derived that sees the count also sees the change
	if data != nil {
		record, err := decode[T](data)
		if err == nil {
			if _, replaced := c.records.Swap(name, record); !replaced {
				c.count.Add(1)
			}
			return
		}
		c.registry.log.Error("cannot read a record, and acts as if it were not there", "kind", c.kind.Name, "name", name, "error", err)
	}
	if _, removed := c.records.LoadAndDelete(name); removed {
		c.count.Add(-1)
	}
}

// Get returns this node's copy of a record, however old, or nil. It takes no lock and allocates nothing.
func (c *Collection[T]) Get(name string) *T {
	found, _ := c.records.Load(name)
	record, _ := found.(*T)
	return record
}

// Len returns how many records this node has.
func (c *Collection[T]) Len() int { return int(c.count.Load()) }

// All yields this node's copies, in no order.
func (c *Collection[T]) All() iter.Seq2[string, *T] {
	return func(yield func(string, *T) bool) {
		c.records.Range(func(name, record any) bool { return yield(name.(string), record.(*T)) })
	}
}

// Current is Get with every write that was acknowledged more than Lease ago. It usually
// reads only memory. With ErrUnconfirmed it returns the copy that it could not confirm.
func (c *Collection[T]) Current(ctx context.Context, name string) (*T, error) {
	if c.registry.leased() {
		return c.Get(name), nil
	}
	return c.Newest(ctx, name)
}

// Newest is Current with every write that was acknowledged before the call.
func (c *Collection[T]) Newest(ctx context.Context, name string) (*T, error) {
	err := c.registry.reread(ctx, c.kind.Key(name))
	switch {
	case errors.Is(err, kv.ErrTooLarge): // no record has so long a name
		err = nil
	case errors.Is(err, kv.ErrUnavailable):
		err = c.registry.confirm(ctx)
	}
	return c.Get(name), err
}

// List returns all records by name, with every write that was acknowledged before the call.
func (c *Collection[T]) List(ctx context.Context) ([]Entry[T], error) {
	if err := c.registry.confirm(ctx); err != nil {
		return nil, err
	}
	return sorted(c.All()), nil
}

func sorted[T any](all iter.Seq2[string, *T]) (entries []Entry[T]) {
	for name, record := range all {
		entries = append(entries, Entry[T]{name, record})
	}
	slices.SortFunc(entries, func(a, b Entry[T]) int { return strings.Compare(a.Name, b.Name) })
	return entries
}
