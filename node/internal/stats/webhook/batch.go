package webhook

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/slugring/slugring/node/internal/store/field"
)

// kind says what a batch holds, and starts its stored form.
type kind byte

const (
	// openChanges are events in JSON, with commas between. They may yet be merged with the next batch.
	openChanges kind = iota + 1
	// sealedChanges have been sent, or are about to be, so every repeat has the same body and ID.
	sealedChanges
	// packedClicks are made into JSON as they are sent, which takes a third of the disk.
	packedClicks
)

// A delivery stays under the 100 kB that some frameworks take by default, unless one event is larger.
const (
	maxChangeBytes                 = 64 << 10
	maxClickBytes, maxClicksAtOnce = 24 << 10, 200
)

var errUnreadable = errors.New("events in the outbox are damaged, or of a newer format than this build reads")

// batch is some events, which one record of a queue holds.
type batch struct {
	kind    kind
	queued  time.Time
	events  uint64
	payload []byte
}

func (b *batch) encode() []byte {
	record := binary.AppendUvarint(append(make([]byte, 0, len(b.payload)+16), byte(b.kind)), uint64(b.queued.Unix()))
	return append(binary.AppendUvarint(record, b.events), b.payload...)
}

// decodeBatch shares record's memory. What it cannot read is a batch of no kind and no events.
func decodeBatch(record []byte) batch {
	in := field.Reader{Rest: record}
	b := batch{kind: kind(in.Uvarint()), queued: time.Unix(int64(in.Uvarint()), 0), events: in.Uvarint(), payload: in.Rest}
	if in.Damaged {
		return batch{}
	}
	return b
}

// join adds changes to open ones if they fit.
func (b *batch) join(next batch) bool {
	if b.kind != openChanges || next.kind != openChanges || len(b.payload)+len(next.payload) > maxChangeBytes {
		return false
	}
	// The later time, so that no event is dropped early.
	b.payload, b.events, b.queued = append(append(b.payload, ','), next.payload...), b.events+next.events, next.queued
	return true
}

// body returns the body of the batch's delivery.
func (b *batch) body() (body []byte, err error) {
	const namesBytes = 220 // about what JSON adds to a packed click
	body = append(make([]byte, 0, len(b.payload)+namesBytes*int(min(b.events, maxClicksAtOnce))), `{"events":[`...)
	switch b.kind {
	case openChanges, sealedChanges:
		body = append(body, b.payload...)
	case packedClicks:
		body, err = appendClicks(body, b.payload)
	default:
		err = errUnreadable
	}
	return append(body, "]}"...), err
}
