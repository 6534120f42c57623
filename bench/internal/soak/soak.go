// Package soak upgrades a cluster of the first release under load, keeps it under mixed load and faults for a long
// time, and checks that it loses no link and leaks nothing. It imports links, report, servers and the Go client.
package soak

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
	"github.com/slugring/slugring/node/client"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
)

const userCount = 32

// Plan says how long and how hard to soak.
type Plan struct {
	// Duration counts from the end of the upgrade.
	Duration time.Duration
	// Rate is the most requests a second, of all users together.
	Rate float64
	// Seed picks the faults' victims and the users' requests.
	Seed uint64
	// Flags are given to each node as it is upgraded. They must schedule backups.
	Flags    []string
	Progress func(format string, args ...any)
}

// world is what the users share.
type world struct {
	nodes     atomic.Pointer[[]*url.URL] // the members, dead or alive
	token     string
	transport *http.Transport
	pace      *rate.Limiter
	// teams is nil until the cluster has reached level 2.
	teams    atomic.Pointer[[]*team]
	receiver *receiver
	// Links are created only until grown is set, so that the rest of the run can
	// show whether resources stop growing when the data does.
	grown atomic.Bool
}

// Run soaks a cluster whose nodes run the first release. Its error reports a
// broken promise, or a fault that the cluster did not get over.
func Run(ctx context.Context, cluster *servers.Cluster, plan Plan) ([]report.Figure, report.Timeline, error) {
	plan.Progress("seed %d", plan.Seed)
	receiver, err := listenForEvents()
	if err != nil {
		return nil, report.Timeline{}, err
	}
	defer receiver.close()
	w := &world{
		token: cluster.Token, transport: &http.Transport{MaxIdleConnsPerHost: userCount},
		pace: rate.NewLimiter(rate.Limit(plan.Rate), userCount), receiver: receiver,
	}
	defer w.transport.CloseIdleConnections()
	w.nodes.Store(new(cluster.URLs()))
	users := make([]*user, userCount)
	watch := &watch{node: cluster.Processes[0], client: cluster.Client(), step: plan.Duration / samples}
	faults := &faults{cluster: cluster, world: w, plan: plan, random: rand.New(rand.NewPCG(plan.Seed, userCount))}
	admin := client.New(cluster.Client().URL.String(), cluster.Token)

	group, running := errgroup.WithContext(ctx)
	running, stop := context.WithCancel(running)
	defer stop()
	for i := range users {
		users[i] = &user{world: w, number: i, random: rand.New(rand.NewPCG(plan.Seed, uint64(i)))}
		group.Go(func() error { users[i].work(running); return nil })
	}
	group.Go(func() error {
		defer stop()
		if err := faults.upgrade(running); err != nil {
			return err
		}
		plan.Progress("adding teams, domains and a webhook")
		if err := w.organise(running, admin); err != nil {
			return err
		}
		group.Go(func() error { return watch.run(running) })
		defer time.AfterFunc(plan.Duration/2, func() { w.grown.Store(true) }).Stop()
		return faults.run(running, time.Now().Add(plan.Duration))
	})
	if err := group.Wait(); err != nil {
		return nil, watch.timeline(), err
	}

	plan.Progress("checking every acknowledged link on every node")
	ended := time.Now()
	figures, err := audit(ctx, users)
	plan.Progress("checking the webhook's events, and the scheduled backups")
	events, eventsErr := receiver.audit(ctx, users, time.Now().Add(deliveryLimit))
	figures = slices.Concat(figures, events, []report.Figure{{Name: "faults and changes", Value: float64(faults.count)}}, watch.figures())
	return figures, watch.timeline(), errors.Join(err, eventsErr, checkBackups(ctx, admin, ended), cluster.Err())
}

// checkBackups fails unless the schedule has outlived the faults: the interval in which they ended gets its backup.
func checkBackups(ctx context.Context, admin *client.Client, ended time.Time) error {
	return servers.Retry(ctx, deliveryLimit, time.Second, func() error {
		cluster, err := admin.Cluster(ctx)
		if err != nil {
			return err
		}
		if b := cluster.Backups; b == nil || b.Last == nil || ended.Sub(b.Last.BeganAt).Seconds() > float64(b.EverySeconds) {
			status, _ := json.Marshal(b) // no field can fail
			return fmt.Errorf("the scheduled backups have stopped: %s", status)
		}
		return nil
	})
}

// audit has every user check its links, and sums up what the users saw.
func audit(ctx context.Context, users []*user) ([]report.Figure, error) {
	var group errgroup.Group
	deadline := time.Now().Add(convergenceLimit)
	for _, u := range users {
		group.Go(func() error { return u.checkAll(ctx, deadline) })
	}
	err := group.Wait()
	var links, changes, requests, unanswered, broken, ofTeams, limited, usedUp, refusals int
	for _, u := range users {
		links, changes, requests = links+len(u.ledger), changes+u.changes, requests+u.requests
		unanswered, broken = unanswered+u.unanswered, broken+u.broken
		limited, usedUp, refusals = limited+u.limitedMade, usedUp+u.usedUp, refusals+u.refusals
		for _, link := range u.ledger {
			if link.team != nil {
				ofTeams++
			}
		}
		err = errors.Join(err, u.firstBreach)
	}
	if links == ofTeams || ofTeams == 0 {
		err = errors.Join(err, errors.New("no create was acknowledged, of a team or of none"))
	}
	return []report.Figure{
		{Name: "requests", Value: float64(requests), Note: fmt.Sprintf("%d met a dead node, a time-out or a 503", unanswered)},
		{Name: "acknowledged links", Value: float64(links), Note: fmt.Sprintf("with %d edits and deletes", changes)},
		{Name: "of them with a team, a domain and rules", Value: float64(ofTeams), Note: fmt.Sprintf("%d changes by the wrong key were refused", refusals)},
		{Name: "links with a visit limit", Value: float64(limited), Note: fmt.Sprintf("%d were visited until they ran out", usedUp)},
		{Name: "wrong answers and lost links", Value: float64(broken), Target: report.AtMost(0)},
	}, err
}
