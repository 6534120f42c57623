package disk

import (
	"bytes"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// get returns a copy of a key's value, or nil.
func (d *Disk) get(key []byte, mayBeAbsent bool) ([]byte, error) {
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.leave()
	if !mayBeAbsent {
		// Get stops at the first level that has the key, where an iterator seeks in all.
		value, held, err := d.db.Get(key)
		if errors.Is(err, pebble.ErrNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return bytes.Clone(value), held.Close()
	}
	iterator, err := d.db.NewIter(&pebble.IterOptions{UseL6Filters: true})
	if err != nil {
		return nil, err
	}
	value, err := seek(iterator, key)
	return value, errors.Join(err, iterator.Close())
}

// each visits the keys that start with prefix, less the prefix, while visit says
// to go on. It starts after the given rest, unless that is nil. visit's arguments are
// valid until it returns, and it must not use the store: see eachWith.
func (d *Disk) each(prefix, after []byte, visit func(rest, value []byte) (bool, error)) (err error) {
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	return eachWith(d.db, prefix, after, visit)
}

// eachWith is each for a caller that has entered, and so may read inside visit.
func eachWith(reader pebble.Reader, prefix, after []byte, visit func(rest, value []byte) (bool, error)) (err error) {
	start := prefix
	if after != nil {
		start = slices.Concat(prefix, after, []byte{0})
	}
	iterator, err := reader.NewIter(&pebble.IterOptions{LowerBound: start, UpperBound: successor(prefix)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, iterator.Close()) }()
	for ok := iterator.First(); ok; ok = iterator.Next() {
		if more, err := visit(iterator.Key()[len(prefix):], iterator.Value()); err != nil || !more {
			return err
		}
	}
	return nil
}

// resume turns a position into each's after, for a prefix that the position
// need not start with. It reports false if the position is past the whole prefix.
func resume(prefix, position []byte) (after []byte, within bool) {
	if len(position) > 0 && bytes.HasPrefix(position, prefix) {
		return position[len(prefix):], true // not nil even if empty: the prefix can itself be a key
	}
	return nil, bytes.Compare(position, prefix) <= 0
}

// LoadLocal returns what SaveLocal stored under a name, or nil.
func (d *Disk) LoadLocal(name string) ([]byte, error) {
	return d.get([]byte(string(localSpace)+name), true)
}

// SaveLocal syncs bytes that no other node gets.
func (d *Disk) SaveLocal(name string, data []byte) error {
	return d.Write(true, func(txn *Txn) error {
		txn.set([]byte(string(localSpace)+name), data)
		return nil
	})
}
