package disk

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/slugring/slugring/kv/internal/register"
)

// ForgettingLevel is the level from which registers are dropped and tallies purged.
const ForgettingLevel = 2

// floors holds each partition's floor. The writer raises one before readers can see the
// deletion that it stands for. A floor stays when its partition is given away, which is harmless.
type floors struct {
	mu          sync.Mutex
	byPartition map[int]register.Floor
	deletions   map[int]uint64 // since the start
}

// Droppable reports whether a key's register may be dropped under a view.
func (d *Disk) Droppable(view *View, key string) bool {
	return d.options.Droppable != nil && view.Roster.Level() >= ForgettingLevel && key != "" && d.options.Droppable(key)
}

// Floor returns a partition's floor, and how many of its registers were deleted since the start.
// Read it after the registers that it is to stand for.
func (d *Disk) Floor(partition int) (_ register.Floor, deletions uint64) {
	d.floors.mu.Lock()
	defer d.floors.mu.Unlock()
	return d.floors.byPartition[partition], d.floors.deletions[partition]
}

// FloorOf returns the floor that applies to a key: none, unless it is droppable.
func (d *Disk) FloorOf(view *View, key string) (floor register.Floor) {
	if d.Droppable(view, key) {
		floor, _ = d.Floor(view.Table.Partition(key))
	}
	return floor
}

// RaiseFloor stores a floor, as far as it is above the partition's.
func (t *Txn) RaiseFloor(partition int, floor register.Floor) { t.raiseFloor(partition, floor, 0) }

func (t *Txn) raiseFloor(partition int, floor register.Floor, deletions uint64) {
	floors := &t.disk.floors
	floors.mu.Lock()
	defer floors.mu.Unlock()
	floors.deletions[partition] += deletions
	if floor = floor.Merge(floors.byPartition[partition]); floor != floors.byPartition[partition] {
		floors.byPartition[partition] = floor
		t.set(partitionKey(floorSpace, partition, ""), binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, floor.Round), floor.Version))
	}
}

func (d *Disk) loadFloors() error {
	d.floors.byPartition, d.floors.deletions = map[int]register.Floor{}, map[int]uint64{}
	return d.each([]byte{floorSpace}, nil, func(partition, record []byte) (bool, error) {
		if len(partition) != 2 || len(record) != 16 {
			return false, errors.New("damaged floor of a partition")
		}
		floor := register.Floor{Round: binary.BigEndian.Uint64(record), Version: binary.BigEndian.Uint64(record[8:])}
		d.floors.byPartition[int(binary.BigEndian.Uint16(partition))] = floor
		return true, nil
	})
}

// Forget deletes a register whose tombstone every replica has synced at a ballot, unless a later round has touched it.
func (t *Txn) Forget(key string, ballot register.Ballot) error {
	partition := t.view.Table.Partition(key)
	storeKey := registerKey(partition, key)
	stored, err := t.find(storeKey)
	if stored == nil || err != nil {
		return err
	}
	state, err := register.Decode(stored)
	if err != nil || !state.Forgettable(ballot) {
		return err
	}
	t.raiseFloor(partition, register.Floor{Round: ballot.Round, Version: state.Committed.Version}, 1)
	t.delete(storeKey)
	delete(t.midRound, key)
	t.reschedule(key, state, register.State{})
	t.noteGarbage(len(storeKey) + len(stored))
	summary := t.summary(partition)
	summary.Records--
	if state.Committed.Version > 0 {
		summary.Digest -= fingerprint(storeKey, state.Committed.Version, 0)
	}
	t.summaries[partition] = summary // not logged as a change: repair must bring back a tombstone that another replica has kept
	return nil
}
