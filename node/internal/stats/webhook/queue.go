package webhook

import (
	"bytes"
	"encoding/binary"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
)

// queue is the batches that wait for a webhook in one lane.
type queue struct {
	queueName
	store    *kv.Store
	wake     chan struct{} // a batch has been added
	attended bool
	paused   atomic.Bool
	retry    atomic.Bool // a test has got through, so the sender need not wait any longer

	// after is the number of a batch before which all are gone. Reads start there, to
	// skip Pebble's tombstones. It belongs to the sender.
	after string

	mu     sync.Mutex // guards the fields below
	last   uint64     // the number of the newest batch
	bytes  int64
	status client.WebhookStatus
}

// stored is a batch in a queue.
type stored struct {
	batch
	number string
	size   int
}

func (q *queue) prefix() string { return outboxPrefix + q.webhook + "/" + string(q.lane) }

func (q *queue) currentStatus() client.WebhookStatus {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.status
}

func (q *queue) update(change func(*client.WebhookStatus)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change(&q.status)
}

// reserve counts a batch as queued and returns the write that makes it so, or else counts it as dropped.
func (q *queue) reserve(b *batch, limit int64) (_ kv.LocalChange, ok bool) {
	record := b.encode()
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.bytes+int64(len(record)) > limit {
		q.status.Dropped += b.events
		return kv.LocalChange{}, false
	}
	q.last, q.bytes, q.status.Backlog = q.last+1, q.bytes+int64(len(record)), q.status.Backlog+b.events
	return kv.LocalChange{Name: string(binary.BigEndian.AppendUint64([]byte(q.prefix()), q.last)), Data: record}, true
}

// head returns the oldest batches, while take says to go on.
func (q *queue) head(take func(before []stored, next batch) bool) (batches []stored, err error) {
	err = q.store.EachLocal(q.prefix(), q.after, func(number string, record []byte) bool {
		next := decodeBatch(record)
		if !take(batches, next) {
			return false
		}
		next.payload = bytes.Clone(next.payload)
		batches = append(batches, stored{next, number, len(record)})
		return true
	})
	if len(batches) > 0 {
		q.after = string(binary.BigEndian.AppendUint64(nil, binary.BigEndian.Uint64([]byte(batches[0].number))-1))
	}
	return batches, err
}

// next returns up to limit batches to send. Open changes are first merged into one, which is sealed.
func (q *queue) next(limit int) ([]stored, error) {
	var merged batch
	batches, err := q.head(func(before []stored, next batch) bool {
		if len(before) == 0 {
			merged = next
			merged.payload = bytes.Clone(next.payload)
			return true
		}
		return merged.join(next) || next.kind == packedClicks && len(before) < limit
	})
	if err != nil || merged.kind != openChanges {
		return batches, err
	}
	merged.kind = sealedChanges
	record := merged.encode()
	changes, freed := q.deletes(batches)
	changes[len(changes)-1].Data = record
	q.mu.Lock()
	q.bytes += int64(len(record)) - freed
	q.mu.Unlock()
	return []stored{{merged, batches[len(batches)-1].number, len(record)}}, q.store.WriteLocal(changes, true)
}

func (q *queue) deletes(batches []stored) (changes []kv.LocalChange, size int64) {
	for _, b := range batches {
		changes, size = append(changes, kv.LocalChange{Name: q.prefix() + b.number}), size+int64(b.size)
	}
	return changes, size
}

// remove deletes batches, and returns how many events they held. It does not sync: a crash only makes them be sent again.
func (q *queue) remove(batches []stored) (events uint64, _ error) {
	if len(batches) == 0 {
		return 0, nil
	}
	changes, freed := q.deletes(batches)
	if err := q.store.WriteLocal(changes, false); err != nil {
		return 0, err
	}
	for _, b := range batches {
		events += b.events
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.bytes, q.status.Backlog = q.bytes-freed, q.status.Backlog-events
	return events, nil
}

// discard drops the oldest batches while they pass a test.
func (q *queue) discard(old func(queued time.Time) bool) error {
	const atOnce = 256
	for {
		batches, err := q.head(func(before []stored, next batch) bool { return len(before) < atOnce && old(next.queued) })
		if err != nil || len(batches) == 0 {
			return err
		}
		events, err := q.remove(batches)
		if err != nil {
			return err
		}
		q.update(func(status *client.WebhookStatus) { status.Dropped += events })
	}
}
