package disk

import (
	"fmt"
	"log/slog"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/ring"
)

// openAlone opens the store of a cluster of one.
func openAlone(t *testing.T, fs vfs.FS, partitions int) *Disk {
	t.Helper()
	store, err := Open(Options{Dir: "/data", FS: fs, CacheBytes: 1 << 20, Schema: noIndex{}, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	roster, _ := ring.Found([]ring.Member{{ID: store.ID(), Name: "a"}})
	if err := store.Adopt(Charter{Cluster: 1, Partitions: partitions, Replicas: 1}, roster); err != nil {
		t.Fatal(err)
	}
	return store
}

func (f *filter) awaitScan() {
	f.scanning.Lock()
	defer f.scanning.Unlock()
}

type noIndex struct{}

func (noIndex) Index(string, []byte) ([]string, bool) { return nil, false }
func (noIndex) Matches([]byte, string, []byte) bool   { return true }

// Each life reads and writes at once, so the scans of its partitions run beside both.
func TestTheFilterHidesNoKeyOfThisLifeOrAnEarlierOne(t *testing.T) {
	const keys, partitions = 500, 8
	fs := vfs.NewMem()
	for life := range 4 {
		store := openAlone(t, fs, partitions)
		expect := func(key string, want uint64) {
			if state, err := store.Register(store.View(), key); err != nil || state.Committed.Version != want {
				t.Errorf("life %d reads version %d of %s, want %d: %v", life, state.Committed.Version, key, want, err)
			}
		}
		create := func(key string, wasThere bool) {
			err := store.Write(false, func(txn *Txn) error {
				return txn.Change(key, func(state register.State) register.State {
					if state.Empty() == wasThere {
						t.Errorf("life %d writes over %s as %+v", life, key, state)
					}
					return state.Commit(register.Value{}.Next(1, nil))
				})
			})
			if err != nil {
				t.Error(err)
			}
			expect(key, 1)
		}
		var users sync.WaitGroup
		users.Go(func() {
			for i := range keys {
				create(fmt.Sprint(life, "/", i), false)
			}
		})
		users.Go(func() {
			for i := range life * keys {
				expect(fmt.Sprint("unknown/", i), 0)
				expect(fmt.Sprint(i/keys, "/", i%keys), 1)
				create(fmt.Sprint(i/keys, "/", i%keys), true)
			}
		})
		users.Wait()
		// A miss starts its partition's scan only while no other scan runs.
		for i := range keys {
			store.filter.awaitScan()
			expect(fmt.Sprint("unknown/", i), 0)
		}
		store.filter.awaitScan()
		spared := 0
		for i := range keys {
			if key := fmt.Sprint("absent/", i); store.filter.lacks(store.View().Table.Partition(key), key) {
				spared++
			}
		}
		if spared < keys*99/100 {
			t.Errorf("in life %d the filter spares only %d of %d lookups", life, spared, keys)
		}
		if err := store.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
