package ring

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func drawMembers(t *rapid.T, least, most int, zones []string) []Member {
	prefix := rapid.StringMatching(`[a-z]{1,8}[-:]`).Draw(t, "prefix")
	members := make([]Member, rapid.IntRange(least, most).Draw(t, "members"))
	for i := range members {
		members[i] = Member{ID: ID(i + 1), Name: fmt.Sprint(prefix, i), Zone: rapid.SampledFrom(zones).Draw(t, "zone")}
	}
	return members
}

func mustFound(t rapid.TB, members []Member) Roster {
	roster, err := Found(members)
	if err != nil {
		t.Fatal(err)
	}
	return roster
}

func TestPlacementIsEven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members := drawMembers(t, 1, 10, []string{""})
		held := map[ID]int{}
		for _, replicas := range NewTable(mustFound(t, members), 4096, 3).Partitions {
			for _, id := range replicas.All {
				held[id]++
			}
		}
		mean := 4096 * float64(min(3, len(members))) / float64(len(members))
		for _, member := range members {
			if ratio := float64(held[member.ID]) / mean; math.Abs(ratio-1) > 0.15 {
				t.Fatalf("%s holds %.2f of the mean", member.Name, ratio)
			}
		}
	})
}

func TestReplicasTakeDistinctZonesWhileZonesLast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members := drawMembers(t, 1, 12, []string{"x", "y", "z", "w"})
		copies := rapid.IntRange(1, 5).Draw(t, "copies")
		zones := map[string]bool{}
		for _, member := range members {
			zones[member.Zone] = true
		}
		shuffled := rapid.Permutation(members).Draw(t, "order")
		other := NewTable(mustFound(t, shuffled), 64, copies)
		for partition, replicas := range NewTable(mustFound(t, members), 64, copies).Partitions {
			used, ids := map[string]bool{}, map[ID]bool{}
			for _, id := range replicas.All {
				used[members[id-1].Zone], ids[id] = true, true
			}
			if len(ids) != min(copies, len(members)) || len(used) != min(copies, len(zones)) || !slices.Equal(replicas.All, other.Partitions[partition].All) {
				t.Fatalf("replicas %v in zones %v", replicas.All, used)
			}
		}
	})
}

func TestAChangeMovesOnlyWhatItMust(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members := drawMembers(t, 2, 12, rapid.SampledFrom([][]string{{""}, {"x", "y"}, {"x", "y", "z"}}).Draw(t, "zones"))
		joiner := members[0]
		joint, err := mustFound(t, members[1:]).Change([]Member{joiner}, nil)
		if err != nil {
			t.Fatal(err)
		}
		// Read backwards, the same table is the joiner leaving.
		for _, replicas := range NewTable(joint, 256, 3).Partitions {
			if gained := replicas.All[len(replicas.Old):]; len(gained) > 0 && !slices.Equal(gained, []ID{joiner.ID}) || replicas.Changing() != (len(gained) > 0) {
				t.Fatalf("%v became %v", replicas.Old, replicas.New)
			}
		}
	})
}

func TestAnyTwoJointQuorumsMeetInOldAndInNew(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sets := rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) ID { return ID(rapid.IntRange(0, 6).Draw(t, "id")) }), 1, 5, rapid.ID)
		replicas := Replicas{Old: sets.Draw(t, "old"), New: sets.Draw(t, "new")}
		a, b := rapid.Uint8().Draw(t, "a"), rapid.Uint8().Draw(t, "b")
		in := func(mask uint8) func(ID) bool { return func(id ID) bool { return mask>>id&1 == 1 } }
		if replicas.Quorum(in(a)) && replicas.Quorum(in(b)) && (!slices.ContainsFunc(replicas.Old, in(a&b)) || !slices.ContainsFunc(replicas.New, in(a&b))) {
			t.Fatal("two quorums miss each other")
		}
	})
}

func TestARosterRefusesWhatCannotWork(t *testing.T) {
	roster := mustFound(t, []Member{{ID: 1, Name: "a"}})
	spent := Roster{Number: 1, Members: roster.Members, NextLane: math.MaxUint16 + 1}
	joint, _ := roster.Change([]Member{{ID: 2, Name: "b"}}, nil)
	for what, change := range map[string]func() (Roster, error){
		"no members":       func() (Roster, error) { return roster.Change(nil, []ID{1}) },
		"a name twice":     func() (Roster, error) { return roster.Change([]Member{{ID: 2, Name: "a"}}, nil) },
		"no lane left":     func() (Roster, error) { return spent.Change([]Member{{ID: 2, Name: "b"}}, nil) },
		"a change at once": func() (Roster, error) { return joint.Change([]Member{{ID: 3, Name: "c"}}, nil) },
	} {
		if _, err := change(); err == nil {
			t.Errorf("%s was allowed", what)
		}
	}
}
