package scenario

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/slugring/slugring/bench/internal/servers"
	"github.com/slugring/slugring/bench/internal/soak"
)

func soakRun(ctx context.Context, r *Runner) error {
	duration := cmp.Or(r.Duration, 30*time.Minute)
	backups, err := os.MkdirTemp(r.Lab.Scratch, "backups-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(backups)
	cluster, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: max(r.nodes(5), 3), CPUs: r.CPUs, FirstRelease: true})
	if err != nil {
		return err
	}
	defer cluster.Close()
	figures, timeline, err := soak.Run(ctx, cluster, soak.Plan{
		Duration: duration, Rate: cmp.Or(r.Rate, 1000), Seed: r.Seed, Progress: r.Lab.Progress,
		Flags: []string{"--backup-to=" + backups, fmt.Sprintf("--backup-every=%.0fs", max(duration/10, 5*time.Second).Seconds()), "--backup-keep=2"},
	})
	r.add(figures...)
	if len(timeline.Panels) > 0 {
		r.Report.Timelines = append(r.Report.Timelines, timeline)
	}
	return err
}
