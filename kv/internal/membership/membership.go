// Package membership founds a cluster, and changes its roster: it admits, drains
// and replaces nodes. Any node can drive any step, and none is special.
package membership

import (
	"cmp"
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
	"github.com/slugring/slugring/kv/internal/wire"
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

// ErrReplaced is why a node stops once another has taken its name, and so its place.
var ErrReplaced = errors.New("this node was replaced: while it was away, a node with an empty data directory and the same --name took its place. " +
	"Its links are with the members. To use the machine again, start it with an empty --data-dir and another --name")

// Discovery is the part of gossip that membership steers.
type Discovery interface {
	// Publish tells the others which cluster and roster this node has.
	Publish(cluster ring.ID, roster uint64)
	// Unanswered says which --join address did not answer when last tried, and why; or nothing.
	Unanswered() string
	// Reached reports whether some peer is connected to this node's peer port.
	Reached() bool
	// Met returns the nodes of other clusters that this one has met lately.
	Met() []*wire.Stranger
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
	Charter disk.Charter // for a cluster that this node founds, less the id and the time
	Release Release

	// kv.Config describes these.
	BootstrapWait, ReplaceAfter time.Duration
	JoinOnly                    bool
	FounderFlags                map[string]string
	CheckJoin                   func(context.Context) error
}

// Agent is one node's part in the roster.
type Agent struct {
	Options
	joined   chan struct{}
	lane     uint16 // set before joined is closed
	joinOnce sync.Once
	campaign atomic.Uint64 // the cluster that this node is collecting votes for
	waiting  atomic.Pointer[string]
	started  time.Time
	mayJoin  atomic.Bool // see StaysOut
	holdouts atomic.Pointer[[]Holdout]

	// Only Run's goroutine uses these.
	watch       watch
	setbacks    setbacks
	absences    map[ring.ID]absence
	vetted      bool      // CheckJoin has passed
	lookedAt    time.Time // when absences was updated
	unreachedAt time.Time // since when peers should have called, and have not
	seenAt      time.Time // when it first saw the current roster
	joinerAt    time.Time // since when it has seen a node that is not in the roster
	dueAt       time.Time // since when it would propose the next roster
	loggedAt    time.Time
	logged      string
	roundTrip   time.Duration // as last saved
}

// New returns an agent that has not started.
func New(options Options) *Agent {
	a := &Agent{Options: options, joined: make(chan struct{}), setbacks: setbacks{}, started: options.Clock.Now()}
	a.waiting.Store(new(string))
	a.roundTrip = LastRoundTrip(a.Disk)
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

// Waiting says what keeps the node from being a member or from being called, or nothing.
func (a *Agent) Waiting() string { return *a.waiting.Load() }

func (a *Agent) noteAdmission(view *disk.View) {
	if member, admitted := ring.Find(view.Roster.Voters(), view.Self.ID); admitted {
		a.joinOnce.Do(func() { a.lane = member.Lane; close(a.joined) })
	}
}

// Run does the node's part until ctx ends, or returns ErrRemoved, ErrReplaced or disk.ErrWrittenOff.
func (a *Agent) Run(ctx context.Context) error {
	for previous := (*disk.View)(nil); ; {
		view := a.Disk.View()
		if previous == nil || view.Roster.Number != previous.Roster.Number {
			a.announce(view)
		}
		if previous != nil && view.Roster.Number != previous.Roster.Number {
			a.setbacks.note(previous.Roster, view.Roster, a.Network, a.Clock.Now())
			if !previous.Empty() {
				a.warnOfJoinBesideDead(previous.Roster, view.Roster)
			}
		}
		previous = view
		a.catchUp(ctx, view)
		a.noteAbsences(view)
		a.saveRoundTrip()
		waiting, interval := a.checkEntry(ctx, view), busyInterval
		switch {
		case waiting != "":
			interval = idleInterval
		case view.Empty():
			waiting = a.findCluster(ctx, view)
		case view.Self.WrittenOff:
			return disk.ErrWrittenOff
		case view.Self.Pledge != nil:
			waiting, interval = a.finishForce(ctx, view), idleInterval
		case view.Self.Removed:
			if a.handedOver(ctx, view) {
				return departure(view.Self)
			}
			waiting = "a majority of the members to learn that this node has left"
		case view.Roster.Joint(): // those further down look less often, since each look asks every member
			waiting, interval = a.drive(ctx, view), busyInterval*time.Duration(1+a.rank(view))
		case !view.Admitted():
			waiting, interval = a.awaitAdmission(ctx, view), idleInterval
		default:
			a.finishProposal(ctx, view)
			a.admit(ctx, view)
			interval = idleInterval
		}
		a.report(cmp.Or(a.checkReach(view), waiting))
		if !clock.Wait(ctx, a.Clock, interval, view.Outdated()) {
			return nil
		}
	}
}

func departure(self disk.Identity) error {
	if self.Replaced {
		return ErrReplaced
	}
	return ErrRemoved
}

func (a *Agent) announce(view *disk.View) {
	a.seenAt = a.Clock.Now()
	a.watch, a.joinerAt, a.dueAt = newWatch(a.seenAt), time.Time{}, time.Time{}
	if view.Empty() {
		return
	}
	a.Discovery.Publish(view.Charter.Cluster, view.Roster.Number)
	var names []string
	for _, member := range view.Roster.Members {
		names = append(names, member.Name)
	}
	a.Logger.Info("roster", "cluster", view.Charter.Cluster.String(), "number", view.Roster.Sequence(), "stable", !view.Roster.Joint(), "clusterLevel", view.Roster.Level(), "members", names)
	a.noteAdmission(view)
}

// catchUp fetches a newer roster that gossip tells of.
func (a *Agent) catchUp(ctx context.Context, view *disk.View) {
	var ahead []ring.ID
	for _, other := range a.Network.Peers() {
		if !view.Empty() && other.Cluster == view.Charter.Cluster && other.Roster > view.Roster.Number && !view.Roster.WritesOff(other.ID) {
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
