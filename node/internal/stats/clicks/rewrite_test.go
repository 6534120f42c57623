package clicks

import (
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"
)

func TestPurgesAtOnceEachLeaveTheSummary(t *testing.T) {
	r := newRig(t, vfs.NewMem())
	const purged = 40
	for i := range purged + 1 {
		r.click(linkID(i), 1, nil)
	}
	r.deliver()
	var purges errgroup.Group
	for i := range purged {
		purges.Go(func() error { return r.eraseFromSummaries(t.Context(), binary.BigEndian.AppendUint64(nil, linkID(i))) })
	}
	r.must(purges.Wait())

	now := quarterOf(r.Now())
	board, err := readSummaries(t.Context(), r.store, now, now+1)
	r.must(err)
	if left := slices.Collect(maps.Keys(board)); !slices.Equal(left, []uint64{linkID(purged)}) {
		t.Errorf("the summary names %v, want only %v", left, linkID(purged))
	}
}
