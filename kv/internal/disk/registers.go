package disk

import (
	"bytes"
	"fmt"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
)

const (
	maxMidRound      = 8192
	maxMidRoundBytes = 1 << 10
)

// Change applies a rule to a register, and stores the result with all that
// follows from it: the index, the schedule and the summary.
func (t *Txn) Change(key string, rule func(register.State) register.State) error {
	partition := t.view.Table.Partition(key)
	t.keyBuffer = appendRegisterKey(t.keyBuffer[:0], partition, key)
	storeKey := t.keyBuffer
	stored, midRound := t.midRound[key]
	if !midRound && !t.disk.filter.lacks(partition, key) {
		var err error
		if stored, err = t.find(storeKey); err != nil {
			return err
		} else if stored == nil {
			t.disk.missed(partition, t.summary(partition).Records)
		}
	}
	old, err := register.Decode(stored)
	if err != nil {
		return fmt.Errorf("key %q: %w", key, err)
	}
	state, floor := old, t.disk.FloorOf(t.view, key)
	if stored == nil {
		state = floor.Absent()
	}
	state = rule(state)
	t.recordBuffer = state.EncodeOver(t.recordBuffer)
	encoded := t.recordBuffer
	if stored == nil && floor.IsAbsent(state) || bytes.Equal(encoded, stored) {
		return nil
	}
	t.set(storeKey, encoded)
	if key == wire.RosterKey {
		return nil
	}
	t.remember(key, state, encoded)
	t.reschedule(key, old, state)
	summary := t.summary(partition)
	if stored == nil {
		t.disk.filter.add(key)
		summary.Records++
	}
	switch {
	case state.Open() && !old.Open():
		summary.Open++
	case old.Open() && !state.Open():
		if summary.Open--; summary.Open == 0 {
			summary.Lulls++
		}
	}
	if state.Committed.Version != old.Committed.Version {
		if old.Committed.Version > 0 {
			summary.Digest -= fingerprint(storeKey, old.Committed.Version, 0)
		}
		summary.Digest += fingerprint(storeKey, state.Committed.Version, 0)
		summary.Counted += uint64(t.reindex(key, old.Committed, state.Committed))
		if len(state.Committed.Data) < len(old.Committed.Data) {
			t.noteGarbage(len(storeKey) + len(old.Committed.Data))
		}
		// A first value is above version 1 too, if it is droppable or follows a forced removal.
		edited := state.Committed.Version > 1 && state.Committed.Op != state.Committed.Creator
		if (edited || t.disk.Droppable(t.view, key)) && !t.disk.Quiet(key) {
			t.edits = append(t.edits, edit{key, state.Committed})
		}
		if edited && t.disk.ReportsEdits(t.view, key) {
			t.lastEdit++
			summary.LastEdit = t.lastEdit
		}
	}
	t.setSummary(partition, summary)
	return nil
}

// Quiet reports whether a key's changes go to its replicas alone, and not to the application.
func (d *Disk) Quiet(key string) bool {
	return d.options.Quiet != nil && key != wire.RosterKey && d.options.Quiet(key)
}

// ReportsEdits reports whether a key's edits count in Summary.LastEdit. Sessions, counters
// and the like change all the time, and must not make caches read their neighbours again.
func (d *Disk) ReportsEdits(view *View, key string) bool {
	return !d.Droppable(view, key) && !d.Quiet(key)
}

// remember keeps a register that is in the middle of a round. The round's next
// step comes within milliseconds, and a lookup in Pebble is most of a step's cost.
func (t *Txn) remember(key string, state register.State, encoded []byte) {
	if midRound := state.Open() || state.Promised != state.Accepted; !midRound || len(encoded) > maxMidRoundBytes {
		delete(t.midRound, key)
		return
	}
	if len(t.midRound) >= maxMidRound {
		clear(t.midRound)
	}
	t.midRound[key] = bytes.Clone(encoded)
}

// Register returns a key's register, as a rule without waiting for the writer. The caller
// must then check Still.
func (d *Disk) Register(view *View, key string) (register.State, error) {
	partition := view.Table.Partition(key)
	if d.filter.lacks(partition, key) {
		return register.State{}, nil
	}
	stored, err := d.get(registerKey(partition, key), d.filter.overloaded(partition, key))
	if stored == nil && err == nil {
		d.missed(partition, d.Summary(partition).Records)
	}
	if err == nil && d.withheld(key).Load() > 0 {
		err = d.Write(false, func(*Txn) error { return nil }) // answered after the batches before it
	}
	if err != nil {
		return register.State{}, err
	}
	return register.Decode(stored)
}

// Withhold makes readers of a key wait until this job's batch is synced. Pebble shows
// a write before its fsync ends, and a value that is committed by being on this
// one disk is not committed until then.
func (t *Txn) Withhold(key string) {
	count := t.disk.withheld(key)
	count.Add(1)
	t.withheld = append(t.withheld, count)
}

func (d *Disk) withheld(key string) *atomic.Int32 {
	return &d.unsynced[xxhash.Sum64String(key)%uint64(len(d.unsynced))]
}

// OpenKeys returns up to limit keys of a partition whose registers are open. It reads the whole partition.
func (d *Disk) OpenKeys(partition, limit int) (keys []string, err error) {
	err = d.each(partitionKey(registerSpace, partition, ""), nil, func(key, record []byte) (bool, error) {
		state, err := register.Decode(record)
		if state.Open() {
			keys = append(keys, string(key))
		}
		return len(keys) < limit, err
	})
	return keys, err
}
