package archive

import (
	"encoding/binary"
	"fmt"

	"github.com/slugring/slugring/kv"
)

// Kinds of record. Numbers are varints, and keys and data follow their length.
const (
	recordEntry = 'e' // key, version, data
	recordTally = 't' // key, bucket, origin, total, detail
)

func appendEntry(block []byte, entry kv.Entry) []byte {
	block = appendBytes(append(block, recordEntry), []byte(entry.Key))
	block = binary.AppendUvarint(block, entry.Version)
	return appendBytes(block, entry.Data)
}

func appendTally(block []byte, tally kv.Tally) []byte {
	block = appendBytes(append(block, recordTally), []byte(tally.Key))
	block = binary.AppendUvarint(block, tally.Bucket)
	block = binary.AppendUvarint(block, tally.Origin)
	block = binary.AppendUvarint(block, tally.Total)
	return appendBytes(block, tally.Detail)
}

func appendBytes(block, data []byte) []byte {
	return append(binary.AppendUvarint(block, uint64(len(data))), data...)
}

// visitRecords hands out the records of a block. They share its memory.
func visitRecords(block []byte, visit kv.Visitor) error {
	for fields := (fieldReader{rest: block}); len(fields.rest) > 0; {
		kind := fields.rest[0]
		fields.rest = fields.rest[1:]
		var err error
		switch key := string(fields.bytes()); kind {
		case recordEntry:
			entry := kv.Entry{Key: key, Value: kv.Value{Version: fields.number(), Data: fields.bytes()}}
			if !fields.malformed {
				err = visit.Entry(entry)
			}
		case recordTally:
			tally := kv.Tally{Key: key, Bucket: fields.number(), Origin: fields.number(), Total: fields.number(), Detail: fields.bytes()}
			if !fields.malformed {
				err = visit.Tally(tally)
			}
		default:
			fields.malformed = true
		}
		if fields.malformed {
			return fmt.Errorf("%w: a record is malformed", ErrDamaged)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type fieldReader struct {
	rest      []byte
	malformed bool
}

func (f *fieldReader) number() uint64 {
	number, size := binary.Uvarint(f.rest)
	if size <= 0 {
		f.malformed = true
		return 0
	}
	f.rest = f.rest[size:]
	return number
}

func (f *fieldReader) bytes() []byte {
	size := f.number()
	if size > uint64(len(f.rest)) {
		f.malformed = true
		return nil
	}
	data := f.rest[:size:size]
	f.rest = f.rest[size:]
	return data
}
