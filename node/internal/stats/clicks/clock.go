package clicks

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

const (
	// Clocks agree if they are no further apart than clockTolerance.
	clockTolerance = time.Minute
	askClocksEvery = time.Minute
)

var (
	errTooFewClocks   = errors.New("too few nodes told their time")
	errClocksDisagree = errors.New("no majority of the nodes agrees on the time")
)

// reading is the cluster's time at one moment. It is carried forward by the
// monotonic clock, so setting this node's clock does not move it.
type reading struct {
	taken   time.Time // from time.Now
	own     time.Time
	cluster time.Time // own, unless that is wrong
}

func (r *reading) at(moment time.Time) time.Time { return r.cluster.Add(moment.Sub(r.taken)) }

// Now is the time that a majority's clocks last agreed on, or this node's own until they have.
func (c *Counter) Now() time.Time {
	if last := c.reading.Load(); last != nil {
		return last.at(time.Now())
	}
	return c.clock()
}

// ClockError is how far this node's clock was last found ahead of the majority's, or 0 if they agree.
func (c *Counter) ClockError() time.Duration {
	if last := c.reading.Load(); last != nil {
		return last.own.Sub(last.cluster)
	}
	return 0
}

func (c *Counter) clockLoop(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		if last := c.reading.Load(); last == nil || time.Since(last.taken) > askClocksEvery ||
			!agree(c.clock(), last.own.Add(time.Since(last.taken))) {
			c.readClocks(ctx)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (c *Counter) readClocks(ctx context.Context) {
	cluster, err := c.majorityTime(ctx)
	if err != nil {
		return // the last reading is still the best that there is
	}
	next := &reading{taken: time.Now(), own: c.clock().Round(0), cluster: cluster}
	if agree(next.own, cluster) {
		next.cluster = next.own
	}
	before := c.ClockError()
	c.reading.Store(next)
	if ahead := c.ClockError(); (ahead-before).Abs() > clockTolerance/2 && ahead != 0 {
		c.logger.Warn("this node's clock differs from the majority's; check its time service. Clicks are dated by the majority's, but links expire by this one",
			"ahead", ahead.Round(time.Second))
	}
}

func agree(a, b time.Time) bool { return a.Sub(b).Abs() <= clockTolerance }

// clockAnswer is an object, so that the list with which a first-release node answers is no time.
type clockAnswer struct {
	Time time.Time `json:"time"`
}

// majorityTime asks every member, and returns the earliest time of a majority that agrees.
func (c *Counter) majorityTime(ctx context.Context) (time.Time, error) {
	answers, missing := c.store.Ask(ctx, question{Clock: true}.encode())
	var times []time.Time
	for _, answer := range answers {
		var told clockAnswer
		if json.Unmarshal(answer, &told) == nil && !told.Time.IsZero() {
			times = append(times, told.Time)
		}
	}
	return agreedTime(times, len(answers)+missing)
}

func agreedTime(times []time.Time, members int) (time.Time, error) {
	majority := members/2 + 1
	if len(times) < majority {
		return time.Time{}, errTooFewClocks
	}
	slices.SortFunc(times, time.Time.Compare)
	for i := range len(times) - majority + 1 {
		if agree(times[i], times[i+majority-1]) {
			return times[i], nil
		}
	}
	return time.Time{}, errClocksDisagree
}
