package clicks

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func (r *rig) wantTop(span time.Duration, want ...Ranked) {
	r.tb.Helper()
	top, err := r.Top(context.Background(), span, len(want))
	r.must(err)
	if got := top.Links[:min(len(want), len(top.Links))]; fmt.Sprint(got) != fmt.Sprint(want) || top.Partial {
		r.tb.Errorf("the top of %v is %v, want %v", span, got, want)
	}
}

func TestTopLinksFollowTheirWindows(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	r.click(1, 500, nil)
	r.deliver()
	r.clock = r.clock.Add(75 * time.Minute)
	r.click(2, 30, nil)
	r.click(1, 20, nil)
	for range 1000 {
		r.Record(Visit{Link: 3, Slug: "slug", At: r.clock, Bot: true})
	}
	r.deliver()
	r.wantTop(time.Hour, Ranked{2, "slug", 30}, Ranked{1, "slug", 20})

	r.must(r.save())
	r.Counter = r.open(r.store)
	r.wantTop(24*time.Hour, Ranked{1, "slug", 520}, Ranked{2, "slug", 30})
	r.clock = r.clock.Add(23 * time.Hour)
	r.wantTop(24*time.Hour, Ranked{2, "slug", 30}, Ranked{1, "slug", 20})
}

func TestASteadyLinkIsFoundInALongTail(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	for second := range 300 {
		for i := range 100 {
			r.click(linkID(second*100+i), 1, nil)
		}
		if second >= 100 { // it starts when the summary is full, and never stands out in one drain
			r.click(1, 1, nil)
		}
		r.drain()
	}
	r.deliver()
	r.wantTop(time.Hour, Ranked{1, "slug", 200})
	for _, slot := range r.trends.clicks.slots {
		if len(slot.links) > 2*slotLinks {
			t.Errorf("a slot holds %d links", len(slot.links))
		}
	}
}

func TestOnlyTheLastMinuteMakesASurge(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	for _, step := range []struct {
		wait            time.Duration
		clicks, surging int
	}{{0, 60, 0}, {70 * time.Second, 60, 0}, {30 * time.Second, 39, 0}, {time.Second, 1, 1}, {time.Minute, 0, 0}} {
		r.clock = r.clock.Add(step.wait)
		r.click(1, step.clicks, nil)
		r.drain()
		if got, _ := r.Surging(context.Background(), 100, func(uint64) bool { return false }); len(got) != step.surging {
			t.Errorf("after %+v: %v", step, got)
		}
	}
}

func TestMoreLinksThanCanBeWatchedAreReported(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	r.WatchSurges()
	for _, links := range []int{surgeLinks, 3 * surgeLinks} {
		for i := range links {
			r.click(linkID(i), 1, nil)
		}
		r.drain()
		surging, crowded := r.Surging(t.Context(), 1, func(uint64) bool { return false })
		if len(surging) != surgeLinks || crowded != (links > surgeLinks) {
			t.Errorf("of %d links %d surge, and crowded is %v", links, len(surging), crowded)
		}
	}
}
