package collection

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/mirror"
)

var errMovedMeanwhile = errors.New("another node has finished the move")

// Run keeps the register's copy up to date until the records have moved. The register's primary
// takes it through mirror's stages, and any node that becomes its primary can go on from there:
//
//  1. It seals the register, so that a node that has not heard of the new level cannot write to it.
//  2. It copies the records, and marks the register as moved. Each node then pulls them and switches.
//  3. It empties the register, once every member has the records.
func (m *Moving[T]) Run(ctx context.Context) {
	registry := m.to.registry
	if m.done() {
		m.closeKnown(ctx)
		return
	}
	var mirroring sync.WaitGroup
	defer mirroring.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	mirroring.Go(func() { m.Register.Run(ctx, registry.log) })
	select {
	case <-m.Register.Known():
	case <-ctx.Done():
		return
	}
	if !m.InOneRegister() {
		_ = m.switchIfMoved(ctx) // the loop tries again
	}
	m.closeKnown(ctx)
	if registry.cluster.AwaitLevel(ctx, level) != nil {
		return
	}
	warn := rate.Sometimes{Interval: time.Minute}
	var movedAt time.Time
	for pause := time.Duration(0); !m.done() && sleep(ctx, pause); pause = retryEvery {
		if movedAt.IsZero() && m.switched.Load() {
			movedAt = time.Now()
		}
		err := errors.Join(m.advance(ctx, movedAt), m.switchIfMoved(ctx))
		if err != nil && !errors.Is(err, kv.ErrUnavailable) && !errors.Is(err, errMovedMeanwhile) && ctx.Err() == nil {
			warn.Do(func() {
				registry.log.Warn("cannot convert records to level 2, and keeps trying", "kind", m.from.Name, "error", err)
			})
		}
	}
}

// closeKnown waits for the collection, where the records are or may have moved.
func (m *Moving[T]) closeKnown(ctx context.Context) {
	select {
	case <-m.to.registry.Known():
		close(m.known)
	case <-ctx.Done():
	}
}

func (m *Moving[T]) done() bool { return m.switched.Load() && m.Register.Stage() == mirror.Emptied }

// advance takes the register to its next stage, if this node is its primary. movedAt is zero until this node has switched.
func (m *Moving[T]) advance(ctx context.Context, movedAt time.Time) error {
	registry := m.to.registry
	if !registry.cluster.Owns(m.from.Prefix) {
		return nil
	}
	if m.Register.Stage() >= mirror.Moved {
		if agreed := registry.agreedAt.Load(); movedAt.IsZero() || agreed == nil || agreed.Before(movedAt) {
			return nil
		}
		return m.Register.Advance(ctx, mirror.Emptied)
	}
	if err := m.Register.Advance(ctx, mirror.Sealed); err != nil {
		return err
	}
	document := m.Register.Get()
	if len(document) == 0 {
		return m.Register.Advance(ctx, mirror.Emptied)
	}
	if err := m.copyAll(ctx, document); err != nil {
		return err
	}
	registry.log.Info("converted records to level 2", "kind", m.from.Name, "records", len(document))
	return m.Register.Advance(ctx, mirror.Moved)
}

func (m *Moving[T]) copyAll(ctx context.Context, document map[string]*T) error {
	return m.to.UpdateAll(ctx, slices.Collect(maps.Keys(document)), func(name string, record *T, exists bool) error {
		if exists {
			return nil
		}
		// Another primary may have finished, and the record been deleted since. This runs
		// between the phases of a round, so a delete that comes after the check outbids it.
		if moved, err := m.Register.HasMoved(ctx); err != nil || moved {
			return errors.Join(err, errMovedMeanwhile)
		}
		*record = *document[name]
		return nil
	})
}

func (m *Moving[T]) switchIfMoved(ctx context.Context) error {
	if m.switched.Load() || m.Register.Stage() < mirror.Moved {
		return nil
	}
	registry := m.to.registry
	if err := registry.confirm(ctx); err != nil {
		return err
	}
	// If the disk refuses, the next start reads the register's records until it has switched again.
	if registry.copies.save() == nil {
		_ = registry.cluster.SaveLocal(m.switchedName(), []byte{1})
	}
	m.markSwitched()
	return nil
}

func (m *Moving[T]) switchedName() string { return "collections/moved/" + m.from.Prefix }

func (m *Moving[T]) markSwitched() {
	m.switched.Store(true)
	close(m.writable)
}

// Unpack returns what a restore must store for a backup's register of kind from: the register
// itself at level 1, and above it the same records as registers of kind to.
func Unpack(ctx context.Context, cluster *kv.Store, register kv.Entry, from, to *store.Kind) ([]kv.Entry, error) {
	if cluster.Level() < level {
		return []kv.Entry{register}, nil
	}
	// Before its own move, a restored record could take the place of the cluster's.
	if own, err := cluster.Read(ctx, register.Key); err != nil {
		return nil, err
	} else if mirror.StageOf(own.Data) < mirror.Moved {
		return nil, stillMoving(from)
	}
	document, err := mirror.Decode[map[string]json.RawMessage](register)
	var entries []kv.Entry
	for name, record := range document {
		entries = append(entries, kv.Entry{Key: to.Key(name), Value: kv.Value{Data: append([]byte{level}, record...)}})
	}
	return entries, err
}
