package clicks

import (
	"bytes"
	"context"
	"maps"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestAResetDeletesEarlierVisitsAndNoLaterOne(t *testing.T) {
	r, link := newRig(t, vfs.NewMem()), linkID(1)
	neighbour := link + 1 // in the same packs
	reset := func(want uint64) {
		t.Helper()
		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan struct{})
		go func() { r.flushLoop(ctx); close(stopped) }()
		deleted, err := r.Reset(t.Context(), link)
		stop()
		<-stopped
		if err != nil || deleted != want {
			t.Fatalf("deleted %d visits, want %d: %v", deleted, want, err)
		}
	}
	expect := func(when string, want map[string]uint64) {
		t.Helper()
		report := reportOf(r.read(link), time.Time{}, time.Time{})
		if got := byValue(report.Traits()); !maps.Equal(got, want) || report.AllClicks != want["after.example"] {
			t.Errorf("%s, the link has %d clicks from %v, want %v", when, report.AllClicks, got, want)
		}
	}
	age := func(by time.Duration) {
		r.clock = r.clock.Add(by)
		r.unpack(link)
		r.compact()
	}

	// Imported, compacted, unpacked, in a pack, and in the journal.
	if failed := Import(t.Context(), r.store, []Imported{{link, 100}}); len(failed) > 0 {
		t.Fatal("the import failed")
	}
	for _, wait := range []time.Duration{48 * time.Hour, time.Hour, 0} {
		r.click(link, 2, referrer("before.example"))
		r.click(neighbour, 1, nil)
		r.deliver()
		age(wait)
	}
	r.click(link, 1, referrer("before.example"))
	reset(107)
	expect("at once", map[string]uint64{})

	r.click(link, 4, referrer("between.example"))
	reset(4)
	r.click(link, 3, referrer("after.example"))
	r.click(neighbour, 1, nil)
	r.deliver()
	expect("in the same quarter hour", map[string]uint64{"after.example": 3})
	age(time.Hour)
	expect("unpacked", map[string]uint64{"after.example": 3})
	age(48 * time.Hour)
	expect("compacted", map[string]uint64{"after.example": 3})
	for _, tally := range r.tallies(linkKey(link)) {
		if bytes.Contains(tally.Detail, []byte("before.example")) {
			t.Error("the deleted visits are still stored")
		}
	}
	if clicks := r.read(neighbour).AllClicks(); clicks != 4 {
		t.Errorf("another link has %d clicks, want 4", clicks)
	}

	reset(3)
	age(48 * time.Hour)
	expect("with nothing left to compact", map[string]uint64{})
}
