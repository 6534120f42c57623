// Package quorum is the calling side of kv: rounds, majority reads, and whatever
// else needs several nodes' answers under one roster.
package quorum

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/peer"
	"github.com/slugring/slugring/kv/internal/replica"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

var (
	// ErrUnavailable means that too few replicas answered. A write may yet take effect.
	ErrUnavailable = errors.New("too few replicas answered")
	// ErrDiskFull means that a write was refused for lack of space.
	ErrDiskFull = errors.New("free disk is below the floor")
	// ErrRosterMoved means that a call was made under a roster that has been replaced.
	ErrRosterMoved = errors.New("the roster has changed")

	errConflict = errors.New("a rival has a higher ballot")
	errTimeout  = errors.New("no answer in time")
	errDown     = errors.New("a majority of the replicas look down")
)

// Caller makes calls as one node.
type Caller struct {
	disk    *disk.Disk
	network peer.Network
	local   peer.Handler
	clock   clock.Clock

	proposer  uint64
	lastRound atomic.Uint64
	queues    keyQueues

	roundTrips roundTrips
	ctx        context.Context // of the reads that outlive their lookups
	lateReads  chan struct{}   // holds a token for each of them

	FastRounds, FullRounds, Conflicts, Unavailable atomic.Uint64
}

// New returns a caller. local serves the calls that the node makes to itself. Its background work stops when ctx ends.
func New(ctx context.Context, store *disk.Disk, network peer.Network, local peer.Handler, clock clock.Clock) *Caller {
	c := &Caller{
		disk: store, network: network, local: local, clock: clock, proposer: rand.Uint64() | 1,
		ctx: ctx, lateReads: make(chan struct{}, maxLateReads),
	}
	c.lastRound.Store(1) // the fast ballot's
	return c
}

// Wait returns once the background work has ended, and lets no more start. It may be called once.
func (c *Caller) Wait() {
	for range maxLateReads {
		c.lateReads <- struct{}{}
	}
}

// Alive reports whether a node looks alive.
func (c *Caller) Alive(id ring.ID) bool {
	_, alive := c.network.Peer(id)
	return alive || id == c.disk.ID()
}

// answer is one node's reply, or the reason why there is none.
type answer struct {
	from  ring.ID
	reply *wire.Reply
	err   error
}

// under stamps a request with the roster that it is made under.
func under(view *disk.View, request *wire.Request) *wire.Request {
	return &wire.Request{Cluster: uint64(view.Charter.Cluster), Roster: view.Roster.Number, Call: request.Call}
}

// sendAll makes a call to each node. The channel has room for all the answers.
func (c *Caller) sendAll(view *disk.View, nodes []ring.ID, request *wire.Request) <-chan answer {
	answers := make(chan answer, len(nodes))
	request = under(view, request)
	for _, to := range nodes {
		c.send(view, to, request, answers)
	}
	return answers
}

func (c *Caller) send(view *disk.View, to ring.ID, request *wire.Request, answers chan<- answer) {
	if to == view.Self.ID {
		c.local(request, func(reply *wire.Reply) { answers <- answer{from: to, reply: reply} })
		return
	}
	if request.Timed() {
		c.sendTimed(view, to, request, answers)
		return
	}
	c.network.Send(to, request, func(reply *wire.Reply, err error) { c.receive(view, request, answer{to, reply, err}, answers) })
}

func (c *Caller) sendTimed(view *disk.View, to ring.ID, request *wire.Request, answers chan<- answer) {
	sent := c.clock.Now()
	c.network.Send(to, request, func(reply *wire.Reply, err error) {
		if err == nil {
			c.roundTrips.note(c.disk.View(), to, c.clock.Now().Sub(sent))
		}
		c.receive(view, request, answer{to, reply, err}, answers)
	})
}

// receive passes an answer on, unless the node must first be told of the roster.
func (c *Caller) receive(view *disk.View, request *wire.Request, a answer, answers chan<- answer) {
	if a.reply.GetCode() == wire.Reply_BEHIND && request.RosterDocument == nil {
		again := under(view, request)
		again.RosterDocument = wire.EncodeRoster(view.Roster)
		c.send(view, a.from, again, answers)
		return
	}
	answers <- a
}

// judge returns nil for an answer that agrees, and learns from one that does not.
func (c *Caller) judge(a answer) error {
	if a.err != nil {
		return a.err
	}
	switch a.reply.Code {
	case wire.Reply_OK:
		return nil
	case wire.Reply_REFUSED:
		c.outbid(a.reply.State)
		return errConflict
	case wire.Reply_AHEAD:
		err := replica.Learn(c.disk, a.from, a.reply.RosterDocument)
		if errors.Is(err, disk.ErrFenced) {
			return err
		}
		return errors.Join(ErrRosterMoved, err)
	case wire.Reply_INDEX_BUILDING:
		return disk.ErrIndexBuilding
	case wire.Reply_DISK_FULL:
		return fmt.Errorf("%w on a replica", ErrDiskFull)
	}
	return fmt.Errorf("%s: %s", a.reply.Code, a.reply.Detail)
}

// Call returns one node's agreeing reply. The timeout is stretched for the distance, as is Poll's.
func (c *Caller) Call(ctx context.Context, view *disk.View, to ring.ID, request *wire.Request, timeout time.Duration) (*wire.Reply, error) {
	answers, err := c.gather(ctx, view, ring.Unchanging([]ring.ID{to}), request, stretch(timeout, c.RoundTrip(to)), nil)
	if err != nil {
		return nil, err
	}
	return answers[0].reply, nil
}

// Poll returns the agreeing replies that come in time.
func (c *Caller) Poll(ctx context.Context, view *disk.View, nodes []ring.ID, request *wire.Request, timeout time.Duration) map[ring.ID]*wire.Reply {
	replies, _ := c.poll(ctx, view, nodes, request, stretch(timeout, c.Farthest()), nil)
	return replies
}

// poll also returns why the others that answered did not agree. Once enough, which may be nil, is
// content with the replies, the rest get only stragglerGrace.
func (c *Caller) poll(
	ctx context.Context, view *disk.View, nodes []ring.ID, request *wire.Request, timeout time.Duration, enough func(map[ring.ID]*wire.Reply) bool,
) (replies map[ring.ID]*wire.Reply, failures error) {
	answers := c.sendAll(view, nodes, request)
	timer := c.clock.NewTimer(timeout)
	defer timer.Stop()
	replies = map[ring.ID]*wire.Reply{}
	for range nodes {
		select {
		case a := <-answers:
			if err := c.judge(a); err == nil {
				replies[a.from] = a.reply
			} else {
				failures = errors.Join(failures, err)
			}
			if enough != nil && enough(replies) {
				enough = nil
				timer.Reset(stragglerGrace)
			}
		case <-timer.C:
			return replies, failures
		case <-ctx.Done():
			return replies, failures
		}
	}
	return replies, failures
}

// Statuses asks nodes how they are. It also spreads the newest roster, both ways.
func (c *Caller) Statuses(ctx context.Context, view *disk.View, nodes []ring.ID) map[ring.ID]*wire.Status {
	statuses := map[ring.ID]*wire.Status{}
	for id, reply := range c.Poll(ctx, view, nodes, &wire.Request{Call: &wire.Request_Status{Status: &wire.Empty{}}}, time.Second) {
		if reply.Status != nil {
			statuses[id] = reply.Status
		}
	}
	return statuses
}
