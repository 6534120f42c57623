package ring

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"github.com/dgryski/go-rendezvous"
)

// Replicas are the nodes that hold one partition, best first: the first is its
// primary. Under a stable roster the three lists are the same.
type Replicas struct {
	Old, New []ID
	All      []ID // Old, then those only in New
	// Unanimous means that a forced removal has taken the majority. Old is then the same as All, and a quorum needs all of them.
	Unanimous bool
}

// Unchanging returns the replicas of something that is not being moved.
func Unchanging(ids []ID) Replicas { return Replicas{Old: ids, New: ids, All: ids} }

// Changing reports whether the partition is being moved. Ids are compared, not
// names, so a wiped node under its old name is a change.
func (r Replicas) Changing() bool {
	return len(r.All) != len(r.Old) || len(r.All) != len(r.New) || r.Unanimous
}

// Quorum reports whether those that agree are a majority of the old replicas and of the new.
func (r Replicas) Quorum(agrees func(ID) bool) bool {
	return r.OldQuorum(agrees) && Majority(r.New, agrees)
}

// OldQuorum reports whether those that agree hold, between them, every write that the old replicas have decided.
func (r Replicas) OldQuorum(agrees func(ID) bool) bool {
	if r.Unanimous {
		return !slices.ContainsFunc(r.Old, func(id ID) bool { return !agrees(id) })
	}
	return Majority(r.Old, agrees)
}

// Majority reports whether more than half of ids agree.
func Majority(ids []ID, agrees func(ID) bool) bool {
	count := 0
	for _, id := range ids {
		if agrees(id) {
			count++
		}
	}
	return count > len(ids)/2
}

// Table is the placement of every partition under one roster. It is never changed.
type Table struct {
	Partitions []Replicas
}

// NewTable places each partition on copies nodes, or on all while there are fewer. The roster may name another number.
func NewTable(roster Roster, partitions, copies int) *Table {
	table := &Table{Partitions: make([]Replicas, partitions)}
	lists, forced := sharedLists{}, roster.Forced()
	for partition := range table.Partitions {
		replicas := Unchanging(lists.share(rank(roster.Members, partition, cmp.Or(roster.Copies, copies))))
		if roster.Joint() {
			replicas.Old = lists.share(rank(roster.Old, partition, cmp.Or(roster.OldCopies, copies)))
			replicas.All = slices.Clone(replicas.Old)
			for _, id := range replicas.New {
				if !slices.Contains(replicas.Old, id) {
					replicas.All = append(replicas.All, id)
				}
			}
		}
		if forced {
			replicas = replicas.salvaged(roster)
		}
		table.Partitions[partition] = replicas
	}
	return table
}

// sharedLists keeps one copy of each list. Every request reads one, and a small cluster's few then stay in the processor's cache.
type sharedLists map[string][]ID

func (s sharedLists) share(ids []ID) []ID {
	name := fmt.Sprint(ids)
	if s[name] == nil {
		s[name] = slices.Clip(ids)
	}
	return s[name]
}

// Partition returns the partition of a key.
func (t *Table) Partition(key string) int {
	return int(xxhash.Sum64String(key) % uint64(len(t.Partitions)))
}

// Holds reports whether a node is one of a partition's replicas, old or new.
func (t *Table) Holds(id ID, partition int) bool {
	return partition >= 0 && partition < len(t.Partitions) && slices.Contains(t.Partitions[partition].All, id)
}

// rank picks a partition's replicas by highest random weight, taking one from
// every zone before it takes a second from any.
func rank(members []Member, partition, copies int) []ID {
	var chosen []ID
	var usedZones, names []string
	for len(chosen) < min(copies, len(members)) {
		names = names[:0]
		for _, member := range members {
			if !slices.Contains(chosen, member.ID) && !slices.Contains(usedZones, member.Zone) {
				names = append(names, member.Name)
			}
		}
		if len(names) == 0 {
			usedZones = nil
			continue
		}
		name := rendezvous.New(names, xxhash.Sum64String).Lookup(strconv.Itoa(partition))
		winner := members[slices.IndexFunc(members, func(member Member) bool { return member.Name == name })]
		chosen = append(chosen, winner.ID)
		if winner.Zone != "" {
			usedZones = append(usedZones, winner.Zone)
		}
	}
	return chosen
}
