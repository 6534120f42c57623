package disk

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/slugring/slugring/ring"
)

// ForcingLevel is the level from which nodes can be written off, and the number of replicas changed.
const ForcingLevel = 2

var (
	// ErrWrittenOff is why a node that was removed by force does nothing.
	ErrWrittenOff = errors.New("this node was written off by `slugring cluster remove --force`, and cannot be a member again. Its data is kept: " +
		"`slugring restore DIR --merge` adds the links that the cluster lacks. To use the machine again, start it with an empty --data-dir")
	// ErrFenced means that a roster comes from nodes that this one has written off, or has pledged to.
	ErrFenced = errors.New("that roster is from before a forced removal")
)

// Pledge syncs a promise to take no roster that would undo a forced one, which must follow the node's own. No majority
// decides that roster: it stands once all its members have pledged. A later epoch that writes off no fewer may replace the pledge.
func (d *Disk) Pledge(under uint64, forced ring.Roster) error {
	d.adopting <- struct{}{}
	defer func() { <-d.adopting }()
	return d.Write(true, func(txn *Txn) error {
		view := *txn.view
		_, member := ring.Find(forced.Members, view.Self.ID)
		switch held := view.Self.Pledge; {
		case view.Self.WrittenOff:
			return ErrWrittenOff
		case view.Roster.Number != under || !member || forced.Epoch() <= view.Roster.Epoch() || view.Roster.Level() < ForcingLevel:
			return errors.New("that roster cannot follow this node's")
		case held != nil && reflect.DeepEqual(*held, forced):
			return nil
		case held != nil && (forced.Epoch() <= held.Epoch() || slices.ContainsFunc(held.WrittenOff, func(id ring.ID) bool { return !forced.WritesOff(id) })):
			return errors.New("this node has pledged itself to another forced removal")
		}
		view.Self.Pledge = &forced
		txn.setView(&view)
		return nil
	})
}

// checkEpoch refuses a roster that this node must not store, and records that the node is written off if the roster says so.
// It needs the adopting token.
func (d *Disk) checkEpoch(source ring.ID, roster ring.Roster) error {
	view := d.View()
	if view.Self.WrittenOff {
		return ErrWrittenOff
	}
	// Both sides of a cut may have forced the other out. They are two clusters then.
	if slices.ContainsFunc(roster.Members, func(member ring.Member) bool { return view.Roster.WritesOff(member.ID) }) {
		return ErrFenced
	}
	// A member of the pledged roster that has moved on can never pledge, so that roster will never stand.
	if pledge := view.Self.Pledge; pledge != nil && roster.Epoch() < pledge.Epoch() {
		if _, releases := ring.Find(pledge.Members, source); !releases {
			return ErrFenced
		}
	}
	_, listed := ring.Find(roster.Everyone(), view.Self.ID)
	if view.Empty() || !roster.WritesOff(view.Self.ID) && (listed || !view.Admitted() || roster.Epoch() == view.Roster.Epoch()) {
		return nil
	}
	if err := d.Write(true, func(txn *Txn) error {
		ended := *txn.view
		ended.Self.Removed, ended.Self.WrittenOff, ended.Self.Pledge = true, true, nil
		txn.setView(&ended)
		return nil
	}); err != nil {
		return fmt.Errorf("record that this node was written off: %w", err)
	}
	return ErrWrittenOff
}
