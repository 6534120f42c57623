package membership

import (
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

// longestStep is the most that one look can add to an absence, so that a pause or a jump of the clock counts for little.
const longestStep = 3 * time.Second

// absence is what this node has seen of a member since it started.
type absence struct {
	seen   bool
	length time.Duration
}

// noteAbsences times each member that looks down. The time starts over while this
// node sees no majority: the silence may be its own, or the whole cluster's.
func (a *Agent) noteAbsences(view *disk.View) {
	now := a.Clock.Now()
	step := min(max(now.Sub(a.lookedAt), 0), longestStep)
	quorate := ring.Majority(ring.IDs(view.Roster.Voters()), a.Caller.Alive)
	absences := map[ring.ID]absence{}
	for _, member := range view.Roster.Everyone() {
		before, known := a.absences[member.ID]
		alive := a.Caller.Alive(member.ID)
		current := absence{seen: before.seen || alive}
		if known && quorate && !alive {
			current.length = before.length + step
		}
		absences[member.ID] = current
	}
	a.absences, a.lookedAt = absences, now
}

// warnOfJoinBesideDead catches a replacement under a new name. It leaves the dead member in the
// roster, and a second one would cost some links their majority.
func (a *Agent) warnOfJoinBesideDead(before, after ring.Roster) {
	var joiners, down []string
	known := ring.IDs(before.Everyone())
	for _, member := range after.Members {
		if !slices.Contains(known, member.ID) {
			joiners = append(joiners, member.Name)
		} else if !a.Caller.Alive(member.ID) {
			down = append(down, member.Name)
		}
	}
	if len(joiners) > 0 && len(down) > 0 {
		a.Logger.Warn("a node joins while a member is down, and does not replace it. If that member is gone for good, "+
			"run `slugring cluster remove "+down[0]+"`; a replacement needs the same --name", "joining", joiners, "down", down)
	}
}
