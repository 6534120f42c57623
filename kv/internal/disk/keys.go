package disk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/tally"
	"github.com/slugring/slugring/kv/internal/wire"
)

// The first byte of a Pebble key. A partition is two big-endian bytes. Tallies
// lie apart from registers, so that compacting the busy ones rewrites no links.
// Between nodes a record's key is its Pebble key without the partition.
const (
	scheduleSpace = 'e' // partition, when it is due, key → nothing
	floorSpace    = 'f' // partition → its floor
	indexSpace    = 'i' // term, key → the key's length
	localSpace    = 'l' // name → the application's own bytes
	metaSpace     = 'm' // one of the names below
	registerSpace = 'r' // partition, key → register
	summarySpace  = 's' // slot → a page of the summaries' journal
	tallySpace    = 't' // partition, slot → tally

	viewKey           = string(metaSpace) + "view"
	rosterRegisterKey = string(metaSpace) + "next-roster"
	sweepKey          = string(metaSpace) + "sweep" // the index has entries of dropped partitions
	rebuildKey        = string(metaSpace) + "rebuild"
	garbageKey        = string(metaSpace) + "garbage" // the files hold deleted data

	partitionKeyHead = 3
)

func partitionKey[Rest string | []byte](space byte, partition int, rest Rest) []byte {
	key := append(make([]byte, 0, partitionKeyHead+len(rest)), space)
	return append(binary.BigEndian.AppendUint16(key, uint16(partition)), rest...)
}

func registerKey(partition int, key string) []byte {
	return appendRegisterKey(make([]byte, 0, partitionKeyHead+len(key)), partition, key)
}

func appendRegisterKey(buffer []byte, partition int, key string) []byte {
	if key == wire.RosterKey {
		return append(buffer, rosterRegisterKey...)
	}
	return append(binary.BigEndian.AppendUint16(append(buffer, registerSpace), uint16(partition)), key...)
}

// successor returns the first key after all that start with prefix, which must not be all 0xff.
func successor(prefix []byte) []byte {
	end := bytes.Clone(prefix)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}

// AllRegisters returns the prefix of the record keys of every register.
func AllRegisters() []byte { return []byte{registerSpace} }

// AllTallies returns the prefix of the record keys of every tally.
func AllTallies() []byte { return []byte{tallySpace} }

// TalliesOf returns the prefix of the record keys of one key's tallies.
func TalliesOf(key string) []byte { return append(AllTallies(), tally.Prefix(key)...) }

// TallyRecord returns a tally as it is stored and sent.
func TallyRecord(t tally.Tally) *wire.Record {
	return &wire.Record{Key: append(AllTallies(), t.Slot()...), Value: t.Encode()}
}

// Item is a decoded record: a register or a tally.
type Item struct {
	Key      string
	IsTally  bool
	Register register.State
	Tally    tally.Tally
	// BelowFloor means that one of the merged copies lacks the register, and has a floor above its version.
	// If the key is droppable, the others may have been read just before it was dropped.
	BelowFloor bool
}

// DecodeRecord reads a record. The item's data point into it.
func DecodeRecord(record *wire.Record) (Item, error) {
	key := record.GetKey()
	if len(key) < 2 {
		return Item{}, errors.New("record with no key")
	}
	switch key[0] {
	case registerSpace:
		state, err := register.Decode(record.GetValue())
		return Item{Key: string(key[1:]), Register: state}, err
	case tallySpace:
		t, err := tally.Decode(key[1:], record.GetValue())
		return Item{Key: t.Key, IsTally: true, Tally: t}, err
	}
	return Item{}, fmt.Errorf("record of unknown kind %q", key[0])
}

// Merge combines two copies of one record.
func (i Item) Merge(other Item) Item {
	i.Register = i.Register.Merge(other.Register)
	if other.Tally.Beats(i.Tally) {
		i.Tally = other.Tally
	}
	return i
}

// fingerprint hashes a key with a number or two. Digests are sums of these.
func fingerprint(key []byte, first, second uint64) uint64 {
	var buffer [24]byte
	binary.BigEndian.PutUint64(buffer[0:], xxhash.Sum64(key))
	binary.BigEndian.PutUint64(buffer[8:], first)
	binary.BigEndian.PutUint64(buffer[16:], second)
	return xxhash.Sum64(buffer[:])
}
