package quorum

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// ErrTaken means that another value is committed under the key.
var ErrTaken = errors.New("the key is taken")

var errUnchanged = errors.New("unchanged")

const versionsPerEpochBits = 40

func writeLimit() retryLimit { return retryLimit{total: 5 * time.Second, trips: 16, failures: 7} }

// proposal is one operation on one key.
type proposal struct {
	register.Operation
	key        string
	announce   bool // tell every member of the outcome
	completing bool // it only finishes what others began
	reaccept   bool // run the accept phase even if the outcome is known, to close a replica's open round
}

func newProposal(key string, change func(register.Value) ([]byte, error)) *proposal {
	return &proposal{key: key, Operation: register.Operation{ID: rand.Uint64(), Change: change}}
}

func creation(key string, data []byte) *proposal {
	return newProposal(key, func(current register.Value) ([]byte, error) {
		if current.Live() {
			return nil, ErrTaken
		}
		return data, nil
	})
}

func completion(key string) *proposal {
	p := newProposal(key, func(register.Value) ([]byte, error) { return nil, errUnchanged })
	p.completing = true
	return p
}

// Claim creates a key in one round trip, with the ballot that only its one claimant may use.
func (c *Caller) Claim(ctx context.Context, key string, data []byte) (register.Value, error) {
	p := creation(key, data)
	if view := c.disk.View(); !view.Empty() && view.Replicas(key).Quorum(c.Alive) && !c.disk.Droppable(view, key) {
		plan, _ := p.Plan(register.State{}, 0) // cannot fail on a new operation
		c.FastRounds.Add(1)
		if c.accept(ctx, view, p, register.Fast(), plan.Value, stretch(phaseTimeout, c.Farthest())) == nil {
			return plan.Value, nil
		}
	}
	// Some replica may hold our value. Were the caller to give up on this key and
	// claim another, a later reader could commit this one too.
	return c.propose(ctx, p)
}

// Create gives a key its first value, or returns the committed one and ErrTaken.
func (c *Caller) Create(ctx context.Context, key string, data []byte) (register.Value, error) {
	return c.propose(ctx, creation(key, data))
}

// Update changes a key's value and tells every member. If change refuses, it returns the committed value and the refusal.
func (c *Caller) Update(ctx context.Context, key string, change func(register.Value) ([]byte, error)) (register.Value, error) {
	p := newProposal(key, change)
	p.announce = true
	return c.propose(ctx, p)
}

// Close finishes a round that was left open on some replica.
func (c *Caller) Close(ctx context.Context, key string) error {
	p := completion(key)
	p.reaccept = true
	_, err := c.propose(ctx, p)
	return err
}

// Decide proposes the roster that follows view's, and adopts the one that is decided, which may be a rival's.
func (c *Caller) Decide(ctx context.Context, view *disk.View, next ring.Roster) error {
	p := creation(wire.RosterKey, wire.EncodeRoster(next))
	return c.retry(ctx, writeLimit(), func(current *disk.View, timeout time.Duration) error {
		if current.Roster.Number != view.Roster.Number {
			return nil
		}
		plan, err := c.round(ctx, view, p, timeout)
		if err != nil {
			return err
		}
		decided, err := wire.DecodeRoster(plan.Result.Data)
		if err != nil {
			return final{err}
		}
		return c.disk.Adopt(view.Charter, decided)
	})
}

func (c *Caller) propose(ctx context.Context, p *proposal) (register.Value, error) {
	var plan register.Plan
	limit := writeLimit()
	err := c.exclusively(ctx, p.key, c.timeFor(limit), func() error {
		return c.retry(ctx, limit, func(view *disk.View, timeout time.Duration) (err error) {
			plan, err = c.round(ctx, view, p, timeout)
			return err
		})
	})
	if errors.Is(err, ErrDiskFull) && p.Offered() {
		// Not a refusal: a replica with room may hold the value, and it may yet commit.
		err = fmt.Errorf("%w: %s", ErrUnavailable, err.Error())
	}
	if err != nil {
		return register.Value{}, err
	}
	if errors.Is(plan.Refusal, errUnchanged) {
		return plan.Result, nil
	}
	return plan.Result, plan.Refusal
}

