package register

import "errors"

// ErrUnknown means that an operation cannot tell whether it has taken effect.
var ErrUnknown = errors.New("a rival wrote over this write before it was confirmed")

// Operation is one write across all its rounds. It remembers what it has
// offered, so that it takes effect at most once.
type Operation struct {
	ID     uint64
	Change func(current Value) ([]byte, error)
	// Droppable means that the key's history may be deleted while the operation runs. Drops makes its value a tombstone.
	Droppable, Drops bool
	// LeastVersion is the lowest that a value of its own may have.
	LeastVersion uint64

	first      Value  // what it offered when the key had no value, if anything
	lowestEdit uint64 // the lowest version that it offered over a value, if any
}

// Offered reports whether the operation has planned a value of its own.
func (o *Operation) Offered() bool { return o.first.Version != 0 || o.lowestEdit != 0 }

// Plan is what a round does after its prepare phase.
type Plan struct {
	Value  Value // to be accepted
	Needed bool  // false if the outcome stands without an accept phase
	// The outcome, once Value is committed.
	Result  Value
	Refusal error
}

// Plan decides a round, given a majority's merged state and the highest version of their floors.
// The caller must then offer the plan's value if it is needed. It fails only with ErrUnknown.
func (o *Operation) Plan(seen State, floor uint64) (Plan, error) {
	current := seen.Latest()
	keep := Plan{Value: current, Needed: seen.Open(), Result: current}
	switch {
	case current.Version > 0 && current.Op == o.ID:
		return keep, nil
	case current.Version > 0 && current.Creator == o.ID:
		keep.Result = o.first
		return keep, nil
	case o.mayBeAncestor(current, floor):
		return Plan{}, ErrUnknown // applying it again would undo the later writes
	case !current.Live() && o.first.Version != 0:
		return Plan{Value: o.first, Needed: true, Result: o.first}, nil
	}
	data, refusal := o.Change(current)
	if refusal != nil {
		// What we offered before may linger on a minority. A higher ballot buries it.
		keep.Needed = keep.Needed || o.Offered()
		keep.Refusal = refusal
		return keep, nil
	}
	next := current.Next(o.ID, data)
	next.Version = max(next.Version, o.LeastVersion)
	if next.Dropped = o.Drops; !current.Live() {
		next.Version = max(next.Version, floor+1)
		o.first = next
	} else if o.lowestEdit == 0 || next.Version < o.lowestEdit {
		o.lowestEdit = next.Version
	}
	return Plan{Value: next, Needed: true, Result: next}, nil
}

// mayBeAncestor reports whether a value that the operation offered may have been committed, and since replaced.
func (o *Operation) mayBeAncestor(current Value, floor uint64) bool {
	switch {
	case o.lowestEdit != 0 && (o.lowestEdit < current.Version || !current.Live() && o.lowestEdit <= floor):
		return true
	case !o.Droppable || o.first.Version == 0:
		return false
	case current.Live():
		return current.Version > o.first.Version+1 // there is room for a tombstone between the two
	}
	return max(current.Version, floor) >= o.first.Version
}
