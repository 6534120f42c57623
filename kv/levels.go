package kv

import (
	"context"
	"errors"
	"fmt"

	"github.com/slugring/slugring/kv/internal/membership"
)

// MaxLevel is the highest level that this release supports. A level names the formats that
// every member can read, and is also the format of their data directories. The first release is level 1.
const MaxLevel = 2

// ErrLevel means that a call needs a higher level than the cluster's.
var ErrLevel = errors.New("the cluster's level is too low")

// Holdout is a member that keeps the cluster below a level.
type Holdout struct {
	Name   string
	Reason string // completes a sentence that starts with the name, such as "does not answer"
}

func exportHoldouts(found []membership.Holdout) (holdouts []Holdout) {
	for _, holdout := range found {
		holdouts = append(holdouts, Holdout(holdout))
	}
	return holdouts
}

// Level returns the cluster's level, or 1 until this node has a cluster. It takes no lock, and never falls.
// Another member may learn of a rise first, so let the level decide what is written, and not what is read.
func (s *Store) Level() int { return s.disk.View().Roster.Level() }

// AwaitLevel returns nil once Level is at least level. It fails if ctx ends or the store is closed first.
func (s *Store) AwaitLevel(ctx context.Context, level int) error {
	for view := s.disk.View(); view.Roster.Level() < level; view = s.disk.View() {
		select {
		case <-view.Outdated():
		case <-ctx.Done():
			return ctx.Err()
		case <-s.ctx.Done():
			return fmt.Errorf("%w: the store is closed", ErrUnavailable)
		}
	}
	return nil
}

// Holdouts returns the members that kept the cluster below Config.Level about a second ago. It touches no
// network. With none, the cluster is at that level, or rises once its roster has been stable for 2 s.
func (s *Store) Holdouts() []Holdout { return exportHoldouts(s.agent.Holdouts()) }

func (s *Store) needLevel(level int) error {
	if current := s.Level(); current < level {
		return fmt.Errorf("%w: this needs level %d, and the cluster is at %d", ErrLevel, level, current)
	}
	return nil
}
