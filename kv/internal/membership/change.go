package membership

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// The ways in which Remove refuses.
var (
	ErrNoSuchMember = errors.New("no such member")
	ErrUnsafe       = errors.New("not safe")
)

type statuses = map[ring.ID]*wire.Status

// Remove decides a joint roster without the named member.
func (a *Agent) Remove(ctx context.Context, name string) error {
	for attempt := 0; ; attempt++ {
		view := a.Disk.View()
		named := func(member ring.Member) bool { return member.Name == name }
		i := slices.IndexFunc(view.Roster.Members, named)
		switch {
		case i < 0 && (attempt > 0 || slices.ContainsFunc(view.Roster.Old, named)):
			return nil
		case i < 0:
			return fmt.Errorf("%w: %q is not in the roster; `slugring cluster status` lists the names", ErrNoSuchMember, name)
		case view.Roster.Joint():
			return fmt.Errorf("%w: another change of the roster is running; try again when `slugring cluster status` shows it stable", ErrUnsafe)
		case len(view.Roster.Members) == 1:
			return fmt.Errorf("%w: %s is the only member, and its links would have nowhere to go", ErrUnsafe, name)
		}
		answered := a.Caller.Statuses(ctx, view, ring.IDs(view.Roster.Members))
		if a.Disk.View() != view {
			continue // we were behind, and the answers told us so
		}
		joint, err := propose(view, nil, []ring.ID{view.Roster.Members[i].ID}, answered)
		if err != nil {
			return err
		}
		if err := a.decide(ctx, view, joint); err != nil {
			return err
		}
	}
}

// propose returns a joint roster, unless the nodes that answered could not carry it through.
func propose(view *disk.View, add []ring.Member, remove []ring.ID, answered statuses) (ring.Roster, error) {
	joint, err := view.Roster.Change(add, remove)
	if err != nil {
		return joint, fmt.Errorf("%w: %w", ErrUnsafe, err)
	}
	up := func(id ring.ID) bool { return answered[id] != nil }
	feasible := ring.Majority(ring.IDs(joint.Old), up) && ring.Majority(ring.IDs(joint.Members), up)
	for _, replicas := range ring.NewTable(joint, view.Charter.Partitions, view.Charter.Replicas).Partitions {
		feasible = feasible && (!replicas.Changing() || replicas.Quorum(up))
		for _, id := range replicas.All[len(replicas.Old):] {
			if receiver, _ := ring.Find(joint.Members, id); answered[id].GetDiskLow() {
				return joint, fmt.Errorf("%w: %s is low on disk, and would have to take more links. Free some space or add a node first", ErrUnsafe, receiver.Name)
			}
		}
	}
	if feasible {
		return joint, nil
	}
	var down []string
	for _, member := range joint.Everyone() {
		if !up(member.ID) {
			down = append(down, member.Name+" is down")
		}
	}
	return joint, fmt.Errorf("%w: %s, so the members, or the replicas of some links, would lack a live majority. Start or remove what is down first; "+
		"if a majority is gone for good, use `slugring restore` into a new cluster", ErrUnsafe, strings.Join(down, ", "))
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
