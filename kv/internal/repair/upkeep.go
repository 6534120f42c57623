package repair

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
)

const (
	// abandonedAfter is how long a round stays open before its proposer is taken to be gone.
	abandonedAfter = 2 * time.Second
	openPerPass    = 2048
	parallelRounds = 32
)

// RunRounds finishes the rounds that were left open on this node, until ctx ends.
// Until then their values are missing from lists, and every read of them costs a round.
func (r *Repairer) RunRounds(ctx context.Context) {
	for after := (disk.OpenKey{}); ; {
		before := r.openKeys(after)
		if !clock.Wait(ctx, r.Clock, abandonedAfter, nil) {
			return
		}
		if len(before) > 0 {
			r.closeRounds(ctx, before, r.openKeys(after))
		}
		after = disk.OpenKey{}
		if len(before) == openPerPass {
			after = before[len(before)-1]
		}
	}
}

func (r *Repairer) openKeys(after disk.OpenKey) []disk.OpenKey {
	open, err := r.Disk.OpenKeys(after, openPerPass)
	if err != nil {
		r.Logger.Error("cannot list open rounds", "error", err)
	}
	return open
}

func (r *Repairer) closeRounds(ctx context.Context, before, now []disk.OpenKey) {
	var rounds errgroup.Group
	rounds.SetLimit(parallelRounds)
	for _, open := range now {
		if _, abandoned := slices.BinarySearchFunc(before, open, disk.OpenKey.Compare); abandoned && ctx.Err() == nil {
			rounds.Go(func() error { return r.Caller.Close(ctx, open.Key) })
		}
	}
	_ = rounds.Wait() // one that failed is still open next time
}

// RunSweeps clears the index of dropped partitions after each roster, until ctx ends.
func (r *Repairer) RunSweeps(ctx context.Context) {
	for ctx.Err() == nil {
		view := r.Disk.View()
		if err := r.Disk.SweepIndex(ctx, r.Pacer); err != nil && ctx.Err() == nil {
			r.Logger.Warn("cannot clear the index of dropped partitions", "error", err)
		}
		clock.Wait(ctx, r.Clock, time.Hour, view.Outdated())
	}
}

// RunSpaceChecks keeps the measure of free disk fresh, until ctx ends.
func (r *Repairer) RunSpaceChecks(ctx context.Context) {
	for wasLow := false; ; {
		r.Disk.MeasureSpace()
		free, low := r.Disk.Space()
		if low && !wasLow {
			r.Logger.Error("free disk is below --min-free-disk: refusing writes and still serving reads. Free some space or add a node", "freeBytes", free)
		} else if wasLow && !low {
			r.Logger.Info("free disk is above the floor again: taking writes", "freeBytes", free)
		}
		if wasLow = low; !clock.Wait(ctx, r.Clock, time.Second, nil) {
			return
		}
	}
}
