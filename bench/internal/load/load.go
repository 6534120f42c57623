// Package load sends requests, checks every answer and times it. It imports
// only cpus and links.
//
// It shares a machine with the servers that it measures, so it works as wrk
// does: one thread per processor polls its own sockets, and a request costs one
// write, one read and no allocation. A goroutine per connection would add a
// failed read to each, and Go's timers would add up to 1 ms to a paced request.
package load

import (
	"context"
	"crypto/tls"
	"errors"
	"net/url"
	"time"

	"github.com/slugring/slugring/bench/internal/cpus"
	"golang.org/x/sync/errgroup"
)

// Plan describes one run.
type Plan struct {
	// Servers get the connections round-robin. A connection that breaks moves on
	// to the next server, as it would behind a load balancer.
	Servers     []*url.URL
	TLS         *tls.Config // for https; nil trusts the system's roots
	Workload    Workload
	Connections int
	Duration    time.Duration
	// Requests, unless zero, ends the run early once so many were sent.
	Requests int
	// Rate is arrivals a second, each timed from when it was due. Zero is a
	// closed loop: a connection asks again as soon as it is answered.
	Rate float64
	// Interval, unless zero, is the step of Result.Timeline.
	Interval time.Duration
	// Timeout is how long an answer may take.
	Timeout time.Duration
	Layout  cpus.Layout
}

// Run carries out the plan. Failed requests are counted in the result; an error
// means that there was no run.
func Run(ctx context.Context, plan Plan) (*Result, error) {
	loops := make([]*loop, max(1, min(plan.Layout.Loops, plan.Connections)))
	for i := range loops {
		l, err := newLoop(plan, i, len(loops))
		if err != nil {
			return nil, err
		}
		defer l.close()
		loops[i] = l
	}

	cpuBefore, errBefore := ownCPU()
	start := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for _, l := range loops {
		group.Go(func() error {
			return plan.Layout.Generator.Run(func() error { return l.run(ctx, start) })
		})
	}
	err := group.Wait()
	cpuAfter, errAfter := ownCPU()
	if err := errors.Join(err, errBefore, errAfter); err != nil {
		return nil, err
	}

	total := NewResult()
	for _, l := range loops {
		total.Add(l.result)
	}
	total.Elapsed = time.Since(start)
	total.CPU = cpuAfter - cpuBefore
	total.Capacity = total.Elapsed * time.Duration(len(loops))
	return total, nil
}
