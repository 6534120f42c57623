package membership

import (
	"context"
	"fmt"
	"slices"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

// Members of every release admit only a node that answers their status call, and abort the
// join of one that stops answering. So a node keeps itself out by refusing that call.

// StaysOut reports whether this node must refuse status calls.
func (a *Agent) StaysOut() bool {
	view := a.Disk.View()
	return !view.Admitted() && !view.Self.Removed && !a.mayJoin.Load()
}

// checkEntry decides whether this node may ask to be admitted, and otherwise says what it waits for.
func (a *Agent) checkEntry(ctx context.Context, view *disk.View) (waiting string) {
	if view.Empty() || view.Admitted() || view.Self.Removed {
		return ""
	}
	if !a.vetted {
		if err := a.CheckJoin(ctx); err != nil {
			return err.Error()
		}
		a.vetted = true
	}
	// A namesake that this node has never seen is left to the members, who know how long it has been gone.
	i := slices.IndexFunc(view.Roster.Members, func(member ring.Member) bool { return member.Name == a.Self.Name && member.ID != a.Self.ID })
	if i >= 0 && a.absences[view.Roster.Members[i].ID].seen {
		waiting = a.awaitNamesake(view.Roster.Members[i])
	}
	a.mayJoin.Store(waiting == "")
	return waiting
}

// awaitNamesake says why a member cannot be replaced yet, or nothing if it can.
func (a *Agent) awaitNamesake(member ring.Member) string {
	switch {
	case a.Caller.Alive(member.ID):
		return fmt.Sprintf("the name %s, which a member that looks alive has. To replace that node, stop it for %v (--replace-after); "+
			"otherwise choose another --name", member.Name, a.ReplaceAfter)
	case a.absences[member.ID].length < a.ReplaceAfter:
		return fmt.Sprintf("the former %s to stay away for %v (--replace-after), to replace it", member.Name, a.ReplaceAfter)
	}
	return ""
}
