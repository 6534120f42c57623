package scenario

import (
	"cmp"
	"context"
	"time"

	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
)

// batch compares the CPU that a link costs in batches, with the compactions that follow. Each round adds to the links of the one before.
func batch(ctx context.Context, r *Runner) error {
	nodes, count, layout := r.nodes(3), cmp.Or(r.Links, 100_000), r.layout(true)
	specs := []servers.ClusterSpec{{Nodes: nodes, CPUs: layout.Servers}}
	if r.Baselines {
		specs = append(specs, servers.ClusterSpec{Nodes: nodes, CPUs: layout.Servers, FirstRelease: true})
	}
	var clusters []*servers.Cluster
	for _, spec := range specs {
		cluster, err := r.Lab.Cluster(ctx, spec)
		if err != nil {
			return err
		}
		defer cluster.Close()
		clusters = append(clusters, cluster)
	}
	if err := servers.Sleep(ctx, cmp.Or(r.Warmup, afterFounding)); err != nil {
		return err
	}
	measured := map[string]report.Measurement{}
	for range r.Rounds {
		for _, cluster := range clusters {
			cpuBefore, peakMemory, start := cluster.CPU(), cluster.WatchMemory(), time.Now()
			err := r.Lab.Fill(ctx, cluster.System, count)
			elapsed := time.Since(start)
			cluster.AwaitQuiet(ctx, time.Minute)
			m := measured[cluster.Name]
			if m.PeakMemoryBytes = max(m.PeakMemoryBytes, peakMemory()); err != nil {
				return err
			}
			round := report.Round{Rate: float64(count) / elapsed.Seconds(), CPUMicros: microsEach(cluster.CPU()-cpuBefore, int64(count))}
			m.Rounds = append(m.Rounds, round)
			m.Rate += round.Rate / float64(r.Rounds)
			m.CPUMicros += round.CPUMicros / float64(r.Rounds)
			measured[cluster.Name] = m
		}
	}
	for _, cluster := range clusters {
		m := measured[cluster.Name]
		m.Scenario, m.Server, m.Links, m.CPUs = r.current, cluster.Name, count*r.Rounds, placement(layout)
		r.Report.Measurements = append(r.Report.Measurements, m)
	}
	subject := clusters[0].System
	r.add(ratio{cpuPerRequest, subject.Name, servers.FirstRelease, report.AtMost(twoThirds)}.figure(measured))
	if r.ProfileDir == "" {
		return nil
	}
	duration := time.Duration(float64(count) / measured[subject.Name].Rate * float64(time.Second))
	return r.profile(ctx, subject, duration, func(ctx context.Context, _ time.Duration) error { return r.Lab.Fill(ctx, subject, count) })
}
