package register

// Floor stands for all the registers that a replica has deleted from a partition: none of them had
// a higher ballot or version. New ballots and versions start above it, and late messages below it are refused.
type Floor struct{ Round, Version uint64 }

// Merge returns the floor that stands for both.
func (f Floor) Merge(other Floor) Floor {
	return Floor{max(f.Round, other.Round), max(f.Version, other.Version)}
}

// Absent returns the state of a key that has no record. It holds the promises of the deleted ones, and
// no value: the replica may just have missed the key's writes, so absence must lose to every version.
func (f Floor) Absent() State {
	if f.Round == 0 {
		return State{}
	}
	return State{Promised: Ballot{Round: f.Round + 1}}
}

// IsAbsent reports whether a state says no more than Absent does.
func (f Floor) IsAbsent(s State) bool {
	return s.Promised == f.Absent().Promised && s.Accepted == Ballot{} && s.Committed.Version == 0
}

// Allows reports whether a ballot may be promised. It applies to keys that have a record
// too: a new replica may have made one before it inherited the floor.
func (f Floor) Allows(ballot Ballot) bool { return ballot.Round > f.Round }

// MayPredate reports whether a commit may be from before the key was dropped. Ignoring a commit is always safe.
func (f Floor) MayPredate(s State, committed Value) bool {
	awaited := s.Pending.Version == committed.Version && s.Pending.Op == committed.Op
	return committed.Version <= f.Version && !s.Committed.Live() && !awaited
}

// Forgettable reports whether a register holds no value, and no round has touched it since it accepted a ballot.
// A later ballot may be all that keeps a refused write on another replica from winning.
func (s State) Forgettable(ballot Ballot) bool {
	return s.Promised == ballot && s.Accepted == ballot && !s.Open() && !s.Committed.Live()
}
