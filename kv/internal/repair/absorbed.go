package repair

import (
	"sync"

	"github.com/slugring/slugring/ring"
)

// difference is a peer's copy of a partition whose digest is not this node's.
type difference struct {
	partition int
	digest    uint64 // the peer's
	boot      uint64 // the peer's too: a crash before the pull may take away some of what the digest covered
	deletions uint64 // this node's: after one, the peer's copy may hold a tombstone that this one lacks again
}

// absorbed remembers the copies that this node has pulled whole under the newest roster.
// A copy that is only behind, as on a full disk, differs for good, and is worth reading once.
type absorbed struct {
	mu     sync.Mutex
	roster uint64
	copies map[peerPartition]difference
}

type peerPartition struct {
	peer      ring.ID
	partition int
}

func (a *absorbed) has(roster uint64, peer ring.ID, d difference) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.roster == roster && a.copies[peerPartition{peer, d.partition}] == d
}

// add takes a digest from before the pull began.
func (a *absorbed) add(roster uint64, peer ring.ID, d difference) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.roster != roster {
		a.roster, a.copies = roster, map[peerPartition]difference{}
	}
	a.copies[peerPartition{peer, d.partition}] = d
}
