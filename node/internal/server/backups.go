package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/transfer/schedule"
	"github.com/slugring/slugring/node/internal/transfer/storage"
)

func (s *Settings) backupPlan() (schedule.Plan, error) {
	every, finite := s.BackupEvery.Duration()
	switch {
	case strings.TrimSpace(s.BackupTo) == "":
		return schedule.Plan{}, nil
	case !finite || every < time.Second:
		return schedule.Plan{}, fmt.Errorf("--backup-every is %s; use a duration such as 24h, or leave out --backup-to for no backups", s.BackupEvery)
	case s.BackupKeep < 1:
		return schedule.Plan{}, errors.New("--backup-keep must be 1 or more")
	}
	to, err := storage.Parse(s.BackupTo)
	if err != nil {
		return schedule.Plan{}, fmt.Errorf("--backup-to: %w", err)
	}
	return schedule.Plan{To: to, Every: every, Keep: s.BackupKeep}, nil
}

// scheduleBackups lets every node report on the backups, and one with a plan take them.
func (n *Node) scheduleBackups(plan schedule.Plan) {
	n.monitor.Backups = func(ctx context.Context) *client.Backups { return schedule.Inspect(ctx, n.store) }
	if plan.To != nil {
		n.backups = schedule.New(n.store, plan, n.config.Clock, n.log)
		n.tasks = append(n.tasks, n.backups.Run)
	}
}
