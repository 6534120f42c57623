package disk

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/ring"
)

func TestSummariesOutliveTheirJournalSlots(t *testing.T) {
	options := Options{Dir: "/data", FS: vfs.NewMem(), CacheBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)}
	var want []Summary
	for life := range 4 {
		store, err := Open(options)
		if err != nil {
			t.Fatal(err)
		}
		if got := store.Summaries(); !slices.Equal(got, want) {
			t.Fatalf("life %d starts with other summaries than the last one left", life)
		}
		roster, _ := ring.Found([]ring.Member{{ID: store.ID(), Name: "a"}})
		if err := store.Adopt(Charter{Cluster: 1, Partitions: 4096, Replicas: 1}, roster); err != nil {
			t.Fatal(err)
		}
		for i := range journalSlots * 3 / 4 { // a batch each, and most partitions are never touched again
			state := register.State{Committed: register.Value{}.Next(1, nil)}
			if i%2 == 0 {
				state, _ = register.State{}.Accept(register.Fast(), state.Committed)
			}
			if err := store.Write(false, func(txn *Txn) error { return txn.Merge(Item{Key: fmt.Sprint(life, "/", i), Register: state}) }); err != nil {
				t.Fatal(err)
			}
		}
		want = store.Summaries()
		if err := store.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
