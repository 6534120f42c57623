package membership

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// The ways in which Change and Force refuse.
var (
	ErrNoSuchMember = errors.New("no such member")
	ErrUnsafe       = errors.New("not safe")
)

type statuses = map[ring.ID]*wire.Status

// Change is an operator's change of the roster.
type Change struct {
	Remove []string          // names
	Zones  map[string]string // by name
	Copies int               // 0 keeps the number
}

// Change decides a joint roster with the change, unless the roster has it already.
func (a *Agent) Change(ctx context.Context, change Change) error {
	for decided := false; ; {
		view := a.Disk.View()
		known := slices.Collect(maps.Keys(change.Zones))
		if !decided {
			known = append(known, change.Remove...)
		}
		if _, err := find(view.Roster.Everyone(), known); err != nil {
			return err
		}
		members, copies := change.apply(view)
		switch {
		case slices.Equal(members, view.Roster.Members) && copies == view.Copies():
			if decided || !view.Roster.Joint() || view.Roster.Forced() || len(change.Remove) == 0 {
				return nil
			}
			// The removal is under way, but may have lost its majority since.
			answered := a.Caller.Statuses(ctx, view, ring.IDs(view.Roster.Everyone()))
			if decided = a.Disk.View() != view; !decided {
				return checkFeasible(view, view.Roster, answered)
			}
			continue
		case view.Roster.Joint():
			return fmt.Errorf("%w: another change of the roster is running; try again when `slugring cluster status` shows it stable", ErrUnsafe)
		case len(members) == 0 && len(view.Roster.Members) == 1:
			return fmt.Errorf("%w: %s is the only member, and its links would have nowhere to go", ErrUnsafe, change.Remove[0])
		case len(members) == 0:
			return fmt.Errorf("%w: those are all the members, and their links would have nowhere to go", ErrUnsafe)
		}
		answered := a.Caller.Statuses(ctx, view, ring.IDs(view.Roster.Members))
		if a.Disk.View() != view {
			decided = true
			continue // we were behind, and the answers told us so
		}
		joint, err := view.Roster.Change(nil, nil)
		if err != nil {
			return err
		}
		if joint.Members = members; copies != view.Copies() {
			joint.Copies = copies
		}
		if err := checkFeasible(view, joint, answered); err != nil {
			return err
		}
		if err := a.decide(ctx, view, joint); err != nil {
			return err
		}
		decided = true
	}
}

func (c Change) apply(view *disk.View) (members []ring.Member, copies int) {
	for _, member := range view.Roster.Members {
		if zone, moves := c.Zones[member.Name]; moves {
			member.Zone = zone
		}
		if !slices.Contains(c.Remove, member.Name) {
			members = append(members, member)
		}
	}
	return members, cmp.Or(c.Copies, view.Copies())
}

// find returns the ids of the members that have the names.
func find(members []ring.Member, names []string) (ids []ring.ID, _ error) {
	for _, name := range names {
		before := len(ids)
		for _, member := range members { // during a replacement, two have the name
			if member.Name == name {
				ids = append(ids, member.ID)
			}
		}
		if len(ids) == before {
			return nil, fmt.Errorf("%w: %.100q is not in the roster; `slugring cluster status` lists the names", ErrNoSuchMember, name)
		}
	}
	return ids, nil
}

func namesOf(members []ring.Member, matches func(ring.ID) bool) (names []string) {
	for _, member := range members {
		if matches(member.ID) {
			names = append(names, member.Name)
		}
	}
	slices.Sort(names)
	return names
}

// propose returns a joint roster, unless the nodes that answered could not carry it through.
func propose(view *disk.View, add []ring.Member, remove []ring.ID, answered statuses) (ring.Roster, error) {
	joint, err := view.Roster.Change(add, remove)
	if err != nil {
		return joint, fmt.Errorf("%w: %w", ErrUnsafe, err)
	}
	return joint, checkFeasible(view, joint, answered)
}

func checkFeasible(view *disk.View, joint ring.Roster, answered statuses) error {
	up := func(id ring.ID) bool { return answered[id] != nil }
	feasible := ring.Majority(ring.IDs(joint.Old), up) && ring.Majority(ring.IDs(joint.Members), up)
	for _, replicas := range ring.NewTable(joint, view.Charter.Partitions, view.Charter.Replicas).Partitions {
		feasible = feasible && (!replicas.Changing() || replicas.Quorum(up))
		for _, id := range replicas.All[len(replicas.Old):] {
			if receiver, _ := ring.Find(joint.Members, id); answered[id].GetDiskLow() {
				return fmt.Errorf("%w: %s is low on disk, and would have to take more links. Free some space or add a node first", ErrUnsafe, receiver.Name)
			}
		}
	}
	if feasible {
		return nil
	}
	var down []string
	for _, member := range joint.Everyone() {
		if !up(member.ID) {
			down = append(down, member.Name+" is down")
		}
	}
	return fmt.Errorf("%w: %s, so the members, or the replicas of some links, would lack a live majority. Start or remove what is down first; "+
		"if a majority is gone for good, use `slugring cluster remove --force`", ErrUnsafe, strings.Join(down, ", "))
}

// finishProposal decides a roster that this node accepted and whose proposer gave up or crashed.
// Left open, it would win over the next proposal, however much later that came.
func (a *Agent) finishProposal(ctx context.Context, view *disk.View) {
	state, err := a.Disk.Register(view, wire.RosterKey)
	open := err == nil && state.Latest().Version > 0 && a.Disk.Still(view)
	if !a.waited(open, &a.dueAt, a.slot()+a.headStart(view)) { // the first slot is its proposer's
		return
	}
	if next, err := wire.DecodeRoster(state.Latest().Data); err == nil {
		_ = a.decide(ctx, view, next) // if it fails, it is still open next time
	}
}

// decide commits the next roster, and tells all whom it concerns.
func (a *Agent) decide(ctx context.Context, view *disk.View, next ring.Roster) error {
	if err := a.Caller.Decide(ctx, view, next); err != nil {
		return err
	}
	decided := a.Disk.View()
	concerned := ring.IDs(slices.Concat(view.Roster.Everyone(), decided.Roster.Everyone()))
	slices.Sort(concerned)
	a.Caller.Statuses(ctx, decided, slices.Compact(concerned))
	return nil
}

// handedOver reports whether a majority of the members have stored the roster that this node is not in.
// Until then they may need its vote to decide that roster again.
func (a *Agent) handedOver(ctx context.Context, view *disk.View) bool {
	members := ring.IDs(view.Roster.Voters())
	answered := a.Caller.Statuses(ctx, view, members)
	return ring.Majority(members, func(id ring.ID) bool { return answered[id] != nil })
}
