package membership

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const foundingTimeout = 2 * time.Second

// A founding needs the vote of every node that its proposer can see, the --join
// addresses among them, and a node holds one vote at a time. So two clusters can
// arise only from nodes that share no address. A vote is taken back only when its
// proposer says that it has given that attempt up, which it never resumes.

// Hello tells an empty node of this node's cluster, or of its attempt to found one.
func (a *Agent) Hello() *wire.Reply {
	// Read first: a campaign ends only after its cluster is stored, so we never show neither.
	hello := &wire.Hello{Campaign: a.campaign.Load(), FounderFlags: a.FounderFlags, Level: uint32(a.Release.Allows())}
	if view := a.Disk.View(); !view.Empty() {
		hello.Charter, _ = json.Marshal(view.Charter) // a Charter always encodes
		hello.RosterDocument = wire.EncodeRoster(view.Roster)
	}
	return &wire.Reply{Hello: hello}
}

// Vote syncs this node's vote for a founding, if it is free to give it.
func (a *Agent) Vote(request *wire.Vote) *wire.Reply {
	if waiting := cmp.Or(a.Discovery.Unanswered(), a.mayNotFound()); waiting != "" {
		return wire.Failure(fmt.Errorf("it waits for %s", waiting))
	}
	granted, err := a.Disk.SwapVote(disk.Vote{}, disk.Vote{Proposer: ring.ID(request.GetProposer()), Cluster: ring.ID(request.GetCluster())})
	if err == nil && !granted {
		err = errors.New("it has a cluster, or has voted for another founding")
	}
	if err != nil {
		return wire.Failure(err)
	}
	return &wire.Reply{}
}

// mayNotFound says what keeps this node out of any founding for now, or nothing.
func (a *Agent) mayNotFound() string {
	switch {
	case a.JoinOnly:
		return "a member of a cluster to answer, since --join-only forbids founding one"
	case a.Clock.Now().Sub(a.started) < a.BootstrapWait:
		return fmt.Sprintf("%v after its start (--bootstrap-wait), in case the members of an existing cluster call, before it founds one", a.BootstrapWait)
	}
	return ""
}

// disagreement names a flag that two of the peers set to different values, if there is one.
func disagreement(peers []ring.Peer, hellos map[ring.ID]*wire.Reply) string {
	type setting struct{ node, value string }
	first := map[string]setting{}
	for _, other := range peers {
		flags := hellos[other.ID].GetHello().GetFounderFlags()
		for _, flag := range slices.Sorted(maps.Keys(flags)) {
			if set, found := first[flag]; !found {
				first[flag] = setting{other.Name, flags[flag]}
			} else if set.value != flags[flag] {
				return fmt.Sprintf("the founders to have the same %s: %s and %s have different ones", flag, set.node, other.Name)
			}
		}
	}
	return ""
}

// FoundAlone makes an empty node a cluster of one.
func (a *Agent) FoundAlone() error {
	err := a.found(disk.NewID(), []ring.Member{a.Self}, a.Release.Allows())
	a.noteAdmission(a.Disk.View())
	return err
}

func (a *Agent) found(cluster ring.ID, founders []ring.Member, level int) error {
	roster, err := ring.Found(founders)
	if err != nil {
		return err
	}
	roster.Rises = level - 1
	charter := a.Charter
	charter.Cluster, charter.Founded = cluster, a.Clock.Now().UnixMilli()
	return a.Disk.Adopt(charter, roster)
}

// findCluster takes one step towards joining or founding, and says what it waits for.
func (a *Agent) findCluster(ctx context.Context, view *disk.View) string {
	// Asked first, so that every address that answered is among the peers.
	unanswered := a.Discovery.Unanswered()
	peers := a.Network.Peers()
	hellos := a.Caller.Poll(ctx, view, peerIDs(peers), &wire.Request{Call: &wire.Request_Hello{Hello: &wire.Empty{}}}, foundingTimeout)
	if found, err := a.adoptCluster(hellos); err != nil {
		return err.Error()
	} else if found {
		return ""
	}
	if vote := view.Self.Vote; vote != (disk.Vote{}) {
		hello := hellos[vote.Proposer].GetHello()
		if vote.Proposer != a.Self.ID && (hello == nil || ring.ID(hello.Campaign) == vote.Cluster) {
			return a.awaitProposer(vote.Proposer, hello != nil)
		}
		if _, err := a.Disk.SwapVote(vote, disk.Vote{}); err != nil {
			return err.Error()
		}
	}
	if unanswered != "" {
		return unanswered
	}
	for _, other := range peers {
		if hellos[other.ID] == nil {
			return awaitPeerPort(other)
		}
	}
	if waiting := cmp.Or(disagreement(peers, hellos), a.mayNotFound()); waiting != "" {
		return waiting
	}
	level := a.Release.Allows()
	for _, reply := range hellos {
		level = min(level, max(1, int(reply.GetHello().GetLevel())))
	}
	return a.campaignAmong(ctx, view, peers, level)
}