// round prepares and accepts under one roster.
func (c *Caller) round(ctx context.Context, view *disk.View, p *proposal, timeout time.Duration) (register.Plan, error) {
	ballot, seen, floor, err := c.prepare(ctx, view, p, timeout)
	if err != nil {
		return register.Plan{}, err
	}
	p.Droppable = c.disk.Droppable(view, p.key)
	// Copies in memory may hold a version that a forced removal has lost, and would ignore another value under it.
	p.LeastVersion = view.Roster.Epoch() << versionsPerEpochBits
	plan, err := p.Plan(seen, floor)
	if err != nil || !plan.Needed && !p.reaccept {
		return plan, err
	}
	return plan, c.accept(ctx, view, p, ballot, plan.Value, timeout)
}

// prepare gets a quorum's promises for a new ballot, and returns their merged state and the highest version of their floors.
func (c *Caller) prepare(ctx context.Context, view *disk.View, p *proposal, timeout time.Duration) (ballot register.Ballot, seen register.State, floor uint64, err error) {
	replicas, err := c.reachable(view, p.key)
	if err != nil {
		return ballot, seen, 0, err
	}
	c.FullRounds.Add(1)
	ballot = register.Ballot{Round: c.lastRound.Add(1), Proposer: c.proposer}
	call := &wire.Register{Key: []byte(p.key), State: register.State{Promised: ballot}.Encode(), Completing: p.completing}
	promises, err := c.gather(ctx, view, replicas, &wire.Request{Call: &wire.Request_Prepare{Prepare: call}}, timeout, nil)
	if err == nil {
		seen, err = merge(promises)
	}
	return ballot, seen, highestFloor(promises), err
}

// accept offers a value, and once a quorum has it, tells the replicas that it is committed.
func (c *Caller) accept(ctx context.Context, view *disk.View, p *proposal, ballot register.Ballot, value register.Value, timeout time.Duration) error {
	replicas := view.Replicas(p.key)
	call := &wire.Register{
		Key:        []byte(p.key),
		State:      register.State{Promised: ballot, Accepted: ballot, Pending: value}.Encode(),
		Decisive:   len(replicas.All) == 1,
		Completing: p.completing,
	}
	if _, err := c.gather(ctx, view, replicas, &wire.Request{Call: &wire.Request_Accept{Accept: call}}, timeout, nil); err != nil {
		return err
	}
	// Whoever commits an edit announces it: its own proposer may be gone.
	announce := (p.announce || value.Op != value.Creator) && !c.disk.Quiet(p.key)
	if p.key == wire.RosterKey || value.Version == 0 || call.Decisive && !announce {
		return nil
	}
	told := replicas.All
	if announce {
		told = ring.IDs(view.Roster.Everyone())
	}
	request := commitRequest(view, p.key, value, announce)
	for _, to := range told {
		if to == view.Self.ID {
			c.local(request, nil)
		} else {
			c.network.Send(to, request, nil)
		}
	}
	return nil
}

func commitRequest(view *disk.View, key string, value register.Value, announce bool) *wire.Request {
	commit := &wire.Register{Key: []byte(key), State: register.State{Committed: value}.Encode(), Announce: announce}
	return under(view, &wire.Request{Call: &wire.Request_Commit{Commit: commit}})
}

// outbid makes this node's next ballot higher than the promise in a refusal.
func (c *Caller) outbid(refusal []byte) {
	state, _ := register.Decode(refusal) // a damaged one teaches nothing
	for last := c.lastRound.Load(); last < state.Promised.Round; last = c.lastRound.Load() {
		// A step ahead, or a busy rival's counter would have passed ours again by the time we ask.
		c.lastRound.CompareAndSwap(last, state.Promised.Round+1)
	}
}
