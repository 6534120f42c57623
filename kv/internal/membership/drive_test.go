package membership

import (
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

func TestOnlyATransferCountsAsProgressOfAChange(t *testing.T) {
	founder, joiner := ring.Member{ID: 1, Name: "a"}, ring.Member{ID: 2, Name: "b", Lane: 1}
	joint := ring.Roster{Number: 2, Old: []ring.Member{founder}, Members: []ring.Member{founder, joiner}, NextLane: 2}
	view := &disk.View{Roster: joint, Table: ring.NewTable(joint, 8, 3)}
	for name, c := range map[string]struct {
		joinerAt    func(second uint64) *wire.Status
		wantAborted bool
	}{
		"records of one large partition": {func(s uint64) *wire.Status { return &wire.Status{TransferRecords: s} }, false},
		"empty partitions":               {func(s uint64) *wire.Status { return &wire.Status{Copied: uint32(s)} }, false},
		"a count that falls":             {func(s uint64) *wire.Status { return &wire.Status{TransferRecords: 1000 - s} }, true},
		"repair alone":                   {func(s uint64) *wire.Status { return &wire.Status{RepairRecords: s} }, true},
	} {
		start := time.Now()
		w := newWatch(start)
		for second := range uint64(2 * stalledAfter / time.Second) {
			elapsed := time.Duration(second) * time.Second
			answered := statuses{founder.ID: {Transferred: true}, joiner.ID: c.joinerAt(second)}
			next, due := w.verdict(view, answered, start.Add(elapsed))
			if due != (c.wantAborted && elapsed > stalledAfter) || due && len(next.Members) != 1 {
				t.Fatalf("with %s, after %v: due is %v, with members %v", name, elapsed, due, next.Members)
			}
		}
	}
}
