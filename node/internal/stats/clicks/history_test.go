package clicks

import (
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// recompact passes a history through its stored form.
func recompact(t *testing.T, past History) (compacted History, size int) {
	detail, ok := past.compact()
	if err := compacted.decode(detail); err != nil || !ok {
		t.Fatal(ok, err)
	}
	return compacted, len(detail)
}

func TestAHistoryOfManyBusyYearsFitsATallyAndKeepsItsTotals(t *testing.T) {
	const days, perQuarter = 4 * 365, 1 << 30
	var past History
	var size int
	for day := range days {
		for i := range quartersPerDay {
			added := counts{sum: sum{perQuarter, perQuarter}}
			for value := 0; i == 0 && day%7 == 0 && value < maxValues; value++ {
				for trait := range visitor.Traits(longTraits(day*maxValues + value)) {
					added.addTrait(trait, 1<<20)
				}
			}
			past.add(quarterOf(epoch)+quarter(day*quartersPerDay+i), added)
		}
		if day%73 == 72 {
			past, size = recompact(t, past)
		}
	}
	end := epoch.AddDate(0, 0, days)
	if size > kv.MaxDataBytes || past.AllClicks() != days*quartersPerDay*perQuarter {
		t.Errorf("%d bytes hold %d clicks", size, past.AllClicks())
	}
	report := reportOf(&past, epoch, end)
	yearAgo := end.AddDate(-1, 0, 0).Add(45 * time.Minute)
	if clicks, _ := report.Visits(yearAgo, yearAgo.Add(quarterHour)); clicks != perQuarter {
		t.Errorf("a quarter hour of a year ago has %d clicks", clicks)
	}
	if clicks, _ := report.Visits(epoch, epoch.AddDate(0, 0, 1)); clicks != quartersPerDay*perQuarter {
		t.Errorf("the first day has %d clicks", clicks)
	}
}

func TestTraitsOfAPartlyCoveredPeriodAreAnEstimate(t *testing.T) {
	var past History
	for i := range quarter(3 * quartersPerDay) {
		past.add(quarterOf(epoch)+i, counts{sum: sum{clicks: 2}, shares: []Share{{referrer("a.example"), 1}}})
	}
	past, _ = recompact(t, past)
	for span, want := range map[time.Duration]struct {
		clicks    uint64
		estimated bool
	}{24 * time.Hour: {96, false}, 6 * time.Hour: {24, true}} {
		report := reportOf(&past, epoch, epoch.Add(span))
		if shares, estimated := report.Traits(), report.Estimated; byValue(shares)["a.example"] != want.clicks || estimated != want.estimated {
			t.Errorf("%v: got %v, %v; want %v", span, byValue(shares), estimated, want)
		}
	}
}

func FuzzDamagedTalliesDoNotPanic(f *testing.F) {
	var past History
	past.add(5, counts{sum: sum{3, 1}, shares: []Share{{referrer("a.example"), 2}}})
	f.Add(past.encode())
	past.add(6, counts{sum: sum{3, 1}, combinations: []combination{{referrer("a.example"), 2}}, visitors: []byte{listedVisitors, 0, 0, 0, 1}})
	f.Add(past.encode())
	f.Add([]byte{format, 0, 0, 0, 0, 0, 0, 0, 1, 2, 1, 0})
	f.Fuzz(func(t *testing.T, detail []byte) {
		tallies, _ := withPacks([]kv.Tally{{Bucket: 5, Detail: detail}}, []kv.Tally{{Bucket: 5 + 1, Origin: 1, Detail: detail}}, 1)
		past, err := historyOf(tallies)
		if len(tallies) > 0 && len(detail) > 0 && detail[0] != format && detail[0] != combinedFormat && err == nil {
			t.Fatal("read another format")
		}
		reportOf(&past, time.Time{}, epoch).Traits()
		for range past.Runs(Range{}, nil) {
		}
	})
}
