package register

import "errors"

// ErrUnknown means that an operation cannot tell whether it has taken effect.
var ErrUnknown = errors.New("a rival wrote over this write before it was confirmed")

// Operation is one write across all its rounds. It remembers what it has
// offered, so that it takes effect at most once.
type Operation struct {
	ID     uint64
	Change func(current Value) ([]byte, error)

	first      Value  // the version 1 that it offered, if any
	lowestEdit uint64 // the lowest later version that it offered, if any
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

// Plan decides a round, given a majority's merged state. The caller must then offer
// the plan's value if it is needed. It fails only with ErrUnknown.
func (o *Operation) Plan(seen State) (Plan, error) {
	current := seen.Latest()
	keep := Plan{Value: current, Needed: seen.Open(), Result: current}
	switch {
	case current.Version > 0 && current.Op == o.ID:
		return keep, nil
	case current.Version > 0 && current.Creator == o.ID:
		keep.Result = o.first
		return keep, nil
	case o.lowestEdit != 0 && o.lowestEdit < current.Version:
		// Our edit may be an ancestor of current, and applying it again would undo the later ones.
		return Plan{}, ErrUnknown
	case current.Version == 0 && o.first.Version != 0:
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
	if next.Version == 1 {
		o.first = next
	} else if o.lowestEdit == 0 || next.Version < o.lowestEdit {
		o.lowestEdit = next.Version
	}
	return Plan{Value: next, Needed: true, Result: next}, nil
}
