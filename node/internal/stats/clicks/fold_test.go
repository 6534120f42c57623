package clicks

import (
	"context"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv"
)

// A fold falls due at each step of restoring an old backup: between a link's
// recent tallies and its history, and before its last pack is settled.
func TestAFoldLosesNothingOfARestore(t *testing.T) {
	link := linkID(1)
	old := newRig(t, vfs.NewMem())
	visit := func(times int, then time.Duration) {
		old.click(link, times, nil)
		old.deliver()
		old.clock = old.clock.Add(then)
	}
	visit(1000, time.Hour)
	visit(2000, 2*foldAfter)
	old.settle(link)
	old.fold()
	visit(100, time.Hour)
	visit(20, time.Hour)
	old.settle(link)
	visit(3, 7*foldAfter)
	own, packs := old.tallies(linkKey(link)), old.tallies(groupOf(link).key())

	r := newRig(t, vfs.NewMem())
	r.clock = old.clock
	foldFallsDue := func(wantNext time.Duration) {
		t.Helper()
		if next := r.foldUnlessRestoring(t.Context()); next != wantNext {
			t.Errorf("in %+v the next fold is due in %v, want %v", r.restore, next, wantNext)
		}
	}
	foldFallsDue(foldEvery)

	r.load(packs)
	r.load(own[1:])
	r.restoreErr = kv.ErrUnavailable
	foldFallsDue(timeToSettle)
	r.restore, r.restoreErr = Restore{Version: 1, Unfinished: true}, nil
	foldFallsDue(timeToSettle)
	foldFallsDue(timeToSettle)
	r.load(own[:1])
	r.restore = Restore{Version: 2}
	foldFallsDue(timeToSettle)
	r.settle(link)
	foldFallsDue(foldEvery)

	totals, err := Totals(t.Context(), r.store, []uint64{link})
	r.must(err)
	if count := len(r.tallies(linkKey(link))); totals[0] != 3123 || count != 1 {
		t.Errorf("%d clicks in %d tallies, want 3123 in one history", totals[0], count)
	}
}

func TestAFoldUnderWayGivesUpWhenARestoreBegins(t *testing.T) {
	link := linkID(1)
	old := newRig(t, vfs.NewMem())
	for _, times := range []int{1000, 200, 30} {
		old.click(link, times, nil)
		old.deliver()
		old.clock = old.clock.Add(time.Hour)
	}
	old.settle(link)
	own := old.tallies(linkKey(link))

	r := newRig(t, vfs.NewMem())
	r.clock = old.clock.Add(2 * foldAfter)
	asked := r.lastRestore
	r.lastRestore = func(ctx context.Context, store *kv.Store) (Restore, error) {
		r.lastRestore = asked
		restore, err := asked(ctx, store)
		r.restore = Restore{Version: 1, Unfinished: true}
		r.load(own[1:])
		return restore, err
	}
	r.foldUnlessRestoring(t.Context())
	r.load(own[:1])

	totals, err := Totals(t.Context(), r.store, []uint64{link})
	r.must(err)
	if totals[0] != 1230 {
		t.Errorf("%d clicks, want 1230", totals[0])
	}
}

func TestAMergeKeepsThePacksOfAGroupThatIsFolded(t *testing.T) {
	link, neighbour := linkID(1), linkID(1)^1
	old := newRig(t, vfs.NewMem())
	old.click(link, 100, nil)
	old.deliver()
	old.clock = old.clock.Add(time.Hour)
	old.settle(link)
	old.click(link, 7, nil)
	old.deliver()

	r := newRig(t, vfs.NewMem())
	for range 2 {
		r.click(neighbour, 1, nil)
		r.deliver()
		r.clock = r.clock.Add(time.Hour)
	}
	r.settle(neighbour)
	r.clock = r.clock.Add(2 * foldAfter)
	r.fold()
	for range 2 {
		r.load(old.tallies(groupOf(link).key()))
		r.load(old.tallies(linkKey(link)))
		r.settle(link)
		totals, err := Totals(t.Context(), r.store, []uint64{link, neighbour})
		r.must(err)
		if totals[0] != 107 || totals[1] != 2 {
			t.Errorf("got %v, want 107 and 2", totals)
		}
	}
}

func (r *rig) load(tallies []kv.Tally) { r.must(Load(context.Background(), r.store, tallies)) }
