package membership

import (
	"context"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
)

// Every member sees at about the same time that a roster is due. If all proposed it, they would
// outbid each other for good. So each waits until those before it have had time to decide it.

// tripsPerDecision allows for a refused prepare, a round, and telling the members.
const tripsPerDecision = 4

// rank counts the live members listed before this one.
func (a *Agent) rank(view *disk.View) (rank int) {
	for _, member := range view.Roster.Voters() {
		if member.ID == a.Self.ID {
			break
		}
		if a.Caller.Alive(member.ID) {
			rank++
		}
	}
	return rank
}

// slot is the time that one member gets to decide a roster.
func (a *Agent) slot() time.Duration { return busyInterval + tripsPerDecision*a.Caller.Farthest() }

// headStart is how long the members before this one get.
func (a *Agent) headStart(view *disk.View) time.Duration {
	return time.Duration(a.rank(view)) * a.slot()
}

// waited reports whether something has been due for a time. The wait then starts over, as it does when it is no longer due.
func (a *Agent) waited(due bool, since *time.Time, wait time.Duration) bool {
	now := a.Clock.Now()
	if since.IsZero() {
		*since = now
	}
	over := due && now.Sub(*since).Abs() >= wait
	if over || !due {
		*since = time.Time{}
	}
	return over
}

// awaitHeadStart waits out headStart, and reports whether the roster is still the same.
func (a *Agent) awaitHeadStart(ctx context.Context, view *disk.View) bool {
	return clock.Wait(ctx, a.Clock, a.headStart(view), view.Outdated()) && a.Disk.View() == view
}
