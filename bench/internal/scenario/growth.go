package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/slugring/slugring/bench/internal/load"
	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
)

// The scenarios of this file show what a large data set costs.

const mebibyte = 1 << 20

// tenthAndWhole returns the two link counts that a scenario compares.
func (r *Runner) tenthAndWhole(usual int) []int {
	count := cmp.Or(r.Links, usual)
	return []int{max(count/10, 1), count}
}

func atLinks(name string, count int) string {
	return fmt.Sprintf("%s at %s links", name, humanize.Comma(int64(count)))
}

func size(ctx context.Context, r *Runner) error {
	for _, count := range r.tenthAndWhole(10_000_000) {
		if err := sizeAt(ctx, r, count); err != nil {
			return err
		}
	}
	return nil
}

// sizeAt restarts a loaded node, then fills its caches with uniform redirects.
func sizeAt(ctx context.Context, r *Runner, count int) error {
	const timeToFill = 4 * time.Minute // the default cache takes 2M links
	layout := r.layout(false)
	node, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: 1, Links: count, CPUs: layout.Servers, ReadOnly: true})
	if err != nil {
		return err
	}
	defer node.Close()
	node.Stop()
	disk, start := node.Disk(), time.Now()
	if err := node.Start(ctx); err != nil {
		return err
	}
	ready := time.Since(start)

	c := r.contender(node.System, uniform, layout)
	r.Lab.Progress("%s: uniform redirects", c.Name)
	if _, err := c.measure(ctx, cmp.Or(r.Duration, timeToFill)); err != nil {
		return err
	}
	r.record(c)
	r.add(
		report.Figure{Name: atLinks("time to ready", count), Value: ready.Seconds(), Unit: "s", Target: report.AtMost(2)},
		report.Figure{Name: atLinks("disk per link", count), Value: float64(disk) / float64(count), Unit: "B", Target: report.AtMost(250)},
	)
	return errors.Join(r.addPeakMemory(c), c.failed())
}

// addPeakMemory holds a node whose caches are full to their size and a fixed allowance.
func (r *Runner) addPeakMemory(c *contender) error {
	const allowance = 200 * mebibyte
	cache, err := cacheSize(r.Lab.Flags)
	r.add(report.Figure{Name: atLinks("peak memory", c.Links.Len()), Value: float64(c.peakMemory) / mebibyte, Unit: "MiB", Target: report.AtMost(float64(cache+allowance) / mebibyte)})
	return err
}

// cacheSize returns the --cache-size that the servers run with.
func cacheSize(flags []string) (uint64, error) {
	size := "256MiB"
	for _, flag := range flags {
		if value, ok := strings.CutPrefix(flag, "--cache-size="); ok {
			size = value
		}
	}
	return humanize.ParseBytes(size)
}

// join times a new node from its start until the roster is stable again, then
// asks it for the links.
func join(ctx context.Context, r *Runner) error {
	const checkedLinks = 200_000
	count, layout := cmp.Or(r.Links, 1_000_000), r.layout(true)
	cluster, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: max(r.nodes(3), 2), Links: count, CPUs: layout.Servers})
	if err != nil {
		return err
	}
	defer cluster.Close()
	r.Lab.Progress("%s: another joins", cluster.Name)
	start := time.Now()
	if err := cluster.Join(ctx); err != nil {
		return err
	}
	r.add(report.Figure{Name: atLinks("time to join", count), Value: time.Since(start).Seconds(), Unit: "s", Target: report.AtMost(60)})

	plan := r.contender(cluster.System, uniform, layout).plan(time.Minute)
	plan.Servers, plan.Requests = plan.Servers[len(plan.Servers)-1:], min(count, checkedLinks)
	result, err := load.Run(ctx, plan)
	if err == nil && len(result.Failures) > 0 {
		err = fmt.Errorf("redirects from the new node failed: %v", result.Failures)
	}
	return err
}

func idle(ctx context.Context, r *Runner) error {
	// A cost that followed the links would grow tenfold.
	const aboutTheSame = 1.5
	var cpu, repair [2]float64
	for i, count := range r.tenthAndWhole(1_000_000) {
		var err error
		if cpu[i], repair[i], err = idleAt(ctx, r, count); err != nil {
			return err
		}
		r.add(report.Figure{Name: atLinks("CPU per node", count), Value: 100 * cpu[i], Unit: "% of a core"},
			report.Figure{Name: atLinks("repair traffic per node", count), Value: repair[i], Unit: "B/s"})
	}
	r.add(report.Ratio("CPU, ten times the links", cpu[1], cpu[0], report.AtMost(aboutTheSame)),
		report.Ratio("repair traffic, ten times the links", repair[1], repair[0], report.AtMost(aboutTheSame)))
	return nil
}

// idleAt returns a resting node's share of a core, and its repair bytes a second.
func idleAt(ctx context.Context, r *Runner, count int) (cpu, repair float64, err error) {
	nodes, duration := max(r.nodes(3), 2), cmp.Or(r.Duration, time.Minute)
	cluster, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: nodes, Links: count, CPUs: r.CPUs, ReadOnly: true})
	if err != nil {
		return 0, 0, err
	}
	defer cluster.Close()
	r.Lab.Progress("%s: resting", atLinks(cluster.Name, count))
	if err := servers.Sleep(ctx, cmp.Or(r.Warmup, duration/2)); err != nil {
		return 0, 0, err
	}
	bytesBefore, errBefore := repairBytes(ctx, cluster)
	cpuBefore := cluster.CPU()
	err = servers.Sleep(ctx, duration)
	used := cluster.CPU() - cpuBefore
	bytesAfter, errAfter := repairBytes(ctx, cluster)
	nodeSeconds := duration.Seconds() * float64(nodes)
	return used.Seconds() / nodeSeconds, (bytesAfter - bytesBefore) / nodeSeconds, errors.Join(errBefore, err, errAfter)
}

func repairBytes(ctx context.Context, cluster *servers.Cluster) (total float64, err error) {
	for _, node := range cluster.URLs() {
		bytes, err := servers.Client{URL: node, Token: cluster.Token}.Metric(ctx, "slugring_repair_bytes_total")
		if err != nil {
			return 0, err
		}
		total += bytes
	}
	return total, nil
}

func idleMemory(ctx context.Context, r *Runner) error {
	cluster, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: r.nodes(1), CPUs: r.CPUs})
	if err != nil {
		return err
	}
	defer cluster.Close()
	peak := cluster.WatchMemory()
	err = servers.Sleep(ctx, cmp.Or(r.Warmup, 2*afterFounding))
	r.add(report.Figure{Name: "peak memory while founding, " + cluster.Name, Value: float64(peak()) / mebibyte, Unit: "MiB"})
	peak = cluster.WatchMemory()
	err = cmp.Or(err, servers.Sleep(ctx, cmp.Or(r.Duration, 10*time.Second)))
	r.add(report.Figure{Name: "peak memory, " + cluster.Name, Value: float64(peak()) / mebibyte, Unit: "MiB", Target: report.AtMost(60)})
	return errors.Join(err, cluster.Err())
}
