package replica

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
)

// trustedFor is how long after catching up a replica's word is taken alone.
const trustedFor = 15 * time.Second

// Freshness records when this node last held all that a majority had committed.
// It keeps a node that was away from serving a link that was deleted meanwhile.
type Freshness struct {
	clock    clock.Clock
	started  time.Time
	caughtUp atomic.Pointer[time.Time] // nil until the first time after a start
}

// NewFreshness returns the freshness of a node that has just started, and may have missed anything.
func NewFreshness(clock clock.Clock) *Freshness {
	return &Freshness{clock: clock, started: clock.Now()}
}

// CaughtUp records that the node has everything that was committed before a time.
func (f *Freshness) CaughtUp(asOf time.Time) { f.caughtUp.Store(&asOf) }

// Age returns how long ago the node was last caught up, or else started.
func (f *Freshness) Age() time.Duration {
	return f.clock.Now().Sub(*cmp.Or(f.caughtUp.Load(), &f.started))
}

// Vouches reports whether this node's committed value for a key is recent enough to use without a majority.
func (f *Freshness) Vouches(view *disk.View, key string) bool {
	return f.caughtUp.Load() != nil && f.Age() < trustedFor && slices.Contains(view.Replicas(key).Old, view.Self.ID)
}
