package clicks

import (
	"errors"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const year = 365 * 24 * time.Hour

func TestTheTimeIsThatOfAMajority(t *testing.T) {
	for _, c := range []struct {
		clocks  []time.Duration
		members int
		want    time.Duration
		err     error
	}{
		{clocks: []time.Duration{year}, members: 1, want: year},
		{clocks: []time.Duration{year, time.Second, 0}, members: 3},
		{clocks: []time.Duration{-year, time.Minute, 0}, members: 3},
		{clocks: []time.Duration{year, year, 0, 0, 0}, members: 5},
		{clocks: []time.Duration{year, 0}, members: 3, err: errClocksDisagree},
		{clocks: []time.Duration{year, year, 0, 0}, members: 4, err: errClocksDisagree},
		{clocks: []time.Duration{year, year}, members: 5, err: errTooFewClocks},
	} {
		var times []time.Time
		for _, ahead := range c.clocks {
			times = append(times, epoch.Add(ahead))
		}
		if got, err := agreedTime(times, c.members); !errors.Is(err, c.err) || err == nil && got.Sub(epoch) != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

// clickHourly delivers each count an hour after the one before.
func (r *rig) clickHourly(link uint64, counts ...int) {
	for _, count := range counts {
		r.click(link, count, nil)
		r.deliver()
		r.clock = r.clock.Add(time.Hour)
	}
}

func (r *rig) wantCounted(link, clicks, dropped uint64) {
	r.tb.Helper()
	_, gotDropped := r.Backlog()
	if got := r.read(link).AllClicks(); got != clicks || gotDropped != dropped {
		r.tb.Errorf("%d clicks are counted and %d dropped, want %d and %d", got, gotDropped, clicks, dropped)
	}
}

// A lone node is its own majority, so nothing stops its wrong clock from compacting.
func TestAStoreThatWasCompactedAYearEarlyTakesClicksAgain(t *testing.T) {
	r, link := newRig(t, vfs.NewMem()), linkID(1)
	r.clickHourly(link, 1000, 2000)
	right := r.clock
	r.clock = right.Add(year)
	r.clickHourly(link, 100)
	r.clock = r.clock.Add(2 * compactAfter)
	r.unpack(link)
	r.compact()
	for _, key := range []string{linkKey(link), groupOf(link).key()} {
		if stored := r.tallies(key); len(stored) != 1 || stored[0].Bucket < uint64(quarterOf(right.Add(year))) {
			t.Fatalf("the wrong clock did not compact %q: %v", key, stored)
		}
	}

	r.clock = right
	r.clickHourly(link, 20, 3)
	r.wantCounted(link, 3123, 0)
	r.unpack(link)
	r.wantCounted(link, 3123, 0)
	r.clock = r.clock.Add(2 * compactAfter)
	r.compact()
	r.wantCounted(link, 3123, 0)
	if clicks, _ := reportOf(r.read(link), right, r.clock).Visits(right, r.clock); clicks != 23 {
		t.Errorf("%d clicks are dated after the clock was set right, want 23", clicks)
	}
}

func TestClicksThatComeAfterTheirTimeWasCompactedAreCountedAsDropped(t *testing.T) {
	r, link := newRig(t, vfs.NewMem()), linkID(1)
	r.clickHourly(link, 10, 20)
	r.click(link, 7, nil) // not delivered for two days
	r.clock = r.clock.Add(2 * compactAfter)
	r.unpack(link)
	r.compact()
	r.deliver()
	r.wantCounted(link, 30, 7)
}
