package schedule

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/slugring/slugring/node/internal/transfer/backup"
	"github.com/slugring/slugring/node/internal/transfer/schedule/record"
	"github.com/slugring/slugring/node/internal/transfer/storage"
)

func TestWhenABackupIsDue(t *testing.T) {
	now := time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC)
	last := func(ago time.Duration) *record.Backup { return &record.Backup{Began: now.Add(-ago).Unix()} }
	failed := func(node string, ago time.Duration, times uint32) *record.State {
		return &record.State{Failures: times, Failure: &record.Failure{Node: node, At: now.Add(-ago).Unix()}}
	}
	for name, test := range map[string]struct {
		state *record.State
		due   bool
	}{
		"none yet":                   {&record.State{}, true},
		"at midnight":                {&record.State{Last: last(9 * time.Hour)}, false},
		"just before midnight":       {&record.State{Last: last(9*time.Hour + time.Second)}, true},
		"by a clock a little ahead":  {&record.State{Last: last(-10 * time.Second)}, false},
		"by a clock a year ahead":    {&record.State{Last: last(-365 * 24 * time.Hour)}, true},
		"just failed":                {failed("other", 29*time.Second, 1), false},
		"failed on another node":     {failed("other", 30*time.Second, 1), true},
		"failed on this node":        {failed("this", 45*time.Second, 1), false},
		"failed often":               {failed("other", 59*time.Minute, 1000), false},
		"failed often, an hour ago":  {failed("other", time.Hour, 1000), true},
		"failed by a clock far away": {failed("other", -24*time.Hour, 1), true},
	} {
		if due := (Plan{Every: 24 * time.Hour}).isDue(test.state, "this", now); due != test.due {
			t.Errorf("%s: due is %v", name, due)
		}
	}
}

func TestPruningKeepsTheNewestBackupsWithLinks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keep := rapid.IntRange(1, 4).Draw(t, "keep")
		future := backup.Stored{Name: backup.Name{Began: time.Unix(1e6, 0)}}
		stored := []backup.Stored{future}
		var all, withLinks []backup.Name
		for i, empty := range rapid.SliceOf(rapid.Bool()).Draw(t, "empty") {
			taken := backup.Name{Began: time.Unix(int64(i), 0), Empty: empty}
			old := Plan{Every: time.Second, Keep: keep}.surplus(taken, stored)
			stored = slices.DeleteFunc(slices.Insert(stored, 1, backup.Stored{Name: taken}), func(s backup.Stored) bool { return slices.Contains(old, s.Name) })
			if all = append(all, taken); !empty {
				withLinks = append(withLinks, taken)
			}
			want := map[backup.Name]bool{future.Name: true}
			for _, name := range slices.Concat(all[max(0, len(all)-keep):], withLinks[max(0, len(withLinks)-keep):]) {
				want[name] = true
			}
			if len(stored) != len(want) || slices.ContainsFunc(stored, func(s backup.Stored) bool { return !want[s.Name] }) {
				t.Fatalf("kept %v, want %v", stored, want)
			}
		}
	})
}

func TestAFailureIsOneShortLine(t *testing.T) {
	var state record.State
	fail(&state, "n", time.Now(), errors.New("a\x1b[2J\r\nb \xff"+strings.Repeat("é", 5000)))
	if text := state.Failure.Error; !strings.HasPrefix(text, "a [2J b \ufffdé") || len([]rune(text)) != maxErrorRunes {
		t.Errorf("the failure is %q", text)
	}
}

// deadMount is a folder whose writes wait for release, whatever their context says.
type deadMount struct {
	storage.Folder
	puts    atomic.Int32
	release chan struct{}
}

func (d *deadMount) Put(ctx context.Context, name string, content io.Reader) error {
	d.puts.Add(1)
	<-d.release
	return d.Folder.Put(ctx, name, content)
}

func TestAStoreThatHangsIsGivenUpAndTriedAgainOnceItAnswers(t *testing.T) {
	mount := &deadMount{Folder: storage.Folder(t.TempDir()), release: make(chan struct{})}
	s := New(emptyStore(t), Plan{To: mount, Every: time.Hour, Keep: 1}, nil, slog.New(slog.DiscardHandler))
	s.limits.renew, s.limits.stall, s.limits.unwind = 5*time.Millisecond, 100*time.Millisecond, 10*time.Millisecond
	poll := func() {
		t.Helper()
		if err := s.poll(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	for mount.puts.Load() == 0 { // on a busy machine the limit may pass before the write begins
		s.plan.Every = time.Nanosecond
		poll()
	}
	poll()
	if status := s.Status(); status.RunningOn != "" || !status.Failing || !strings.Contains(status.LastFailure.Error, "no data has moved") || mount.puts.Load() != 1 {
		t.Fatalf("after %d writes the status is %+v, with %+v", mount.puts.Load(), status, status.LastFailure)
	}
	close(mount.release)
	s.limits = defaultLimits
	for deadline := time.Now().Add(time.Minute); s.Status().Last == nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		poll()
	}
	if status := s.Status(); status.Last == nil || status.Failing {
		t.Errorf("the status is %+v, with %+v", status, status.LastFailure)
	}
}

func TestABackupThatWasDatedAheadDoesNotStandInWhenItsDayComes(t *testing.T) {
	s := New(emptyStore(t), Plan{To: storage.Folder(t.TempDir()), Every: day, Keep: 5}, nil, slog.New(slog.DiscardHandler))
	// The clock is two days ahead, and is then put right.
	for _, after := range []time.Duration{2*day + time.Second, time.Hour, day + time.Second, 2*day + 5*time.Second} {
		now := midnight.Add(after)
		if err := s.attempt(t.Context(), s.ledger.last().Sequence, now); err != nil {
			t.Fatal(err)
		}
		if state := s.ledger.last(); state.Last.GetBegan() != now.Unix() {
			t.Errorf("at %s the state is %v, want a backup of that time", now, state)
		}
	}
}
