package disk

import (
	"bytes"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
)

// maxTalliesBytes ends a reply of TalliesOf.
const maxTalliesBytes = 4 << 20

// Reducer makes one result of many values.
type Reducer interface {
	Add(key, data []byte)
	Result() []byte
}

// NewReducer starts the schema's answer to a question.
func (d *Disk) NewReducer(question []byte) (Reducer, error) {
	if d.options.Reducer == nil {
		return nil, errors.New("the schema reduces nothing")
	}
	return d.options.Reducer(question)
}

// Counts reports whether a value counts in Summary.Counted.
func (d *Disk) Counts(key string, value register.Value) bool {
	_, count := d.terms(d.View().Roster.Level(), key, value)
	return count > 0
}

// Reduce returns the result over the committed values of some partitions. The caller must then check Still.
func (d *Disk) Reduce(partitions []uint32, question []byte) ([]byte, error) {
	reducer, err := d.NewReducer(question)
	if err != nil {
		return nil, err
	}
	err = d.eachRegister(partitions, func(_ int, storeKey []byte, state *register.State) {
		if state.Committed.Live() {
			reducer.Add(storeKey[partitionKeyHead:], state.Committed.Data)
		}
	})
	if err != nil {
		return nil, err
	}
	return reducer.Result(), nil
}

// Digests describes some partitions. Clicks keep changing a summary's digest, so with registersOnly
// it is worked out anew without them. The caller must then check Still.
func (d *Disk) Digests(partitions []uint32, registersOnly bool) ([]*wire.Digest, error) {
	digests, slab := make([]*wire.Digest, len(partitions)), make([]wire.Digest, len(partitions))
	if registersOnly {
		err := d.eachRegister(partitions, func(i int, storeKey []byte, state *register.State) {
			if slab[i].Open = slab[i].Open || state.Open(); state.Committed.Version > 0 {
				slab[i].Sum += fingerprint(storeKey, state.Committed.Version, 0)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	// The summaries then cover all that was read, and the commits that were queued.
	if err := d.Write(false, func(*Txn) error { return nil }); err != nil {
		return nil, err
	}
	d.summariesMu.Lock()
	defer d.summariesMu.Unlock()
	for i, partition := range partitions {
		digest, summary := &slab[i], d.summaries[partition]
		digest.Partition, digest.Count, digest.Records = partition, summary.Counted, summary.Records
		if digests[i] = digest; !registersOnly {
			digest.Sum, digest.Open = summary.Digest, summary.Open > 0
		}
	}
	return digests, nil
}

// eachRegister gives visit the index of each partition with its registers, which are valid until it returns.
// A seek loads a block from every level, so neighbouring partitions are read without one.
func (d *Disk) eachRegister(partitions []uint32, visit func(i int, storeKey []byte, state *register.State)) error {
	return d.iterate(registerSpace, func(iterator *pebble.Iterator) (err error) {
		var state register.State
		for i, partition := range partitions {
			head := partitionKey(registerSpace, int(partition), "")
			if i == 0 || partition != partitions[i-1]+1 {
				iterator.SeekGE(head)
			}
			for ok := iterator.Valid(); ok && bytes.HasPrefix(iterator.Key(), head); ok = iterator.Next() {
				if state, err = register.Decode(iterator.Value()); err != nil {
					return err
				}
				visit(i, iterator.Key(), &state)
			}
			if err := iterator.Error(); err != nil { // the next seek would clear it
				return err
			}
		}
		return nil
	})
}

// TalliesOf returns a page of tallies for each of the first keys. One that has a Next is cut short. The caller must then check Still.
func (d *Disk) TalliesOf(view *View, keys [][]byte) (pages []*wire.Page, err error) {
	err = d.iterate(tallySpace, func(iterator *pebble.Iterator) error {
		for total := 0; len(pages) < len(keys) && total < maxTalliesBytes; {
			key, page, size := string(keys[len(pages)]), &wire.Page{}, 0
			head := partitionKey(tallySpace, view.Table.Partition(key), TalliesOf(key)[1:])
			for ok := iterator.SeekGE(head); ok && page.Next == nil && bytes.HasPrefix(iterator.Key(), head); ok = iterator.Next() {
				record := &wire.Record{Key: slices.Concat(AllTallies(), iterator.Key()[partitionKeyHead:]), Value: bytes.Clone(iterator.Value())}
				page.Records = append(page.Records, record)
				if size += len(record.Key) + len(record.Value); size > pageBytes {
					page.Next = record.Key
				}
			}
			if err := iterator.Error(); err != nil {
				return err
			}
			pages, total = append(pages, page), total+size
		}
		return nil
	})
	return pages, err
}

// iterate lends read an iterator over one space of keys.
func (d *Disk) iterate(space byte, read func(*pebble.Iterator) error) error {
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	iterator, err := d.db.NewIter(&pebble.IterOptions{LowerBound: []byte{space}, UpperBound: []byte{space + 1}})
	if err != nil {
		return err
	}
	return errors.Join(read(iterator), iterator.Close())
}
