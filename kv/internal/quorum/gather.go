package quorum

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	phaseTimeout = 2 * time.Second
	// conflictGrace is how long a phase that one replica refused waits for the rest.
	conflictGrace = 50 * time.Millisecond
	// stragglerGrace lets a healthy node's page into a scan: it may be the only one that has the newest commit yet.
	stragglerGrace = 100 * time.Millisecond
	firstPause     = 25 * time.Millisecond
	longestRival   = 64 * time.Millisecond
)

// gather calls the replicas, and returns the agreeing answers once they are a
// quorum, or as soon as one is enough, if that is not nil. On failure it returns those that it has.
func (c *Caller) gather(ctx context.Context, view *disk.View, replicas ring.Replicas, request *wire.Request, timeout time.Duration, enough func(*wire.Reply) bool) ([]answer, error) {
	answers := c.sendAll(view, replicas.All, request)
	timer := c.clock.NewTimer(timeout)
	defer timer.Stop()
	agreed := make([]answer, 0, len(replicas.All))
	var failed []ring.ID
	agrees := func(id ring.ID) bool {
		return slices.ContainsFunc(agreed, func(a answer) bool { return a.from == id })
	}
	mayAgree := func(id ring.ID) bool { return !slices.Contains(failed, id) }
	cause := errTimeout
	for replicas.Quorum(mayAgree) {
		select {
		case <-ctx.Done():
			return agreed, ctx.Err()
		case <-timer.C:
			return agreed, cause
		case a := <-answers:
			err := c.judge(a)
			switch {
			case err == nil:
				if agreed = append(agreed, a); replicas.Quorum(agrees) || enough != nil && enough(a.reply) {
					return agreed, nil
				}
				continue
			case errors.Is(err, ErrRosterMoved):
				return agreed, err
			case errors.Is(err, errConflict):
				cause = err
				timer.Reset(conflictGrace + c.Farthest())
			case !errors.Is(cause, errConflict) && !errors.Is(cause, ErrDiskFull):
				cause = err
			}
			failed = append(failed, a.from)
		}
	}
	return agreed, cause
}

// retryLimit bounds an operation across its attempts.
type retryLimit struct {
	total time.Duration
	trips int // round trips to the farthest node that are added to total
	// failures is how many attempts may fail for another reason than a rival or a new roster.
	failures int
}

func (c *Caller) timeFor(limit retryLimit) time.Duration {
	return limit.total + time.Duration(limit.trips)*c.Farthest()
}

// backOff returns a pause after some conflicts. The first refusal usually only tells us how high the
// ballots are. After that the range must grow to several rounds, of two round trips each, or rivals keep meeting.
func (c *Caller) backOff(conflicts int) time.Duration {
	rounds := time.Duration(1<<min(conflicts, 3)) / 2
	return rand.N(min(time.Millisecond<<min(conflicts, 16), longestRival) + rounds*2*c.Farthest())
}

// final marks an attempt's error as one that trying again cannot mend.
type final struct{ error }

// retry runs attempts, each under the roster that is current when it starts.
// An attempt gets the time that one of its phases may take.
func (c *Caller) retry(ctx context.Context, limit retryLimit, attempt func(view *disk.View, timeout time.Duration) error) error {
	total := c.timeFor(limit)
	deadline := c.clock.Now().Add(total)
	conflicts, failures := 0, 0
	for left := total; ; {
		view := c.disk.View()
		if view.Empty() {
			return fmt.Errorf("%w: this node has not joined a cluster yet", ErrUnavailable)
		}
		if view.Self.WrittenOff {
			return fmt.Errorf("%w: %w", ErrUnavailable, disk.ErrWrittenOff)
		}
		err := attempt(view, min(left, stretch(phaseTimeout, c.Farthest())))
		var pause time.Duration
		var stop final
		switch {
		case err == nil || errors.Is(err, ErrDiskFull):
			return err
		case errors.As(err, &stop):
			return stop.error
		case errors.Is(err, errDown) || errors.Is(err, register.ErrUnknown):
			failures = limit.failures
		case errors.Is(err, errConflict):
			pause = c.backOff(conflicts)
			conflicts++
			c.Conflicts.Add(1)
		case !errors.Is(err, ErrRosterMoved):
			pause = firstPause << failures
			failures++
		}
		left = deadline.Sub(c.clock.Now()) - pause
		if failures >= limit.failures || left <= 0 || !clock.Wait(ctx, c.clock, pause, nil) {
			c.Unavailable.Add(1)
			return fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
	}
}

// reachable returns a key's replicas, or errDown if there is no point in calling them.
func (c *Caller) reachable(view *disk.View, key string) (ring.Replicas, error) {
	replicas := view.Replicas(key)
	if !replicas.Quorum(c.Alive) {
		return replicas, errDown
	}
	return replicas, nil
}

// merge combines the registers in answers.
func merge(answers []answer) (register.State, error) {
	var merged register.State
	for _, a := range answers {
		state, err := register.Decode(a.reply.State)
		if err != nil {
			return register.State{}, err
		}
		merged = merged.Merge(state)
	}
	return merged, nil
}
