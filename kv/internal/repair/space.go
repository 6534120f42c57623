package repair

import (
	"context"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
)

// RunSpaceRecovery frees the old logs whenever disk is low, until ctx ends. On a small volume they are much of what is used.
func (r *Repairer) RunSpaceRecovery(ctx context.Context) {
	for pause := time.Second; clock.Wait(ctx, r.Clock, pause, nil); {
		pause = time.Second
		if _, low := r.Disk.Space(); !low {
			continue
		}
		if freed, err := r.Disk.FreeOldLogs(ctx); err != nil && ctx.Err() == nil {
			r.Logger.Warn("cannot free the store's old logs", "error", err)
			pause = time.Minute
		} else if freed {
			free, _ := r.Disk.Space()
			r.Logger.Info("freed the store's old logs", "freeBytes", free)
		}
	}
}

const (
	reclaimInterval = 10 * time.Second
	// Garbage is removed soon from a small store, or once it is one part in garbageShare of the tables. Otherwise it waits for reclaimWithin.
	smallStore    = 16 << 20
	garbageShare  = 10
	reclaimWithin = 23 * time.Hour
	// The age of the garbage that a node starts with is unknown.
	reclaimAfterStart = time.Hour
)

// RunReclaims removes deleted data from the store's files, until ctx ends.
func (r *Repairer) RunReclaims(ctx context.Context) {
	var before uint64
	left := reclaimAfterStart
	for clock.Wait(ctx, r.Clock, reclaimInterval, nil) {
		garbage := r.Disk.Garbage()
		if left -= reclaimInterval; garbage == 0 {
			before, left = 0, reclaimWithin
			continue
		}
		// While a large purge runs, its next part would undo the work.
		quiet := garbage-before <= garbage/100
		tables := r.Disk.Metrics().Total().TablesSize
		worthwhile := tables < smallStore || int64(garbage) >= tables/garbageShare
		before = garbage
		if _, low := r.Disk.Space(); low || left > 0 && (!quiet || !worthwhile) { // a compaction needs room
			continue
		}
		if err := r.Disk.Reclaim(ctx); err != nil && ctx.Err() == nil {
			r.Logger.Warn("cannot remove deleted data from the store's files", "error", err)
		} else {
			before, left = 0, reclaimWithin
		}
	}
}
