package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/slugring/slugring/bench/internal/load"
	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
)

// kill paces mixed load at a cluster, and kills its last node halfway through.
func kill(ctx context.Context, r *Runner) error {
	const steps, usualRate = 50, 5000
	nodes, duration := max(r.nodes(3), 3), cmp.Or(r.Duration, 10*time.Second)
	layout := r.layout(true)
	cluster, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: nodes, Links: cmp.Or(r.Links, usualLinks), CPUs: layout.Servers})
	if err != nil {
		return err
	}
	defer cluster.Close()
	c := r.contender(cluster.System, mixed, layout)
	c.arrivalRate, c.interval = cmp.Or(r.Rate, usualRate), duration/steps
	if err := c.warm(ctx, false, cmp.Or(r.Warmup, usualWarmup)); err != nil {
		return err
	}

	victim := cluster.Processes[nodes-1]
	r.Lab.Progress("%s: %s of load, killing %s after %s", c.Name, duration, victim.Name, duration/2)
	victimCPU := make(chan time.Duration, 1)
	killer := time.AfterFunc(duration/2, func() {
		cpu := victim.CPU()
		victim.Kill()
		victimCPU <- cpu
	})
	cpuBefore := c.CPU()
	result, err := c.measure(ctx, duration)
	if killer.Stop() || err != nil {
		return cmp.Or(err, errors.New("the load ended before the kill"))
	}
	c.cpu = c.CPU() + <-victimCPU - cpuBefore // a dead process's time can no longer be read
	c.rounds[0] = summary(result, c.cpu)

	failed := r.record(c).Failed()
	wrong := c.total.Failures[load.WrongLocation] + c.total.Failures[load.WrongBody] + c.total.Failures[load.WrongStatus(http.StatusNotFound)]
	r.add(report.Figure{Name: "failed requests", Value: float64(failed), Note: "those in flight on the killed node must fail"},
		report.Figure{Name: "wrong answers", Value: float64(wrong), Target: report.AtMost(0)})
	r.Report.Timelines = append(r.Report.Timelines, killTimeline(result.Timeline, c.interval, duration/2))
	if wrong > 0 {
		return fmt.Errorf("%d wrong answers: %v", wrong, c.total.Failures)
	}
	return nil
}

func killTimeline(steps []load.Step, interval, killedAt time.Duration) report.Timeline {
	series := func(name string, value func(load.Step) float64) report.Series {
		s := report.Series{Name: name}
		for _, step := range steps {
			s.Values = append(s.Values, value(step))
		}
		return s
	}
	percentile := func(percent float64) report.Series {
		return series(fmt.Sprint("p", percent), func(s load.Step) float64 { return s.Latency.Percentile(percent).Seconds() * 1000 })
	}
	return report.Timeline{Scenario: "kill", StepSeconds: interval.Seconds(), Panels: []report.Panel{
		{Title: fmt.Sprintf("Latency in ms; a node is killed at %s", killedAt), Series: []report.Series{percentile(50), percentile(99), percentile(100)}},
		{Title: "Failed requests", Series: []report.Series{series("failed", func(s load.Step) float64 { return float64(s.Failed) })}},
	}}
}
