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
