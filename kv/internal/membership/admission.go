package membership

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

// gatherJoiners is how long a joiner is kept waiting for others, so that data moves once for all of them.
const gatherJoiners = time.Second

// admit proposes a roster with every joiner that this member can call.
func (a *Agent) admit(ctx context.Context, view *disk.View) {
	wait := gatherJoiners + time.Duration(a.rank(view))*max(gatherJoiners, a.slot()+a.Caller.Farthest())
	if !a.waited(len(a.candidates(view)) > 0, &a.joinerAt, wait) {
		return
	}
	if joint, _, err := a.planAdmission(ctx, view); err == nil && joint.Joint() {
		_ = a.decide(ctx, view, joint) // if it fails, the joiners are still there next time
	}
}

// awaitAdmission says what keeps this node out of the roster.
func (a *Agent) awaitAdmission(ctx context.Context, view *disk.View) string {
	switch _, obstacles, err := a.planAdmission(ctx, view); {
	case obstacles[a.Self.ID] != "":
		return obstacles[a.Self.ID]
	case err != nil:
		return "admission: " + err.Error()
	}
	self, _ := a.Network.Peer(a.Self.ID)
	return fmt.Sprintf("a member to admit this node; if that takes long, check that the members can reach %s, or set --advertise", self.Addr)
}

// candidates returns the nodes that have this cluster's charter and are not in its roster.
func (a *Agent) candidates(view *disk.View) (candidates []ring.Member) {
	for _, other := range a.Network.Peers() {
		if _, member := ring.Find(view.Roster.Members, other.ID); !member && other.Cluster == view.Charter.Cluster && !view.Roster.WritesOff(other.ID) {
			candidates = append(candidates, ring.Member{ID: other.ID, Name: other.Name, Zone: other.Zone})
		}
	}
	return candidates
}

// planAdmission returns the joint roster that admits those that can be, if any can, and what the others wait for.
func (a *Agent) planAdmission(ctx context.Context, view *disk.View) (joint ring.Roster, obstacles map[ring.ID]string, err error) {
	candidates := a.candidates(view)
	answered := a.Caller.Statuses(ctx, view, ring.IDs(slices.Concat(view.Roster.Members, candidates)))
	obstacles = map[ring.ID]string{}
	var add []ring.Member
	var remove []ring.ID
	alone := false // whether add is one joiner that was aborted before
	for _, candidate := range candidates {
		sameName := func(member ring.Member) bool { return member.Name == candidate.Name }
		status, namesake := answered[candidate.ID], slices.IndexFunc(view.Roster.Members, sameName)
		node, _ := a.Network.Peer(candidate.ID)
		// An abort does not say whose fault it was, so its joiners are tried again one at a time.
		retried := a.setbacks.has(node)
		switch pause := a.setbacks.holds(node, a.Clock.Now()); {
		case status == nil || status.Removed || slices.ContainsFunc(add, sameName):
		case status.DiskLow:
			obstacles[candidate.ID] = "free disk above --min-free-disk"
		case pause > 0:
			obstacles[candidate.ID] = fmt.Sprintf("a pause of %v, since this node's join was aborted. Check that its disk can hold its share "+
				"and that it reaches every member; a restart ends the pause", pause)
		case alone || retried && len(add) > 0:
			obstacles[candidate.ID] = "another node's join to end"
		case namesake < 0:
			add, alone = append(add, candidate), retried
		case answered[view.Roster.Members[namesake].ID] != nil:
			obstacles[candidate.ID] = fmt.Sprintf("the name %s, which a live member has. Stop that node to replace it, or choose another --name", candidate.Name)
		case a.awaitNamesake(view.Roster.Members[namesake]) != "":
			obstacles[candidate.ID] = a.awaitNamesake(view.Roster.Members[namesake])
		default:
			add, remove = append(add, candidate), append(remove, view.Roster.Members[namesake].ID)
			alone = retried
		}
	}
	if len(add) > 0 {
		joint, err = propose(view, add, remove, answered)
	}
	return joint, obstacles, err
}
