package clicks

import (
	"context"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv"
)

// A compaction falls due at each step of restoring an old backup: between a link's
// recent tallies and its history, and before its last pack is unpacked.
func TestACompactionLosesNothingOfARestore(t *testing.T) {
	link := linkID(1)
	old := newRig(t, vfs.NewMem())
	visit := func(times int, then time.Duration) {
		old.click(link, times, nil)
		old.deliver()
		old.clock = old.clock.Add(then)
	}
	visit(1000, time.Hour)
	visit(2000, 2*compactAfter)
	old.unpack(link)
	old.compact()
	visit(100, time.Hour)
	visit(20, time.Hour)
	old.unpack(link)
	visit(3, 7*compactAfter)
	own, packs := old.tallies(linkKey(link)), old.tallies(groupOf(link).key())

	r := newRig(t, vfs.NewMem())
	r.clock = old.clock
	compactionFallsDue := func(wantNext time.Duration) {
		t.Helper()
		if next := r.compactUnlessRestoring(t.Context()); next != wantNext {
			t.Errorf("in %+v the next compaction is due in %v, want %v", r.restore, next, wantNext)
		}
	}
	compactionFallsDue(compactEvery)

	r.load(packs)
	r.load(own[1:])
	r.restoreErr = kv.ErrUnavailable
	compactionFallsDue(compactDelay)
	r.restore, r.restoreErr = Restore{Version: 1, Unfinished: true}, nil
	compactionFallsDue(compactDelay)
	compactionFallsDue(compactDelay)
	r.load(own[:1])
	r.restore = Restore{Version: 2}
	compactionFallsDue(compactDelay)
	r.unpack(link)
	compactionFallsDue(compactEvery)

	totals, err := Totals(t.Context(), r.store, []uint64{link})
	r.must(err)
	if count := len(r.tallies(linkKey(link))); totals[0] != 3123 || count != 1 {
		t.Errorf("%d clicks in %d tallies, want 3123 in one history", totals[0], count)
	}
}

func TestACompactionUnderWayGivesUpWhenARestoreBegins(t *testing.T) {
	link := linkID(1)
	old := newRig(t, vfs.NewMem())
	for _, times := range []int{1000, 200, 30} {
		old.click(link, times, nil)
		old.deliver()
		old.clock = old.clock.Add(time.Hour)
	}
	old.unpack(link)
	own := old.tallies(linkKey(link))

	r := newRig(t, vfs.NewMem())
	r.clock = old.clock.Add(2 * compactAfter)
	asked := r.lastRestore
	r.lastRestore = func(ctx context.Context, store *kv.Store) (Restore, error) {
		r.lastRestore = asked
		restore, err := asked(ctx, store)
		r.restore = Restore{Version: 1, Unfinished: true}
		r.load(own[1:])
		return restore, err
	}
	r.compactUnlessRestoring(t.Context())
	r.load(own[:1])

	totals, err := Totals(t.Context(), r.store, []uint64{link})
	r.must(err)
	if totals[0] != 1230 {
		t.Errorf("%d clicks, want 1230", totals[0])
	}
}

func TestAMergeKeepsThePacksOfAGroupThatIsCompacted(t *testing.T) {
	link, neighbour := linkID(1), linkID(1)^1
	old := newRig(t, vfs.NewMem())
	old.click(link, 100, nil)
	old.deliver()
	old.clock = old.clock.Add(time.Hour)
	old.unpack(link)
	old.click(link, 7, nil)
	old.deliver()

	r := newRig(t, vfs.NewMem())
	for range 2 {
		r.click(neighbour, 1, nil)
		r.deliver()
		r.clock = r.clock.Add(time.Hour)
	}
	r.unpack(neighbour)
	r.clock = r.clock.Add(2 * compactAfter)
	r.compact()
	for range 2 {
		r.load(old.tallies(groupOf(link).key()))
		r.load(old.tallies(linkKey(link)))
		r.unpack(link)
		totals, err := Totals(t.Context(), r.store, []uint64{link, neighbour})
		r.must(err)
		if totals[0] != 107 || totals[1] != 2 {
			t.Errorf("got %v, want 107 and 2", totals)
		}
	}
}

func (r *rig) load(tallies []kv.Tally) { r.must(Load(context.Background(), r.store, tallies)) }

// Packs stay as they are for as long as a partition that their links lie in has no majority.
func TestACompactionKeepsPacksThatWereNotCopiedInTime(t *testing.T) {
	r, link, neighbour := newRig(t, vfs.NewMem()), linkID(1), linkID(1)^1
	r.clickHourly(link, 1, 2)
	r.unpack(link)
	r.clickHourly(link, 40, 60)
	r.clickHourly(neighbour, 40, 60)
	r.clock = r.clock.Add(2 * compactAfter)
	for range 2 {
		r.compact()
		r.wantCounted(link, 103, 0)
		r.wantCounted(neighbour, 100, 0)
	}
	if count, _ := r.stored(link); count != 2 {
		t.Errorf("the link and its group have %d tallies, want one each", count)
	}
}

func TestAGroupWithOnlyPacksIsNotCompacted(t *testing.T) {
	r, link := newRig(t, vfs.NewMem()), linkID(1)
	r.clickHourly(link, 40, 60)
	r.clock = r.clock.Add(2 * compactAfter)
	r.compact()
	r.wantCounted(link, 100, 0)
}
