package ring

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/memberlist"
)

// DefaultGossipPort is assumed of an address that names no port.
const DefaultGossipPort = 7946

// Peer is what a node says of itself in gossip. Encoded, it must fit in 512 bytes.
type Peer struct {
	ID      ID     `json:"id"`
	Boot    uint64 `json:"boot"` // counts the starts of its data directory
	Name    string `json:"name"`
	Zone    string `json:"zone,omitempty"`
	Cluster ID     `json:"cluster,omitempty"` // 0 while it is empty
	Roster  uint64 `json:"roster,omitempty"`
	Expect  int    `json:"expect,omitempty"` // how many founders it waits for
	Level   int    `json:"level,omitempty"`  // the highest that its build supports; the first release sends none
	// Founded and Quorate decide which of two clusters that meet gives way. The first release sends neither.
	Founded int64 `json:"founded,omitempty"` // in Unix milliseconds
	Quorate bool  `json:"quorate,omitempty"` // it is one of several members, and sees a majority of them

	Addr       netip.AddrPort `json:"addr"`            // for peer calls
	ClientAddr netip.AddrPort `json:"client,omitzero"` // where it serves its users, if it says
	GossipAddr netip.AddrPort `json:"-"`
}

// directory is the set of nodes that look alive.
type directory struct {
	logger *slog.Logger
	alive  atomic.Pointer[map[ID]Peer] // the latest boot of each
	sorted atomic.Pointer[[]Peer]      // the same, by id

	mu       sync.Mutex // guards the fields below; never held while calling memberlist
	self     Peer
	boots    map[string]Peer // by memberlist's name
	meetings map[ID]meeting  // by the other cluster
}

func newDirectory(self Peer, addr netip.AddrPort, logger *slog.Logger) *directory {
	self.Addr = addr
	d := &directory{logger: logger, self: self, boots: map[string]Peer{}, meetings: map[ID]meeting{}}
	d.alive.Store(&map[ID]Peer{})
	d.sorted.Store(new([]Peer))
	return d
}

// Peer returns a node that looks alive. It takes no lock.
func (d *directory) Peer(id ID) (Peer, bool) {
	peer, alive := (*d.alive.Load())[id]
	return peer, alive
}

// Peers returns the nodes that look alive, this one too, by id.
func (d *directory) Peers() []Peer {
	return slices.Clone(*d.sorted.Load())
}

func byID(a, b Peer) int { return cmp.Compare(a.ID, b.ID) }

func (d *directory) describe(change func(self *Peer)) (changed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	before := d.self
	change(&d.self)
	return d.self != before
}

func (d *directory) local() Peer {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.self
}

func (d *directory) record(node *memberlist.Node, alive bool) {
	peer, err := decodePeer(node)
	if err != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if alive {
		d.boots[node.Name] = peer
	} else {
		// Its earlier boots are over too, though gossip may not have noticed yet.
		maps.DeleteFunc(d.boots, func(_ string, other Peer) bool { return other.ID == peer.ID && other.Boot <= peer.Boot })
	}
	latest := make(map[ID]Peer, len(d.boots))
	for _, peer := range d.boots {
		if peer.Boot >= latest[peer.ID].Boot {
			latest[peer.ID] = peer
		}
	}
	d.sorted.Store(new(slices.SortedFunc(maps.Values(latest), byID)))
	// The log follows the node and not the boot: a killed one is declared dead after the next has joined.
	before, wasAlive := (*d.alive.Swap(&latest))[peer.ID]
	if after, isAlive := latest[peer.ID]; peer.ID != d.self.ID && (isAlive != wasAlive || after.Boot != before.Boot) {
		d.logger.Info("peer", "name", peer.Name, "addr", peer.GossipAddr, "alive", isAlive)
	}
}

func decodePeer(node *memberlist.Node) (Peer, error) {
	var peer Peer
	if err := json.Unmarshal(node.Meta, &peer); err != nil {
		return Peer{}, err
	}
	host, _ := netip.AddrFromSlice(node.Addr)
	peer.GossipAddr = netip.AddrPortFrom(host.Unmap(), node.Port)
	peer.Addr, peer.ClientAddr = onHost(peer.Addr, host), onHost(peer.ClientAddr, host)
	return peer, nil
}

// onHost fills in the host of an address that is bound to all of them.
func onHost(addr netip.AddrPort, host netip.Addr) netip.AddrPort {
	if bound := addr.Addr().Unmap(); !bound.IsUnspecified() {
		host = bound
	}
	return netip.AddrPortFrom(host.Unmap(), addr.Port())
}

// hooks are memberlist's callbacks. They run under its lock, so none calls it back.
type hooks struct{ directory *directory }

func (h hooks) NotifyJoin(node *memberlist.Node)   { h.directory.record(node, true) }
func (h hooks) NotifyUpdate(node *memberlist.Node) { h.directory.record(node, true) }
func (h hooks) NotifyLeave(node *memberlist.Node)  { h.directory.record(node, false) }

func (h hooks) NodeMeta(int) []byte {
	meta, _ := json.Marshal(h.directory.local()) // a Peer always encodes
	return meta
}

func (h hooks) NotifyAlive(node *memberlist.Node) error {
	return h.refuseStrangers([]*memberlist.Node{node})
}

func (h hooks) NotifyMerge(nodes []*memberlist.Node) error {
	h.directory.noteStrangers(nodes)
	return h.refuseStrangers(nodes)
}

// refuseStrangers refuses a list that has members of another cluster and none of ours.
func (h hooks) refuseStrangers(nodes []*memberlist.Node) error {
	ours := h.directory.local().Cluster
	var refusal error
	for _, node := range nodes {
		switch peer, err := decodePeer(node); {
		case err != nil:
			return err
		case ours == 0 || peer.Cluster == ours:
			return nil
		case peer.Cluster != 0:
			refusal = fmt.Errorf("%w (%s), and this node to %s", ErrOtherCluster, peer.Cluster, ours)
		}
	}
	return refusal
}

func (hooks) NotifyMsg([]byte)                {}
func (hooks) GetBroadcasts(int, int) [][]byte { return nil }
func (hooks) LocalState(bool) []byte          { return nil }
func (hooks) MergeRemoteState([]byte, bool)   {}
