package kv

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/membership"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// Owns reports whether this node acts as the key's primary: it is the first of its replicas that looks alive.
func (s *Store) Owns(key string) bool {
	view := s.disk.View()
	if view.Empty() {
		return false
	}
	primary, _ := s.caller.Primary(view.Replicas(key))
	return primary == view.Self.ID
}

// Status is the cluster as one node sees it.
type Status struct {
	Cluster  string // empty until this node has one
	Roster   uint64
	Stable   bool
	Replicas int
	Level    int
	// Holdouts keep the cluster below the highest level that any member which answered supports.
	Holdouts []Holdout
	Waiting  string // what this node waits for, until it is a member
	// Unavailable of the Partitions lack a live majority.
	Partitions, Unavailable int
	// Unreachable partitions have no live copy at all. They are among the Unavailable.
	Unreachable int
	// Unwritable partitions lack a live majority with free disk. That includes the Unavailable.
	Unwritable int
	Nodes      []NodeStatus
	// OtherCluster is empty, or says which cluster with the same secret a member has met in the last minute, and what to do.
	OtherCluster string
}

// NodeStatus is one member. Of one that is not Alive, only the roster's facts and its last Addr are known.
type NodeStatus struct {
	Name, Zone, Addr string
	State            string // "member", "joining" or "leaving"
	Self, Alive      bool
	Share            float64 // of all partitions, the part that it holds a replica of
	Count            uint64  // values that Schema.Index counts
	DiskLow          bool
	FreeBytes        uint64
	// CatchingUp means that it may lack writes: it has not matched a majority since it started, or in the last 15 s.
	CatchingUp bool
	// Copied of ToCopy partitions are done in the transfer that is running.
	Copied, ToCopy int
	// Received is how many records transfer and repair have brought since it started.
	Received uint64
	// Version, Level and HoldLevel are those of its Config. The first release has level 1 and no version.
	Version          string
	Level, HoldLevel int
}

// Status asks every member for its state. It needs no majority and waits about a second for an answer.
func (s *Store) Status(ctx context.Context) Status {
	view := s.disk.View()
	if view.Empty() {
		return Status{Level: 1, Waiting: s.agent.Waiting()}
	}
	answered := s.caller.Statuses(ctx, view, ring.IDs(view.Roster.Everyone()))
	if latest := s.disk.View(); latest != view && ctx.Err() == nil {
		return s.Status(ctx) // those that were ahead refused to answer
	}
	status := Status{
		Cluster: view.Charter.Cluster.String(), Roster: view.Roster.Sequence(), Stable: !view.Roster.Joint(),
		Replicas: view.Copies(), Partitions: view.Charter.Partitions, Level: view.Roster.Level(),
	}
	if !view.Admitted() {
		status.Waiting = s.agent.Waiting()
	}
	for _, replicas := range view.Table.Partitions {
		if !replicas.Quorum(func(id ring.ID) bool { return answered[id] != nil }) {
			status.Unavailable++
		}
		if !slices.ContainsFunc(replicas.Old, func(id ring.ID) bool { return answered[id] != nil }) {
			status.Unreachable++
		}
		if !replicas.Quorum(func(id ring.ID) bool { return answered[id] != nil && !answered[id].DiskLow }) {
			status.Unwritable++
		}
	}
	var strangers []*wire.Stranger
	highest := 1
	for _, told := range answered {
		highest = max(highest, membership.ReleaseOf(told).Level)
		strangers = append(strangers, told.Strangers...)
	}
	status.Holdouts = exportHoldouts(membership.FindHoldouts(view.Roster, answered, highest))
	status.OtherCluster = membership.DescribeStrangers(strangers)
	lastSeenAt, _ := membership.LastAddresses(s.disk) // without them, a member that is down shows no address
	for _, member := range view.Roster.Everyone() {
		node := s.nodeStatus(view, member, answered[member.ID])
		node.Addr = cmp.Or(node.Addr, lastSeenAt[member.ID])
		status.Nodes = append(status.Nodes, node)
	}
	slices.SortStableFunc(status.Nodes, func(a, b NodeStatus) int { return strings.Compare(a.Name, b.Name) })
	return status
}

// ownStatus is the part of this node's answer to a status call that is not on its disk.
func (s *Store) ownStatus(roster uint64) *wire.Status {
	status := s.repairer.Progress(roster)
	status.CatchingUp, status.Strangers = s.recency.CatchingUp(), s.agent.Discovery.Met()
	status.UnixMilli = s.timeOfDay().UnixMilli()
	release := s.agent.Release
	status.Version, status.Level, status.HoldLevel = release.Version, uint32(release.Level), uint32(release.Hold)
	return status
}

func (s *Store) nodeStatus(view *disk.View, member ring.Member, told *wire.Status) NodeStatus {
	node := NodeStatus{
		Name: member.Name, Zone: member.Zone, State: "member", Self: member.ID == view.Self.ID, Alive: told != nil,
		Count: told.GetCount(), DiskLow: told.GetDiskLow(), FreeBytes: told.GetFreeBytes(), CatchingUp: told.GetCatchingUp(),
		Copied: int(told.GetCopied()), ToCopy: int(told.GetToCopy()), Received: told.GetTransferRecords() + told.GetRepairRecords(),
	}
	if release := membership.ReleaseOf(told); node.Alive {
		node.Version, node.Level, node.HoldLevel = release.Version, release.Level, release.Hold
	}
	if _, stays := ring.Find(view.Roster.Members, member.ID); !stays {
		node.State = "leaving"
	} else if _, admitted := ring.Find(view.Roster.Voters(), member.ID); !admitted {
		node.State = "joining"
	}
	if peer, known := s.network.Peer(member.ID); known {
		node.Addr = peer.GossipAddr.String()
	}
	held := 0
	for _, replicas := range view.Table.Partitions {
		if slices.Contains(replicas.New, member.ID) {
			held++
		}
	}
	node.Share = float64(held) / float64(view.Charter.Partitions)
	return node
}
