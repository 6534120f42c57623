package store

import (
	"context"
	"sync"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/clock"
)

const (
	// Clocks that are closer than clockTolerance agree. It covers the second that asking for them may take.
	clockTolerance = 2 * time.Second
	askClocksEvery = time.Minute
)

// MedianClock dates a record that is discarded some time later, so that one wrong clock cannot bring that forward.
type MedianClock struct {
	cluster *kv.Store
	own     *clock.Clock

	correcting sync.Mutex // guards correction, and is held while the members are asked
	correction correction
}

// correction is what this node's clock lacked of the other members' at one moment.
type correction struct {
	taken time.Time // from time.Now, for its monotonic reading
	own   time.Time
	by    time.Duration
}

// NewMedianClock returns a clock that asks the members only when it is read.
func NewMedianClock(cluster *kv.Store, own *clock.Clock) *MedianClock {
	return &MedianClock{cluster: cluster, own: own}
}

// Now returns the median of the members' times. Once a minute it may wait a second for one that does not answer.
func (c *MedianClock) Now(ctx context.Context) time.Time {
	c.correcting.Lock()
	defer c.correcting.Unlock()
	own, age := c.own.Now(), time.Since(c.correction.taken)
	if jumped := (own.Sub(c.correction.own) - age).Abs() > clockTolerance; !jumped && age < askClocksEvery {
		return own.Add(c.correction.by)
	}
	c.correction = correction{taken: time.Now(), own: own}
	// The answer serves later callers too, so this one's end must not cut it short.
	if told, members := c.cluster.Clocks(context.WithoutCancel(ctx)); len(told) > 0 {
		// Those that did not answer count as ahead.
		if by := told[min(members/2, len(told)-1)].Sub(own); by.Abs() > clockTolerance {
			c.correction.by = by
		}
	}
	return own.Add(c.correction.by)
}
