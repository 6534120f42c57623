package membership

import (
	"fmt"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

// unreachedAfter is well above the 3 s in which every peer has some reason to call.
const unreachedAfter = 10 * time.Second

// checkReach says what this node waits for if it sees peers that should call it, and none has connected.
// The others keep declaring such a node dead, but its own dials still show it who is there.
func (a *Agent) checkReach(view *disk.View) string {
	now := a.Clock.Now()
	shouldCall := func(other ring.Peer) bool {
		if view.Empty() {
			return other.ID != a.Self.ID && other.Cluster == 0
		}
		_, voter := ring.Find(view.Roster.Voters(), other.ID)
		return other.ID != a.Self.ID && voter && (view.Admitted() || !view.Roster.Joint())
	}
	if a.Discovery.Reached() || a.unreachedAt.IsZero() {
		a.unreachedAt = now
	}
	if !slices.ContainsFunc(a.Network.Peers(), shouldCall) {
		a.unreachedAt = time.Time{}
		return ""
	}
	if now.Sub(a.unreachedAt) < unreachedAfter {
		return ""
	}
	self, _ := a.Network.Peer(a.Self.ID)
	return fmt.Sprintf("a peer to connect to this node at %s: it sees others, and none has. Set --advertise to an address "+
		"that they can reach, and check that ports %d and %d are open to them", self.Addr, self.GossipAddr.Port(), self.Addr.Port())
}