func awaitPeerPort(other ring.Peer) string {
	return fmt.Sprintf("%s to answer on its peer port, %s; if this node cannot reach that address, set --advertise on %[1]s", other.Name, other.Addr)
}

func (a *Agent) awaitProposer(id ring.ID, answered bool) string {
	proposer, alive := a.Network.Peer(id)
	switch {
	case alive && answered:
		return proposer.Name + " to finish the founding that this node voted for"
	case alive:
		return awaitPeerPort(proposer)
	}
	return fmt.Sprintf("node %s to finish the founding that this node voted for. If that node runs, this one cannot reach it: "+
		"check its --advertise. If it is gone for good, empty --data-dir", id)
}

// adoptCluster stores the cluster that a peer has, if any.
func (a *Agent) adoptCluster(hellos map[ring.ID]*wire.Reply) (found bool, err error) {
	var charter disk.Charter
	var newest ring.Roster
	for _, reply := range hellos {
		hello := reply.GetHello()
		if len(hello.GetCharter()) == 0 {
			continue
		}
		known := charter.Cluster
		if err := json.Unmarshal(hello.Charter, &charter); err != nil {
			return false, err
		}
		if known != 0 && known != charter.Cluster {
			return false, fmt.Errorf("--join to name one cluster: it leads to both %s and %s", known, charter.Cluster)
		}
		roster, err := wire.DecodeRoster(hello.RosterDocument)
		if err != nil {
			return false, err
		}
		if roster.Number > newest.Number {
			newest = roster
		}
	}
	if charter.Cluster == 0 {
		return false, nil
	}
	return true, a.Disk.Adopt(charter, newest)
}

// campaignAmong founds a cluster if enough empty nodes have met and this one is the first of them.
func (a *Agent) campaignAmong(ctx context.Context, view *disk.View, peers []ring.Peer, level int) string {
	first := slices.IndexFunc(peers, func(other ring.Peer) bool { return other.Expect > 0 })
	if first < 0 {
		return "a cluster to join: no node at the --join addresses has one, and none has --bootstrap-expect"
	}
	var founders []ring.Member
	for _, other := range slices.Concat(peers[first:], peers[:first]) {
		if !slices.ContainsFunc(founders, func(founder ring.Member) bool { return founder.Name == other.Name }) {
			founders = append(founders, ring.Member{ID: other.ID, Name: other.Name, Zone: other.Zone})
		}
	}
	expect := slices.MaxFunc(peers, func(a, b ring.Peer) int { return a.Expect - b.Expect }).Expect
	if len(founders) < expect {
		return fmt.Sprintf("%d empty nodes with distinct names to found a cluster; %d have met", expect, len(founders))
	}
	if peers[first].ID != a.Self.ID {
		return peers[first].Name + " to found the cluster"
	}
	cluster := disk.NewID()
	a.campaign.Store(uint64(cluster))
	defer a.campaign.Store(0)
	request := &wire.Request{Call: &wire.Request_Vote{Vote: &wire.Vote{Proposer: uint64(a.Self.ID), Cluster: uint64(cluster)}}}
	for _, voter := range peers {
		if _, err := a.Caller.Call(ctx, view, voter.ID, request, foundingTimeout); err != nil {
			return fmt.Sprintf("the vote of %s: %v", voter.Name, err)
		}
	}
	if err := a.found(cluster, founders[:expect], level); err != nil {
		return err.Error()
	}
	return ""
}

func peerIDs(peers []ring.Peer) []ring.ID {
	ids := make([]ring.ID, len(peers))
	for i, other := range peers {
		ids[i] = other.ID
	}
	return ids
}
