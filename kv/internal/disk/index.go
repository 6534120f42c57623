package disk

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
)

// maxExamined bounds the index entries that one call looks at.
const maxExamined = 4096

// ErrIndexBuilding means that the index does not have the terms of a query's level yet.
var ErrIndexBuilding = errors.New("the index is still being rebuilt for the cluster's level")

var errDamagedIndex = errors.New("damaged index entry")

func (d *Disk) terms(level int, key string, value register.Value) (terms []string, count int) {
	if !value.Live() || d.options.Schema == nil {
		return nil, 0
	}
	var counted bool
	if level > 1 && d.options.IndexAt != nil {
		terms, counted = d.options.IndexAt(level, key, value.Data)
	} else {
		terms, counted = d.options.Schema.Index(key, value.Data)
	}
	if counted {
		count = 1
	}
	return terms, count
}

func splitPosition(position, keyLength []byte) (term, key string, err error) {
	length, size := binary.Uvarint(keyLength)
	if size <= 0 || length > uint64(len(position)) {
		return "", "", errDamagedIndex
	}
	split := len(position) - int(length)
	return string(position[:split]), string(position[split:]), nil
}

// Scan returns a page of the index. A record's key is its position, term and
// key, and its value is the record of a register, preceded by the key's length.
// It passes over the partitions that wanted refuses, unless that is nil.
func (d *Disk) Scan(view *View, query *wire.Scan, wanted func(partition int) bool) (*wire.Page, error) {
	if int(query.Level) > d.IndexLevel() {
		return nil, ErrIndexBuilding
	}
	// Let the commits queued before this call reach the index, so that a list shows the link just made.
	if err := d.Write(false, func(*Txn) error { return nil }); err != nil {
		return nil, err
	}
	page := &wire.Page{}
	after, within := resume(query.Prefix, query.After)
	if !within {
		return page, nil
	}
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.leave()
	// An indexed key is there, so the bottom level's filters would only crowd the cache.
	finder, err := d.db.NewIter(nil)
	if err != nil {
		return nil, err
	}
	examined, size := 0, 0
	err = eachWith(d.db, append([]byte{indexSpace}, query.Prefix...), after, func(rest, keyLength []byte) (bool, error) {
		position := slices.Concat(query.Prefix, rest)
		if len(query.Before) > 0 && bytes.Compare(position, query.Before) >= 0 {
			return false, nil
		}
		stored, err := d.indexed(view, finder, position, keyLength, query.Filter, wanted)
		if stored != nil {
			record := slices.Concat(keyLength, stored)
			page.Records = append(page.Records, &wire.Record{Key: position, Value: record})
			size += len(record)
		}
		if examined++; examined == maxExamined || examined == int(query.Examine) || len(page.Records) >= int(query.Limit) || size > pageBytes {
			page.Next = position
		}
		return page.Next == nil, err
	})
	return page, errors.Join(err, finder.Close())
}

// indexed returns the register behind an index entry, or nil if it fails the
// filter or the entry is left over from a dropped partition.
func (d *Disk) indexed(view *View, finder *pebble.Iterator, position, keyLength, filter []byte, wanted func(int) bool) ([]byte, error) {
	term, key, err := splitPosition(position, keyLength)
	if err != nil {
		return nil, err
	}
	partition := view.Table.Partition(key)
	if wanted != nil && !wanted(partition) {
		return nil, nil
	}
	stored, err := seek(finder, registerKey(partition, key))
	if err != nil {
		return nil, err
	}
	state, err := register.Decode(stored)
	if err != nil || !d.Listed(term, filter, key, state.Committed) {
		return nil, err
	}
	return stored, nil
}

// Listed reports whether a scan with a filter finds a value under a term.
func (d *Disk) Listed(term string, filter []byte, key string, value register.Value) bool {
	if !value.Live() || d.options.Schema == nil || len(filter) > 0 && !d.options.Schema.Matches(filter, key, value.Data) {
		return false
	}
	terms, _ := d.terms(d.View().Roster.Level(), key, value)
	return slices.Contains(terms, term)
}

// DecodeScanned reads a record of Scan's page.
func DecodeScanned(record *wire.Record) (term, key string, state register.State, err error) {
	if term, key, err = splitPosition(record.GetKey(), record.GetValue()); err != nil {
		return "", "", register.State{}, err
	}
	_, size := binary.Uvarint(record.Value)
	state, err = register.Decode(record.Value[size:])
	return term, key, state, err
}

// SweepIndex deletes the index entries of dropped partitions, if there are any.
func (d *Disk) SweepIndex(ctx context.Context, pacer *clock.Pacer) error {
	roster := d.View().Roster.Number
	mark, err := d.get([]byte(sweepKey), true)
	if mark == nil {
		return err
	}
	for after, more := []byte(nil), true; more; {
		if err := pacer.Do(ctx, func() error { after, err = d.sweepAfter(after); return err }); err != nil {
			return err
		}
		more = after != nil
	}
	return d.Write(false, func(txn *Txn) error {
		if txn.view.Roster.Number == roster { // otherwise more may have been dropped meanwhile
			txn.delete([]byte(sweepKey))
		}
		return nil
	})
}

func (d *Disk) sweepAfter(after []byte) (next []byte, err error) {
	view := d.View()
	stale := map[string]int{} // the partition of each position
	examined := 0
	err = d.each([]byte{indexSpace}, after, func(position, keyLength []byte) (bool, error) {
		_, key, err := splitPosition(position, keyLength)
		if partition := view.Table.Partition(key); !view.Holds(partition) {
			stale[string(position)] = partition
		}
		if examined++; examined == maxExamined {
			next = bytes.Clone(position)
		}
		return next == nil, err
	})
	if err != nil {
		return nil, err
	}
	return next, d.Write(false, func(txn *Txn) error {
		for position, partition := range stale {
			if !txn.view.Holds(partition) {
				txn.delete([]byte(string(indexSpace) + position))
			}
		}
		return nil
	})
}
