package collection

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/refusal"
)

// A record is one byte, the lowest level that may act on it, and then JSON.
const (
	level          = 2
	maxRecordBytes = 64 << 10
)

func decode[T any](data []byte) (*T, error) {
	switch {
	case len(data) == 0:
		return nil, errors.New("the record is empty")
	case data[0] > kv.MaxLevel:
		return nil, fmt.Errorf("the record needs level %d, and this build has level %d; upgrade this node", data[0], kv.MaxLevel)
	}
	record := new(T)
	return record, json.Unmarshal(data[1:], record)
}

// rewrite returns what change makes of stored, which is nil for a new record.
func rewrite[T any](stored []byte, change func(record *T) error) (_ []byte, err error) {
	record, lowest := new(T), byte(level)
	var known []byte
	if stored != nil {
		if record, err = decode[T](stored); err != nil {
			return nil, err
		}
		if known, err = json.Marshal(record); err != nil {
			return nil, err
		}
		lowest, stored = stored[0], stored[1:]
	}
	if err := change(record); err != nil {
		return nil, err
	}
	changed, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	if len(changed) > maxRecordBytes {
		return nil, refusal.New(refusal.TooLarge, "the record would take %d bytes, and the limit is %d", len(changed), maxRecordBytes)
	}
	return append([]byte{lowest}, keepUnknown(stored, known, changed)...), nil
}

// keepUnknown is a three-way merge of JSON values. known is stored as this build understands it, so a
// field that only stored has is one of a later build. In an array, only the elements that are unchanged keep theirs.
func keepUnknown(stored, known, changed json.RawMessage) json.RawMessage {
	if bytes.Equal(known, changed) {
		return stored
	}
	if changed[0] == '[' {
		return keepUnknownElements(stored, known, changed)
	}
	storedFields, knownFields, fields := fieldsOf(stored), fieldsOf(known), fieldsOf(changed)
	if storedFields == nil || knownFields == nil || fields == nil {
		return changed
	}
	for name, value := range storedFields {
		before, after := knownFields[name], fields[name]
		switch {
		case before == nil && after == nil:
			fields[name] = value
		case before != nil && after != nil:
			fields[name] = keepUnknown(value, before, after)
		}
	}
	merged, _ := json.Marshal(fields) // every part was parsed
	return merged
}

func keepUnknownElements(stored, known, changed json.RawMessage) json.RawMessage {
	var storedList, knownList, list []json.RawMessage
	err := errors.Join(json.Unmarshal(stored, &storedList), json.Unmarshal(known, &knownList), json.Unmarshal(changed, &list))
	if err != nil || len(storedList) != len(knownList) {
		return changed
	}
	asStored := make(map[string]json.RawMessage, len(knownList))
	for i, element := range knownList {
		asStored[string(element)] = storedList[i]
	}
	for i, element := range list {
		if kept := asStored[string(element)]; kept != nil {
			list[i] = kept
		}
	}
	merged, _ := json.Marshal(list) // every part was parsed
	return merged
}

// fieldsOf returns nil for a value that is no object.
func fieldsOf(value json.RawMessage) (fields map[string]json.RawMessage) {
	if json.Unmarshal(value, &fields) != nil {
		return nil
	}
	return fields
}
