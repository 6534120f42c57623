package clicks

import (
	"bytes"
	"slices"
	"testing"

	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// FuzzStoredCombinations checks that a history which can be read is stored again with the same visits. A restore stores whatever bytes its file has.
func FuzzStoredCombinations(f *testing.F) {
	var past History
	both := visitor.AppendTrait(referrer("a.example"), visitor.Campaign, []byte("spring"))
	past.add(5, counts{sum: sum{3, 1}, shares: []Share{{referrer("b.example"), 2}}})
	past.add(6, counts{sum: sum{5, 1}, combinations: []combination{{both, 2}, {referrer("c"), 1}}, visitors: []byte{listedVisitors, 0, 0, 0, 1}})
	past.add(900, counts{sum: sum{1, 0}, combinations: []combination{{both, 1}}})
	f.Add(past.encode())
	f.Fuzz(func(t *testing.T, detail []byte) {
		var first, again History
		if first.decode(detail) != nil {
			return
		}
		rollup := NewRollup(epoch, nil)
		rollup.Add(1, "a", &first)
		if rollup.Finish() != nil {
			return
		}
		rollup.Report(Range{}).Traits()
		clicks, bots := first.AllClicks(), first.AllBots()
		stored, ok := first.compact()
		if err := again.decode(stored); !ok || err != nil || again.AllClicks() != clicks || again.AllBots() != bots {
			t.Fatalf("%+v came back as %+v, %t, %v", first, again, ok, err)
		}
		if !slices.EqualFunc(slices.Collect(first.Runs(Range{}, nil)), slices.Collect(again.Runs(Range{}, nil)), func(a, b Run) bool {
			return a.At.Equal(b.At) && a.Visits == b.Visits && a.Bot == b.Bot && bytes.Equal(a.Traits, b.Traits)
		}) {
			t.Fatalf("%+v has other visits than %+v", again, first)
		}
	})
}

func FuzzStoredVisitors(f *testing.F) {
	var many visitorSet
	for visitor := range uint32(2 * maxListed) {
		many.add(visitor)
	}
	f.Add(compress(many.appendTo(nil)))
	f.Add([]byte{listedVisitors, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2})
	f.Add([]byte{sketchedVisitors, 2, 14, 0, 1, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}) // the library's sparse form
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var first, again visitorSet
		if first.merge(encoded) != nil {
			return
		}
		stored := first.appendTo(nil)
		for range 2 { // nobody counts twice
			if err := again.merge(compress(stored)); err != nil || again.count() != first.count() || len(stored) > maxSketchBytes {
				t.Fatalf("%d visitors came back from %d bytes as %d, %v", first.count(), len(stored), again.count(), err)
			}
		}
	})
}
