package disk

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/ring"
)

func openSole(t *testing.T) *Disk {
	store, err := Open(Options{Dir: "/data", FS: vfs.NewMem(), CacheBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	roster, _ := ring.Found([]ring.Member{{ID: store.ID(), Name: "a"}})
	if err := store.Adopt(Charter{Cluster: 1, Partitions: 1, Replicas: 1}, roster); err != nil {
		t.Fatal(err)
	}
	return store
}

func TestRuleANodeIncludesAPeersCopyOnlyIfItLacksNothingOfIt(t *testing.T) {
	const seed, keys = 1, 3
	random := rand.New(rand.NewPCG(seed, 0))
	stores, versions := [2]*Disk{openSole(t), openSole(t)}, [2][keys]uint64{}
	for step := range 200 {
		side, key := random.IntN(2), random.IntN(keys)
		if versions[side][key] > versions[1-side][key] && random.IntN(3) > 0 {
			side = 1 - side // so that neither stays ahead
		}
		versions[side][key]++
		item := Item{Key: fmt.Sprint("key", key), Register: register.State{Committed: register.Value{Version: versions[side][key]}}}
		if err := stores[side].Write(false, func(txn *Txn) error { return txn.Merge(item) }); err != nil {
			t.Fatal(err)
		}
		want := true
		for key := range keys {
			want = want && versions[0][key] >= versions[1][key]
		}
		theirs := PeerCopy{Digest: stores[1].Summary(0).Digest}
		for _, changes := range stores[1].Changes([]uint32{0, 7}) {
			theirs.Deltas = changes.Deltas
		}
		if got := stores[0].Includes(map[int]PeerCopy{0: theirs})[0]; got != want {
			t.Fatalf("seed %d, step %d: %v includes %v: %v", seed, step, versions[0], versions[1], got)
		}
	}
}

func TestTheLogOfChangesKeepsTheNewestFirst(t *testing.T) {
	var log changeLog
	const count = maxLoggedChanges + 100
	for delta := range uint64(count) {
		log.add(change{delta: delta})
	}
	latest := log.latest(func(yield func(int) bool) { yield(0) }, 1)[0]
	if len(log.changes) != maxLoggedChanges || len(latest) != changesPerPartition || latest[0] != count-1 || latest[len(latest)-1] != count-changesPerPartition {
		t.Errorf("%d are logged, and the latest are %v", len(log.changes), latest)
	}
}
