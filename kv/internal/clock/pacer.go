package clock

import (
	"context"
	"time"
)

// Timers are coarse, so rests are saved up to this length.
const shortestRest = 2 * time.Millisecond

// Pacer makes bulk work yield to users' traffic: one piece runs at a time, and
// rests as long as it ran, so all of it takes at most half a core and half the disk.
type Pacer struct {
	clock Clock
	owed  chan time.Duration // holding its one element is the right to run
}

// NewPacer returns a Pacer that owes no rest.
func NewPacer(clock Clock) *Pacer {
	p := &Pacer{clock: clock, owed: make(chan time.Duration, 1)}
	p.owed <- 0
	return p
}

// Do runs work once the piece before it has rested.
func (p *Pacer) Do(ctx context.Context, work func() error) error {
	var owed time.Duration
	select {
	case owed = <-p.owed:
	case <-ctx.Done():
		return ctx.Err()
	}
	if owed >= shortestRest {
		Wait(ctx, p.clock, min(owed, time.Second), nil)
		owed = 0
	}
	start := p.clock.Now()
	err := work()
	p.owed <- owed + max(0, p.clock.Now().Sub(start))
	return err
}
