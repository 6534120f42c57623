package scenario

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/slugring/slugring/bench/internal/cpus"
	"github.com/slugring/slugring/bench/internal/load"
	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
	"golang.org/x/sync/errgroup"
)

const (
	requestTimeout = 10 * time.Second
	sweepTimeout   = 5 * time.Minute
	// saturated is the share of its processors at which the generator or the server is the bottleneck.
	saturated = 0.9
)

// contender is a system under a workload, and its results so far.
type contender struct {
	*servers.System
	workload    load.Workload
	layout      cpus.Layout
	connections int
	arrivalRate float64
	interval    time.Duration

	total      *load.Result
	rounds     []report.Round
	cpu        time.Duration
	peakMemory uint64
	diskBefore int64
}

func (r *Runner) contender(system *servers.System, workload workload, layout cpus.Layout) *contender {
	return &contender{
		System: system, workload: workload(system), layout: layout,
		connections: r.Connections, arrivalRate: r.Rate, total: load.NewResult(),
	}
}

func (c *contender) plan(duration time.Duration) load.Plan {
	return load.Plan{
		Servers: c.URLs(), TLS: c.TLS, Workload: c.workload, Connections: c.connections, Duration: duration,
		Rate: c.arrivalRate, Interval: c.interval, Timeout: requestTimeout, Layout: c.layout,
	}
}

// apply wakes the system for the plan, and rests it afterwards.
func (c *contender) apply(ctx context.Context, plan load.Plan) (*load.Result, error) {
	c.Wake()
	defer c.Rest(ctx)
	result, err := load.Run(ctx, plan)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("load %s: %w", c.Name, err), c.Err())
	}
	return result, nil
}

// warm applies load that is not timed. Its failures still count.
func (c *contender) warm(ctx context.Context, sweep bool, duration time.Duration) error {
	var plans []load.Plan
	if sweep && !servers.IsBaseline(c.Name) {
		for _, node := range c.URLs() {
			plan := c.plan(sweepTimeout)
			plan.Servers, plan.Workload, plan.Requests = []*url.URL{node}, load.Sweep(c.Links), c.Links.Len()
			plans = append(plans, plan)
		}
	}
	for _, plan := range append(plans, c.plan(duration)) {
		result, err := c.apply(ctx, plan)
		if err != nil {
			return err
		}
		for failure, count := range result.Failures {
			c.total.Failures[failure] += count
		}
	}
	return nil
}

// measure makes one timed run.
func (c *contender) measure(ctx context.Context, duration time.Duration) (*load.Result, error) {
	cpuBefore, peakMemory := c.CPU(), c.WatchMemory()
	result, err := c.apply(ctx, c.plan(duration))
	c.peakMemory = max(c.peakMemory, peakMemory())
	if err != nil {
		return nil, err
	}
	cpu := max(c.CPU()-cpuBefore, 0)
	c.cpu += cpu
	c.total.Add(result)
	c.rounds = append(c.rounds, summary(result, cpu))
	return result, nil
}

func summary(result *load.Result, cpu time.Duration) report.Round {
	percentile := func(percent float64) float64 { return float64(result.Latency.Percentile(percent).Microseconds()) }
	return report.Round{
		Rate: result.Rate(), P50Micros: percentile(50), P99Micros: percentile(99), P999Micros: percentile(99.9),
		CPUMicros: microsEach(cpu, result.Answered),
	}
}

func microsEach(total time.Duration, count int64) float64 {
	return total.Seconds() * 1e6 / float64(max(count, 1))
}

// generatorBound reports that the generator had no time to spare while the servers had.
func (c *contender) generatorBound() bool {
	serverCapacity := c.total.Elapsed.Seconds() * float64(len(c.layout.Servers))
	return c.total.CPU.Seconds() >= saturated*c.total.Capacity.Seconds() &&
		(len(c.Processes) == 0 || c.cpu.Seconds() < saturated*serverCapacity)
}

func (c *contender) failed() error {
	if len(c.total.Failures) > 0 {
		return errors.Join(fmt.Errorf("requests to %s failed: %v", c.Name, c.total.Failures), c.Err())
	}
	return nil
}

// record adds the contender's results to the report.
func (r *Runner) record(c *contender) report.Measurement {
	m := report.Measurement{
		Scenario: r.current, Server: c.Name, Links: c.Links.Len(), CPUs: placement(c.layout), ArrivalRate: c.arrivalRate,
		Round: summary(c.total, c.cpu), Rounds: c.rounds, PeakMemoryBytes: c.peakMemory, Failures: map[string]int64{},
		GeneratorCPUMicros: microsEach(c.total.CPU, c.total.Answered), GeneratorBound: c.generatorBound(),
	}
	if len(c.Processes) == 0 {
		m.CPUs = "remote"
	}
	for failure, count := range c.total.Failures {
		m.Failures[string(failure)] = count
	}
	r.Report.Measurements = append(r.Report.Measurements, m)
	return m
}

func placement(layout cpus.Layout) string {
	if layout.Split {
		return "split"
	}
	return "shared"
}

// run applies the contender's load, and keeps no result.
func (c *contender) run(ctx context.Context, duration time.Duration) error {
	_, err := load.Run(ctx, c.plan(duration))
	return err
}

// profile saves the first node's CPU profile. It takes a run of its own, since profiling slows a server.
func (r *Runner) profile(ctx context.Context, c *servers.System, duration time.Duration, work func(context.Context, time.Duration) error) error {
	seconds := int(math.Ceil(duration.Seconds()))
	path := filepath.Join(r.ProfileDir, r.current+"-"+strings.NewReplacer(" ", "-", ",", "").Replace(c.Name)+".pprof")
	r.Lab.Progress("%s: profiling into %s", c.Name, path)
	c.Wake()
	defer c.Rest(ctx)
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return work(groupCtx, time.Duration(seconds)*time.Second) })
	group.Go(func() error {
		profile, err := c.Client().Profile(groupCtx, seconds)
		if err != nil {
			return err
		}
		return errors.Join(os.MkdirAll(r.ProfileDir, 0o755), os.WriteFile(path, profile, 0o644))
	})
	return group.Wait()
}
