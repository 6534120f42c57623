package ring

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryForcedQuorumMeetsEveryWriteThatASurvivorHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := mustFound(t, drawMembers(t, 2, 7, []string{"", "x", "y"}))
		copies := rapid.IntRange(1, 5).Draw(t, "copies")
		gone := rapid.SliceOfNDistinct(rapid.SampledFrom(IDs(before.Members)), 1, len(before.Members)-1, rapid.ID[ID]).Draw(t, "gone")
		forced, err := before.Force(gone, 1)
		if err != nil || !forced.Forced() || forced.Finish().Forced() || forced.Finish().Epoch() != 1 || forced.Sequence() != before.Sequence()+1 {
			t.Fatalf("got %+v, %v", forced, err)
		}
		old, table := NewTable(before, 2, copies), NewTable(forced, 2, copies)
		subset := func(bits int) func(ID) bool { return func(id ID) bool { return bits>>(id-1)&1 == 1 } }
		for partition, replicas := range table.Partitions {
			if !replicas.Quorum(func(id ID) bool { return !forced.WritesOff(id) }) {
				t.Fatalf("%+v needs a node that is gone", replicas)
			}
			for wrote := range 1 << len(before.Members) {
				holds := func(id ID) bool { return subset(wrote)(id) && old.Holds(id, partition) && !forced.WritesOff(id) }
				if !old.Partitions[partition].Quorum(subset(wrote)) || !slices.ContainsFunc(IDs(before.Members), holds) {
					continue
				}
				if replicas.Quorum(func(id ID) bool { return !holds(id) && !forced.WritesOff(id) }) {
					t.Fatalf("a quorum of %+v can miss a write on %b", replicas, wrote)
				}
			}
		}
	})
}

func TestTheNumberOfReplicasFollowsItsSideOfAChange(t *testing.T) {
	joint, err := mustFound(t, []Member{{ID: 1, Name: "a"}, {ID: 2, Name: "b"}, {ID: 3, Name: "c"}, {ID: 4, Name: "d"}, {ID: 5, Name: "e"}}).Change(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	joint.Copies = 4
	forced, _ := joint.Force([]ID{5}, 1)
	for want, roster := range map[[2]int]Roster{{3, 4}: joint, {4, 4}: joint.Finish(), {3, 3}: joint.Abort()} {
		if got := NewTable(roster, 1, 3).Partitions[0]; [2]int{len(got.Old), len(got.New)} != want {
			t.Errorf("%+v places %+v", roster, got)
		}
	}
	if got := NewTable(forced, 1, 3).Partitions[0]; len(got.New) != 3 {
		t.Errorf("a forced removal kept the change that it undoes: %+v", got)
	}
}
