// Package mirror keeps a copy of one register in every node's memory, for
// documents that are read on each request and seldom written. It imports kv and refusal.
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

	"github.com/slugring/slugring/kv"
)

// Mirror is a JSON document of type T, whose zero value is the empty document.
type Mirror[T any] struct {
	store *kv.Store
	key   string

	current  atomic.Pointer[snapshot[T]] // nil until there is a copy
	adopting sync.Mutex                  // news of a version comes by several ways, and is decoded once

	saving  sync.Mutex // guards saved
	saved   *snapshot[T]
	unsaved chan struct{}

	confirmed Confirmation
	known     chan struct{}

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
	if err := unmarshal(key, saved, &value); err != nil {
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
	if value.Version == 0 {
		return document, nil
	}
	return Decode[T](kv.Entry{Key: m.key, Value: value})
}

// Decode returns the document in a register that has a value.
func Decode[T any](register kv.Entry) (document T, err error) {
	err = unmarshal(register.Key, register.Data, &document)
	return document, err
}

func marshal(document any) ([]byte, error) {
	data, err := json.Marshal(document)
	return append([]byte{byte(InUse)}, data...), err
}

func unmarshal(key string, data []byte, document any) error {
	if len(data) == 0 || StageOf(data) < InUse || StageOf(data) > Emptied {
		return fmt.Errorf("the record %q has a format that this version cannot read; upgrade this node", key)
	}
	return json.Unmarshal(data[1:], document)
}
