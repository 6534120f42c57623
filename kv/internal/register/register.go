// Package register is the logic of one CASPaxos register (Rystsov,
// arXiv:1802.07000), with no disk or network. It imports nothing of this module.
package register

// Ballot orders proposals. The zero ballot is below all, and stands for none.
type Ballot struct {
	Round    uint64
	Proposer uint64 // new at every boot, so that a restart cannot reuse a ballot
}

// Fast returns the lowest ballot. It needs no prepare phase, and belongs to the
// one node that may claim the key.
func Fast() Ballot { return Ballot{Round: 1} }

// less reports whether b is below other.
func (b Ballot) less(other Ballot) bool {
	return b.Round < other.Round || b.Round == other.Round && b.Proposer < other.Proposer
}

// Value is one state of a register. Version 0 stands for none. Committed values
// form one chain, so among them a version names a value.
type Value struct {
	Version uint64
	Op      uint64 // the operation that wrote it
	Creator uint64 // the operation that wrote the key's first value, or the first since a drop
	Data    []byte
	Dropped bool // it is a tombstone: the key has no value, and its register is to be deleted
}

// Live reports whether there is a value that the application can see.
func (v Value) Live() bool { return v.Version > 0 && !v.Dropped }

// Next returns the value that an operation writes over v.
func (v Value) Next(op uint64, data []byte) Value {
	if !v.Live() {
		v.Creator = op
	}
	return Value{Version: v.Version + 1, Op: op, Creator: v.Creator, Data: data}
}

// State is what a replica stores for a key.
type State struct {
	Promised, Accepted Ballot
	// Pending is the value of the accepted ballot, kept only while it is newer
	// than Committed: a round would build on Committed otherwise.
	Pending   Value
	Committed Value
}

// Empty reports whether the replica holds nothing for the key, not even a promise.
func (s State) Empty() bool { return s.Promised == Ballot{} && s.Committed.Version == 0 }

// Open reports whether a value is accepted but not known to be committed.
func (s State) Open() bool { return s.Pending.Version != 0 }

// Latest returns the value that a round builds on, given a majority's merged state.
func (s State) Latest() Value {
	if s.Open() {
		return s.Pending
	}
	return s.Committed
}

// Prepare promises to take no ballot below the given one.
func (s State) Prepare(ballot Ballot) (State, bool) {
	if !s.Promised.less(ballot) {
		return s, false
	}
	s.Promised = ballot
	return s, true
}

// Accept takes a value, unless a higher ballot was promised.
func (s State) Accept(ballot Ballot, value Value) (State, bool) {
	if ballot.less(s.Promised) || ballot == Fast() && !s.Empty() {
		return s, false
	}
	s.Promised, s.Accepted, s.Pending = ballot, ballot, value
	return s.Commit(s.Committed), true
}

// Commit learns that a majority accepted a value.
func (s State) Commit(value Value) State {
	if value.Version > s.Committed.Version {
		s.Committed = value
	}
	if s.Pending.Version <= s.Committed.Version {
		s.Pending = Value{}
	}
	return s
}

// Merge combines two replicas' states by highest ballot. The promise comes
// along, or a new replica could accept what the old one promised to refuse. The
// same ballot on both sides commits nothing: one may be a copy of the other.
func (s State) Merge(other State) State {
	if s.Promised.less(other.Promised) {
		s.Promised = other.Promised
	}
	if s.Accepted.less(other.Accepted) {
		s.Accepted, s.Pending = other.Accepted, other.Pending
	}
	return s.Commit(other.Committed)
}
