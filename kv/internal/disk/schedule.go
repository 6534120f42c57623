package disk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/slugring/slugring/kv/internal/register"
)

// The schedule lists the droppable registers that need work, by partition and then by
// when they are due. That is a value's expiry in Unix milliseconds, or one of these.
const (
	DueValueless = iota // a promise with no value, left by a refused write or made for one in flight
	DueTombstone
	firstExpiry

	scheduleKeyHead = partitionKeyHead + 8
)

// DueBy returns the latest due time of the values that have expired at a moment.
func DueBy(moment time.Time) uint64 { return uint64(max(DueTombstone, moment.UnixMilli())) }

// Due returns when a droppable key's value expires, if it does. It rounds up.
func (d *Disk) Due(key string, value register.Value) (due uint64, expires bool) {
	expiry := d.options.Expiry(key, value.Data)
	return uint64(max(firstExpiry, expiry.Add(time.Millisecond-1).UnixMilli())), !expiry.IsZero()
}

// scheduleKey returns a register's entry in the schedule, or nil.
func (t *Txn) scheduleKey(key string, state register.State) []byte {
	due, listed := uint64(DueValueless), !state.Empty() && !state.Open()
	switch {
	case state.Committed.Dropped:
		due = DueTombstone
	case state.Committed.Live() && listed:
		due, listed = t.disk.Due(key, state.Committed)
	}
	if !listed {
		return nil
	}
	return append(binary.BigEndian.AppendUint64(partitionKey(scheduleSpace, t.view.Table.Partition(key), ""), due), key...)
}

func (t *Txn) reschedule(key string, old, state register.State) {
	if !t.disk.Droppable(t.view, key) {
		return
	}
	before, after := t.scheduleKey(key, old), t.scheduleKey(key, state)
	moved := !bytes.Equal(before, after)
	if before != nil && moved {
		t.delete(before)
	}
	if after != nil && (moved || t.disk.IndexLevel() < t.view.Roster.Level()) {
		t.set(after, nil)
	}
}

// Scheduled is an entry of the schedule.
type Scheduled struct {
	Key string
	Due uint64
}

// NextScheduled returns the first partition from a given one on that has anything in the
// schedule, or -1, and up to limit of its entries that are due in a range.
func (d *Disk) NextScheduled(from int, earliest, latest uint64, limit int) (partition int, entries []Scheduled, err error) {
	if err := d.enter(); err != nil {
		return -1, nil, err
	}
	defer d.leave()
	iterator, err := d.db.NewIter(&pebble.IterOptions{LowerBound: partitionKey(scheduleSpace, from, ""), UpperBound: []byte{scheduleSpace + 1}})
	if err != nil {
		return -1, nil, err
	}
	defer func() { err = errors.Join(err, iterator.Close()) }()
	if !iterator.First() {
		return -1, nil, nil
	}
	partition = int(binary.BigEndian.Uint16(iterator.Key()[1:]))
	prefix := partitionKey(scheduleSpace, partition, "")
	ok := iterator.SeekGE(binary.BigEndian.AppendUint64(prefix, earliest))
	for ; ok && len(entries) < limit && bytes.HasPrefix(iterator.Key(), prefix); ok = iterator.Next() {
		entry := Scheduled{Key: string(iterator.Key()[scheduleKeyHead:]), Due: binary.BigEndian.Uint64(iterator.Key()[partitionKeyHead:])}
		if entry.Due > latest {
			break
		}
		entries = append(entries, entry)
	}
	return partition, entries, nil
}
