package clicks

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

func campaign(referrerHost, name string) []byte {
	return visitor.AppendTrait(referrer(referrerHost), visitor.Campaign, []byte(name))
}

func from(host string) Filter {
	return func(traits []byte) bool { return bytes.Equal(visitor.Find(traits, visitor.Referrer), referrer(host)) }
}

// stages calls check while a link's visits are packed, unpacked and compacted.
func (r *rig) stages(link uint64, check func(stage string)) {
	check("packed")
	r.clock = r.clock.Add(time.Hour)
	r.unpack(link)
	check("unpacked")
	r.clock = r.clock.Add(2 * compactAfter)
	r.compact()
	if count := len(r.tallies(linkKey(link))); count != 1 {
		r.tb.Fatalf("the link has %d tallies after a compaction", count)
	}
	check("compacted")
}

func TestEveryRowIsAVisitThatHappened(t *testing.T) {
	r, link, random := newRig(t, vfs.NewMem()), linkID(1), rand.New(rand.NewPCG(1, 2))
	nodes, happened, fromA := []*Counter{r.Counter, r.open(r.store)}, map[string]uint64{}, map[string]uint64{}
	for range 300 { // more quarter hours than the lists are kept by
		r.clock = r.clock.Add(quarterHour)
		for range 5 {
			host, name := fmt.Sprint(random.IntN(3), ".example"), fmt.Sprint("c", random.IntN(4))
			visit := Visit{Link: link, Slug: "slug", At: r.clock, Bot: random.IntN(10) == 0}
			if !visit.Bot {
				if visit.Traits = campaign(host, name); host == "0.example" {
					fromA[host]++
					fromA[name]++
				}
			}
			nodes[random.IntN(2)].Record(visit)
			happened[fmt.Sprint(visit.At, visit.Bot, string(visit.Traits))]++
		}
	}
	for _, node := range nodes {
		node.flush(t.Context())
	}
	r.stages(link, func(stage string) {
		rows, newest := map[string]uint64{}, r.clock
		for run := range r.read(link).Runs(Range{}, nil) {
			if rows[fmt.Sprint(run.At, run.Bot, string(run.Traits))] += run.Visits; run.At.After(newest) || run.Combined == run.Bot {
				t.Fatalf("%s: %+v follows %v", stage, run, newest)
			}
			newest = run.At
		}
		if !maps.Equal(rows, happened) {
			t.Errorf("%s: the %d kinds of row are not the %d that happened", stage, len(rows), len(happened))
		}
		filtered := NewReport(Range{}, from("0.example"))
		if clicks := filtered.Add(r.read(link)); clicks != fromA["0.example"] || !maps.Equal(byValue(filtered.Traits()), fromA) || filtered.Unfiltered != 0 {
			t.Errorf("%s: a filter finds %d clicks with %v, want %v", stage, clicks, byValue(filtered.Traits()), fromA)
		}
	})
}

func TestLevelOneStoresWhatTheFirstReleaseReadsAndItAddsUpWithLevelTwo(t *testing.T) {
	old, link := newRigAt(t, vfs.NewMem(), 1), linkID(1)
	for range 2 {
		old.clock = old.clock.Add(time.Hour)
		old.Record(Visit{Link: link, Slug: "slug", At: old.clock, Traits: campaign("a.example", "spring"), Visitor: 7})
		old.RecordMiss([]byte("typo"), false)
		old.deliver()
	}
	old.stages(link, func(stage string) {
		old.must(old.store.Walk(t.Context(), kv.Visitor{Tally: func(tally kv.Tally) error {
			if LevelOf(tally) != 1 || bytes.Contains(tally.Detail, []byte("spring")) || tally.Key == linkKey(Misses) {
				t.Errorf("%s: level 1 stored %q", stage, tally.Detail)
			}
			return nil
		}}))
	})

	r := newRig(t, vfs.NewMem())
	r.clock = old.clock
	r.load(old.tallies(linkKey(link)))
	r.click(link, 3, campaign("a.example", "spring"))
	r.deliver()
	r.stages(link, func(stage string) {
		if got := byValue(reportOf(r.read(link), epoch, r.clock.Add(time.Hour)).Traits()); got["a.example"] != 5 || got["spring"] != 3 {
			t.Errorf("%s: the lists are %v", stage, got)
		}
		filtered := NewReport(Range{}, from("a.example"))
		if clicks := filtered.Add(r.read(link)); clicks != 3 || filtered.Unfiltered != 2 || filtered.AllClicks != 5 {
			t.Errorf("%s: a filter finds %d clicks, and not %d, of %d", stage, clicks, filtered.Unfiltered, filtered.AllClicks)
		}
		if runs := slices.Collect(r.read(link).Runs(Range{}, nil)); len(runs) != 3 || !runs[0].Combined || runs[1].Combined || runs[1].Traits != nil {
			t.Errorf("%s: the rows are %+v", stage, runs)
		}
	})
}

