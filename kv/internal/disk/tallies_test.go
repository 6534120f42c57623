package disk

import (
	"maps"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"pgregory.net/rapid"

	"github.com/slugring/slugring/kv/internal/tally"
	"github.com/slugring/slugring/ring"
)

func storedTallies(t *rapid.T, store *Disk) map[string]string {
	stored := map[string]string{}
	if err := store.each(AllTallies(), nil, func(key, record []byte) (bool, error) {
		stored[string(key)] = string(record)
		return true, nil
	}); err != nil {
		t.Fatal(err)
	}
	return stored
}

// One store forgets the rising totals before each write, and so reads everything from Pebble.
func TestRememberingTotalsChangesNothingThatIsStored(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		remembering, forgetful := openAlone(t, vfs.NewMem(), 1), openAlone(t, vfs.NewMem(), 1)
		defer remembering.Close()
		defer forgetful.Close()
		// The long keys are alike for as far as a risingKey reaches.
		keys := rapid.SampledFrom([]string{"a", "b", strings.Repeat("k", 12), strings.Repeat("k", 40)})
		for range 300 {
			added := tally.Tally{
				Key: keys.Draw(r, "key"), Bucket: rapid.Uint64Range(1, 3).Draw(r, "bucket"),
				Origin: rapid.Uint64Range(1, 2).Draw(r, "origin"), Total: rapid.Uint64Range(1, 30).Draw(r, "total"),
			}
			event := rapid.IntRange(0, 30).Draw(r, "event")
			const fold, loseThePartition = 20, 21
			if event == fold {
				added.Origin = 0
			}
			for _, store := range []*Disk{remembering, forgetful} {
				if err := store.Write(false, func(txn *Txn) error {
					if store == forgetful {
						clear(txn.rising)
					}
					return txn.AddTally(added)
				}); err != nil {
					r.Fatal(err)
				}
				if event == loseThePartition {
					leaveAndReturn(r, store)
				}
			}
			if got, want := storedTallies(r, remembering), storedTallies(r, forgetful); !maps.Equal(got, want) || remembering.Summary(0) != forgetful.Summary(0) {
				r.Fatalf("stored %q with %+v, want %q with %+v", got, remembering.Summary(0), want, forgetful.Summary(0))
			}
		}
	})
}

func leaveAndReturn(t *rapid.T, store *Disk) {
	for _, member := range []ring.Member{{ID: store.ID() + 2, Name: "b"}, {ID: store.ID(), Name: "a"}} {
		roster, _ := ring.Found([]ring.Member{member})
		roster.Number = store.View().Roster.Number + 1
		if err := store.Adopt(store.View().Charter, roster); err != nil {
			t.Fatal(err)
		}
	}
}
