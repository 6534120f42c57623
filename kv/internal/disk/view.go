package disk

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// Limits on what a cluster is founded with.
const (
	maxPartitions = 1 << 15
	MaxReplicas   = 9
)

// Identity is what a data directory knows of its own node.
type Identity struct {
	ID   ring.ID `json:"id"`
	Boot uint64  `json:"boot"`
	// Vote is the founding that this node has agreed to, while it is empty.
	Vote    Vote `json:"vote,omitzero"`
	Removed bool `json:"removed,omitempty"`
	// Replaced means that it was Removed because another node took its name.
	Replaced bool `json:"replaced,omitempty"`
	// WrittenOff means that it was Removed by force. It keeps its last roster and its data, for a restore.
	WrittenOff bool `json:"writtenOff,omitempty"`
	// Pledge is the forced roster that this node has agreed to, until it stores another roster.
	Pledge *ring.Roster `json:"pledge,omitempty"`
}

// Vote names one attempt to found a cluster.
type Vote struct {
	Proposer ring.ID `json:"proposer"`
	Cluster  ring.ID `json:"cluster"`
}

// Charter is what is fixed when a cluster is founded.
type Charter struct {
	Cluster    ring.ID `json:"cluster"`
	Partitions int     `json:"partitions"`
	Replicas   int     `json:"replicas"`
	Settings   []byte  `json:"settings"`
	// Founded is in Unix milliseconds, by the founder's clock. The first release keeps none, so 0 is long ago.
	Founded int64 `json:"founded,omitempty"`
}

// Validate refuses a charter that placement cannot work with.
func (c Charter) Validate() error {
	switch {
	case c.Cluster == 0:
		return errors.New("the charter names no cluster")
	case c.Partitions < 1 || c.Partitions > maxPartitions:
		return fmt.Errorf("partitions must be from 1 to %d, not %d", maxPartitions, c.Partitions)
	case c.Replicas < 1 || c.Replicas > MaxReplicas:
		return fmt.Errorf("--replicas must be from 1 to %d, not %d", MaxReplicas, c.Replicas)
	}
	return nil
}

// View is who this node is and which cluster it is in. It is never changed in place.
type View struct {
	Self    Identity    `json:"self"`
	Charter Charter     `json:"charter,omitzero"`
	Roster  ring.Roster `json:"roster,omitzero"`
	Table   *ring.Table `json:"-"` // nil while the node is empty

	shared   map[ring.ID][]int // see SharedWith
	outdated chan struct{}
}

// place sets the table, which is slow to compute.
func (v *View) place() {
	v.Table, v.shared = ring.NewTable(v.Roster, v.Charter.Partitions, v.Charter.Replicas), map[ring.ID][]int{}
	for partition, replicas := range v.Table.Partitions {
		if slices.Contains(replicas.Old, v.Self.ID) {
			for _, id := range replicas.Old {
				v.shared[id] = append(v.shared[id], partition)
			}
		}
	}
}

// SharedWith returns the partitions of which both this node and another, or this node itself, are old replicas. The caller must not change them.
func (v *View) SharedWith(other ring.ID) []int { return v.shared[other] }

// Outdated is closed once Disk.View returns a later view.
func (v *View) Outdated() <-chan struct{} { return v.outdated }

// Empty reports whether the node has no cluster yet.
func (v *View) Empty() bool { return v.Table == nil }

// Admitted reports whether the node is a member, and not just joining.
func (v *View) Admitted() bool {
	_, found := ring.Find(v.Roster.Voters(), v.Self.ID)
	return found
}

// Copies returns how many replicas a partition has, once there are that many members and any change has ended.
func (v *View) Copies() int { return cmp.Or(v.Roster.Copies, v.Charter.Replicas) }

// Holds reports whether this node is an old or a new replica of a partition.
func (v *View) Holds(partition int) bool { return !v.Empty() && v.Table.Holds(v.Self.ID, partition) }

// Replicas returns who holds the register of a key, which may be wire.RosterKey.
func (v *View) Replicas(key string) ring.Replicas {
	if key == wire.RosterKey {
		return ring.Unchanging(ring.IDs(v.Roster.Voters()))
	}
	return v.Table.Partitions[v.Table.Partition(key)]
}

// NewID returns a random id that is not 0.
func NewID() ring.ID { return ring.ID(rand.Uint64() | 1) }

// View returns the node's synced view. It takes no lock.
func (d *Disk) View() *View { return d.view.Load() }

// Still reports whether all that was read since View returned view was read
// under its roster. A later roster may have dropped the partition, and the read
// would pass that off as "no such key".
func (d *Disk) Still(view *View) bool { return d.fence.Load() == view.Roster.Number }

