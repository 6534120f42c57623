package membership

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

const (
	// joinerGone is how long a joiner may be silent before its change is aborted.
	joinerGone = 20 * time.Second
	// stalledAfter is how long a transfer may bring nothing before it is ended one way or the other.
	stalledAfter = 2 * time.Minute
)

// watch is what a driver has seen of one joint roster.
type watch struct {
	joinersSeen time.Time // when every joiner last answered
	advanced    time.Time // when some member's work last rose
	polled      time.Time
	work        map[ring.ID]uint64
}

func newWatch(now time.Time) watch {
	return watch{joinersSeen: now, advanced: now, polled: now, work: map[ring.ID]uint64{}}
}

// drive finishes or aborts a joint roster when it is time, and says what a joiner waits for.
func (a *Agent) drive(ctx context.Context, view *disk.View) (waiting string) {
	answered := a.Caller.Statuses(ctx, view, ring.IDs(view.Roster.Everyone()))
	// Only a member judges: a joiner would find itself reachable even if nobody can call it.
	next, due := a.watch.verdict(view, answered, a.Clock.Now())
	if a.waited(due && view.Admitted() && a.Disk.View() == view, &a.dueAt, a.headStart(view)) {
		if err := a.decide(ctx, view, next); err != nil {
			a.Logger.Debug("cannot end the change of the roster yet", "error", err)
		}
	}
	own := answered[a.Self.ID]
	switch _, joining := ring.Find(view.Roster.Members, a.Self.ID); {
	case view.Admitted():
		return ""
	case joining:
		return fmt.Sprintf("the transfer: %d of %d partitions copied", own.GetCopied(), own.GetToCopy())
	}
	return "another change of the roster to end"
}

// verdict returns the stable roster that should follow the joint one, if it is time for one.
func (w *watch) verdict(view *disk.View, answered statuses, now time.Time) (next ring.Roster, due bool) {
	up := func(id ring.ID) bool { return answered[id] != nil }
	elapsed := now.Sub(w.polled)
	w.polled = now
	if !ring.Majority(ring.IDs(view.Roster.Voters()), up) {
		// The silence may be this node's own, so it does not count. Starting over would let short ones put an abort off for good.
		w.joinersSeen, w.advanced = w.joinersSeen.Add(elapsed), w.advanced.Add(elapsed)
		return ring.Roster{}, false
	}
	joinersUp, everyoneDone := true, true
	for _, member := range view.Roster.Members {
		status := answered[member.ID]
		_, old := ring.Find(view.Roster.Old, member.ID)
		switch {
		case status == nil:
			joinersUp = joinersUp && old
		case status.DiskLow && !old:
			return view.Roster.Abort(), true // at once, since writes may need its vote
		default:
			everyoneDone = everyoneDone && status.Transferred
			w.noteWork(member.ID, uint64(status.Copied)+status.TransferRecords, now)
		}
	}
	if joinersUp {
		w.joinersSeen = now
	}
	stalled := now.Sub(w.advanced) > stalledAfter
	// A majority of the new replicas makes it safe. Waiting for all that are up leaves every link its full set of copies.
	// Without a live majority of the new members, no later change could be decided.
	if transferred(view.Table, answered) && ring.Majority(ring.IDs(view.Roster.Members), up) && joinersUp && (everyoneDone || stalled) {
		return view.Roster.Finish(), true
	}
	return view.Roster.Abort(), !view.Roster.Forced() && (stalled || now.Sub(w.joinersSeen) > joinerGone)
}

// noteWork takes only a rise for progress: a restart makes the count fall.
func (w *watch) noteWork(member ring.ID, work uint64, now time.Time) {
	if work > w.work[member] {
		w.advanced = now
	}
	w.work[member] = work
}

// transferred reports whether a majority of the new replicas of every moving partition have synced their copies.
func transferred(table *ring.Table, answered statuses) bool {
	return !slices.ContainsFunc(table.Partitions, func(replicas ring.Replicas) bool {
		return replicas.Changing() && !ring.Majority(replicas.New, func(id ring.ID) bool { return answered[id].GetTransferred() })
	})
}
