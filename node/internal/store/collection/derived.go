package collection

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"
)

// Derived is an index that is built from a collection's records.
type Derived[I any] struct {
	registry *Registry
	changes  *atomic.Uint64
	build    func() I
	building sync.Mutex
	built    atomic.Pointer[built[I]]
}

type built[I any] struct {
	changes uint64 // the collection's count when the build began
	index   I
}

// Derive returns an index that is built again on the first Get after a change, so that a burst of changes costs one build.
func Derive[T, I any](c *Collection[T], build func(all iter.Seq2[string, *T]) I) *Derived[I] {
	return &Derived[I]{registry: c.registry, changes: &c.changes, build: func() I { return build(c.All()) }}
}

// DeriveMoved is Derive for the records that are in the collection, as all are that were written at level 2.
func DeriveMoved[T, I any](m *Moving[T], build func(all iter.Seq2[string, *T]) I) *Derived[I] {
	return Derive(m.to, build)
}

// Current is Get with every write that was acknowledged more than Lease ago, as Collection.Current.
func (d *Derived[I]) Current(ctx context.Context) (_ I, err error) {
	if !d.registry.leased() {
		err = d.registry.confirm(ctx)
	}
	return d.Get(), err
}

// Get returns an index with every change that the collection showed before the call.
// While nothing changes it takes no lock and allocates nothing.
func (d *Derived[I]) Get() I {
	wanted := d.changes.Load()
	if last := d.built.Load(); last != nil && last.changes >= wanted {
		return last.index
	}
	d.building.Lock()
	defer d.building.Unlock()
	if last := d.built.Load(); last != nil && last.changes >= wanted {
		return last.index
	}
	next := &built[I]{changes: d.changes.Load()}
	next.index = d.build()
	d.built.Store(next)
	return next.index
}
