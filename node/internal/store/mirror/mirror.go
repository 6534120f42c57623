// Package mirror keeps a copy of one register in every node's memory, for
// documents that are read on each request and seldom written. It imports only kv.
//
// A write is committed in the register, and then saved by the members. So a node
// can confirm that its copy is the newest in two ways: by a majority of the
// register's replicas, or, when those are down, by a majority of all members.
package mirror

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv"
	"golang.org/x/sync/singleflight"
)

const format = 1

// Mirror is a JSON document of type T, whose zero value is the empty document.
type Mirror[T any] struct {
	store *kv.Store
	key   string

	current  atomic.Pointer[snapshot[T]] // nil until there is a copy
	adopting sync.Mutex                  // news of a version comes by several ways, and is decoded once

	saving  sync.Mutex // guards saved
	saved   *snapshot[T]
	unsaved chan struct{}

	// confirmedAt is a time such that the copy has every write acknowledged before it.
	confirmedAt atomic.Pointer[time.Time]
	checks      singleflight.Group
	known       chan struct{}

	updates chan *update[T]
	stopped chan struct{}
}

type snapshot[T any] struct {
	value    kv.Value
	document T
}

// Open starts from the copy that was last saved, so that a node that restarts
// without a majority still has the document.
func Open[T any](store *kv.Store, key string) (*Mirror[T], error) {
	m := &Mirror[T]{
		store: store, key: key, unsaved: make(chan struct{}, 1), known: make(chan struct{}),
		updates: make(chan *update[T]), stopped: make(chan struct{}),
	}
	saved, err := store.LoadLocal(key)
	if err != nil || saved == nil {
		return m, err
	}
	var value kv.Value
	if err := m.unmarshal(saved, &value); err != nil {
		return nil, err
	}
	err = m.adopt(value)
	m.saved = m.current.Load()
	return m, err
}

// Get returns the copy in memory, however old. The caller must not change it.
func (m *Mirror[T]) Get() (document T) {
	if current := m.current.Load(); current != nil {
		return current.document
	}
	return document
}

// HasCopy reports whether Get returns a document that the cluster has had, rather than the zero value.
func (m *Mirror[T]) HasCopy() bool { return m.current.Load() != nil }

// Changed takes a notice from kv.Config.Changed, for any key.
func (m *Mirror[T]) Changed(key string, value kv.Value) {
	if key == m.key {
		_ = m.adopt(value) // Run meets the same error, and reports it
	}
}

// Run keeps the copy current and saved, and carries out updates, until ctx ends.
func (m *Mirror[T]) Run(ctx context.Context, log *slog.Logger) {
	var loops sync.WaitGroup
	loops.Go(func() { m.keepConfirmed(ctx, log) })
	loops.Go(func() { m.writeBatches(ctx) })
	for ctx.Err() == nil {
		select {
		case <-m.unsaved:
		case <-ctx.Done():
		}
		if err := m.save(); err != nil {
			log.Warn("cannot save the copy of a register", "key", m.key, "error", err)
		}
	}
	loops.Wait()
}

// save returns once the copy in memory is on disk.
func (m *Mirror[T]) save() error {
	m.saving.Lock()
	defer m.saving.Unlock()
	current := m.current.Load()
	if current == m.saved {
		return nil
	}
	data, err := marshal(current.value)
	if err != nil {
		return err
	}
	if err := m.store.SaveLocal(m.key, data); err != nil {
		return err
	}
	m.saved = current
	return nil
}

// value returns the copy as it is stored, or version 0 if there is none.
func (m *Mirror[T]) value() kv.Value {
	if current := m.current.Load(); current != nil {
		return current.value
	}
	return kv.Value{}
}

// adopt makes a committed value the copy in memory, unless that is as new.
func (m *Mirror[T]) adopt(value kv.Value) error {
	m.adopting.Lock()
	defer m.adopting.Unlock()
	if m.HasCopy() && m.value().Version >= value.Version {
		return nil
	}
	document, err := m.decode(value)
	if err != nil {
		return err
	}
	m.current.Store(&snapshot[T]{kv.Value{Version: value.Version, Data: slices.Clone(value.Data)}, document})
	select {
	case m.unsaved <- struct{}{}:
	default:
	}
	return nil
}

func (m *Mirror[T]) decode(value kv.Value) (document T, err error) {
	if value.Version > 0 {
		err = m.unmarshal(value.Data, &document)
	}
	return document, err
}

func marshal(document any) ([]byte, error) {
	data, err := json.Marshal(document)
	return append([]byte{format}, data...), err
}

func (m *Mirror[T]) unmarshal(data []byte, document any) error {
	if len(data) == 0 || data[0] != format {
		return fmt.Errorf("the record %q has a format that this version cannot read; upgrade this node", m.key)
	}
	return json.Unmarshal(data[1:], document)
}
