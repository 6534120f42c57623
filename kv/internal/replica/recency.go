package replica

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
)

// Recency records when this node last held all that a majority had committed.
// It keeps a node that was away from serving a link that was deleted meanwhile.
type Recency struct {
	clock    clock.Clock
	started  time.Time
	caughtUp atomic.Pointer[catchUp] // nil until the first time after a start
}

type catchUp struct {
	asOf time.Time
	view *disk.View // says which partitions were compared
}

// NewRecency returns the recency of a node that has just started, and may have missed anything.
func NewRecency(clock clock.Clock) *Recency {
	return &Recency{clock: clock, started: clock.Now()}
}

// CaughtUp records that the node has all that was committed before a time, in
// the partitions of which it was a full replica under a view.
func (r *Recency) CaughtUp(view *disk.View, asOf time.Time) { r.caughtUp.Store(&catchUp{asOf, view}) }

// Age returns how long ago the node was last caught up, or else started.
func (r *Recency) Age() time.Duration {
	if last := r.caughtUp.Load(); last != nil {
		return r.clock.Now().Sub(last.asOf)
	}
	return r.clock.Now().Sub(r.started)
}

// CatchingUp reports whether the node may lack writes: it has not been caught up since it started, or not lately.
func (r *Recency) CatchingUp() bool { return r.caughtUp.Load() == nil || r.Age() >= clock.TrustedFor }

// Vouches reports whether this node's committed value for a key is recent enough to use without a majority.
func (r *Recency) Vouches(key string) bool {
	last := r.caughtUp.Load()
	return last != nil && r.clock.Now().Sub(last.asOf) < clock.TrustedFor && slices.Contains(last.view.Replicas(key).Old, last.view.Self.ID)
}
