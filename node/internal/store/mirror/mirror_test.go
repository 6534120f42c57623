package mirror

import (
	"slices"
	"sync"
	"testing"

	"github.com/slugring/slugring/kv"
)

// A forced removal can leave a register with an older value than the members have in memory.
func TestACopyThatIsNewerThanItsRegisterReplacesIt(t *testing.T) {
	store, err := kv.Open(kv.Config{Dir: t.TempDir(), Name: "alone", Partitions: 4})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	rewound := func(key string) *Mirror[[]string] {
		older, _ := marshal([]string{"older"})
		newer, _ := marshal([]string{"older", "newer"})
		m, err := Open[[]string](store, key)
		if err == nil {
			_, err = store.Create(t.Context(), key, older)
		}
		if err != nil {
			t.Fatal(err)
		}
		m.Changed(key, kv.Value{Version: 2, Data: newer})
		return m
	}
	wantStored := func(key string, want ...string) {
		t.Helper()
		value, _ := store.Read(t.Context(), key)
		if stored, err := Decode[[]string](kv.Entry{Key: key, Value: value}); err != nil || !slices.Equal(stored, want) {
			t.Errorf("the register %s holds %q, %v; want %q", key, stored, err, want)
		}
	}

	if _, err := rewound("read").Read(t.Context()); err != nil {
		t.Error(err)
	}
	wantStored("read", "older", "newer")

	m := rewound("updated")
	var running sync.WaitGroup
	running.Go(func() { m.writeBatches(t.Context()) })
	t.Cleanup(running.Wait)
	if err := m.Update(t.Context(), func(document *[]string) error { *document = append(*document, "next"); return nil }); err != nil {
		t.Error(err)
	}
	wantStored("updated", "older", "newer", "next")
}
