package ring

import (
	"math"
	"slices"
)

const (
	sequenceBits = 32
	// maxWrittenOff bounds the list in a roster. A node that has left it is still kept out by its epoch.
	maxWrittenOff = 256
	// skippedLanes are left for the nodes that those written off may have admitted unseen.
	skippedLanes = 64
)

// EpochOf returns the epoch of a roster's number.
func EpochOf(number uint64) uint64 { return number >> sequenceBits }

// Epoch rises with each forced removal. As the upper half of Number, it puts a roster above
// any that the nodes which were written off can decide among themselves.
func (r Roster) Epoch() uint64 { return EpochOf(r.Number) }

// Sequence counts the rosters, across epochs. It is the number that operators see.
func (r Roster) Sequence() uint64 { return r.Number & (1<<sequenceBits - 1) }

// WritesOff reports whether a node was removed by force.
func (r Roster) WritesOff(id ID) bool { return slices.Contains(r.WrittenOff, id) }

// Forced reports whether the roster is the joint one of a forced removal.
func (r Roster) Forced() bool {
	return len(r.WrittenOff) > 0 && slices.ContainsFunc(r.Old, func(member Member) bool { return r.WritesOff(member.ID) })
}

// Force returns the joint roster that writes nodes off, in a later epoch. It undoes
// a change that is under way, unless that is forced too.
func (r Roster) Force(gone []ID, epoch uint64) (Roster, error) {
	next := r.stable(nil, r.Copies)
	next.Old = r.Members
	if r.Joint() {
		next.Old, next.Copies = r.Old, r.OldCopies
	}
	next.Number, next.OldCopies = epoch<<sequenceBits|next.Sequence(), next.Copies
	next.NextLane = min(r.NextLane+skippedLanes, math.MaxUint16+1)
	next.WrittenOff = slices.Clone(r.WrittenOff[max(0, len(r.WrittenOff)-maxWrittenOff):])
	for _, id := range slices.Sorted(slices.Values(gone)) {
		if !next.WritesOff(id) {
			next.WrittenOff = append(next.WrittenOff, id)
		}
	}
	next.Members = slices.DeleteFunc(slices.Clone(next.Old), func(member Member) bool { return next.WritesOff(member.ID) })
	return next, next.Validate()
}

// salvaged returns the replicas of a partition under a forced roster. Where those written off were needed for a
// majority, any one copy may be the only one of a write. So every node that could hold one takes part in every quorum.
func (r Replicas) salvaged(roster Roster) Replicas {
	survives := func(id ID) bool { return !roster.WritesOff(id) }
	if Majority(r.Old, survives) {
		return r
	}
	left := slices.DeleteFunc(slices.Clone(r.All), roster.WritesOff)
	return Replicas{Old: left, New: r.New, All: left, Unanimous: true}
}
