package clicks

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"pgregory.net/rapid"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// Two nodes count, crash, and send old packs again, while unpacking stops
// halfway and compactions run. Every read must equal a plain count of what was delivered.
func TestEveryDeliveredVisitIsCountedOnce(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	ctx, run := context.Background(), 0
	rapid.Check(t, func(t *rapid.T) {
		run++
		base := uint64(run) << (64 - groupBits)
		link := rapid.Uint64Range(base+1, base+3)
		nodes := []*Counter{r.open(r.store), r.open(r.store)}
		node := rapid.IntRange(0, 1)
		pending := make([][]Visit, len(nodes))
		var delivered []Visit
		var sent []kv.Tally
		flush := func(i int) {
			nodes[i].flush(ctx)
			delivered, pending[i] = append(delivered, pending[i]...), nil
			sent = append(sent, r.tallies(groupOf(base).key())...)
		}
		t.Repeat(map[string]func(*rapid.T){
			"visit": func(t *rapid.T) {
				i := node.Draw(t, "node")
				visit := Visit{Link: link.Draw(t, "link"), Slug: "slug", At: r.clock, Bot: rapid.Bool().Draw(t, "bot")}
				if !visit.Bot {
					visit.Traits = referrer(rapid.SampledFrom([]string{"a.example", "b.example"}).Draw(t, "referrer"))
				}
				for range rapid.IntRange(1, 200).Draw(t, "times") {
					nodes[i].Record(visit)
					pending[i] = append(pending[i], visit)
				}
			},
			"drain": func(t *rapid.T) { nodes[node.Draw(t, "node")].drain() },
			"flush": func(t *rapid.T) { flush(node.Draw(t, "node")) },
			"crash": func(t *rapid.T) {
				i := node.Draw(t, "node")
				nodes[i], pending[i] = r.open(r.store), nil
			},
			"send an old pack": func(t *rapid.T) {
				if len(sent) > 0 {
					r.store.AddTallies(ctx, []kv.Tally{sent[rapid.IntRange(0, len(sent)-1).Draw(t, "pack")]})
				}
			},
			"wait": func(t *rapid.T) {
				r.clock = r.clock.Add(time.Duration(rapid.IntRange(1, 40).Draw(t, "minutes")) * time.Minute)
			},
			"unpack on a node whose clock is ahead": func(*rapid.T) {
				r.must(r.Counter.unpack(ctx, groupOf(base), r.clock.Add(time.Hour)))
			},
			"unpack halfway": func(t *rapid.T) {
				wanted := link.Draw(t, "link")
				copies, err := withPacks(nil, r.tallies(groupOf(base).key()), wanted)
				r.must(err)
				r.store.AddTallies(ctx, copies)
			},
			"compact a day later": func(t *rapid.T) {
				flush(0)
				flush(1)
				r.clock = r.clock.Add(compactAfter - time.Duration(rapid.IntRange(0, 60).Draw(t, "minutes"))*time.Minute)
				r.unpack(base)
				r.compact()
			},
			"": func(t *rapid.T) {
				for id := base + 1; id <= base+3; id++ {
					checkHistory(t, r.read(id), id, delivered)
				}
			},
		})
	})
}

func checkHistory(t *rapid.T, past *History, link uint64, visits []Visit) {
	wantPoints, gotPoints, wantTraits := map[quarter]sum{}, map[quarter]sum{}, map[string]uint64{}
	for _, visit := range visits {
		if at := quarterOf(visit.At); visit.Link == link && visit.Bot {
			wantPoints[at] = wantPoints[at].plus(sum{bots: 1})
		} else if visit.Link == link {
			wantPoints[at] = wantPoints[at].plus(sum{clicks: 1})
			wantTraits[string(visit.Traits[1:])]++
		}
	}
	for _, point := range past.points {
		gotPoints[point.quarter] = point.sum
	}
	report := reportOf(past, epoch, epoch.AddDate(1000, 0, 0))
	shares, estimated := report.Traits(), report.Estimated
	if !maps.Equal(gotPoints, wantPoints) || !maps.Equal(byValue(shares), wantTraits) || estimated {
		t.Fatalf("got %v and %v, want %v and %v", gotPoints, byValue(shares), wantPoints, wantTraits)
	}
}

func TestVisitsRacingWithFlushesAreAllCounted(t *testing.T) {
	const visitors, links, rounds = 8, 500, 40
	r := newRig(t, vfs.NewMem())
	var visiting sync.WaitGroup
	for range visitors {
		visiting.Go(func() {
			for i := range links * rounds {
				r.click(linkID(i%links), 1, nil)
			}
		})
	}
	for range 5 {
		r.deliver()
	}
	visiting.Wait()
	r.deliver()
	for i := range links {
		if got := r.read(linkID(i)).AllClicks(); got != visitors*rounds {
			t.Fatalf("link %d has %d clicks, want %d", i, got, visitors*rounds)
		}
	}
}

func TestAMillionClicksTakeTheStorageOfAThousand(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	few, many := linkID(1), linkID(2)
	for second := range 100 {
		traits := referrer(fmt.Sprint(second%5, ".example"))
		r.click(few, 10, traits)
		r.click(many, 10_000, traits)
		r.deliver()
	}
	for _, stage := range []string{"packed", "unpacked"} {
		fewCount, fewSize := r.stored(few)
		manyCount, manySize := r.stored(many)
		if manyCount != fewCount || manySize > fewSize*11/10 || r.read(many).AllClicks() != 1_000_000 {
			t.Errorf("%s: %d clicks in %d tallies of %d bytes; a thousand in %d of %d", stage, r.read(many).AllClicks(), manyCount, manySize, fewCount, fewSize)
		}
		r.clock = r.clock.Add(time.Hour)
		r.unpack(few)
		r.unpack(many)
	}
}

