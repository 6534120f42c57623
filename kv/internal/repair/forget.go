package repair

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/ring"
)

const (
	forgetInterval = 5 * time.Second
	// Every 12th pass is thorough: it also takes what only this replica may hold, which the primary would never see.
	thoroughEvery   = 12
	duePerPartition = 1024
	parallelDrops   = 64
)

var errNotExpired = errors.New("not expired")

// RunForgetting drops the values that have expired and deletes the tombstones, until ctx ends.
func (r *Repairer) RunForgetting(ctx context.Context) {
	for pass := 1; clock.Wait(ctx, r.Clock, forgetInterval, nil); pass++ {
		for r.Forget(ctx, r.Disk.View(), pass%thoroughEvery == 0) && ctx.Err() == nil {
			r.Logger.Debug("more registers are due than one pass takes")
		}
	}
}

// Forget makes one pass over the schedule, and reports whether another is worth making at once.
func (r *Repairer) Forget(ctx context.Context, view *disk.View, thorough bool) (more bool) {
	if first, _, _ := r.Disk.NextScheduled(0, 0, math.MaxUint64, 0); first < 0 || !view.Admitted() {
		return false
	}
	ctx, cancel := during(ctx, view)
	defer cancel()
	now, _ := r.Caller.AgreedTime(ctx) // without it nothing has expired
	earliest, latest, mayCollect := uint64(disk.DueTombstone), disk.DueBy(now), r.storedByAll(ctx, view)
	if thorough {
		earliest = disk.DueValueless
	}
	var failed atomic.Bool
	var drops errgroup.Group
	drops.SetLimit(parallelDrops)
	for from := 0; ctx.Err() == nil; {
		partition, _, _ := r.Disk.NextScheduled(from, 0, 0, 0)
		if from = partition + 1; partition < 0 {
			break
		}
		replicas := view.Table.Partitions[partition]
		if primary, _ := r.Caller.Primary(replicas); primary != view.Self.ID && !thorough || !replicas.Quorum(r.Caller.Alive) {
			continue
		}
		collect, first := true, earliest
		if !mayCollect || slices.ContainsFunc(replicas.All, func(id ring.ID) bool { return !r.Caller.Alive(id) }) {
			collect, first = false, disk.DueTombstone+1 // values still expire, and their tombstones wait
		}
		_, due, err := r.Disk.NextScheduled(partition, first, latest, duePerPartition)
		if err != nil && ctx.Err() == nil {
			r.Logger.Error("cannot list the records that are due", "error", err)
		}
		more = more || len(due) == duePerPartition
		for _, entry := range due {
			drops.Go(func() error {
				if r.forgetOne(ctx, view, entry, latest, collect) != nil {
					failed.Store(true) // it is still due next time
				}
				return nil
			})
		}
	}
	_ = drops.Wait() // none returns an error
	return more && !failed.Load()
}

func (r *Repairer) forgetOne(ctx context.Context, view *disk.View, entry disk.Scheduled, latest uint64, collect bool) error {
	if entry.Due > disk.DueTombstone {
		err := r.Caller.Drop(ctx, entry.Key, func(current register.Value) error {
			if due, expires := r.Disk.Due(entry.Key, current); !expires || due > latest {
				return errNotExpired // it was renewed since this replica's copy
			}
			return nil
		})
		if err != nil || !collect {
			return err
		}
	}
	return r.Caller.Collect(ctx, view, entry.Key)
}

// storedByAll reports whether a roster is stable and every member has stored it. A member that has not may still hold
// a partition that has moved away from it. If that moved back, it would bring the values whose tombstones are gone.
func (r *Repairer) storedByAll(ctx context.Context, view *disk.View) bool {
	members := ring.IDs(view.Roster.Members)
	if r.storedRoster.Load() != view.Roster.Number && !view.Roster.Joint() && len(r.Caller.Statuses(ctx, view, members)) == len(members) {
		r.storedRoster.Store(view.Roster.Number)
	}
	return r.storedRoster.Load() == view.Roster.Number
}
