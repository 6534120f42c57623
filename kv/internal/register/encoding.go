package register

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// A record is a format byte, a byte of these flags, and the parts that they name.
// Every link has one on each replica, so what can be derived is left out.
const (
	format = 1

	hasAccepted  = 1 << 0
	hasPromised  = 1 << 1 // and it differs from the accepted ballot
	hasPending   = 1 << 2
	hasCommitted = 1 << 3
	// The first release refuses these two, which come with level 2.
	pendingDropped   = 1 << 4
	committedDropped = 1 << 5
	allFlags         = 1<<6 - 1
)

var errDamaged = errors.New("damaged register")

// Encode returns the state as it is stored and sent.
func (s State) Encode() []byte { return s.EncodeOver(nil) }

// EncodeOver is Encode into a buffer that may be used again.
func (s State) EncodeOver(buffer []byte) []byte {
	const usualHead = 24
	record := append(slices.Grow(buffer[:0], usualHead+len(s.Pending.Data)+len(s.Committed.Data)), format, 0)
	if s.Accepted != (Ballot{}) {
		record[1] |= hasAccepted
		record = s.Accepted.append(record)
	}
	if s.Promised != s.Accepted {
		record[1] |= hasPromised
		record = s.Promised.append(record)
	}
	if s.Pending.Version != 0 {
		record[1] |= hasPending
		record = s.Pending.append(record)
	}
	if s.Committed.Version != 0 {
		record[1] |= hasCommitted
		record = s.Committed.append(record)
	}
	if s.Pending.Dropped {
		record[1] |= pendingDropped
	}
	if s.Committed.Dropped {
		record[1] |= committedDropped
	}
	return record
}

func (b Ballot) append(record []byte) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(record, b.Round), b.Proposer)
}

func (v Value) append(record []byte) []byte {
	record = binary.AppendUvarint(record, v.Version)
	record = binary.BigEndian.AppendUint64(record, v.Op)
	if v.Version > 1 {
		record = binary.BigEndian.AppendUint64(record, v.Creator)
	}
	return append(binary.AppendUvarint(record, uint64(len(v.Data))), v.Data...)
}

// Decode reads a record. The values' data point into it. No record is the empty state.
func Decode(record []byte) (State, error) {
	var s State
	switch {
	case len(record) == 0:
		return s, nil
	case record[0] != format:
		return s, fmt.Errorf("register of format %d; this release reads format %d", record[0], format)
	case len(record) < 2 || record[1]&^allFlags != 0:
		return s, errDamaged
	}
	flags, r := record[1], reader{rest: record[2:]}
	if flags&hasAccepted != 0 {
		s.Accepted = r.ballot()
	}
	s.Promised = s.Accepted
	if flags&hasPromised != 0 {
		s.Promised = r.ballot()
	}
	if flags&hasPending != 0 {
		s.Pending = r.value()
		s.Pending.Dropped = flags&pendingDropped != 0
	}
	if flags&hasCommitted != 0 {
		s.Committed = r.value()
		s.Committed.Dropped = flags&committedDropped != 0
	}
	if r.damaged || len(r.rest) > 0 || s.Promised.less(s.Accepted) {
		return State{}, errDamaged
	}
	return s, nil
}

type reader struct {
	rest    []byte
	damaged bool
}

func (r *reader) number() uint64 {
	number, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.damaged = true
		return 0
	}
	r.rest = r.rest[size:]
	return number
}

func (r *reader) bytes(size uint64) []byte {
	if size > uint64(len(r.rest)) {
		r.damaged = true
		return nil
	}
	taken := r.rest[:size:size]
	r.rest = r.rest[size:]
	return taken
}

func (r *reader) op() uint64 {
	if op := r.bytes(8); op != nil {
		return binary.BigEndian.Uint64(op)
	}
	return 0
}

func (r *reader) ballot() Ballot { return Ballot{Round: r.number(), Proposer: r.number()} }

func (r *reader) value() Value {
	v := Value{Version: r.number(), Op: r.op()}
	v.Creator = v.Op
	if v.Version > 1 {
		v.Creator = r.op()
	}
	v.Data = r.bytes(r.number())
	r.damaged = r.damaged || v.Version == 0
	return v
}
