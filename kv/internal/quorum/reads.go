package quorum

import (
	"context"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// These times are stretched for the distance.
const (
	// hedgeAfter is how long a lookup waits for its first choice before it asks every replica.
	hedgeAfter = 25 * time.Millisecond
	// fallBackAfter is how long a lookup waits for a quorum if it has an older answer.
	fallBackAfter = 250 * time.Millisecond
)

// maxLateReads bounds the reads that may outlive their lookups.
const maxLateReads = 1024

func readLimit() retryLimit { return retryLimit{total: 3 * time.Second, trips: 4, failures: 4} }

func readRequest(key string) *wire.Request {
	return &wire.Request{Call: &wire.Request_Read{Read: &wire.Register{Key: []byte(key)}}}
}

// Read returns a key's newest committed value, or version 0 if it has none.
func (c *Caller) Read(ctx context.Context, key string) (register.Value, error) {
	return c.read(ctx, key, readLimit(), nil)
}

// read asks a quorum, unless one reply is enough. On failure it returns the newest committed value that it saw.
func (c *Caller) read(ctx context.Context, key string, limit retryLimit, enough func(*wire.Reply) bool) (register.Value, error) {
	var seen register.State
	var newest register.Value
	var floor uint64
	err := c.retry(ctx, limit, func(view *disk.View, timeout time.Duration) error {
		replicas, err := c.reachable(view, key)
		if err != nil {
			return err
		}
		answers, err := c.gather(ctx, view, replicas, readRequest(key), timeout, enough)
		var damage error
		if seen, damage = merge(answers); damage != nil {
			return damage
		}
		newest, floor = seen.Commit(newest).Committed, highestFloor(answers)
		return err
	})
	// One replica may have answered before the value was dropped, and another after its tombstone was deleted.
	mayBeDropped := newest.Live() && newest.Version < floor
	if err != nil || !seen.Open() && !mayBeDropped {
		return newest, err
	}
	// A pending value may be acknowledged already, or may never win. Only a round can tell.
	committed, err := c.propose(ctx, completion(key))
	if err != nil {
		return newest, err
	}
	return committed, nil
}

// Lookup takes one caught-up replica's word for a value that suffices, and asks a
// quorum otherwise. Without a quorum it returns the newest committed value in reach, if
// that suffices, as not confirmed.
func (c *Caller) Lookup(ctx context.Context, key string, suffices func(register.Value) bool) (_ register.Value, confirmed bool, err error) {
	view := c.disk.View()
	if view.Empty() {
		value, err := c.Read(ctx, key)
		return value, err == nil, err
	}
	usable := func(value register.Value) bool { return value.Live() && suffices(value) }
	vouched := func(reply *wire.Reply) bool {
		state, err := register.Decode(reply.State)
		return err == nil && reply.CaughtUp && !state.Open() && usable(state.Committed)
	}
	known, final := c.firstChoice(ctx, view, key, vouched)
	if final {
		return known.Committed, true, nil
	}
	var value register.Value
	if usable(known.Committed) {
		value, err = c.readOrFallBack(ctx, view, key, known.Committed, vouched)
	} else {
		value, err = c.read(ctx, key, readLimit(), vouched)
	}
	if value = known.Commit(value).Committed; usable(value) {
		return value, err == nil, nil
	}
	if err == nil && value.Version > 0 {
		// The read may have stopped at one replica's word, and then that of another outranked it.
		value, err = c.Read(ctx, key)
		return value, err == nil, err
	}
	return register.Value{}, err == nil, err
}

// readOrFallBack is read for a lookup that holds an older value, and so does not wait long. The read
// goes on, and a newer value reaches this node as a commit would. Otherwise a quorum that is always a
// little too slow would leave the old value in use for good.
func (c *Caller) readOrFallBack(ctx context.Context, view *disk.View, key string, held register.Value, enough func(*wire.Reply) bool) (register.Value, error) {
	select {
	case c.lateReads <- struct{}{}:
	default:
		return c.read(ctx, key, retryLimit{total: fallBackAfter, trips: 2, failures: 1}, enough)
	}
	type outcome struct {
		value register.Value
		err   error
	}
	outcomes, gaveUp := make(chan outcome), make(chan struct{})
	defer close(gaveUp)
	go func() {
		defer func() { <-c.lateReads }()
		limit := readLimit()
		limit.failures = 1
		value, err := c.read(c.ctx, key, limit, enough)
		select {
		case outcomes <- outcome{value, err}:
		case <-gaveUp:
			if value.Version > held.Version {
				c.local(commitRequest(view, key, value, !c.disk.Quiet(key)), nil)
			}
		}
	}()
	timer := c.clock.NewTimer(stretch(fallBackAfter, c.Farthest()))
	defer timer.Stop()
	select {
	case read := <-outcomes:
		return read.value, read.err
	case <-timer.C:
	case <-ctx.Done():
	}
	return held, ErrUnavailable
}

// firstChoice reads this node's copy if it has one, or else that of a live replica, in its own zone if there is one.
func (c *Caller) firstChoice(ctx context.Context, view *disk.View, key string, vouched func(*wire.Reply) bool) (state register.State, final bool) {
	replicas := view.Replicas(key)
	if slices.Contains(replicas.Old, view.Self.ID) {
		state, _ = c.disk.Register(view, key) // on a disk error the other replicas answer
		return state, false
	}
	primary, alive := c.Primary(replicas)
	if !alive {
		return state, false
	}
	if self, _ := ring.Find(view.Roster.Voters(), view.Self.ID); self.Zone != "" {
		for _, id := range slices.Backward(replicas.Old) {
			if replica, _ := ring.Find(view.Roster.Voters(), id); replica.Zone == self.Zone && c.Alive(id) {
				primary = id
			}
		}
	}
	timeout := hedgeAfter
	if !replicas.Quorum(c.Alive) {
		timeout = phaseTimeout // there is nobody to hedge to
	}
	reply, err := c.Call(ctx, view, primary, readRequest(key), timeout)
	if err != nil {
		return state, false
	}
	state, _ = register.Decode(reply.State)
	return state, vouched(reply)
}

// Primary returns the first replica that looks alive, among those that are not still being filled.
func (c *Caller) Primary(replicas ring.Replicas) (ring.ID, bool) {
	i := slices.IndexFunc(replicas.Old, c.Alive)
	if i < 0 {
		return 0, false
	}
	return replicas.Old[i], true
}