func TestAFlushWritesOneTallyForEachGroupAtMost(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	for i := range 100_000 {
		r.click(linkID(i), 1, nil)
	}
	r.drain()
	if len(r.outbox.unsent) > groups || r.outbox.size > groups*packOverhead+100_000*(12+4) { // 4 for a combination and a count of visitors
		t.Errorf("100,000 links make %d tallies of %d bytes", len(r.outbox.unsent), r.outbox.size)
	}
	r.clock = r.clock.Add(quarterHour)
	if r.deliver(); r.outbox.size != 0 || len(r.outbox.open) != 0 {
		t.Errorf("%d packs of %d bytes are held after their quarter", len(r.outbox.open), r.outbox.size)
	}
}

func longTraits(number int) (traits []byte) {
	for _, dimension := range []visitor.Dimension{visitor.Referrer, visitor.Source, visitor.Campaign, visitor.Medium} {
		traits = visitor.AppendTrait(traits, dimension, fmt.Appendf(nil, "%063d", number))
	}
	return traits
}

func TestAGroupTooLargeForOneTallyIsSplit(t *testing.T) {
	const links = 8000 // of one group, and 2 MiB together
	r := newRig(t, vfs.NewMem())
	for i := range links {
		r.click(uint64(i), 2, longTraits(i))
	}
	r.deliver()
	if unsent, _ := r.Backlog(); unsent > 0 || r.read(0).AllClicks() != 2 || r.read(links-1).AllClicks() != 2 {
		t.Errorf("%d packs are unsent; the last link has %d clicks", unsent, r.read(links-1).AllClicks())
	}
}

func TestMemoryIsBoundedWhileNothingIsDelivered(t *testing.T) {
	const visits = 450_000
	r := newRig(t, vfs.NewMem())
	traits := longTraits(0)
	for i := range visits {
		r.click(linkID(i), 1, traits)
		if i%150_000 == 149_999 {
			if size := r.journal.written.Load() - r.journal.drained.Load(); size > maxJournalBytes+1024 {
				t.Fatalf("the journal holds %d bytes", size)
			}
			r.drain()
		}
	}
	var held uint64
	for pack := range r.outbox.unsent {
		held += pack.visits
	}
	if _, dropped := r.Backlog(); r.outbox.size > maxOutboxBytes+kv.MaxDataBytes || dropped == 0 || held+dropped != visits {
		t.Errorf("%d bytes hold %d visits, and %d were dropped", r.outbox.size, held, dropped)
	}
}

func TestADimensionKeepsABoundedNumberOfValues(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	link := linkID(1)
	for hour := range 3 {
		r.click(link, 100, referrer("busy.example"))
		r.deliver()
		for i := range 1000 {
			r.click(link, 1, referrer(fmt.Sprint(hour, "-", i, ".example")))
		}
		r.deliver()
		r.clock = r.clock.Add(time.Hour)
	}
	got := byValue(reportOf(r.read(link), epoch, r.clock).Traits())
	if _, size := r.stored(link); len(got) != maxValues+1 || got["busy.example"] != 300 || got[""] != 3000-(maxValues-1) || size > 3*(maxCombinationBytes+2000) {
		t.Errorf("%d bytes hold %v", size, got)
	}
}

func TestImportingAgainChangesNothing(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	link := linkID(1)
	for range 3 {
		if failed := Import(context.Background(), r.store, []Imported{{link, 87}}); len(failed) > 0 {
			t.Fatal("the import failed")
		}
		r.click(link, 1, nil)
		r.deliver()
		r.clock = r.clock.Add(2 * compactAfter)
		r.unpack(link)
		r.compact()
	}
	if totals, err := Totals(context.Background(), r.store, []uint64{linkID(2), link}); err != nil || totals[0] != 0 || totals[1] != 90 {
		t.Errorf("got %v, %v; want 0 and 90", totals, err)
	}
}

func TestCountsOfANewerFormatAreRefusedAndKept(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	link, newer := linkID(1), []byte{combinedFormat + 1, 7}
	r.store.AddTallies(context.Background(), []kv.Tally{{Key: linkKey(link), Bucket: 1, Total: 7, Detail: newer}})
	r.click(link, 1, nil)
	r.deliver()
	r.clock = r.clock.Add(2 * compactAfter)
	r.unpack(link)
	r.compact()
	_, err := Read(context.Background(), r.store, link)
	if kept := r.tallies(linkKey(link))[0].Detail; err == nil || !strings.Contains(err.Error(), "newer format") || string(kept) != string(newer) {
		t.Errorf("got %v, and the history holds %v", err, kept)
	}
}

func TestFlushesSpreadOutUnderLoadAndCatchUpWhenItEnds(t *testing.T) {
	for _, c := range []struct {
		bytesByTick []int64
		want        string
	}{
		{[]int64{0, 30, 3000, 0}, "FFFF"},
		{[]int64{1 << 20, 1 << 20, 0, 30}, "..FF"},
		{[]int64{1 << 20, 30, 30, 30, 30, 30, 30, 30, 30, 30, 30}, ".........FF"},
	} {
		var pace pacer
		var written int64
		var got string
		for _, size := range c.bytesByTick {
			written += size
			got += map[bool]string{true: "F", false: "."}[pace.due(written)]
		}
		if got != c.want {
			t.Errorf("%v flushed at %s, want %s", c.bytesByTick, got, c.want)
		}
	}
}

func TestRecordingAllocatesNothing(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	visit := Visit{Link: 1, Slug: strings.Repeat("🍕", 100), At: epoch, Traits: longTraits(0)}
	if n := testing.AllocsPerRun(1000, func() { r.Record(visit) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
