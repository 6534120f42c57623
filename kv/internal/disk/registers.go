package disk

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
)

// Change applies a rule to a register, and stores the result with all that
// follows from it: the open marker, the index and the summary.
func (t *Txn) Change(key string, rule func(register.State) register.State) (changed bool, err error) {
	partition := t.view.Table.Partition(key)
	storeKey := registerKey(partition, key)
	stored, err := t.find(storeKey)
	if err != nil {
		return false, err
	}
	old, err := register.Decode(stored)
	if err != nil {
		return false, fmt.Errorf("key %q: %w", key, err)
	}
	state := rule(old)
	encoded := state.Encode()
	if state.Empty() || bytes.Equal(encoded, stored) {
		return false, nil
	}
	t.set(storeKey, encoded)
	if key == wire.RosterKey {
		return true, nil
	}
	switch {
	case state.Open() && !old.Open():
		t.set(partitionKey(openSpace, partition, key), nil)
	case old.Open() && !state.Open():
		// Sets and deletes alternate, so each pair can vanish at the next flush.
		t.note(t.batch.SingleDelete(partitionKey(openSpace, partition, key), nil))
	}
	summary := t.summary(partition)
	if stored == nil {
		summary.Records++
		t.summaries[partition] = summary
	}
	if state.Committed.Version != old.Committed.Version {
		if old.Committed.Version > 0 {
			summary.Digest -= fingerprint(storeKey, old.Committed.Version, 0)
		}
		summary.Digest += fingerprint(storeKey, state.Committed.Version, 0)
		summary.Counted += uint64(t.reindex(key, old.Committed, state.Committed))
		t.summaries[partition] = summary
		if state.Committed.Version > 1 {
			t.edits = append(t.edits, edit{key, state.Committed})
		}
	}
	return true, nil
}

// Register returns a key's register, as a rule without waiting for the writer. The caller
// must then check Still.
func (d *Disk) Register(view *View, key string) (register.State, error) {
	stored, err := d.get(registerKey(view.Table.Partition(key), key))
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

// OpenKey is a register with a value that is accepted but not known to be committed.
type OpenKey struct {
	Partition int
	Key       string
}

// OpenKeys returns up to limit open registers, starting after the given one, or at the first if it is zero.
func (d *Disk) OpenKeys(after OpenKey, limit int) (open []OpenKey, err error) {
	start := partitionKey(openSpace, after.Partition, after.Key)[1:]
	err = d.each([]byte{openSpace}, start, func(key, _ []byte) (bool, error) {
		open = append(open, OpenKey{int(binary.BigEndian.Uint16(key)), string(key[2:])})
		return len(open) < limit, nil
	})
	return open, err
}

// Compare orders open keys as OpenKeys returns them.
func (k OpenKey) Compare(other OpenKey) int {
	return cmp.Or(cmp.Compare(k.Partition, other.Partition), cmp.Compare(k.Key, other.Key))
}
