package schedule

import (
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/transfer/backup"
	"github.com/slugring/slugring/node/internal/transfer/storage"
)

var midnight = time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC)

const day = 24 * time.Hour

func emptyStore(t *testing.T) *kv.Store {
	t.Helper()
	store, err := kv.Open(kv.Config{Dir: t.TempDir(), Name: "n", Level: kv.MaxLevel, Partitions: 16, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func named(after time.Duration, empty bool) backup.Name {
	return backup.Name{Cluster: "c", Began: midnight.Add(after), Empty: empty}
}

func TestWhatFailedAttemptsLeftPushesOutNoBackup(t *testing.T) {
	// A store that refused to read and to delete has a file of each attempt.
	var stored []backup.Stored
	for _, after := range []time.Duration{3 * time.Minute, time.Minute, 0, -day, -2 * day, -3 * day} {
		stored = append(stored, backup.Stored{Name: named(after, false)})
	}
	old := Plan{Every: day, Keep: 3}.surplus(named(time.Hour, false), stored)
	if !slices.Equal(old, []backup.Name{named(-3*day, false)}) {
		t.Errorf("pruned %v, want only the oldest", old)
	}
}

func TestAnEmptyBackupUnderAFullOnesNamePushesOutNone(t *testing.T) {
	full, misnamed := named(-day, false), named(0, false)
	for name, test := range map[string]struct {
		now  time.Duration
		want []backup.Name
	}{
		"found in its interval": {time.Minute, []backup.Name{named(time.Minute, true), full}},
		"found too late":        {day, []backup.Name{named(day, true), misnamed, full}},
	} {
		t.Run(name, func(t *testing.T) {
			j := &job{
				plan: Plan{To: storage.Folder(t.TempDir()), Every: day, Keep: 1}, store: emptyStore(t), log: slog.New(slog.DiscardHandler),
				cluster: full.Cluster, now: midnight.Add(test.now), progress: new(atomic.Uint64),
			}
			if err := j.plan.To.Put(t.Context(), full.String(), strings.NewReader("pruning reads no old file")); err != nil {
				t.Fatal(err)
			}
			// As when the last link is deleted between the choice of the name and the walk.
			if err := j.write(t.Context(), misnamed); err != nil {
				t.Fatal(err)
			}
			if result := j.run(t.Context()); result.err != nil {
				t.Fatal(result.err)
			}
			left, err := backup.List(t.Context(), j.plan.To, j.cluster)
			if err != nil || !slices.EqualFunc(left, test.want, func(a backup.Stored, b backup.Name) bool { return a.Name == b }) {
				t.Errorf("left %v, %v; want %v", left, err, test.want)
			}
		})
	}
}
