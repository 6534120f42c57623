package ring

import (
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/memberlist"
)

const (
	// strangersKept outlasts the 15 s between the dials of a --join address.
	strangersKept    = time.Minute
	maxOtherClusters = 8
)

// meeting is the latest exchange of members with another cluster.
type meeting struct {
	at    time.Time
	nodes []Peer
}

// noteStrangers records the live nodes of other clusters in a list that a peer sent.
func (d *directory) noteStrangers(nodes []*memberlist.Node) {
	d.mu.Lock()
	defer d.mu.Unlock()
	met := map[ID][]Peer{}
	for _, node := range nodes {
		peer, err := decodePeer(node)
		if err == nil && node.State == memberlist.StateAlive && d.self.Cluster != 0 && peer.Cluster != 0 && peer.Cluster != d.self.Cluster {
			met[peer.Cluster] = append(met[peer.Cluster], peer)
		}
	}
	d.forgetOldMeetings()
	for cluster, peers := range met {
		if _, known := d.meetings[cluster]; known || len(d.meetings) < maxOtherClusters {
			slices.SortFunc(peers, byID)
			d.meetings[cluster] = meeting{time.Now(), peers}
		}
	}
}

func (d *directory) forgetOldMeetings() {
	maps.DeleteFunc(d.meetings, func(_ ID, m meeting) bool { return time.Since(m.at) > strangersKept })
}

// Strangers returns the nodes of other clusters that hold this one's key, and that
// were alive at a join in the last minute, whichever side dialled. They are by cluster, then by id.
func (d *directory) Strangers() (strangers []Peer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forgetOldMeetings()
	for _, cluster := range slices.Sorted(maps.Keys(d.meetings)) {
		strangers = append(strangers, d.meetings[cluster].nodes...)
	}
	return strangers
}