func TestVisitorsAreCountedOnceAcrossNodesAndDays(t *testing.T) {
	if testing.Short() {
		t.Skip("records 350,000 visits")
	}
	r, random := newRig(t, vfs.NewMem()), rand.New(rand.NewPCG(3, 4))
	nodes := []*Counter{r.Counter, r.open(r.store), r.open(r.store)}
	for number, people := range []int{1, 30, maxListed, maxListed + 1, 10_000, 100_000} {
		link, visitors := linkID(number), make([]uint32, people)
		for i := range visitors {
			visitors[i] = random.Uint32()
		}
		for round := range 3 { // everyone comes three times, each to another node, in one of four quarter hours
			for i, visitor := range visitors {
				at := r.clock.Add(-time.Duration(random.IntN(4)) * 3 * time.Hour)
				nodes[(i+round)%len(nodes)].Record(Visit{Link: link, Slug: "slug", At: at, Visitor: visitor})
			}
			for _, node := range nodes {
				node.flush(t.Context())
			}
		}
		r.stages(link, func(stage string) {
			got, err := reportOf(r.read(link), time.Time{}, time.Time{}).Visitors()
			if miss := math.Abs(float64(got)/float64(people) - 1); err != nil || miss > 0.03 || people <= maxListed && miss != 0 {
				t.Errorf("%s: %d visitors were counted as %d, %v", stage, people, got, err)
			}
		})
	}
}

func TestAHistoryStaysBoundedWhateverVisitorsSend(t *testing.T) {
	if testing.Short() {
		t.Skip("compacts months of floods")
	}
	const days, perDay = 150, 3000
	random := rand.New(rand.NewPCG(5, 6))
	var past History
	var size int
	for day := range days {
		var added counts
		var visitors visitorSet
		added.add(sum{clicks: 1000}, campaign("steady.example", "all year"), combinedFormat)
		for i := range perDay {
			if visitors.add(random.Uint32()); i < 200 {
				added.add(sum{clicks: 1}, longTraits(day*perDay+i), combinedFormat)
			} else {
				added.clicks++
			}
		}
		added.visitors = visitors.appendTo(nil)
		if entry := added.appendTo(nil, combinedFormat); len(entry) > 64<<10 {
			t.Fatalf("a quarter hour takes %d bytes", len(entry))
		}
		if past.add(quarterOf(epoch)+quarter(day*quartersPerDay), added); day%50 == 49 {
			past, size = recompact(t, past)
		}
	}
	report, steady := reportOf(&past, time.Time{}, time.Time{}), NewReport(Range{}, from("steady.example"))
	visitors, err := report.Visitors()
	if size > kv.MaxDataBytes || report.AllClicks != days*(1000+perDay) || math.Abs(float64(visitors)/(days*perDay)-1) > 0.03 || err != nil {
		t.Errorf("%d bytes hold %d clicks by %d visitors, %v", size, report.AllClicks, visitors, err)
	}
	var rows uint64
	for run := range past.Runs(Range{}, nil) {
		rows += run.Visits
	}
	if clicks := steady.Add(&past); clicks != days*1000 || rows != report.AllClicks {
		t.Errorf("the flood left %d of the steady clicks, and %d rows", clicks, rows)
	}
}

