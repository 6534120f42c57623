package disk

import (
	"errors"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

const (
	maxBatchJobs  = 512
	maxBatchBytes = 1 << 20
	// One batch is built while another is being synced. More would only make them smaller.
	batchesAwaitingSync = 1
)

type job struct {
	sync bool
	run  func(*Txn) error
	done func(error)
	err  error
}

// applied is a batch that readers can see, and whose jobs wait for their answers.
type applied struct {
	batch *pebble.Batch
	sync  bool
	jobs  []job
	view  *View

	edits    []edit
	withheld []*atomic.Int32
}

// Submit queues run for the writer, without blocking. done, which may be nil and
// must not block, is called once: with sync, only when all that run saw or wrote is on disk.
func (d *Disk) Submit(sync bool, run func(*Txn) error, done func(error)) {
	if done == nil {
		done = func(error) {}
	}
	err := d.enter()
	if err == nil {
		select {
		case d.jobs <- job{sync: sync, run: run, done: done}:
		default:
			err = ErrBusy
		}
		d.leave()
	}
	if err != nil {
		done(err)
	}
}

// Write is Submit that waits for the outcome.
func (d *Disk) Write(sync bool, run func(*Txn) error) error {
	outcome := make(chan error, 1)
	d.Submit(sync, run, func(err error) { outcome <- err })
	return <-outcome
}

func (d *Disk) startWriter() {
	awaitingSync := make(chan applied, batchesAwaitingSync)
	d.stopped.Go(func() {
		defer close(awaitingSync)
		txn := &Txn{disk: d, view: d.View(), midRound: map[string][]byte{}, summaries: map[int]Summary{}}
		for first := range d.jobs {
			awaitingSync <- d.apply(txn, first)
		}
	})
	d.stopped.Go(func() {
		for batch := range awaitingSync {
			d.answer(batch)
		}
	})
}

// apply runs a job and those queued behind it as one batch.
func (d *Disk) apply(txn *Txn, next job) applied {
	txn.begin()
	result := applied{batch: txn.batch, jobs: make([]job, 0, min(1+len(d.jobs), maxBatchJobs))}
	for more := true; more; {
		next.err = next.run(txn)
		result.jobs = append(result.jobs, next)
		result.sync = result.sync || next.sync
		if len(result.jobs) == maxBatchJobs || txn.batch.Len() > maxBatchBytes {
			break
		}
		select {
		case next, more = <-d.jobs:
		default:
			more = false
		}
	}
	result.view, result.edits, result.withheld = txn.view, txn.edits, txn.withheld
	d.check(txn.seal())
	if result.sync {
		// Sync even when nothing changed: "I already have that" may rest on an
		// earlier write that was not synced, and an empty batch is no barrier.
		d.check(errors.Join(txn.batch.LogData(nil, nil), d.db.ApplyNoSyncWait(txn.batch, pebble.Sync)))
	} else if !txn.batch.Empty() {
		d.check(d.db.Apply(txn.batch, pebble.NoSync))
	}
	txn.publish()
	return result
}

func (d *Disk) answer(result applied) {
	if result.sync {
		d.check(result.batch.SyncWait())
	}
	d.check(result.batch.Close())
	if old := d.view.Swap(result.view); old != result.view {
		close(old.outdated)
	}
	for _, count := range result.withheld {
		count.Add(-1)
	}
	for _, edit := range result.edits {
		d.options.Edited(edit.key, edit.value)
	}
	for _, job := range result.jobs {
		job.done(job.err)
	}
}

// check stops the process on a failed write. Readers may have seen the batch, and it cannot be taken back.
func (d *Disk) check(err error) {
	if err != nil {
		pebbleLogger{d.options.Logger}.Fatalf("write: %v", err)
	}
}
