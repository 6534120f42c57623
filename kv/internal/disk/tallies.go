package disk

import (
	"bytes"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/slugring/slugring/kv/internal/tally"
)

func tallyKey(partition int, slot []byte) []byte { return partitionKey(tallySpace, partition, slot) }

// AddTally stores a tally unless the store has one as high, or a compacted tally that covers it.
func (t *Txn) AddTally(added tally.Tally) error {
	_, err := t.OfferTally(added)
	return err
}

// OfferTally is AddTally that also reports whether a compacted tally refused the tally.
func (t *Txn) OfferTally(added tally.Tally) (late bool, err error) {
	if added.IsCompacted() {
		added = t.disk.Reopened(added)
	}
	partition := t.view.Table.Partition(added.Key)
	storeKey := tallyKey(partition, added.Slot())
	old, found, late, err := t.replacedBy(partition, storeKey, added)
	if err != nil || late || found && !added.Beats(old) {
		return late && !old.IsPurge(), err // a purge discards tallies on purpose
	}
	var covered []tally.Tally
	if added.IsCompacted() {
		if covered, err = t.coveredBy(storeKey, added); err != nil {
			return false, err
		}
	}
	summary := t.summary(partition)
	for _, gone := range covered {
		goneKey := tallyKey(partition, gone.Slot())
		t.delete(goneKey)
		summary.Digest -= fingerprint(goneKey, gone.Bucket, gone.Total)
		summary.Records--
	}
	if found {
		summary.Digest -= fingerprint(storeKey, old.Bucket, old.Total)
		summary.Records--
	}
	if found && added.IsPurge() {
		t.noteGarbage(len(storeKey) + len(old.Detail))
	}
	t.set(storeKey, added.Encode())
	summary.Digest += fingerprint(storeKey, added.Bucket, added.Total)
	summary.Records++
	t.setSummary(partition, summary)
	return false, nil
}

// replacedBy returns what is in a tally's slot, or the compacted tally that has closed the slot.
func (t *Txn) replacedBy(partition int, storeKey []byte, added tally.Tally) (old tally.Tally, found, late bool, err error) {
	compacted, found, err := t.findTally(tallyKey(partition, tally.Prefix(added.Key)))
	if err != nil {
		return tally.Tally{}, false, false, err
	}
	if found && (added.IsCompacted() || compacted.Covers(added)) {
		compacted = t.reopenStored(partition, compacted)
	}
	switch {
	case added.IsCompacted():
		return compacted, found, false, nil
	case found && compacted.Covers(added):
		return compacted, false, true, nil
	}
	old, found, err = t.findTally(storeKey)
	return old, found, false, err
}

// Reopened returns a compacted tally with the bucket that the application wants it to end at.
// Every compacted tally passes through here on its way in, so repair cannot undo the change.
func (d *Disk) Reopened(compacted tally.Tally) tally.Tally {
	if d.options.Reopen != nil && !compacted.IsPurge() {
		compacted.Bucket = min(compacted.Bucket, d.options.Reopen(compacted))
	}
	return compacted
}

// reopenStored rewrites a stored compacted tally that was made too early, and returns it as it now is.
func (t *Txn) reopenStored(partition int, stored tally.Tally) tally.Tally {
	compacted := t.disk.Reopened(stored)
	if compacted.Bucket != stored.Bucket {
		storeKey, summary := tallyKey(partition, compacted.Slot()), t.summary(partition)
		t.set(storeKey, compacted.Encode())
		summary.Digest += fingerprint(storeKey, compacted.Bucket, compacted.Total) - fingerprint(storeKey, stored.Bucket, stored.Total)
		t.setSummary(partition, summary)
	}
	return compacted
}

func (t *Txn) findTally(storeKey []byte) (stored tally.Tally, found bool, err error) {
	record, err := t.find(storeKey)
	if record == nil || err != nil {
		return tally.Tally{}, false, err
	}
	stored, err = tally.Decode(storeKey[partitionKeyHead:], record)
	return stored, true, err
}

// coveredBy returns the tallies that a compacted tally replaces, without their details.
func (t *Txn) coveredBy(storeKey []byte, compacted tally.Tally) (covered []tally.Tally, err error) {
	iterator, err := t.batch.NewIter(&pebble.IterOptions{LowerBound: append(bytes.Clone(storeKey), 0), UpperBound: successor(storeKey)})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, iterator.Close()) }()
	for ok := iterator.First(); ok; ok = iterator.Next() {
		stored, err := tally.Decode(iterator.Key()[partitionKeyHead:], iterator.Value())
		if err != nil || !compacted.Covers(stored) {
			return covered, err
		}
		if compacted.IsPurge() {
			t.noteGarbage(len(iterator.Key()) + len(stored.Detail))
		}
		stored.Detail = nil
		covered = append(covered, stored)
	}
	return covered, nil
}
