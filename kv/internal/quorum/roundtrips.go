package quorum

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

const (
	// A node's round-trip time is the shortest of its latest samples, so that it measures distance and not load.
	roundTripSamples = 8
	// longestRoundTrip keeps one node that is always slow from stretching every timeout.
	longestRoundTrip = 500 * time.Millisecond
)

// roundTrips measures how far away the other nodes are.
type roundTrips struct {
	farthest atomic.Int64

	mu     sync.RWMutex // guards the fields below
	view   *disk.View   // of the latest sample
	byNode map[ring.ID]distance
}

type distance struct {
	samples  []time.Duration // oldest first
	shortest time.Duration
}

func (r *roundTrips) note(view *disk.View, node ring.ID, took time.Duration) {
	if took < 0 { // the clock was set back
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byNode == nil {
		r.byNode = map[ring.ID]distance{}
	}
	if r.view != view {
		listed := ring.IDs(view.Roster.Everyone())
		maps.DeleteFunc(r.byNode, func(id ring.ID, _ distance) bool { return !slices.Contains(listed, id) })
		r.view = view
	}
	samples := r.byNode[node].samples
	if len(samples) == roundTripSamples {
		samples = slices.Delete(samples, 0, 1)
	}
	samples = append(samples, min(took, longestRoundTrip))
	r.byNode[node] = distance{samples, slices.Min(samples)}
	var farthest time.Duration
	for _, d := range r.byNode {
		farthest = max(farthest, d.shortest)
	}
	r.farthest.Store(int64(farthest))
}

// RoundTrip returns the measured round-trip time to a node, or 0 if there is none.
func (c *Caller) RoundTrip(node ring.ID) time.Duration {
	c.roundTrips.mu.RLock()
	defer c.roundTrips.mu.RUnlock()
	return c.roundTrips.byNode[node].shortest
}

// Farthest returns the longest round-trip time to any node. It takes no lock.
func (c *Caller) Farthest() time.Duration { return time.Duration(c.roundTrips.farthest.Load()) }

// stretch adds to a timeout for the distance: a call to a node that is behind takes two round trips.
func stretch(timeout, roundTrip time.Duration) time.Duration { return timeout + 2*roundTrip }
