package replica

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

// Recency records, for each partition, when this node last held all that a majority had committed.
// It keeps a node that was away from serving a link that was deleted meanwhile.
type Recency struct {
	clock   clock.Clock
	started time.Time
	latest  atomic.Pointer[matches] // nil until the first comparison after a start
	whole   moment                  // when that was last true of every partition

	mu sync.Mutex // orders the writers
}

// matches is what the comparisons under one view have shown.
type matches struct {
	view *disk.View
	asOf []moment // by partition
	// replicas holds when each partition last matched each of its old replicas. Recency.mu guards it.
	replicas [][]time.Time
}

// moment is a time that can be read without a lock, or none.
type moment struct{ atomic.Pointer[time.Time] }

// NewRecency returns the recency of a node that has just started, and may have missed anything.
func NewRecency(clock clock.Clock) *Recency {
	return &Recency{clock: clock, started: clock.Now()}
}

// Matched records that, in some partitions, this node has all that a replica had at a time. That replica may be this node.
func (r *Recency) Matched(view *disk.View, replica ring.ID, partitions []int, asOf time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.under(view)
	for _, partition := range partitions {
		replicas, times := view.Table.Partitions[partition], m.replicas[partition]
		times[slices.Index(replicas.Old, replica)] = asOf
		// The newest time that a quorum has reached is the time of one of them.
		var newest time.Time
		for _, candidate := range times {
			reached := func(id ring.ID) bool { return !times[slices.Index(replicas.Old, id)].Before(candidate) }
			if candidate.After(newest) && replicas.OldQuorum(reached) {
				newest = candidate
			}
		}
		if newest.Equal(asOf) {
			m.asOf[partition].Store(&asOf)
		} else if !newest.IsZero() {
			m.asOf[partition].Store(new(newest))
		}
	}
}

// under returns the matches of a view. A partition that the node has kept keeps its time.
func (r *Recency) under(view *disk.View) *matches {
	before := r.latest.Load()
	if before != nil && before.view == view {
		return before
	}
	m := &matches{view: view, asOf: make([]moment, view.Charter.Partitions), replicas: make([][]time.Time, view.Charter.Partitions)}
	for _, partition := range view.SharedWith(view.Self.ID) {
		m.replicas[partition] = make([]time.Time, len(view.Table.Partitions[partition].Old))
		if before != nil {
			m.asOf[partition].Store(before.asOf[partition].Load())
		}
	}
	r.latest.Store(m)
	return m
}

// AsOf returns when a partition last matched a majority, unless it has not since the start.
func (r *Recency) AsOf(partition int) (_ time.Time, known bool) {
	if m := r.latest.Load(); m != nil {
		if asOf := m.asOf[partition].Load(); asOf != nil {
			return *asOf, true
		}
	}
	return time.Time{}, false
}

// MatchedSince reports whether a partition has matched a majority at or after a time.
func (r *Recency) MatchedSince(partition int, since time.Time) bool {
	asOf, known := r.AsOf(partition)
	return known && !asOf.Before(since)
}

// CaughtUp records that every partition has matched a majority since a time.
func (r *Recency) CaughtUp(asOf time.Time) { r.whole.Store(&asOf) }

// Age returns how long ago the node was last caught up, or else started.
func (r *Recency) Age() time.Duration {
	if asOf := r.whole.Load(); asOf != nil {
		return r.clock.Now().Sub(*asOf)
	}
	return r.clock.Now().Sub(r.started)
}

// CatchingUp reports whether the node may lack writes: it has not been caught up since it started, or not lately.
func (r *Recency) CatchingUp() bool { return r.whole.Load() == nil || r.Age() >= clock.TrustedFor }

// Vouches reports whether this node's committed value for a key is recent enough to use without a majority.
func (r *Recency) Vouches(key string) bool {
	m := r.latest.Load()
	if m == nil {
		return false
	}
	asOf := m.asOf[m.view.Table.Partition(key)].Load()
	return asOf != nil && r.clock.Now().Sub(*asOf) < clock.TrustedFor
}
