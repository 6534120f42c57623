package bulkhead

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func acquire(t *testing.T, p *Pool, caller string, cost int) func() {
	t.Helper()
	release, err := p.Acquire(t.Context(), caller, cost)
	if err != nil {
		t.Fatalf("%s was refused: %v", caller, err)
	}
	return release
}

func expectRefusal(t *testing.T, p *Pool, caller string, want error) {
	t.Helper()
	const cost = 1
	if _, err := p.Acquire(t.Context(), caller, cost); !errors.Is(err, want) {
		t.Errorf("%s got %v, want %v", caller, err, want)
	}
}

func TestOneCallerLeavesRoomForAnother(t *testing.T) {
	p := New(Limits{Capacity: 3, Share: 2})
	release := acquire(t, p, "flood", 2)
	expectRefusal(t, p, "flood", ErrOverShare)
	acquire(t, p, "other", 1)
	expectRefusal(t, p, "third", ErrFull)
	if inUse, refused := p.Usage(); inUse != 1 || refused != 2 {
		t.Errorf("%v is in use, and %d were refused", inUse, refused)
	}
	release()
	acquire(t, p, "third", 100)
}

func TestAWaitEndsAtItsLimitOrWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Limits{Capacity: 1, Queue: 2, Wait: time.Second})
		acquire(t, p, "first", 1)
		start := time.Now()
		expectRefusal(t, p, "second", ErrFull)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := p.Acquire(ctx, "second", 1)
		if waited := time.Since(start); !errors.Is(err, context.DeadlineExceeded) || waited != time.Second+time.Millisecond || len(p.waiting) > 0 {
			t.Errorf("got %v after %v, and %d wait", err, waited, len(p.waiting))
		}
	})
}

func TestANewcomerDoesNotWaitBehindAFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Limits{Capacity: 1, Queue: 8, Wait: time.Minute})
		release := acquire(t, p, "flood", 1)
		var order []string // the pool's one slot guards it
		var all sync.WaitGroup
		queue := func(caller string) {
			all.Go(func() {
				defer acquire(t, p, caller, 1)()
				order = append(order, caller)
			})
			synctest.Wait()
		}
		for range 4 {
			queue("flood")
		}
		expectRefusal(t, p, "flood", ErrOverShare)
		queue("other")
		release()
		all.Wait()
		if len(order) != 5 || slices.Index(order, "other") > 1 {
			t.Errorf("the order was %v", order)
		}
	})
}

func TestRandomWorkKeepsTheLimitsAndLeavesNothing(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	synctest.Test(t, func(t *testing.T) {
		p := New(Limits{Capacity: 10, Share: 6, Queue: 6, Wait: 5 * time.Millisecond})
		var total, admitted atomic.Int64
		var byCaller [3]atomic.Int64
		var all sync.WaitGroup
		for worker := range uint64(16) {
			all.Go(func() {
				random := rand.New(rand.NewPCG(seed, worker))
				for range 200 {
					caller, cost := random.IntN(len(byCaller)), 1+random.Int64N(6)
					ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.IntN(8))*time.Millisecond)
					release, err := p.Acquire(ctx, string(rune('a'+caller)), int(cost))
					cancel()
					if err != nil {
						time.Sleep(time.Millisecond)
						continue
					}
					admitted.Add(1)
					if inPool, own := total.Add(cost), byCaller[caller].Add(cost); inPool > 10 || own > 6 {
						t.Errorf("the pool holds %d, and one caller %d", inPool, own)
					}
					time.Sleep(time.Duration(random.IntN(3)) * time.Millisecond)
					total.Add(-cost)
					byCaller[caller].Add(-cost)
					release()
				}
			})
		}
		all.Wait()
		if admitted.Load() == 0 || p.used != 0 || len(p.held) > 0 || len(p.waiting) > 0 {
			t.Errorf("after %d admissions, the pool has %d, %v and %d waiters", admitted.Load(), p.used, p.held, len(p.waiting))
		}
	})
}
