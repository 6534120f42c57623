package purge

import (
	"context"
	"time"
)

const (
	// Clocks that are closer than clockTolerance agree. It covers the second that asking for them may take.
	clockTolerance = 2 * time.Second
	askClocksEvery = time.Minute
)

// correction is what this node's clock lacked of the other members' at one moment.
type correction struct {
	taken time.Time // from time.Now, for its monotonic reading
	own   time.Time
	by    time.Duration
}

// Now returns the time to record for a delete. keepDeleted counts from it, so one slow clock must not make it early.
func (p *Purger) Now(ctx context.Context) time.Time {
	p.correcting.Lock()
	defer p.correcting.Unlock()
	own, age := p.clock.Now(), time.Since(p.correction.taken)
	if jumped := (own.Sub(p.correction.own) - age).Abs() > clockTolerance; !jumped && age < askClocksEvery {
		return own.Add(p.correction.by)
	}
	p.correction = correction{taken: time.Now(), own: own}
	// The answer serves later callers too, so this one's end must not cut it short.
	if told, members := p.store.Clocks(context.WithoutCancel(ctx)); len(told) > 0 {
		// The median, with those that did not answer counted as ahead.
		if by := told[min(members/2, len(told)-1)].Sub(own); by.Abs() > clockTolerance {
			p.correction.by = by
		}
	}
	return own.Add(p.correction.by)
}
