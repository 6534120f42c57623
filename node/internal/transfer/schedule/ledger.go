package schedule

import (
	"context"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/transfer/schedule/record"
)

// sharedFrom is the level from which the state is a register.
var sharedFrom = store.BackupSchedule.Level

// ledger holds the schedule's state. Below sharedFrom nothing new may be stored, so the nodes keep
// it in memory and ask each other for it, and only the first of them by name writes.
type ledger struct {
	store *kv.Store
	known atomic.Pointer[record.State] // never changed in place
}

// last returns the state as this node last saw it.
func (l *ledger) last() *record.State {
	if state := l.known.Load(); state != nil {
		return state
	}
	return &record.State{}
}

func (l *ledger) read(ctx context.Context, node string) (state *record.State, mayWrite bool, err error) {
	shared := l.store.Level() >= sharedFrom
	if shared {
		value, err := l.store.Read(ctx, store.BackupSchedule.Prefix)
		if err != nil {
			return nil, false, err
		}
		if value.Version > 0 {
			state, err := l.remember(value)
			return state, true, err
		}
	}
	state, first := l.last(), true
	for name, told := range ask(ctx, l.store) {
		if theirs := new(record.State); told.Sequence > state.Sequence && theirs.UnmarshalVT(told.State) == nil {
			state = theirs
		}
		first = first && name >= node
	}
	l.known.Store(state)
	return state, shared || first, nil
}

func (l *ledger) remember(value kv.Value) (*record.State, error) {
	state := new(record.State)
	if err := state.UnmarshalVT(value.Data); err != nil {
		return nil, err
	}
	l.known.Store(state)
	return state, nil
}

// update changes the state, unless change returns an error. change may run more than once.
func (l *ledger) update(ctx context.Context, change func(*record.State) error) error {
	next := func(current kv.Value) (*record.State, error) {
		state := proto.CloneOf(l.last()) // the register starts with what the nodes knew
		if current.Version > 0 {
			state.Reset()
			if err := state.UnmarshalVT(current.Data); err != nil {
				return nil, err
			}
		}
		err := change(state)
		state.Sequence++
		return state, err
	}
	if l.store.Level() < sharedFrom {
		state, err := next(kv.Value{})
		if err == nil {
			l.known.Store(state)
		}
		return err
	}
	value, err := l.store.Update(ctx, store.BackupSchedule.Prefix, func(current kv.Value) ([]byte, error) {
		state, err := next(current)
		if err != nil {
			return nil, err
		}
		return state.MarshalVT()
	})
	if err == nil {
		_, err = l.remember(value)
	}
	return err
}
