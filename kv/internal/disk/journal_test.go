package disk

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"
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

func TestDamagedSummariesStopAStartButNoRestore(t *testing.T) {
	files := vfs.NewMem()
	d := openToSave(t, files, slog.DiscardHandler)
	check(t, d.db.Set([]byte{summarySpace, 0}, []byte{0xff}, pebble.Sync))
	check(t, d.Close())
	if err := reopen(t, files, false); !errors.Is(err, errDamagedJournal) {
		t.Errorf("a start: got %v", err)
	}
	d, err := Open(Options{Dir: "/data", FS: files, ReadOnly: true, CacheBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	if saved, err := d.LoadLocal("name"); string(saved) != "kept" {
		t.Errorf("a restore: got %q, %v", saved, err)
	}
	check(t, d.Close())
}