func (d *Disk) load() error {
	view := &View{Self: Identity{ID: NewID()}, outdated: make(chan struct{})}
	stored, err := d.get([]byte(viewKey), true)
	if err != nil {
		return err
	}
	if stored != nil {
		if err := json.Unmarshal(stored, view); err != nil {
			return err
		}
	}
	if view.Charter.Cluster != 0 {
		if err := errors.Join(view.Charter.Validate(), view.Roster.Validate()); err != nil {
			return err
		}
		view.place()
	}
	if level := view.Roster.Level(); level > d.options.Level { // FORMAT was replaced
		return fmt.Errorf("its cluster is at level %d, and this release supports level %d. Run a newer slugring", level, d.options.Level)
	}
	view.Self.Boot++
	d.view.Store(view)
	d.fence.Store(view.Roster.Number)
	if d.options.ReadOnly {
		return nil // a restore needs no summaries, so damage to them must not stop it
	}
	if err := errors.Join(d.loadSummaries(), d.loadFloors()); err != nil {
		return err
	}
	d.filter.skipEmpty(d.summaries)
	progress, err := decodeRebuild(d.get([]byte(rebuildKey), true))
	if err != nil {
		return err
	}
	d.indexLevel.Store(int64(progress.Built))
	mark, err := d.get([]byte(garbageKey), true)
	if err != nil {
		return err
	}
	d.garbage.Store(uint64(len(mark)))
	return d.db.Set([]byte(viewKey), view.encode(), pebble.Sync)
}

func (v *View) encode() []byte {
	encoded, _ := json.Marshal(v) // a View always encodes
	return encoded
}

// SwapVote syncs an empty node's vote, if it still is the old one, and reports whether it now is the new.
func (d *Disk) SwapVote(old, vote Vote) (swapped bool, err error) {
	err = d.Write(true, func(txn *Txn) error {
		view := *txn.view
		if view.Empty() && view.Self.Vote == old {
			view.Self.Vote = vote
			txn.setView(&view)
		}
		swapped = view.Empty() && view.Self.Vote == vote
		return nil
	})
	return swapped, err
}

// Adopt syncs a decided roster, unless the node has one as new. It queues behind
// the writes made under the old roster, and all later ones see the new.
func (d *Disk) Adopt(charter Charter, roster ring.Roster) error {
	return d.AdoptFrom(0, charter, roster)
}

// AdoptFrom is Adopt for a roster that a known node has stored.
func (d *Disk) AdoptFrom(source ring.ID, charter Charter, roster ring.Roster) error {
	// Every call in flight hears of a new roster at once, and its table is slow to compute.
	d.adopting <- struct{}{}
	defer func() { <-d.adopting }()
	if roster.Number <= d.View().Roster.Number {
		return nil
	}
	if err := errors.Join(charter.Validate(), roster.Validate()); err != nil {
		return err
	}
	if err := d.checkEpoch(source, roster); err != nil {
		return err
	}
	// The format rises before the roster is stored and falls after, so no crash leaves it below the level.
	if err := d.setFormat(max(roster.Level(), d.Format())); err != nil {
		return err
	}
	if err := d.storeRoster(charter, roster); err != nil {
		return err
	}
	return d.setFormat(roster.Level())
}

func (d *Disk) storeRoster(charter Charter, roster ring.Roster) error {
	view := &View{Self: d.View().Self, Charter: charter, Roster: roster}
	view.place()
	return d.Write(true, func(txn *Txn) error {
		old := txn.view
		if !old.Empty() && old.Charter.Cluster != charter.Cluster {
			return ring.ErrOtherCluster
		}
		if roster.Number <= old.Roster.Number {
			return nil
		}
		view.Self = old.Self
		_, listed := ring.Find(roster.Everyone(), view.Self.ID)
		if was, admitted := ring.Find(old.Roster.Voters(), view.Self.ID); admitted && !listed {
			view.Self.Removed = true
			view.Self.Replaced = slices.ContainsFunc(roster.Members, func(member ring.Member) bool { return member.Name == was.Name })
		}
		view.Self.Vote, view.Self.Pledge = Vote{}, nil
		d.fence.Store(roster.Number)
		txn.setView(view)
		txn.delete([]byte(rosterRegisterKey))
		if old.Empty() && roster.Level() > 1 {
			txn.setRebuild(rebuild{Built: roster.Level()})
		}
		// In this batch, not later: by then a newer roster may have given the partition back.
		for partition := range view.Table.Partitions {
			if old.Holds(partition) && !view.Holds(partition) {
				txn.drop(partition)
			}
		}
		return nil
	})
}
