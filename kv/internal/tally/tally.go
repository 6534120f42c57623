// Package tally is the logic of running totals that merge by maximum, with no
// disk or network. It imports nothing of this module.
package tally

import (
	"encoding/binary"
	"errors"
	"math"
)

const format = 1

var errDamaged = errors.New("damaged tally, or one of a newer format")

// Tally is one origin's running total for a key and a bucket.
type Tally struct {
	Key            string
	Bucket, Origin uint64
	Total          uint64
	Detail         []byte
}

// IsCompacted reports whether t stands for all of its key's tallies up to its bucket.
func (t Tally) IsCompacted() bool { return t.Origin == 0 }

// Purge returns the mark of a key whose tallies are removed for good: an empty compacted tally of every bucket.
func Purge(key string) Tally { return Tally{Key: key, Bucket: math.MaxUint64} }

// IsPurge reports whether t is what Purge returns.
func (t Tally) IsPurge() bool { return t.IsCompacted() && t.Bucket == math.MaxUint64 && t.Total == 0 }

// Covers reports whether t is a compacted tally that has replaced other.
func (t Tally) Covers(other Tally) bool {
	return t.IsCompacted() && !other.IsCompacted() && t.Key == other.Key && other.Bucket <= t.Bucket
}

// Beats reports whether t replaces other, which has the same Slot.
func (t Tally) Beats(other Tally) bool {
	return t.Bucket > other.Bucket || t.Bucket == other.Bucket && t.Total > other.Total
}

// Prefix starts the Slot of every tally of a key, and of no other.
func Prefix(key string) []byte {
	prefix := make([]byte, 0, len(key)+18)
	return append(binary.BigEndian.AppendUint16(prefix, uint16(len(key))), key...)
}

// Slot is where a tally is stored. A key has one compacted tally, which sorts first; the
// rest sort by bucket and origin.
func (t Tally) Slot() []byte {
	if t.IsCompacted() {
		return Prefix(t.Key)
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(Prefix(t.Key), t.Bucket), t.Origin)
}

// Encode returns what is stored in the Slot.
func (t Tally) Encode() []byte {
	record := append(make([]byte, 0, 16+len(t.Detail)), format)
	if t.IsCompacted() {
		record = binary.AppendUvarint(record, t.Bucket)
	}
	return append(binary.AppendUvarint(record, t.Total), t.Detail...)
}

// Decode reads a slot and its record. Detail points into the record.
func Decode(slot, record []byte) (Tally, error) {
	if len(slot) < 2 || len(record) == 0 || record[0] != format {
		return Tally{}, errDamaged
	}
	keyEnd := 2 + int(binary.BigEndian.Uint16(slot))
	var t Tally
	numbers := []*uint64{&t.Bucket, &t.Total}
	switch len(slot) - keyEnd {
	case 0:
	case 16:
		t.Bucket, t.Origin = binary.BigEndian.Uint64(slot[keyEnd:]), binary.BigEndian.Uint64(slot[keyEnd+8:])
		if t.IsCompacted() {
			return Tally{}, errDamaged
		}
		numbers = numbers[1:]
	default:
		return Tally{}, errDamaged
	}
	t.Key, t.Detail = string(slot[2:keyEnd]), record[1:]
	for _, number := range numbers {
		var size int
		if *number, size = binary.Uvarint(t.Detail); size <= 0 {
			return Tally{}, errDamaged
		}
		t.Detail = t.Detail[size:]
	}
	return t, nil
}
