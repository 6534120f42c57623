package membership

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	levelInterval = time.Second
	// stableBeforeRise gives a leaver of an older release time to see that it has left. It cannot read the next roster.
	stableBeforeRise = 2 * time.Second
	// withdrawAfter is how long a node keeps a raised FORMAT for a rise that is not committed.
	withdrawAfter = 5 * time.Second
	raiseTimeout  = 2 * time.Second
)

// Release describes the running build, and the level that its operator allows.
type Release struct {
	Version     string
	Level, Hold int // the highest that it supports; and that it agrees to, unless 0
}

// ReleaseOf returns what a status says of its node. The first release says nothing.
func ReleaseOf(status *wire.Status) Release {
	return Release{Version: status.GetVersion(), Level: max(1, int(status.GetLevel())), Hold: int(status.GetHoldLevel())}
}

// Allows returns the highest level that the node agrees to rise to.
func (r Release) Allows() int {
	if r.Hold > 0 {
		return min(r.Level, r.Hold)
	}
	return r.Level
}

// Holdout is a member that keeps the cluster below a level.
type Holdout struct{ Name, Reason string }

// FindHoldouts returns the members that keep a roster below a level.
func FindHoldouts(roster ring.Roster, answered map[ring.ID]*wire.Status, level int) (holdouts []Holdout) {
	if roster.Level() >= level {
		return nil
	}
	for _, member := range roster.Everyone() {
		switch release := ReleaseOf(answered[member.ID]); {
		case answered[member.ID] == nil:
			holdouts = append(holdouts, Holdout{member.Name, "does not answer"})
		case release.Level < level:
			holdouts = append(holdouts, Holdout{member.Name, fmt.Sprintf("runs a release of level %d", release.Level)})
		case release.Allows() < level:
			holdouts = append(holdouts, Holdout{member.Name, fmt.Sprintf("has --hold-level %d", release.Hold)})
		}
	}
	return holdouts
}

// Holdouts returns the members that kept the cluster below this build's level when they were last asked.
func (a *Agent) Holdouts() []Holdout {
	if last := a.holdouts.Load(); last != nil && a.Disk.View().Roster.Level() < a.Release.Level {
		return slices.Clone(*last)
	}
	return nil
}

// RunLevels raises the cluster's level when every member allows it, until ctx ends.
func (a *Agent) RunLevels(ctx context.Context) {
	var refused map[run]bool
	for ctx.Err() == nil {
		view := a.Disk.View()
		if view.Admitted() && view.Roster.Level() > a.Release.Allows() {
			a.Logger.Warn("--hold-level has no effect: the cluster is above it, and a level never falls", "clusterLevel", view.Roster.Level())
		}
		// Counted in intervals, so that a jump of the clock changes little.
		for stable, raised := time.Duration(0), time.Duration(0); a.Disk.View() == view; stable += levelInterval {
			if view.Admitted() {
				refused = a.logRefusals(view, refused)
				if target := a.allowedLevel(ctx, view); stable >= stableBeforeRise && target > view.Roster.Level() && a.awaitHeadStart(ctx, view) {
					a.rise(ctx, view, target)
				}
				if a.Disk.Format() > view.Roster.Level() {
					if raised += levelInterval; raised > withdrawAfter && a.awaitHeadStart(ctx, view) {
						a.withdraw(ctx, view)
					}
				}
			}
			if !clock.Wait(ctx, a.Clock, levelInterval, view.Outdated()) {
				return
			}
		}
	}
}

// RiseAlone raises the level of a cluster of one, which has nobody to wait for.
func (a *Agent) RiseAlone(ctx context.Context) {
	view := a.Disk.View()
	a.rise(ctx, view, a.allowedLevel(ctx, view))
}

// allowedLevel asks the members' running builds: an earlier answer may be from before a rollback.
func (a *Agent) allowedLevel(ctx context.Context, view *disk.View) int {
	if view.Roster.Level() >= a.Release.Level {
		return view.Roster.Level()
	}
	members := ring.IDs(view.Roster.Everyone())
	answered := a.Caller.Statuses(ctx, view, members)
	if a.Disk.View() == view { // otherwise those that were ahead refused to answer
		a.holdouts.Store(new(FindHoldouts(view.Roster, answered, a.Release.Level)))
	}
	allowed := a.Release.Allows()
	for _, id := range members {
		allowed = min(allowed, ReleaseOf(answered[id]).Allows())
	}
	return allowed
}

// rise has every member sync a FORMAT that older builds refuse, and then proposes the level as the next
// roster. A join competes for the same roster number, so no older node can enter between the two steps.
func (a *Agent) rise(ctx context.Context, view *disk.View, level int) {
	if level <= view.Roster.Level() || view.Roster.Joint() {
		return
	}
	members := ring.IDs(view.Roster.Members)
	request := &wire.Request{Call: &wire.Request_RaiseFormat{RaiseFormat: uint32(level)}}
	if len(a.Caller.Poll(ctx, view, members, request, raiseTimeout)) == len(members) {
		_ = a.decide(ctx, view, view.Roster.AtLevel(level)) // if it fails, it is tried again
	}
}

// withdraw lets members go back to an older release after a rise that stopped halfway. A raised FORMAT
// is a promise about the next roster only, so deciding one at the same level releases every member from it.
func (a *Agent) withdraw(ctx context.Context, view *disk.View) {
	if !view.Roster.Joint() {
		_ = a.decide(ctx, view, view.Roster.AtLevel(view.Roster.Level())) // if it fails, it is tried again
	}
}

// logRefusals logs each start of a node whose release is below the cluster's level, since the
// first release cannot say why it is kept out. It returns the starts that are logged.
func (a *Agent) logRefusals(view *disk.View, logged map[run]bool) map[run]bool {
	refused := map[run]bool{}
	for _, other := range a.Network.Peers() {
		// Gossip may still show a member's start from before its upgrade.
		if _, member := ring.Find(view.Roster.Voters(), other.ID); member || max(1, other.Level) >= view.Roster.Level() {
			continue
		}
		start := run{other.ID, other.Boot}
		if refused[start] = true; !logged[start] {
			a.Logger.Warn("refused a node whose release is too old for this cluster's level; upgrade it",
				"name", other.Name, "addr", other.GossipAddr, "nodeLevel", max(1, other.Level), "clusterLevel", view.Roster.Level())
		}
	}
	return refused
}
