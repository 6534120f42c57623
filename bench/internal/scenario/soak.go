package scenario

import (
	"cmp"
	"context"
	"time"

	"github.com/slugring/slugring/bench/internal/servers"
	"github.com/slugring/slugring/bench/internal/soak"
)

func soakRun(ctx context.Context, r *Runner) error {
	cluster, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: max(r.nodes(5), 3), CPUs: r.CPUs})
	if err != nil {
		return err
	}
	defer cluster.Close()
	figures, timeline, err := soak.Run(ctx, cluster, soak.Plan{
		Duration: cmp.Or(r.Duration, 30*time.Minute), Rate: cmp.Or(r.Rate, 1000), Seed: r.Seed, Progress: r.Lab.Progress,
	})
	r.add(figures...)
	if len(timeline.Panels) > 0 {
		r.Report.Timelines = append(r.Report.Timelines, timeline)
	}
	return err
}
