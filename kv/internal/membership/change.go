package membership

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// gatherJoiners is how long a joiner waits for others, so that data moves once for all of them.
const gatherJoiners = time.Second

// The ways in which Remove refuses.
var (
	ErrNoSuchMember = errors.New("no such member")
	ErrUnsafe       = errors.New("not safe")
)

type statuses = map[ring.ID]*wire.Status

// seekAdmission proposes a roster with this node and every other joiner in it, and says what it waits for.
func (a *Agent) seekAdmission(ctx context.Context, view *disk.View) string {
	if a.Clock.Now().Sub(a.seenAt) < gatherJoiners {
		return "admission"
	}
	candidates := []ring.Member{a.Self}
	for _, other := range a.Network.Peers() {
		if _, member := ring.Find(view.Roster.Members, other.ID); !member && other.ID != a.Self.ID {
			candidates = append(candidates, ring.Member{ID: other.ID, Name: other.Name, Zone: other.Zone})
		}
	}
	// Only nodes of this cluster answer.
	answered := a.Caller.Statuses(ctx, view, ring.IDs(slices.Concat(view.Roster.Members, candidates)))
	var add []ring.Member
	var remove []ring.ID
	for _, candidate := range candidates {
		replaced, obstacle := a.obstacle(view, candidate, add, answered)
		if obstacle == "" {
			add, remove = append(add, candidate), append(remove, replaced...)
		} else if candidate.ID == a.Self.ID {
			return obstacle
		}
	}
	if err := a.begin(ctx, view, add, remove, answered); err != nil {
		return "admission: " + err.Error()
	}
	return "admission"
}

// obstacle says what a candidate must wait for, or else which dead member it replaces.
func (a *Agent) obstacle(view *disk.View, candidate ring.Member, added []ring.Member, answered statuses) (replaced []ring.ID, waiting string) {
	sameName := func(member ring.Member) bool { return member.Name == candidate.Name }
	if status := answered[candidate.ID]; status == nil || status.Removed || slices.ContainsFunc(added, sameName) {
		return nil, "admission"
	}
	if answered[candidate.ID].DiskLow {
		return nil, "free disk above --min-free-disk"
	}
	i := slices.IndexFunc(view.Roster.Members, sameName)
	if i < 0 {
		return nil, ""
	}
	namesake := view.Roster.Members[i].ID
	if answered[namesake] != nil {
		return nil, fmt.Sprintf("the name %s, which a live member has. Stop that node to replace it, or choose another --name", candidate.Name)
	}
	if a.Caller.Alive(namesake) {
		return nil, fmt.Sprintf("the former %s to be declared dead, to replace it", candidate.Name)
	}
	return []ring.ID{namesake}, ""
}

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
		if err := a.begin(ctx, view, nil, []ring.ID{view.Roster.Members[i].ID}, answered); err != nil {
			return err
		}
	}
}

// begin decides a joint roster, unless the nodes that answer could not carry it through.
func (a *Agent) begin(ctx context.Context, view *disk.View, add []ring.Member, remove []ring.ID, answered statuses) error {
	joint, err := view.Roster.Change(add, remove)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnsafe, err)
	}
	up := func(id ring.ID) bool { return answered[id] != nil }
	roomy := func(id ring.ID) bool { return up(id) && !answered[id].DiskLow }
	feasible := ring.Majority(ring.IDs(joint.Old), up)
	for _, replicas := range ring.NewTable(joint, view.Charter.Partitions, view.Charter.Replicas).Partitions {
		feasible = feasible && (!replicas.Changing() || ring.Majority(replicas.Old, up) && ring.Majority(replicas.New, roomy))
	}
	if feasible {
		return a.decide(ctx, view, joint)
	}
	var unfit []string
	for _, member := range joint.Everyone() {
		if !up(member.ID) {
			unfit = append(unfit, member.Name+" is down")
		} else if !roomy(member.ID) {
			unfit = append(unfit, member.Name+" is low on disk")
		}
	}
	return fmt.Errorf("%w: %s, so some links would lack a majority of their replicas. Mend that first; "+
		"if a majority is gone for good, use `slugring restore` into a new cluster", ErrUnsafe, strings.Join(unfit, ", "))
}

// decide settles the next roster, and tells all whom it concerns.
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
