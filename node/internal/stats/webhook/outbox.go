package webhook

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/slugring/slugring/kv"
)

// A batch's name is outboxPrefix, its webhook's ID, a slash, its lane, and its number in 8 bytes.
const outboxPrefix = "outbox/"

// lane tells a webhook's two queues apart.
type lane byte

const (
	changeLane lane = 'c' // viral alerts too
	clickLane  lane = 'v'
)

type queueName struct {
	webhook string
	lane    lane
}

// outbox is the queues on this node's disk. Each lane has one writer at a time, so batches appear in the order of their numbers.
type outbox struct {
	store      *kv.Store
	queueBytes int64
	added      chan struct{} // a queue has been

	mu     sync.Mutex // guards queues, and each one's attended
	queues map[queueName]*queue
}

func openOutbox(store *kv.Store, queueBytes int64) (*outbox, error) {
	o := &outbox{store: store, queueBytes: queueBytes, added: make(chan struct{}, 1), queues: map[queueName]*queue{}}
	if err := store.EachLocal(outboxPrefix, "", func(name string, record []byte) bool {
		if webhook, rest, _ := strings.Cut(name, "/"); len(rest) == 9 {
			q, stored := o.queue(queueName{webhook, lane(rest[0])}), decodeBatch(record)
			q.last = binary.BigEndian.Uint64([]byte(rest[1:]))
			q.bytes, q.status.Backlog = q.bytes+int64(len(record)), q.status.Backlog+stored.events
		}
		return true
	}); err != nil {
		return nil, fmt.Errorf("read the webhooks' outbox: %w", err)
	}
	return o, nil
}

func (o *outbox) queue(name queueName) *queue {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.queues[name] == nil {
		o.queues[name] = &queue{queueName: name, store: o.store, wake: make(chan struct{}, 1)}
		signal(o.added)
	}
	return o.queues[name]
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (o *outbox) all() []*queue {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Collect(maps.Values(o.queues))
}

// unattended returns each queue once.
func (o *outbox) unattended() (queues []*queue) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, q := range o.queues {
		if !q.attended {
			q.attended, queues = true, append(queues, q)
		}
	}
	return queues
}

func (o *outbox) forget(q *queue) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.queues, q.queueName)
}

// draining reports whether events wait for a receiver that is taking them.
func (o *outbox) draining() bool {
	return slices.ContainsFunc(o.all(), func(q *queue) bool {
		status := q.currentStatus()
		return status.Backlog > 0 && !status.Failing && !q.paused.Load()
	})
}

// write syncs batches to the ends of their queues. Those that find no room are dropped and counted.
func (o *outbox) write(batches map[queueName][]batch) error {
	var changes []kv.LocalChange
	var written []*queue
	for name, own := range batches {
		q := o.queue(name)
		written = append(written, q)
		for i := range own {
			if change, ok := q.reserve(&own[i], o.queueBytes); ok {
				changes = append(changes, change)
			}
		}
	}
	if len(changes) == 0 {
		return nil
	}
	err := o.store.WriteLocal(changes, true) // it fails only once the store is closed
	for _, q := range written {
		signal(q.wake)
	}
	return err
}
