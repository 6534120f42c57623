package kv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
)

// Value is a committed state of a register. Version 0 means that it has none;
// the first value has version 1, unless the key is droppable or a forced removal came before.
type Value struct {
	Version uint64
	Data    []byte
}

// Entry is a key and its value.
type Entry struct {
	Key string
	Value
}

func valueOf(value register.Value) Value {
	if value.Dropped {
		return Value{}
	}
	return Value{Version: value.Version, Data: value.Data}
}

func outcome(value register.Value, err error) (Value, error) { return valueOf(value), err }

func checkSize(key string, data []byte) error {
	switch {
	case key == wire.RosterKey:
		return errors.New("the key is empty")
	case len(key) > MaxKeyBytes || len(data) > MaxDataBytes:
		return fmt.Errorf("%w: a key takes %d bytes and its data %d", ErrTooLarge, MaxKeyBytes, MaxDataBytes)
	}
	return nil
}

func (s *Store) checkWrite(key string, data []byte) error {
	if free, low := s.disk.Space(); low {
		return fmt.Errorf("%w: %d MiB are left on this node", ErrDiskFull, free>>20)
	}
	return checkSize(key, data)
}

// Reachable reports whether a majority of the key's replicas look alive.
func (s *Store) Reachable(key string) bool {
	view := s.disk.View()
	return !view.Empty() && view.Replicas(key).Quorum(s.caller.Alive)
}

// Placement returns a number that is the same for keys that have the same replicas. Writes
// of such keys, made together, share their calls and fsyncs. It may change with the roster.
func (s *Store) Placement(key string) (sum uint64) {
	if view := s.disk.View(); !view.Empty() {
		for _, id := range view.Replicas(key).All {
			sum += uint64(id)
		}
	}
	return sum
}

// Claim is Create in one round trip. In the life of the cluster it may be called
// only once for a key, on one node; Create and Update may race with it freely.
// Draw another key only after ErrTaken: after ErrUnavailable the value may commit.
func (s *Store) Claim(ctx context.Context, key string, data []byte) (Value, error) {
	if err := s.checkWrite(key, data); err != nil {
		return Value{}, err
	}
	return outcome(s.caller.Claim(ctx, key, data))
}

// Create gives a register its first value, or returns its committed value and ErrTaken.
func (s *Store) Create(ctx context.Context, key string, data []byte) (Value, error) {
	if err := s.checkWrite(key, data); err != nil {
		return Value{}, err
	}
	return outcome(s.caller.Create(ctx, key, data))
}

// Update replaces a register's value, or its lack of one, with what change makes
// of it. change may run several times and takes effect at most once. If it
// returns an error, Update returns that and the committed value that it was
// given. Even a refused Update stores a promise, so Read first if the key may not exist.
func (s *Store) Update(ctx context.Context, key string, change func(current Value) ([]byte, error)) (Value, error) {
	if err := s.checkWrite(key, nil); err != nil {
		return Value{}, err
	}
	return outcome(s.caller.Update(ctx, key, func(current register.Value) ([]byte, error) {
		data, err := change(valueOf(current))
		if err != nil {
			return nil, err
		}
		return data, checkSize(key, data)
	}))
}

// Read returns the newest committed value, as a majority sees it. It stores nothing for an unknown key.
func (s *Store) Read(ctx context.Context, key string) (Value, error) {
	if err := checkSize(key, nil); err != nil {
		return Value{}, err
	}
	value, err := s.caller.Read(ctx, key)
	if err != nil {
		return Value{}, err
	}
	return valueOf(value), nil
}

// CaughtUp reports whether this node is a replica of the key, and Local would
// trust its copy. Config.Changed is told of every change to that copy.
func (s *Store) CaughtUp(key string) bool {
	caughtUp, _ := s.caughtUp(s.disk.View(), key)
	return caughtUp
}

// QuietSince returns a time, perhaps still to come, such that a confirmed Lookup of the key that began
// later need not be repeated. Each of its replicas has said so in the last 10 s.
func (s *Store) QuietSince(key string) (_ time.Time, known bool) { return s.watcher.QuietSince(key) }

func (s *Store) caughtUp(view *disk.View, key string) (caughtUp, sole bool) {
	if view.Empty() || key == wire.RosterKey || view.Self.WrittenOff {
		return false, false
	}
	replicas := view.Replicas(key)
	if !slices.Contains(replicas.Old, view.Self.ID) {
		return false, false
	}
	sole = len(replicas.All) == 1
	return sole || s.recency.Vouches(key), sole
}

// Local returns this node's own committed copy without touching the network,
// if it has one and is caught up with its peers. With sole true this node is the
// key's only replica, and the answer is final even when it is version 0.
func (s *Store) Local(key string) (value Value, ok, sole bool) {
	view := s.disk.View()
	caughtUp, sole := s.caughtUp(view, key)
	if !caughtUp {
		return Value{}, false, false
	}
	state, err := s.disk.Register(view, key)
	if err != nil || state.Open() || !s.disk.Still(view) {
		return Value{}, false, false
	}
	return valueOf(state.Committed), state.Committed.Live(), sole
}

// Lookup is the quick read, for when Local had no final answer. It takes one
// caught-up replica's word (the primary's, hedged) for a committed value that
// passes suffices, and asks a majority otherwise. Cut off from a majority it
// returns any committed value that it can find and that suffices, as not confirmed,
// or ErrUnavailable. A confirmed value is at most 15 s behind once faults have ended.
// If a majority answers too late with a newer value, Config.Changed is told of it.
func (s *Store) Lookup(ctx context.Context, key string, suffices func(Value) bool) (_ Value, confirmed bool, err error) {
	if err := checkSize(key, nil); err != nil {
		return Value{}, false, err
	}
	value, confirmed, err := s.caller.Lookup(ctx, key, func(value register.Value) bool { return suffices(valueOf(value)) })
	return valueOf(value), confirmed, err
}
