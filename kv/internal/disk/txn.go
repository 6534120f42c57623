package disk

import (
	"bytes"
	"errors"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/slugring/slugring/kv/internal/register"
)

// Txn is the writer's batch in the making. It sees its own writes, and is valid
// only inside a job.
type Txn struct {
	disk     *Disk
	view     *View
	midRound map[string][]byte // some registers as they are stored; it outlives the batch
	lastEdit uint64            // so does this

	keyBuffer, recordBuffer []byte // a batch copies what it is given

	batch     *pebble.Batch
	finder    *pebble.Iterator // nil until the batch's first lookup
	failure   error
	summaries map[int]Summary // those that the batch changes
	changes   []change
	edits     []edit
	withheld  []*atomic.Int32
	dropped   bool
}

type edit struct {
	key   string
	value register.Value
}

// View returns the view that the job runs under. It may not be synced yet.
func (t *Txn) View() *View { return t.view }

func (t *Txn) begin() { t.batch = t.disk.db.NewIndexedBatch() }

// seal ends the batch's reads and adds the summaries.
func (t *Txn) seal() error {
	if t.finder != nil {
		_ = t.finder.Close() // a failed read was reported to its job
		t.finder = nil
	}
	if len(t.summaries) > 0 {
		t.journalSummaries()
	}
	return t.failure
}

// publish follows the batch becoming visible.
func (t *Txn) publish() {
	t.disk.publishSummaries(t.view.Charter.Partitions, t.summaries, t.changes)
	if t.dropped {
		// Range deletions slow every read for as long as they are in the memtable.
		_, err := t.disk.db.AsyncFlush()
		t.disk.check(err)
	}
	clear(t.summaries)
	t.changes, t.edits, t.withheld, t.dropped = t.changes[:0], nil, nil, false
}

// find returns a copy of a key's value, or nil.
func (t *Txn) find(key []byte) ([]byte, error) {
	options := pebble.IterOptions{UseL6Filters: true}
	if t.finder == nil {
		var err error
		if t.finder, err = t.batch.NewIter(&options); err != nil {
			return nil, err
		}
	}
	t.finder.SetOptions(&options) // lets it see the batch's latest writes
	return seek(t.finder, key)
}

// seek looks a key up through the iterator's Bloom filters. Get would always skip the bottom level's.
func seek(iterator *pebble.Iterator, key []byte) ([]byte, error) {
	if !iterator.SeekPrefixGE(key) {
		return nil, iterator.Error()
	}
	value, err := iterator.ValueAndErr()
	return bytes.Clone(value), err
}

func (t *Txn) set(key, value []byte) { t.note(t.batch.Set(key, value, nil)) }
func (t *Txn) delete(key []byte)     { t.note(t.batch.Delete(key, nil)) }

func (t *Txn) note(err error) {
	if err != nil {
		t.failure = errors.Join(t.failure, err)
	}
}

func (t *Txn) setView(view *View) {
	view.outdated = make(chan struct{})
	t.view = view
	clear(t.midRound) // their partitions may be dropped
	t.set([]byte(viewKey), view.encode())
}

func (t *Txn) summary(partition int) Summary {
	if summary, changed := t.summaries[partition]; changed {
		return summary
	}
	if len(t.disk.summaries) == 0 {
		return Summary{}
	}
	return t.disk.summaries[partition] // no lock: only this goroutine writes them
}

// drop deletes a partition. Its index entries are not in one range, and are left to SweepIndex.
func (t *Txn) drop(partition int) {
	if t.summary(partition).Records == 0 {
		return
	}
	for _, space := range []byte{registerSpace, tallySpace, scheduleSpace} {
		start := partitionKey(space, partition, "")
		t.note(t.batch.DeleteRange(start, successor(start), nil))
	}
	t.summaries[partition] = Summary{}
	t.noteGarbage(1) // its size is unknown, and a later purge would not reach this copy
	t.set([]byte(sweepKey), t.view.encode())
	t.dropped = true
}
