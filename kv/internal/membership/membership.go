// Package membership founds a cluster, and changes its roster: it admits, drains
// and replaces nodes. Any node can drive any step, and none is special.
package membership

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/peer"
	"github.com/slugring/slugring/kv/internal/quorum"
	"github.com/slugring/slugring/ring"
)

const (
	busyInterval = 100 * time.Millisecond
	idleInterval = 250 * time.Millisecond
	// A wait is logged once it has lasted this long, and again now and then.
	logWaitAfter = time.Second
	logWaitEvery = 30 * time.Second
)

// ErrRemoved is why a node stops once it has left the roster.
var ErrRemoved = errors.New("this node was removed from the cluster; to use the machine again, start it with an empty --data-dir")

// Discovery is the part of gossip that membership steers.
type Discovery interface {
	// Publish tells the others which cluster and roster this node has.
	Publish(cluster ring.ID, roster uint64)
	// Unanswered says which --join address did not answer when last tried, and why; or nothing.
	Unanswered() string
}

// Options describe the node.
type Options struct {
	Disk      *disk.Disk
	Caller    *quorum.Caller
	Network   peer.Network
	Discovery Discovery
	Clock     clock.Clock
	Logger    *slog.Logger

	Self    ring.Member  // as it asks to be admitted
	Charter disk.Charter // for a cluster that this node founds, less the id
}

// Agent is one node's part in the roster.
type Agent struct {
	Options
	joined   chan struct{}
	lane     uint16 // set before joined is closed
	joinOnce sync.Once
	campaign atomic.Uint64 // the cluster that this node is collecting votes for
	waiting  atomic.Pointer[string]

	// Only Run's goroutine uses these.
	watch    watch
	setbacks setbacks
	seenAt   time.Time // when it first saw the current roster
	joinerAt time.Time // since when it has seen a node that is not in the roster
	loggedAt time.Time
	logged   string
}

// New returns an agent that has not started.
func New(options Options) *Agent {
	a := &Agent{Options: options, joined: make(chan struct{}), setbacks: setbacks{}}
	a.waiting.Store(new(string))
	a.noteAdmission(a.Disk.View())
	return a
}

// Joined is closed once the node is a member with all its data. Only then is it
// safe to stop or wipe the next node.
func (a *Agent) Joined() <-chan struct{} { return a.joined }

// Lane returns the lane that the node was admitted with, or 0 until it is.
func (a *Agent) Lane() uint16 {
	select {
	case <-a.joined:
		return a.lane
	default:
		return 0
	}
}

// Waiting says what keeps the node from being a member, or nothing.
func (a *Agent) Waiting() string { return *a.waiting.Load() }

func (a *Agent) noteAdmission(view *disk.View) {
	if member, admitted := ring.Find(view.Roster.Voters(), view.Self.ID); admitted {
		a.joinOnce.Do(func() { a.lane = member.Lane; close(a.joined) })
	}
}

// Run does the node's part until ctx ends, or returns ErrRemoved.
func (a *Agent) Run(ctx context.Context) error {
	for previous := (*disk.View)(nil); ; {
		view := a.Disk.View()
		if previous == nil || view.Roster.Number != previous.Roster.Number {
			a.announce(view)
		}
		if previous != nil && view.Roster.Number != previous.Roster.Number {
			a.setbacks.note(previous.Roster, view.Roster, a.Network, a.Clock.Now())
		}
		previous = view
		a.catchUp(ctx, view)
		waiting, interval := "", busyInterval
		switch {
		case view.Fresh():
			waiting = a.findCluster(ctx, view)
		case view.Self.Removed:
			if a.handedOver(ctx, view) {
				return ErrRemoved
			}
			waiting = "a majority of the members to learn that this node has left"
		case view.Roster.Joint():
			waiting, interval = a.drive(ctx, view), busyInterval*time.Duration(1+a.rank(view))
		case !view.Admitted():
			waiting, interval = a.awaitAdmission(ctx, view), idleInterval
		default:
			a.finishProposal(ctx, view)
			a.admit(ctx, view)
			interval = idleInterval
		}
		a.report(waiting)
		if !clock.Wait(ctx, a.Clock, interval, view.Outdated()) {
			return nil
		}
	}
}

func (a *Agent) announce(view *disk.View) {
	a.seenAt = a.Clock.Now()
	a.watch, a.joinerAt = newWatch(a.seenAt), time.Time{}
	if view.Fresh() {
		return
	}
	a.Discovery.Publish(view.Charter.Cluster, view.Roster.Number)
	var names []string
	for _, member := range view.Roster.Members {
		names = append(names, member.Name)
	}
	a.Logger.Info("roster", "cluster", view.Charter.Cluster.String(), "number", view.Roster.Number, "stable", !view.Roster.Joint(), "members", names)
	a.noteAdmission(view)
}

// catchUp fetches a newer roster that gossip tells of.
func (a *Agent) catchUp(ctx context.Context, view *disk.View) {
	var ahead []ring.ID
	for _, other := range a.Network.Peers() {
		if !view.Fresh() && other.Cluster == view.Charter.Cluster && other.Roster > view.Roster.Number {
			ahead = append(ahead, other.ID)
		}
	}
	if len(ahead) > 0 {
		a.Caller.Statuses(ctx, view, ahead)
	}
}

func (a *Agent) report(waiting string) {
	a.waiting.Store(&waiting)
	now := a.Clock.Now()
	quiet := now.Sub(a.loggedAt)
	if waiting != "" && now.Sub(a.seenAt) >= logWaitAfter && (quiet >= logWaitEvery || waiting != a.logged && quiet >= logWaitAfter) {
		a.Logger.Warn("waiting", "for", waiting)
		a.logged, a.loggedAt = waiting, now
	}
}
