// Package clock is a node's time of day, which tests can move. Timeouts and
// caches use Go's monotonic time instead. It imports nothing of this project.
package clock

import (
	"sync/atomic"
	"time"
)

// Clock is the system's time plus an offset. The zero Clock and nil are the system's time.
type Clock struct{ offset atomic.Int64 }

// Now returns the time in UTC.
func (c *Clock) Now() time.Time { return c.At(time.Now()).UTC() }

// At returns what the clock shows at a time of the system's, for a caller that has read that already.
func (c *Clock) At(system time.Time) time.Time {
	if c == nil {
		return system
	}
	return system.Add(time.Duration(c.offset.Load()))
}

// Advance moves the clock, backwards if by is negative.
func (c *Clock) Advance(by time.Duration) { c.offset.Add(int64(by)) }
