// Package clock is the one source of time in kv, so that a test can make it
// jump. Time only paces and bounds work: no decision's safety rests on it.
package clock

import (
	"context"
	"time"
)

// Clock tells the time and makes timers.
type Clock interface {
	Now() time.Time
	NewTimer(time.Duration) *time.Timer
}

// System is the machine's clock.
type System struct{}

// Now is time.Now.
func (System) Now() time.Time { return time.Now() }

// NewTimer is time.NewTimer.
func (System) NewTimer(d time.Duration) *time.Timer { return time.NewTimer(d) }

// Wait returns when d has passed or wake fires, or false as soon as ctx ends. wake may be nil.
func Wait(ctx context.Context, clock Clock, d time.Duration, wake <-chan struct{}) bool {
	timer := clock.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
