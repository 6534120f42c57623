package clicks

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

var epoch = time.Date(2031, 3, 25, 0, 0, 0, 0, time.UTC)

// rig is a counter on a real store of one node, whose steps and clock the test drives.
type rig struct {
	*Counter
	tb    testing.TB
	clock time.Time

	restore    Restore
	restoreErr error
}

func newRig(tb testing.TB, files vfs.FS) *rig { return newRigAt(tb, files, kv.MaxLevel) }

func newRigAt(tb testing.TB, files vfs.FS, level int) *rig {
	r := &rig{tb: tb, clock: epoch}
	store, err := kv.Open(kv.Config{
		Dir: tb.TempDir(), FS: files, CacheBytes: 32 << 20, Level: level, Logger: slog.New(slog.DiscardHandler),
		Answer: func(question []byte) []byte { return r.Answer(question) },
		Reopen: func(compacted kv.Tally) uint64 { return r.Reopen(compacted) },
	})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = store.Close() })
	r.must(store.AwaitLevel(tb.Context(), level))
	r.Counter = r.open(store)
	return r
}

func (r *rig) open(store *kv.Store) *Counter {
	lastRestore := func(context.Context, *kv.Store) (Restore, error) { return r.restore, r.restoreErr }
	counter, err := Open(store, lastRestore, func() time.Time { return r.clock }, slog.New(slog.DiscardHandler))
	r.must(err)
	return counter
}

func (r *rig) must(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}

func (r *rig) click(link uint64, times int, traits []byte) {
	for range times {
		r.Record(Visit{Link: link, Slug: "slug", At: r.clock, Traits: traits})
	}
}

func (r *rig) deliver() { r.flush(context.Background()) }

func (r *rig) unpack(link uint64) {
	r.must(r.Counter.unpack(context.Background(), groupOf(link), r.clock))
}

func (r *rig) compact() { r.must(r.Compact(context.Background())) }

func (r *rig) read(link uint64) *History {
	past, err := Read(context.Background(), r.store, link)
	r.must(err)
	return &past
}

func (r *rig) tallies(key string) []kv.Tally {
	tallies, err := r.store.Tallies(context.Background(), key)
	r.must(err)
	return tallies
}

// stored returns how many tallies, of how many bytes, hold a link's visits.
func (r *rig) stored(link uint64) (count, size int) {
	for _, tally := range append(r.tallies(groupOf(link).key()), r.tallies(linkKey(link))...) {
		count, size = count+1, size+len(tally.Key)+24+len(tally.Detail)
	}
	return count, size
}

func reportOf(past *History, from, to time.Time) *Report {
	report := NewReport(Range{from, to}, nil)
	report.Add(past)
	return report
}

func referrer(host string) []byte { return visitor.AppendTrait(nil, visitor.Referrer, []byte(host)) }

func byValue(shares []Share) map[string]uint64 {
	clicks := map[string]uint64{}
	for _, share := range shares {
		clicks[string(share.Trait.Value())] += share.Clicks
	}
	return clicks
}

// linkID spreads small numbers over the groups, as random IDs are.
func linkID(number int) uint64 { return uint64(number+1) * 0x9e3779b97f4a7c15 }
