// Package mirror keeps a copy of one register in every node's memory, for
// documents that are read on each request and seldom written. It imports only kv.
package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv"
	"golang.org/x/sync/singleflight"
)

const (
	format = 1
	// rereadEvery bounds how long a lost notice of a change goes unseen.
	rereadEvery = 10 * time.Second
)

// Mirror is a JSON document of type T, whose zero value is the empty document.
type Mirror[T any] struct {
	store   *kv.Store
	key     string
	current atomic.Pointer[snapshot[T]] // nil until the document is known
	known   chan struct{}
	unsaved chan struct{}
	reads   singleflight.Group
}

type snapshot[T any] struct {
	value    kv.Value
	document T
}

// Open starts from the copy that Run last saved, so that a node that restarts
// without a majority still has the document.
func Open[T any](store *kv.Store, key string) (*Mirror[T], error) {
	m := &Mirror[T]{store: store, key: key, known: make(chan struct{}), unsaved: make(chan struct{}, 1)}
	saved, err := store.LoadLocal(key)
	if err != nil || saved == nil {
		return m, err
	}
	var value kv.Value
	if err := m.unmarshal(saved, &value); err != nil {
		return nil, err
	}
	return m, m.adopt(value)
}

// Known is closed once this node has read the document, in this run or an earlier one.
func (m *Mirror[T]) Known() <-chan struct{} { return m.known }

// Get returns the copy in memory, which the caller must not change.
func (m *Mirror[T]) Get() (document T) {
	if current := m.current.Load(); current != nil {
		return current.document
	}
	return document
}

// Read returns the document as a majority had it at some moment after the call began.
func (m *Mirror[T]) Read(ctx context.Context) (T, error) {
	fresh := false
	read := func() (any, error) {
		fresh = true
		value, err := m.store.Read(ctx, m.key)
		if err != nil {
			return nil, err
		}
		return nil, m.adopt(value)
	}
	_, err, _ := m.reads.Do("", read)
	if !fresh && err == nil {
		// The shared read began before this call. The next one cannot have.
		_, err, _ = m.reads.Do("", read)
	}
	return m.Get(), err
}

// Update commits what change makes of the document. change may run several times, each on a new copy.
func (m *Mirror[T]) Update(ctx context.Context, change func(document *T) error) error {
	value, err := m.store.Update(ctx, m.key, func(current kv.Value) ([]byte, error) {
		document, err := m.decode(current)
		if err != nil {
			return nil, err
		}
		if err := change(&document); err != nil {
			return nil, err
		}
		return marshal(document)
	})
	if err != nil {
		return err
	}
	return m.adopt(value)
}

// Changed takes a notice from kv.Config.Changed, for any key.
func (m *Mirror[T]) Changed(key string, value kv.Value) {
	if key == m.key {
		_ = m.adopt(value) // Run meets the same error, and reports it
	}
}

// Run keeps the copy current and saved until ctx ends.
func (m *Mirror[T]) Run(ctx context.Context, log *slog.Logger) {
	reread := time.NewTimer(0)
	defer reread.Stop()
	for {
		select {
		case <-m.unsaved:
			m.save(log)
		case <-reread.C:
			reread.Reset(m.reread(ctx, log))
		case <-ctx.Done():
			if len(m.unsaved) > 0 {
				m.save(log)
			}
			return
		}
	}
}

func (m *Mirror[T]) reread(ctx context.Context, log *slog.Logger) (next time.Duration) {
	const message = "cannot read a register; keeping the copy in memory"
	switch _, err := m.Read(ctx); {
	case errors.Is(err, kv.ErrUnavailable):
		log.Debug(message, "key", m.key, "error", err)
		return rereadEvery / 20
	case err != nil && ctx.Err() == nil:
		log.Warn(message, "key", m.key, "error", err)
	}
	return rereadEvery
}

func (m *Mirror[T]) save(log *slog.Logger) {
	data, err := marshal(m.current.Load().value)
	if err == nil {
		err = m.store.SaveLocal(m.key, data)
	}
	if err != nil {
		log.Warn("cannot save the copy of a register", "key", m.key, "error", err)
	}
}

// adopt makes value the copy in memory, unless that is as new.
func (m *Mirror[T]) adopt(value kv.Value) error {
	for {
		current := m.current.Load()
		if current != nil && current.value.Version >= value.Version {
			return nil
		}
		document, err := m.decode(value)
		if err != nil {
			return err
		}
		kept := kv.Value{Version: value.Version, Data: append([]byte(nil), value.Data...)}
		if m.current.CompareAndSwap(current, &snapshot[T]{kept, document}) {
			if current == nil {
				close(m.known)
			}
			select {
			case m.unsaved <- struct{}{}:
			default:
			}
			return nil
		}
	}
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
