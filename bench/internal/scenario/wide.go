package scenario

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/net"

	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
)

// idleNodes holds what a resting node costs in a large cluster against a small one.
func idleNodes(ctx context.Context, r *Runner) error {
	const limit = 3
	sizes := []int{5, 30}
	if len(r.Nodes) == 2 {
		sizes = r.Nodes
	}
	var cpu, traffic [2]float64
	for i, nodes := range sizes {
		var err error
		if cpu[i], traffic[i], err = idleAmong(ctx, r, nodes); err != nil {
			return err
		}
		r.add(report.Figure{Name: "CPU per node, " + servers.ClusterName(nodes), Value: 100 * cpu[i], Unit: "% of a core"},
			report.Figure{Name: "traffic per node, " + servers.ClusterName(nodes), Value: traffic[i], Unit: "B/s", Note: "all of loopback's: run it in a network namespace of its own"})
	}
	r.add(report.Ratio("CPU, the larger cluster", cpu[1], cpu[0], report.AtMost(limit)),
		report.Ratio("traffic, the larger cluster", traffic[1], traffic[0], report.AtMost(limit)))
	return nil
}

// idleAmong returns a resting node's share of a core, and the bytes that it sends a second, with their packets' headers.
func idleAmong(ctx context.Context, r *Runner, nodes int) (cpu, traffic float64, err error) {
	duration := cmp.Or(r.Duration, time.Minute)
	cluster, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: nodes, Links: cmp.Or(r.Links, 1000), CPUs: r.CPUs})
	if err != nil {
		return 0, 0, err
	}
	defer cluster.Close()
	r.Lab.Progress("%s: resting", cluster.Name)
	if err := servers.Sleep(ctx, cmp.Or(r.Warmup, 40*time.Second)); err != nil {
		return 0, 0, err
	}
	bytesBefore, errBefore := loopbackBytes(ctx)
	cpuBefore := cluster.CPU()
	err = servers.Sleep(ctx, duration)
	used := cluster.CPU() - cpuBefore
	bytesAfter, errAfter := loopbackBytes(ctx)
	nodeSeconds := duration.Seconds() * float64(nodes)
	return used.Seconds() / nodeSeconds, float64(bytesAfter-bytesBefore) / nodeSeconds, errors.Join(errBefore, err, errAfter, cluster.Err())
}

func loopbackBytes(ctx context.Context) (uint64, error) {
	devices, err := net.IOCountersWithContext(ctx, true)
	i := slices.IndexFunc(devices, func(device net.IOCountersStat) bool { return device.Name == "lo" || device.Name == "lo0" })
	if i < 0 {
		return 0, cmp.Or(err, errors.New("there is no loopback device"))
	}
	return devices[i].BytesSent, nil
}
