// Package soak keeps a cluster under mixed load and faults for a long time, and
// checks that it loses no link and leaks nothing. It imports links, report and servers.
package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
)

const userCount = 32

// Plan says how long and how hard to soak.
type Plan struct {
	Duration time.Duration
	// Rate is the most requests a second, of all users together.
	Rate float64
	// Seed picks the faults' victims and the users' requests.
	Seed     uint64
	Progress func(format string, args ...any)
}

// world is what the users share.
type world struct {
	nodes     atomic.Pointer[[]*url.URL] // the members, dead or alive
	token     string
	transport *http.Transport
	pace      *rate.Limiter
	// Links are created only until growthEnds, so that the rest of the run can
	// show whether resources stop growing when the data does.
	growthEnds time.Time
}

// Run soaks the cluster. Its error reports a broken promise, or a fault that the
// cluster did not get over.
func Run(ctx context.Context, cluster *servers.Cluster, plan Plan) ([]report.Figure, report.Timeline, error) {
	plan.Progress("seed %d", plan.Seed)
	end := time.Now().Add(plan.Duration)
	w := &world{
		token: cluster.Token, transport: &http.Transport{MaxIdleConnsPerHost: userCount},
		pace: rate.NewLimiter(rate.Limit(plan.Rate), userCount), growthEnds: end.Add(-plan.Duration / 2),
	}
	defer w.transport.CloseIdleConnections()
	w.nodes.Store(new(cluster.URLs()))
	users := make([]*user, userCount)
	watch := &watch{node: cluster.Processes[0], client: cluster.Client(), step: plan.Duration / samples}
	faults := &faults{cluster: cluster, world: w, plan: plan, random: rand.New(rand.NewPCG(plan.Seed, userCount))}

	group, running := errgroup.WithContext(ctx)
	running, stop := context.WithCancel(running)
	defer stop()
	for i := range users {
		users[i] = &user{world: w, random: rand.New(rand.NewPCG(plan.Seed, uint64(i)))}
		group.Go(func() error { users[i].work(running); return nil })
	}
	group.Go(func() error { return watch.run(running) })
	group.Go(func() error {
		defer stop()
		return faults.run(running, end)
	})
	if err := group.Wait(); err != nil {
		return nil, watch.timeline(), err
	}

	plan.Progress("checking every acknowledged link on every node")
	figures, err := audit(ctx, users)
	figures = append(figures, report.Figure{Name: "faults and changes", Value: float64(faults.count)})
	return append(figures, watch.figures()...), watch.timeline(), errors.Join(err, cluster.Err())
}

// audit has every user check its links, and sums up what the users saw.
func audit(ctx context.Context, users []*user) ([]report.Figure, error) {
	var group errgroup.Group
	deadline := time.Now().Add(convergenceLimit)
	for _, u := range users {
		group.Go(func() error { return u.checkAll(ctx, deadline) })
	}
	err := group.Wait()
	var links, changes, requests, unanswered, broken int
	for _, u := range users {
		links, changes, requests = links+len(u.ledger), changes+u.changes, requests+u.requests
		unanswered, broken = unanswered+u.unanswered, broken+u.broken
		err = errors.Join(err, u.firstBreach)
	}
	if links == 0 {
		err = errors.Join(err, errors.New("no create was acknowledged"))
	}
	return []report.Figure{
		{Name: "requests", Value: float64(requests), Note: fmt.Sprintf("%d met a dead node, a time-out or a 503", unanswered)},
		{Name: "acknowledged links", Value: float64(links), Note: fmt.Sprintf("with %d edits and deletes", changes)},
		{Name: "wrong answers and lost links", Value: float64(broken), Target: report.AtMost(0)},
	}, err
}
