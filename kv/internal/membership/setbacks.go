package membership

import (
	"maps"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/peer"
	"github.com/slugring/slugring/ring"
)

const (
	firstSetback   = 15 * time.Second
	longestSetback = 30 * time.Minute
)

// setbacks holds back running joiners whose change was aborted, for twice as long each time.
// One that cannot finish would otherwise use up the lanes, and keep the roster joint for good.
type setbacks map[run]setback

// run is one start of a node, so that a restart is tried at once.
type run struct {
	id   ring.ID
	boot uint64
}

type setback struct {
	length time.Duration
	until  time.Time
}

// note records the joiners of ended that next leaves out, and forgets nodes that are gone.
func (s setbacks) note(ended, next ring.Roster, network peer.Network, now time.Time) {
	maps.DeleteFunc(s, func(r run, _ setback) bool {
		node, alive := network.Peer(r.id)
		return !alive || node.Boot != r.boot
	})
	known := ring.IDs(slices.Concat(ended.Voters(), next.Members))
	for _, member := range ended.Members {
		if node, alive := network.Peer(member.ID); alive && !slices.Contains(known, member.ID) {
			joiner := run{node.ID, node.Boot}
			length := min(max(2*s[joiner].length, firstSetback), longestSetback)
			s[joiner] = setback{length, now.Add(length)}
		}
	}
}

// holds returns the length of the setback that a node is still serving, or 0.
func (s setbacks) holds(node ring.Peer, now time.Time) time.Duration {
	if held := s[run{node.ID, node.Boot}]; now.Before(held.until) {
		return held.length
	}
	return 0
}

// has reports whether a join of this start of a node was aborted.
func (s setbacks) has(node ring.Peer) bool { return s[run{node.ID, node.Boot}].length > 0 }
