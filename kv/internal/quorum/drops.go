package quorum

import (
	"context"
	"errors"
	"fmt"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
)

// Drop commits a tombstone over a key's value, if it has one and confirm returns nil.
func (c *Caller) Drop(ctx context.Context, key string, confirm func(register.Value) error) error {
	p := newProposal(key, func(current register.Value) ([]byte, error) {
		if !current.Live() {
			return nil, errUnchanged
		}
		return nil, confirm(current)
	})
	p.Drops, p.announce = true, true
	_, err := c.propose(ctx, p)
	return err
}

// Collect deletes a key's register from its replicas if it holds no value, as in section 3.1 of the CASPaxos
// paper: a round that changes nothing is accepted by all of them, and only then is each told to delete.
// The view must be stable, and every member must have stored it.
func (c *Caller) Collect(ctx context.Context, view *disk.View, key string) error {
	return c.exclusively(ctx, key, phaseTimeout, func() error {
		err := c.collect(ctx, view, key)
		if errors.Is(err, errConflict) { // the first refusal usually only tells us how high the ballots are
			err = c.collect(ctx, view, key)
		}
		return err
	})
}

func (c *Caller) collect(ctx context.Context, view *disk.View, key string) error {
	p := completion(key)
	ballot, seen, _, err := c.prepare(ctx, view, p, phaseTimeout)
	if err != nil {
		return err
	}
	if seen.Open() || seen.Committed.Live() {
		return c.accept(ctx, view, p, ballot, seen.Latest(), phaseTimeout) // the caller's copy was behind
	}
	// Each replica commits the tombstone as it accepts it. One that only accepted it would still
	// hold the dropped value as committed, and would offer that once the others had deleted theirs.
	state := register.State{Promised: ballot, Accepted: ballot, Pending: seen.Committed}
	call := &wire.Register{Key: []byte(key), State: state.Encode(), Decisive: true, Completing: true}
	replicas := view.Replicas(key).All
	for _, request := range []*wire.Request{{Call: &wire.Request_Accept{Accept: call}}, {Call: &wire.Request_Forget{Forget: call}}} {
		if agreed := len(c.Poll(ctx, view, replicas, request, phaseTimeout)); agreed < len(replicas) {
			return fmt.Errorf("%w: %d of %d", ErrUnavailable, agreed, len(replicas))
		}
	}
	return nil
}

// highestFloor returns the highest version that the answering replicas may have deleted.
func highestFloor(answers []answer) (version uint64) {
	for _, a := range answers {
		version = max(version, a.reply.FloorVersion)
	}
	return version
}
