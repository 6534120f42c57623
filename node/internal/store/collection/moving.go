package collection

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/mirror"
)

// moveTimeout is how long a write waits for the move.
const moveTimeout = 20 * time.Second

// Moving is records that the first release keeps in one register, as a JSON object by name.
// They stay there at level 1, and move to a collection when the level rises. Its methods are
// Collection's, except that at level 1 a change must be as mirror.Mirror.Update says.
type Moving[T any] struct {
	// Register takes the node's notices and questions.
	Register *mirror.Mirror[map[string]*T]

	to       *Collection[T]
	from     *store.Kind
	switched atomic.Bool   // this node has the moved records, and uses the collection
	writable chan struct{} // closed with switched
	known    chan struct{}
}

// OpenMoving returns the records as this node last saved them.
func OpenMoving[T any](registry *Registry, from, to *store.Kind, maxRecords int) (*Moving[T], error) {
	m := &Moving[T]{from: from, writable: make(chan struct{}), known: make(chan struct{})}
	switched, err := registry.cluster.LoadLocal(m.switchedName())
	if err != nil {
		return nil, err
	}
	if switched != nil {
		m.markSwitched()
	}
	if m.to, err = Open[T](registry, to, maxRecords); err != nil {
		return nil, err
	}
	m.Register, err = mirror.Open[map[string]*T](registry.cluster, from.Prefix)
	return m, err
}

// Known is closed as Registry.Known is.
func (m *Moving[T]) Known() <-chan struct{} { return m.known }

// InOneRegister reports whether writes still go to the one register, whose size limits them.
func (m *Moving[T]) InOneRegister() bool { return m.to.registry.cluster.Level() < level }

// document returns the register's records, unless reads go to the collection.
func (m *Moving[T]) document() (_ map[string]*T, inUse bool) {
	if m.switched.Load() {
		return nil, false
	}
	document := m.Register.Get() // before the stage, which only rises
	return document, m.Register.Stage() < mirror.Emptied
}

// Get is Collection.Get.
func (m *Moving[T]) Get(name string) *T {
	if document, inUse := m.document(); inUse {
		return document[name]
	}
	return m.to.Get(name)
}

// Len is Collection.Len.
func (m *Moving[T]) Len() int {
	if document, inUse := m.document(); inUse {
		return len(document)
	}
	return m.to.Len()
}

// confirmRegister is document for a read that must be up to date. atLevel1 confirms it.
func (m *Moving[T]) confirmRegister(ctx context.Context, atLevel1 func(context.Context) (map[string]*T, error)) (_ map[string]*T, inUse bool, _ error) {
	if m.switched.Load() {
		return nil, false, nil
	}
	read := atLevel1
	if !m.InOneRegister() {
		read = m.Register.Read // a poll could miss the end of the move, which is not spread
	}
	document, err := read(ctx)
	return document, m.Register.Stage() < mirror.Moved, err
}

// Current is Collection.Current.
func (m *Moving[T]) Current(ctx context.Context, name string) (*T, error) {
	if document, inUse, err := m.confirmRegister(ctx, m.Register.Current); inUse {
		return document[name], err
	}
	if !m.switched.Load() {
		return m.to.Newest(ctx, name)
	}
	return m.to.Current(ctx, name)
}

// Newest is Collection.Newest.
func (m *Moving[T]) Newest(ctx context.Context, name string) (*T, error) {
	if document, inUse, err := m.confirmRegister(ctx, m.Register.Newest); inUse {
		return document[name], err
	}
	return m.to.Newest(ctx, name)
}

// List is Collection.List.
func (m *Moving[T]) List(ctx context.Context) ([]Entry[T], error) {
	if document, inUse, err := m.confirmRegister(ctx, m.Register.Read); inUse {
		return sorted(maps.All(document)), err
	}
	return m.to.List(ctx)
}

// UpdateAll is Collection.UpdateAll. At level 1 it changes all records or none.
func (m *Moving[T]) UpdateAll(ctx context.Context, names []string, change func(name string, record *T, exists bool) error) error {
	return m.write(ctx, func(document map[string]*T) error {
		changed := map[string]*T{}
		for _, name := range names {
			record, old := new(T), document[name]
			if old != nil {
				*record = *old
			}
			if err := change(name, record, old != nil); err != nil {
				return err
			}
			changed[name] = record
		}
		maps.Copy(document, changed)
		return nil
	}, func() error { return m.to.UpdateAll(ctx, names, change) })
}

// Update is UpdateAll for one record.
func (m *Moving[T]) Update(ctx context.Context, name string, change func(record *T, exists bool) error) error {
	return m.UpdateAll(ctx, []string{name}, func(_ string, record *T, exists bool) error { return change(record, exists) })
}

// Delete is Collection.Delete, with a confirm that is not nil.
func (m *Moving[T]) Delete(ctx context.Context, name string, confirm func(record *T) error) error {
	return m.write(ctx, func(document map[string]*T) error {
		err := confirm(document[name])
		if err == nil {
			delete(document, name)
		}
		return err
	}, func() error { return m.to.Delete(ctx, name, confirm) })
}

func (m *Moving[T]) write(ctx context.Context, inRegister func(map[string]*T) error, inCollection func() error) error {
	if m.InOneRegister() {
		err := m.Register.Update(ctx, func(document *map[string]*T) error {
			if *document == nil {
				*document = map[string]*T{}
			}
			return inRegister(*document)
		})
		if !errors.Is(err, mirror.ErrSealed) {
			return err
		}
	}
	select {
	case <-m.writable:
		return inCollection()
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(moveTimeout):
		return stillMoving(m.from)
	}
}

func stillMoving(from *store.Kind) error {
	return refusal.New(refusal.Unavailable, "the cluster is still converting its %s to level %d, and nothing was stored; try again", from.Name, level).
		WithCode(code.NotReady)
}
