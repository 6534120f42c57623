// Package ring says who holds what: the agreed roster, the placement that
// follows from it, and the gossip that finds nodes and tells which look alive.
// It imports no other package of this module.
package ring

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// ID identifies a data directory for life. A wiped node has a new one.
type ID uint64

func (id ID) String() string { return fmt.Sprintf("%016x", uint64(id)) }

// Member is a node in a roster.
type Member struct {
	ID   ID     `json:"id"`
	Name string `json:"name"`
	Zone string `json:"zone,omitempty"`
	Lane uint16 `json:"lane"`
}

// Roster is one agreed list of members. It is never changed in place.
type Roster struct {
	// Number orders rosters. Its upper half is the Epoch, and its lower half the Sequence.
	Number  uint64   `json:"number"`
	Members []Member `json:"members"`
	// Old holds the members from before the change, while the roster is joint.
	Old      []Member `json:"old,omitempty"`
	NextLane uint32   `json:"nextLane"`
	// Rises is the level less one, so that a roster of the first release, which has none, is at level 1.
	Rises int `json:"rises,omitempty"`

	// The fields below come with level 2.

	// Copies and OldCopies are the numbers of replicas among Members and among Old. 0 is the number at founding.
	Copies    int `json:"copies,omitempty"`
	OldCopies int `json:"oldCopies,omitempty"`
	// WrittenOff are the latest nodes that were removed by force, oldest first.
	WrittenOff []ID `json:"writtenOff,omitempty"`
}

// Level names the formats that every member can read. It never falls.
func (r Roster) Level() int { return r.Rises + 1 }

// AtLevel returns the roster that follows a stable one with the same members, at a level.
func (r Roster) AtLevel(level int) Roster {
	r.Number, r.Rises = r.Number+1, level-1
	return r
}

// Found returns a cluster's first roster, giving each founder a lane.
func Found(founders []Member) (Roster, error) {
	return Roster{}.Change(founders, nil)
}

// Joint reports whether a change is under way.
func (r Roster) Joint() bool { return len(r.Old) > 0 }

// Voters returns the members that decide the next roster.
func (r Roster) Voters() []Member {
	if r.Joint() && !r.Forced() {
		return r.Old
	}
	return r.Members
}

// Everyone returns the members, then those that are leaving.
func (r Roster) Everyone() []Member {
	everyone := slices.Clone(r.Members)
	for _, member := range r.Old {
		if _, stays := Find(r.Members, member.ID); !stays {
			everyone = append(everyone, member)
		}
	}
	return everyone
}

// Change returns the joint roster that adds and removes members, giving each
// joiner a lane that nobody has had.
func (r Roster) Change(add []Member, remove []ID) (Roster, error) {
	if r.Joint() {
		return Roster{}, errors.New("another change of the roster is still running")
	}
	next := r.stable(nil, r.Copies)
	next.Old, next.OldCopies = r.Members, r.Copies
	for _, member := range r.Members {
		if !slices.Contains(remove, member.ID) {
			next.Members = append(next.Members, member)
		}
	}
	for _, member := range add {
		if next.NextLane > math.MaxUint16 {
			return Roster{}, errors.New("all 65,536 lanes have been used; restore a backup into a new cluster")
		}
		member.Lane = uint16(next.NextLane)
		next.NextLane++
		next.Members = append(next.Members, member)
	}
	return next, next.Validate()
}

// Finish returns the stable roster that completes a joint one.
func (r Roster) Finish() Roster { return r.stable(r.Members, r.Copies) }

// Abort returns the stable roster that undoes a joint one. The joiners' lanes
// stay used: they may have drawn slugs from them. A Forced roster cannot be undone.
func (r Roster) Abort() Roster { return r.stable(r.Old, r.OldCopies) }

func (r Roster) stable(members []Member, copies int) Roster {
	r.Number, r.Members, r.Copies, r.Old, r.OldCopies = r.Number+1, members, copies, nil, 0
	return r
}

// Validate refuses a roster that placement cannot work with.
func (r Roster) Validate() error {
	if len(r.Members) == 0 {
		return errors.New("a cluster needs at least one member")
	}
	if r.Level() < 1 {
		return fmt.Errorf("there is no level %d", r.Level())
	}
	if min(r.Copies, r.OldCopies) < 0 {
		return errors.New("the number of replicas is negative")
	}
	for _, members := range [][]Member{r.Members, r.Old} {
		for i, member := range members {
			clashes := func(other Member) bool { return other.Name == member.Name || other.ID == member.ID }
			if member.Name == "" || slices.ContainsFunc(members[:i], clashes) {
				return fmt.Errorf("the name %q is empty or in use", member.Name)
			}
		}
	}
	return nil
}

// Find returns the member that has an id.
func Find(members []Member, id ID) (Member, bool) {
	i := slices.IndexFunc(members, func(member Member) bool { return member.ID == id })
	if i < 0 {
		return Member{}, false
	}
	return members[i], true
}

// IDs returns the members' ids, in order.
func IDs(members []Member) []ID {
	ids := make([]ID, len(members))
	for i, member := range members {
		ids[i] = member.ID
	}
	return ids
}
