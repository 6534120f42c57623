package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
	"golang.org/x/sync/errgroup"
)

// contention counts the waits for a lock in the visits to one link. With more threads than processors, the
// system suspends some inside every lock that visits share, and the others then wait for it.
func contention(ctx context.Context, r *Runner) error {
	const threads = 16
	layout := r.layout(true)
	env := []string{fmt.Sprint("GOMAXPROCS=", max(threads, 2*len(r.CPUs)))}
	node, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: 1, Links: 1, CPUs: layout.Servers, Env: env})
	if err != nil {
		return err
	}
	defer node.Close()
	c := r.contender(node.System, viral, layout)
	if err := c.warm(ctx, true, cmp.Or(r.Warmup, usualWarmup)); err != nil {
		return err
	}
	seconds := int(math.Ceil(cmp.Or(r.Duration, 10*time.Second).Seconds()))
	var profile string
	c.Wake()
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		profile, err = c.Client().MutexProfile(groupCtx, seconds)
		return err
	})
	_, err = c.measure(groupCtx, time.Duration(seconds)*time.Second)
	c.Wake() // measure has paused the node, which may still owe the profile
	if err := errors.Join(err, group.Wait()); err != nil {
		return err
	}
	r.record(c)
	waits := 1e6 * float64(waitsOfVisits(profile)) / float64(max(c.total.Answered, 1))
	// A cached link is renewed every few seconds, under a lock.
	r.add(report.Figure{Name: "waits for a lock in a million visits", Value: waits, Target: report.AtMost(100), Note: env[0]})
	return c.failed()
}

// waitsOfVisits reads a mutex profile as text, and counts the waits for locks that requests or the storing
// of clicks held. Those of Go's runtime, such as the scheduler's, are left out.
func waitsOfVisits(profile string) (total int64) {
	var waits int64 // of the record being read, once it is known to be of package sync
	var pending int64
	for line := range strings.Lines(profile) {
		var cycles, count int64
		if n, _ := fmt.Sscanf(line, "%d %d @", &cycles, &count); n == 2 {
			pending, waits = count, 0
		} else if strings.Contains(line, "\tsync.(*") && strings.Contains(line, "Unlock") {
			waits, pending = waits+pending, 0
		} else if strings.Contains(line, "fasthttp.") || strings.Contains(line, "/clicks.(*journal)") {
			total, waits = total+waits, 0
		}
	}
	return total
}
