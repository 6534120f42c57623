package clicks

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// BenchmarkCounting is all that a click costs until it is on disk, at 80,000 a
// second, each by a new visitor. Give it -benchtime 8000000x, so that it sees the packs fill.
func BenchmarkCounting(b *testing.B) {
	const links, perFlush = 2_000_000, 80_000 * maxTicksPerFlush
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.01, 1, links-1)
	for _, traffic := range []struct {
		name string
		pick func() int
	}{
		{"one link", func() int { return 0 }},
		{"Zipf over 2M", func() int { return int(zipf.Uint64()) }},
		{"uniform over 2M", func() int { return random.IntN(links) }},
	} {
		b.Run(traffic.name, func(b *testing.B) {
			r := newRig(b, nil)
			traits := visitor.AppendDestination(visitor.AppendTrait(nil, visitor.Agent, []byte{1, 1}), visitor.DestinationID{})
			b.ReportAllocs()
			for i := 1; b.Loop(); i++ {
				r.Record(Visit{Link: linkID(traffic.pick()), Slug: "slug", At: r.clock, Traits: traits, Visitor: random.Uint32()})
				if len(r.journal.full) > 0 {
					r.drain()
				}
				if i%perFlush == 0 {
					r.deliver()
				}
			}
			b.ReportMetric(float64(r.outbox.size)/(1<<20), "MiB-held")
		})
	}
}

// BenchmarkUnpacking is what a link costs once in each quarter hour in which it was visited.
func BenchmarkUnpacking(b *testing.B) {
	const linksPerGroup = 500
	r := newRig(b, nil)
	for g := uint64(0); b.Loop(); g++ {
		b.StopTimer()
		for i := range uint64(linksPerGroup) {
			r.click(g<<(64-groupBits)|i, 1, nil)
		}
		r.deliver()
		r.clock = r.clock.Add(time.Hour)
		b.StartTimer()
		r.unpack(g << (64 - groupBits))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*linksPerGroup), "ns/link")
}

// BenchmarkRead compares a thousand clicks with a million, over the same day.
func BenchmarkRead(b *testing.B) {
	for _, clicks := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(clicks, " clicks"), func(b *testing.B) {
			r := newRig(b, nil)
			for range 100 {
				for source := range 5 {
					r.click(1, clicks/500, referrer(fmt.Sprint(source, ".example")))
				}
				r.deliver()
				r.unpack(1)
				r.clock = r.clock.Add(quarterHour)
			}
			for b.Loop() {
				if got := r.read(1).AllClicks(); got != uint64(clicks) {
					b.Fatalf("read %d clicks", got)
				}
			}
			_, size := r.stored(1)
			b.ReportMetric(float64(size), "stored-bytes")
		})
	}
}
