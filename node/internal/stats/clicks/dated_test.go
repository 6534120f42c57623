package clicks

import (
	"fmt"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestImportedVisitsCountOnceBesideALinksOwn(t *testing.T) {
	r, link := newRig(t, vfs.NewMem()), linkID(1)
	compactLater := func() {
		r.clock = r.clock.Add(2 * compactAfter)
		r.unpack(link)
		r.compact()
	}
	lastYear := epoch.AddDate(-1, 0, 0)
	check := func(want string) {
		t.Helper()
		past, err := Read(t.Context(), r.store, link)
		r.must(err)
		if totals, err := Totals(t.Context(), r.store, []uint64{link}); err != nil || totals[0] != past.AllClicks() {
			t.Errorf("the total is %v, %v, want %d", totals, err, past.AllClicks())
		}
		report := NewReport(Range{}, nil)
		report.Add(&past)
		old, bots := report.Visits(lastYear, lastYear.Add(time.Hour))
		shared, _ := report.Visits(epoch, epoch.Add(time.Hour))
		if got := fmt.Sprint(report.AllClicks, report.ImportedClicks, old, bots, shared); got != want {
			t.Errorf("all, undated, last year's clicks and bots, and the shared hour's are %s, want %s", got, want)
		}
	}
	load := func(runs ...Run) {
		if failed := ImportDated(t.Context(), r.store, []Dated{{link, runs}}); failed != nil {
			t.Fatal("the visits were not stored")
		}
	}
	r.click(link, 3, nil)
	r.deliver()
	compactLater() // so that a tally of last year would be refused
	Import(t.Context(), r.store, []Imported{{link, 20}})
	first := []Run{{At: epoch, Visits: 2}, {At: lastYear, Visits: 5, Combined: true}, {At: lastYear, Visits: 4, Bot: true}}
	load(first...)
	load(first...)
	check("23 13 5 4 5")

	load(append(first, Run{At: lastYear, Visits: 30})...)
	load(first...)
	r.click(link, 1, nil)
	r.deliver()
	compactLater()
	check("41 0 35 4 5")
	for _, tally := range r.tallies(linkKey(link)) {
		if tally.Bucket == datedBucket && LevelOf(tally) != 2 {
			t.Error("the first release would be given dated visits")
		}
	}
	r.must(r.erase(t.Context(), []uint64{link}, nil))
	check("0 0 0 0 0")

	link = linkID(2)
	Import(t.Context(), r.store, []Imported{{link, 20}})
	load(first...)
	addTallies(t.Context(), r.store, resetMarks(link, r.tallies(linkKey(link)), quarterOf(r.clock)))
	load(first...)
	check("0 0 0 0 0")
}
