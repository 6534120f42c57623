package quorum

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// keyQueues lines up one node's rounds for a key, so that they do not outbid each other.
type keyQueues struct {
	mu     sync.Mutex
	queues map[string]*keyQueue // only while someone waits or runs
}

type keyQueue struct {
	running chan struct{}
	users   int // guarded by keyQueues.mu
}

// exclusively runs work when the key's earlier rounds have ended, unless that takes too long.
func (c *Caller) exclusively(ctx context.Context, key string, limit time.Duration, work func() error) error {
	queue := c.queues.enter(key)
	defer c.queues.leave(key, queue)
	select {
	case queue.running <- struct{}{}: // the usual case, which needs no timer
		defer func() { <-queue.running }()
		return work()
	default:
	}
	timer := c.clock.NewTimer(limit)
	defer timer.Stop()
	select {
	case queue.running <- struct{}{}:
		defer func() { <-queue.running }()
		return work()
	case <-timer.C:
	case <-ctx.Done():
	}
	return fmt.Errorf("%w: too many writes wait for this key", ErrUnavailable)
}

func (q *keyQueues) enter(key string) *keyQueue {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.queues == nil {
		q.queues = map[string]*keyQueue{}
	}
	queue := q.queues[key]
	if queue == nil {
		queue = &keyQueue{running: make(chan struct{}, 1)}
		q.queues[key] = queue
	}
	queue.users++
	return queue
}

func (q *keyQueues) leave(key string, queue *keyQueue) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if queue.users--; queue.users == 0 {
		delete(q.queues, key)
	}
}
