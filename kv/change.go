package kv

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/membership"
)

// ErrBadChange is how Change refuses a zone or a number of replicas that no cluster can have.
var ErrBadChange = errors.New("not a possible change")

// Change is a change of the roster. Its parts are made together, so data moves once.
type Change struct {
	Remove   []string          // members to drain, or to write off if they are dead
	Zones    map[string]string // the new zones of members, by name; empty is no zone
	Replicas int               // from level 2 on; 0 keeps the number
}

// Change begins to move the data, and returns when the change is decided. It refuses what could lose a write.
func (s *Store) Change(ctx context.Context, change Change) error {
	for _, zone := range change.Zones {
		if err := checkLabel("the zone", zone); err != nil {
			return fmt.Errorf("%w: %w", ErrBadChange, err)
		}
	}
	if change.Replicas < 0 || change.Replicas > disk.MaxReplicas {
		return fmt.Errorf("%w: the number of replicas must be from 1 to %d, not %d", ErrBadChange, disk.MaxReplicas, change.Replicas)
	}
	if change.Replicas != 0 {
		if err := s.needLevel(disk.ForcingLevel); err != nil {
			return err
		}
	}
	return s.agent.Change(ctx, membership.Change{Remove: change.Remove, Zones: change.Zones, Copies: change.Replicas})
}

// Remove begins to drain a live member or write off a dead one, and returns when the change is decided.
func (s *Store) Remove(ctx context.Context, name string) error {
	return s.Change(ctx, Change{Remove: []string{name}})
}

// Loss is what a forced removal may cost. Partitions that are not AtRisk lose nothing.
type Loss struct {
	Names      []string // of the nodes that it writes off
	Partitions int
	// AtRisk partitions lose their majority, and with it the writes that their other copies missed.
	// Lost ones, which are among them, keep no copy.
	AtRisk, Lost int
	// Count is how many values that Schema.Index counts are in the copies that are left of those at risk.
	Count uint64
	// Since is when the oldest of those copies last matched a majority, so they have what was committed
	// before. It is zero if some copy has not matched one since its node started.
	Since time.Time
}

// AssessLoss returns what a forced removal of all the members that are down would cost.
func (s *Store) AssessLoss(ctx context.Context) (Loss, error) {
	loss, err := s.agent.Assess(ctx)
	return Loss(loss), err
}

// ForceRemove writes off members that are down, even where they were a majority, from level 2 on. Every other
// member must answer. The copies that are left become the truth, so registers may go back to earlier values.
// Those written off can acknowledge writes, which are lost, until they meet a member: stop them first.
func (s *Store) ForceRemove(ctx context.Context, names []string) (Loss, error) {
	if err := s.needLevel(disk.ForcingLevel); err != nil {
		return Loss{}, err
	}
	loss, err := s.agent.Force(ctx, names)
	return Loss(loss), err
}

// OnForcedRemoval calls forget after each forced removal, until ctx ends. A cache may then hold a version that no replica has.
func (s *Store) OnForcedRemoval(ctx context.Context, forget func()) {
	for view := s.disk.View(); ; {
		select {
		case <-view.Outdated():
		case <-ctx.Done():
			return
		}
		before := view.Roster.Epoch()
		if view = s.disk.View(); view.Roster.Epoch() > before {
			forget()
		}
	}
}
