package disk

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/cockroachdb/pebble/v2/wal"
)

// volume is a file system that reports a set amount of free space.
type volume struct {
	vfs.FS
	free *atomic.Uint64
}

func (v volume) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: v.free.Load()}, nil
}

func countLogs(t *testing.T, d *Disk) int {
	t.Helper()
	logs, err := wal.Scan(wal.Dir{FS: d.options.FS, Dirname: d.storeDir()})
	if err != nil {
		t.Fatal(err)
	}
	return len(logs)
}

func TestFreeingOldLogsLosesNoWriteBesideAWriter(t *testing.T) {
	files, free := vfs.NewCrashableMem(), new(atomic.Uint64)
	free.Store(1 << 30)
	d := openToSave(t, volume{files, free}, slog.DiscardHandler)
	defer d.Close()
	const writes = 300
	value := bytes.Repeat([]byte(rand.Text()), 2000)
	var writer sync.WaitGroup
	var written atomic.Bool
	writer.Go(func() {
		defer written.Store(true)
		for i := range writes {
			if err := d.SaveLocal(fmt.Sprint(i), value); err != nil {
				t.Error(err)
			}
		}
	})
	for last := false; !last; {
		last = written.Load()
		if _, err := d.FreeOldLogs(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	writer.Wait()
	if logs := countLogs(t, d); logs != 1 {
		t.Errorf("%d logs are left", logs)
	}
	after := openToSave(t, files.CrashClone(vfs.CrashCloneCfg{}), slog.DiscardHandler)
	defer after.Close()
	for i := range writes {
		if saved, err := after.LoadLocal(fmt.Sprint(i)); !bytes.Equal(saved, value) {
			t.Fatalf("after a power cut, write %d has %d bytes: %v", i, len(saved), err)
		}
	}
}

func TestWithNoRoomToFlushOnlyFinishedLogsAreFreed(t *testing.T) {
	files, free := vfs.NewCrashableMem(), new(atomic.Uint64)
	d := openToSave(t, volume{files, free}, slog.DiscardHandler)
	defer d.Close()
	for i := range 8 { // enough to fill a few of the first, small memtables
		if err := d.SaveLocal(fmt.Sprint(i), make([]byte, 100<<10)); err != nil {
			t.Fatal(err)
		}
	}
	if err := d.db.Flush(); err != nil {
		t.Fatal(err)
	}
	if err := d.SaveLocal("unflushed", []byte("kept")); err != nil {
		t.Fatal(err)
	}
	before, flushes := countLogs(t, d), d.Metrics().Flush.Count
	if freed, err := d.FreeOldLogs(t.Context()); !freed || err != nil || countLogs(t, d) != 2 || d.Metrics().Flush.Count != flushes {
		t.Errorf("freed %v, %v: %d logs became %d, with %d flushes", freed, err, before, countLogs(t, d), d.Metrics().Flush.Count-flushes)
	}
	after := openToSave(t, files.CrashClone(vfs.CrashCloneCfg{}), slog.DiscardHandler)
	defer after.Close()
	if saved, err := after.LoadLocal("unflushed"); string(saved) != "kept" {
		t.Errorf("got %q, %v", saved, err)
	}
}

// lines is a log's destination that a test can wait on.
type lines chan string

func (l lines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func TestAStalledSyncIsLoggedWhileItLasts(t *testing.T) {
	if testing.Short() {
		t.Skip("stalls the disk for over 5 s")
	}
	t.Parallel()
	var stalled atomic.Bool
	log, warning := make(lines, 1), make(chan string, 1)
	d := openToSave(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData && strings.HasSuffix(op.Path, ".log") && stalled.Swap(false) {
			select {
			case line := <-log:
				warning <- line
			case <-time.After(time.Minute):
				warning <- "nothing"
			}
		}
		return nil
	})), slog.NewTextHandler(log, nil))
	defer d.Close()
	stalled.Store(true)
	if err := d.SaveLocal("name", []byte("late")); err != nil {
		t.Fatal(err)
	}
	if line := <-warning; !strings.Contains(line, "the disk is slow") || !strings.Contains(line, ".log") {
		t.Errorf("logged %s", line)
	}
}
