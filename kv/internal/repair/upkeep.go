package repair

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv/internal/clock"
)

const (
	// abandonedAfter is how long a round stays open before its proposer is taken to be gone.
	abandonedAfter   = 2 * time.Second
	openPerPartition = 1024
	parallelRounds   = 32
)

// RunRounds finishes the rounds that were left open on this node, until ctx ends.
// Until then their values are missing from lists, and every read of them costs a round.
// Ordinary rounds come and go, so only a partition that is never without one is searched.
func (r *Repairer) RunRounds(ctx context.Context) {
	for {
		before := r.Disk.Summaries()
		if !clock.Wait(ctx, r.Clock, abandonedAfter, nil) {
			return
		}
		var rounds errgroup.Group
		rounds.SetLimit(parallelRounds)
		for partition, was := range before {
			if was.Open == 0 || r.Disk.Summary(partition).Lulls != was.Lulls {
				continue
			}
			for _, key := range r.openKeys(ctx, partition) {
				rounds.Go(func() error { return r.Caller.Close(ctx, key) })
			}
		}
		_ = rounds.Wait() // one that failed is still open next time
	}
}

// openKeys returns a partition's open keys, if there is a quorum to close them with.
func (r *Repairer) openKeys(ctx context.Context, partition int) (keys []string) {
	if !r.Disk.View().Table.Partitions[partition].Quorum(r.Caller.Alive) {
		return nil
	}
	err := r.Pacer.Do(ctx, func() (err error) { keys, err = r.Disk.OpenKeys(partition, openPerPartition); return err })
	if err != nil && ctx.Err() == nil {
		r.Logger.Error("cannot list open rounds", "error", err)
	}
	return keys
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

// RunRebuilds gives the index the terms of each new level, until ctx ends.
func (r *Repairer) RunRebuilds(ctx context.Context) {
	for ctx.Err() == nil {
		view, pause := r.Disk.View(), time.Hour
		if r.Disk.IndexLevel() < view.Roster.Level() {
			r.Logger.Info("rebuilding the index", "clusterLevel", view.Roster.Level())
			if err := r.Disk.RebuildIndex(ctx, r.Pacer); err == nil {
				r.Logger.Info("rebuilt the index", "indexLevel", r.Disk.IndexLevel())
			} else if pause = 10 * time.Second; ctx.Err() == nil {
				r.Logger.Warn("the rebuild of the index is paused", "error", err)
			}
		}
		clock.Wait(ctx, r.Clock, pause, view.Outdated())
	}
}

// RunLogRetirement empties a quiet node's old logs, until ctx ends. It is rare because
// a flush delays requests, and a busy node soon does it unasked.
func (r *Repairer) RunLogRetirement(ctx context.Context) {
	for clock.Wait(ctx, r.Clock, 10*time.Minute, nil) {
		r.Disk.RetireOldLogs()
	}
}

// RunSpaceChecks keeps the measure of free disk up to date, until ctx ends.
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
