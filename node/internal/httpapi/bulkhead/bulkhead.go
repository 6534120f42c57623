// Package bulkhead bounds one kind of work, so that a flood of it leaves room for the other
// kinds, and one caller's flood leaves room for the other callers. It imports nothing of this module.
package bulkhead

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

var (
	// ErrFull refuses work because the pool is busy with other callers'.
	ErrFull = errors.New("the pool is full")
	// ErrOverShare refuses work because its own caller has too much in the pool.
	ErrOverShare = errors.New("the caller has used its share of the pool")
)

// Limits are in the pool's own unit, such as requests or bytes.
type Limits struct {
	Capacity int
	// Share is the part of Capacity that one caller may hold. Zero is all of it.
	Share int
	// Queue is how many requests may wait for room, and Wait for how long. One caller may fill half of the queue.
	Queue int
	Wait  time.Duration
}

// Pool admits work up to its limits. Room that comes free goes first to the caller that holds the least.
type Pool struct {
	limits Limits

	mu      sync.Mutex // guards the fields below
	used    int
	held    map[string]int // by caller; no entry is zero
	waiting []*waiter      // oldest first
	refused uint64
	// lastAdmitted is the caller of the last waiter that got room.
	lastAdmitted string
}

type waiter struct {
	caller   string
	cost     int
	admitted chan struct{}
}

// New returns an empty pool.
func New(limits Limits) *Pool {
	if limits.Share == 0 {
		limits.Share = limits.Capacity
	}
	return &Pool{limits: limits, held: map[string]int{}}
}

// Acquire takes room for a piece of work, and returns the function that gives it back. Call that once.
// A cost above the share counts as the share, so that every piece fits an empty pool.
func (p *Pool) Acquire(ctx context.Context, caller string, cost int) (release func(), err error) {
	cost = min(max(cost, 1), p.limits.Share)
	queued, err := p.admitOrQueue(caller, cost)
	if queued != nil {
		err = p.await(ctx, queued)
	}
	if err != nil {
		return nil, err
	}
	return func() { p.release(caller, cost) }, nil
}

// Usage returns the part of the capacity that is in use, from 0 to 1, and how many requests were ever refused.
func (p *Pool) Usage() (inUse float64, refused uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return float64(p.used) / float64(p.limits.Capacity), p.refused
}

func (p *Pool) admitOrQueue(caller string, cost int) (*waiter, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.waiting) == 0 && p.withinShare(caller, cost) && p.used+cost <= p.limits.Capacity {
		p.take(caller, cost)
		return nil, nil
	}
	w := &waiter{caller, cost, make(chan struct{})}
	p.waiting = append(p.waiting, w)
	p.admitWaiters()
	if slices.Contains(p.waiting, w) && (len(p.waiting) > p.limits.Queue || 2*p.queuedBy(caller) > p.limits.Queue) {
		return nil, p.refuse(w)
	}
	return w, nil
}

func (p *Pool) await(ctx context.Context, w *waiter) error {
	timer := time.NewTimer(p.limits.Wait)
	defer timer.Stop()
	select {
	case <-w.admitted:
		return nil
	case <-timer.C:
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case !slices.Contains(p.waiting, w): // admitted at the same moment
		return nil
	case ctx.Err() != nil:
		p.leaveQueue(w)
		return ctx.Err()
	}
	return p.refuse(w)
}

func (p *Pool) release(caller string, cost int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.take(caller, -cost)
	p.admitWaiters()
}

// The methods below need mu.

// admitWaiters stops at the first in line that does not fit, or small pieces would starve a large one.
func (p *Pool) admitWaiters() {
	for {
		next := -1
		for i, w := range p.waiting {
			if p.withinShare(w.caller, w.cost) && (next < 0 || p.ahead(w, p.waiting[next])) {
				next = i
			}
		}
		if next < 0 || p.used+p.waiting[next].cost > p.limits.Capacity {
			return
		}
		w := p.waiting[next]
		p.waiting = slices.Delete(p.waiting, next, next+1)
		p.take(w.caller, w.cost)
		p.lastAdmitted = w.caller
		close(w.admitted)
	}
}

// ahead reports whether a later waiter goes before an earlier one. Callers that hold
// the same take turns, which is all the fairness that a pool of one slot can have.
func (p *Pool) ahead(later, earlier *waiter) bool {
	if a, b := p.held[later.caller], p.held[earlier.caller]; a != b {
		return a < b
	}
	return earlier.caller == p.lastAdmitted && later.caller != p.lastAdmitted
}

func (p *Pool) refuse(w *waiter) error {
	p.refused++
	own := !p.withinShare(w.caller, w.cost) || 2*p.queuedBy(w.caller) > max(p.limits.Queue, 2)
	p.leaveQueue(w)
	if own {
		return ErrOverShare
	}
	return ErrFull
}

func (p *Pool) leaveQueue(w *waiter) {
	p.waiting = slices.DeleteFunc(p.waiting, func(other *waiter) bool { return other == w })
	p.admitWaiters() // it may have been in the way
}

func (p *Pool) take(caller string, cost int) {
	p.used += cost
	if p.held[caller] += cost; p.held[caller] == 0 {
		delete(p.held, caller)
	}
}

func (p *Pool) withinShare(caller string, cost int) bool {
	return p.held[caller]+cost <= p.limits.Share
}

func (p *Pool) queuedBy(caller string) (count int) {
	for _, w := range p.waiting {
		if w.caller == caller {
			count++
		}
	}
	return count
}