func TestManyVisitorsOfOneGroupFitItsPacks(t *testing.T) {
	const links, people = 200, 1500 // 1.2 MB of lists
	r := newRig(t, vfs.NewMem())
	for i := range links * people {
		r.Record(Visit{Link: uint64(1 + i%links), Slug: "slug", At: r.clock, Visitor: uint32(1 + i)})
	}
	r.deliver()
	visitors, err := reportOf(r.read(links), time.Time{}, time.Time{}).Visitors()
	if unsent, dropped := r.Backlog(); unsent+dropped > 0 || visitors != people || err != nil || r.journal.sighted.Load() != 0 {
		t.Errorf("%d packs are unsent, %d visits dropped, and a link has %d visitors, %v", unsent, dropped, visitors, err)
	}
}

func TestAMisprintIsFoundInAScan(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	for hour := range 2 {
		for i := range 20_000 {
			if r.RecordMiss(fmt.Append(nil, "scan-", hour, "-", i), false); i > 10_000 && i%100 == 0 {
				r.RecordMiss([]byte("sumer"), false)
			}
		}
		r.RecordMiss([]byte("wp-admin"), true)
		r.deliver()
		r.clock = r.clock.Add(time.Hour)
		r.deliver()
	}
	r.stages(Misses, func(stage string) {
		report := reportOf(r.read(Misses), epoch, r.clock)
		clicks, bots := report.Visits(epoch, r.clock)
		if _, size := r.stored(Misses); byValue(report.Traits())["sumer"] != 198 || clicks != 40_198 || bots != 2 || size > 4000 {
			t.Errorf("%s: %d bytes hold %d visits and %d bots: %v", stage, size, clicks, bots, byValue(report.Traits()))
		}
	})
}

func TestAWalkAndARollupAgreeWithReadingEachLink(t *testing.T) {
	const links = 60
	r, random := newRig(t, vfs.NewMem()), rand.New(rand.NewPCG(7, 8))
	Import(t.Context(), r.store, []Imported{{linkID(3), 1000}, {linkID(links + 1), 5}})
	for round := range 4 { // the first two are compacted, the third is half unpacked, and the last is packed
		for range 500 {
			r.Record(Visit{
				Link: linkID(random.IntN(links)), Slug: "slug", At: r.clock, Visitor: 1 + random.Uint32N(900),
				Traits: campaign(fmt.Sprint(random.IntN(3), ".example"), fmt.Sprint("c", round)),
			})
		}
		r.deliver()
		r.clock = r.clock.Add(2 * compactAfter)
		for i := 0; round == 2 && i < links; i += 2 {
			copies, err := withPacks(nil, r.tallies(groupOf(linkID(i)).key()), linkID(i))
			r.must(err)
			r.store.AddTallies(t.Context(), copies)
		}
		if round == 1 {
			for i := range links {
				r.unpack(linkID(i))
			}
			r.compact()
		}
	}
	var wanted []uint64
	for i := 1; i <= links+2; i++ {
		wanted = append(wanted, linkID(i))
	}
	for _, filter := range []Filter{nil, from("1.example")} {
		rollup := NewRollup(r.clock, filter)
		walker := Walker{Wants: func(link uint64) bool { return slices.Contains(wanted, link) }, History: func(link uint64, past *History) { rollup.Add(link, "slug", past) }}
		r.must(walker.Walk(t.Context(), r.store))
		r.must(rollup.Finish())
		for _, within := range []Range{{}, {epoch.AddDate(0, 0, 1), epoch.AddDate(0, 0, 5)}} {
			each, leader := NewReport(within, filter), Ranked{}
			r.must(ReadEach(t.Context(), r.store, wanted, func(i int, past *History) {
				if clicks := each.Add(past); clicks > leader.Count {
					leader = Ranked{wanted[i], "slug", clicks}
				}
			}))
			describe := func(report *Report) string {
				visitors, err := report.Visitors()
				return fmt.Sprint(report.AllClicks, report.ImportedClicks, report.timeline(), byValue(report.Traits()), visitors, err, report.Estimated)
			}
			if got, want := describe(rollup.Report(within)), describe(each); got != want || each.ImportedClicks != 1005 {
				t.Errorf("the rollup has\n%s, and the links\n%s", got, want)
			}
			if first := rollup.Candidates(within, 1)[0]; first.Count != leader.Count {
				t.Errorf("the first candidate is %v, and the most clicked link %v", first, leader)
			}
		}
	}
}
