package archive

import (
	"encoding/binary"
	"fmt"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store/field"
)

// Kinds of record. Numbers are varints, and keys and data follow their length.
const (
	recordEntry = 'e' // key, version, data
	recordTally = 't' // key, bucket, origin, total, detail
)

func appendEntry(block []byte, entry kv.Entry) []byte {
	block = field.AppendSized(append(block, recordEntry), entry.Key)
	block = binary.AppendUvarint(block, entry.Version)
	return field.AppendSized(block, entry.Data)
}

func appendTally(block []byte, tally kv.Tally) []byte {
	block = field.AppendSized(append(block, recordTally), tally.Key)
	block = binary.AppendUvarint(block, tally.Bucket)
	block = binary.AppendUvarint(block, tally.Origin)
	block = binary.AppendUvarint(block, tally.Total)
	return field.AppendSized(block, tally.Detail)
}

// visitRecords hands out the records of a block. They share its memory.
func visitRecords(block []byte, visit kv.Visitor) error {
	for fields := (field.Reader{Rest: block}); fields.More(); {
		kind := fields.Rest[0]
		fields.Rest = fields.Rest[1:]
		var err error
		switch key := string(fields.Sized()); kind {
		case recordEntry:
			entry := kv.Entry{Key: key, Value: kv.Value{Version: fields.Uvarint(), Data: fields.Sized()}}
			if !fields.Damaged {
				err = visit.Entry(entry)
			}
		case recordTally:
			tally := kv.Tally{Key: key, Bucket: fields.Uvarint(), Origin: fields.Uvarint(), Total: fields.Uvarint(), Detail: fields.Sized()}
			if !fields.Damaged {
				err = visit.Tally(tally)
			}
		default:
			fields.Fail()
		}
		if fields.Damaged {
			return fmt.Errorf("%w: a record is malformed", ErrDamaged)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
