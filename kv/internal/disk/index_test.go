package disk

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/ring"
)

type indexByKey struct{ noIndex }

func (indexByKey) Index(string, []byte) ([]string, bool) { return []string{""}, true }

// watchedClock tells when a pacer reads it, which is before and after each piece of work.
type watchedClock struct {
	clock.System
	read func()
}

func (c watchedClock) Now() time.Time {
	c.read()
	return c.System.Now()
}

func indexedKeys(t *testing.T, store *Disk) (keys []string) {
	check(t, store.each([]byte{indexSpace}, nil, func(position, _ []byte) (bool, error) {
		keys = append(keys, string(position))
		return true, nil
	}))
	return keys
}

func TestTheIndexOfDroppedPartitionsIsSweptAfterARestartAndAfterADropMidSweep(t *testing.T) {
	options := Options{Dir: "/data", FS: vfs.NewMem(), CacheBytes: 1 << 20, Schema: indexByKey{}, Logger: slog.New(slog.DiscardHandler)}
	store, err := Open(options)
	check(t, err)
	self, other := ring.Member{ID: store.ID(), Name: "a"}, ring.Member{ID: store.ID() + 2, Name: "b"}
	adopt := func(members ...ring.Member) {
		roster, _ := ring.Found(members)
		roster.Number = store.View().Roster.Number + 1
		check(t, store.Adopt(Charter{Cluster: 1, Partitions: 64, Replicas: 1}, roster))
	}
	adopt(self)
	var keys []string
	for i := range 500 {
		key := fmt.Sprintf("%03d", i)
		keys = append(keys, key)
		check(t, store.Write(false, func(txn *Txn) error {
			return txn.Change(key, func(state register.State) register.State { return state.Commit(register.Value{}.Next(1, nil)) })
		}))
	}
	adopt(self, other)
	check(t, store.Close())
	store, err = Open(options)
	check(t, err)
	defer store.Close()

	view := store.View()
	held := slices.DeleteFunc(keys, func(key string) bool { return !view.Holds(view.Table.Partition(key)) })
	readings := 0
	pacer := clock.NewPacer(watchedClock{read: func() {
		if readings++; readings == 2 {
			adopt(other)
		}
	}})
	check(t, store.SweepIndex(t.Context(), pacer))
	if got := indexedKeys(t, store); len(held) == 0 || !slices.Equal(got, held) {
		t.Fatalf("the first sweep left %v, want %v", got, held)
	}
	check(t, store.SweepIndex(t.Context(), pacer))
	if got := indexedKeys(t, store); len(got) > 0 {
		t.Errorf("the second sweep left %v", got)
	}
	before := readings
	check(t, store.SweepIndex(t.Context(), pacer))
	if readings != before {
		t.Error("a swept index was read again")
	}
}
