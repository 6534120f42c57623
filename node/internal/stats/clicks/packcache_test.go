package clicks

import (
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestKeptPacksNeverCountAClickTwice(t *testing.T) {
	r, cache := newRig(t, vfs.NewMem()), &PackCache{current: &keptPacks{}} // so no timer clears it
	links, want := make([]uint64, 3*linksPerBatch), make([]uint64, 3*linksPerBatch)
	click := func() {
		for i := range links {
			links[i] = linkID(i/2) + uint64(i%2) // two to a group
			r.click(links[i], i%5, nil)
			want[i] += uint64(i % 5)
		}
		r.deliver()
	}
	expect := func(when string, anew bool, want []uint64) {
		t.Helper()
		if got, err := cache.Totals(t.Context(), r.store, links, anew); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s: %v, %v; want %v", when, got, err, want)
		}
	}
	click()
	expect("on a first page", true, want)
	before := slices.Clone(want)
	click()
	expect("on a later page", false, before)
	expect("on another first page", true, want)
	click()
	r.clock = r.clock.Add(48 * time.Hour)
	for _, link := range links {
		r.unpack(link)
	}
	expect("once the kept packs are unpacked", false, want)
	r.compact()
	expect("and compacted", false, want)
	click()
	cache.clear()
	expect("once their time is up", false, want)
}
