package replica

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
)

// TrustedFor is how long after catching up a replica's word is taken alone.
const TrustedFor = 15 * time.Second

// Freshness records when this node last held all that a majority had committed.
// It keeps a node that was away from serving a link that was deleted meanwhile.
type Freshness struct {
	clock    clock.Clock
	started  time.Time
	caughtUp atomic.Pointer[catchUp] // nil until the first time after a start
}

type catchUp struct {
	asOf time.Time
	view *disk.View // says which partitions were compared
}

// NewFreshness returns the freshness of a node that has just started, and may have missed anything.
func NewFreshness(clock clock.Clock) *Freshness {
	return &Freshness{clock: clock, started: clock.Now()}
}

// CaughtUp records that the node has all that was committed before a time, in
// the partitions of which it was a full replica under a view.
func (f *Freshness) CaughtUp(view *disk.View, asOf time.Time) { f.caughtUp.Store(&catchUp{asOf, view}) }

// Age returns how long ago the node was last caught up, or else started.
func (f *Freshness) Age() time.Duration {
	if last := f.caughtUp.Load(); last != nil {
		return f.clock.Now().Sub(last.asOf)
	}
	return f.clock.Now().Sub(f.started)
}

// CatchingUp reports whether the node may lack writes: it has not been caught up since it started, or not lately.
func (f *Freshness) CatchingUp() bool { return f.caughtUp.Load() == nil || f.Age() >= TrustedFor }

// Vouches reports whether this node's committed value for a key is recent enough to use without a majority.
func (f *Freshness) Vouches(key string) bool {
	last := f.caughtUp.Load()
	return last != nil && f.clock.Now().Sub(last.asOf) < TrustedFor && slices.Contains(last.view.Replicas(key).Old, last.view.Self.ID)
}
