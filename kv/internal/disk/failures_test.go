package disk

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// errorCounter is a log that counts its errors.
type errorCounter struct {
	slog.Handler
	count atomic.Int32
}

func (*errorCounter) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelError
}

func (c *errorCounter) Handle(context.Context, slog.Record) error {
	c.count.Add(1)
	return nil
}

// withoutRoom fails as many writes of tables as refusals holds.
func withoutRoom(files vfs.FS, refusals *atomic.Int32) vfs.FS {
	return errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpCreate && strings.HasSuffix(op.Path, ".sst") && refusals.Add(-1) >= 0 {
			return syscall.ENOSPC
		}
		return nil
	}))
}

func openToSave(t *testing.T, files vfs.FS, log slog.Handler) *Disk {
	t.Helper()
	d, err := Open(Options{Dir: "/data", FS: files, CacheBytes: 1 << 20, Logger: slog.New(log)})
	if err == nil {
		err = d.SaveLocal("name", []byte("kept"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestAStartOnAFullDiskFailsAndLosesNothing(t *testing.T) {
	files := vfs.NewCrashableMem()
	if err := openToSave(t, files, slog.DiscardHandler).Close(); err != nil {
		t.Fatal(err)
	}
	var refusals atomic.Int32
	refusals.Store(10 * triesToOpen)
	options := Options{Dir: "/data", FS: withoutRoom(files, &refusals), CacheBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)}
	if _, err := Open(options); !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "Free some space") {
		t.Fatalf("got %v", err)
	}

	refusals.Store(triesToOpen - 1)
	options.FS = withoutRoom(files.CrashClone(vfs.CrashCloneCfg{}), &refusals)
	d, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	if saved, err := d.LoadLocal("name"); string(saved) != "kept" {
		t.Errorf("got %q, %v", saved, err)
	}
}

func TestALockThatCannotBeMadeIsNotBlamedOnAnotherNode(t *testing.T) {
	for _, cause := range []error{syscall.EROFS, syscall.ENOSPC, syscall.EACCES} {
		err := reopen(t, errorfs.Wrap(usedDirectory(t, 0), errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind == errorfs.OpLock {
				return &fs.PathError{Op: "open", Path: op.Path, Err: cause}
			}
			return nil
		})), true)
		if !errors.Is(err, cause) || strings.Contains(err.Error(), "in use") {
			t.Errorf("got %v", err)
		}
	}
}

func TestARunningStoreOutlastsFailedFlushesWithoutFloodingTheLog(t *testing.T) {
	var refusals atomic.Int32
	log := &errorCounter{Handler: slog.DiscardHandler}
	d := openToSave(t, withoutRoom(vfs.NewMem(), &refusals), log)
	defer d.Close()
	const failures = 2 * triesToOpen
	refusals.Store(failures)
	if err := d.db.Flush(); err != nil {
		t.Fatal(err)
	}
	if logged := log.count.Load(); refusals.Load() >= 0 || logged == 0 || logged > failures/2 {
		t.Errorf("%d refusals are left, and %d errors were logged", refusals.Load(), logged)
	}
}

func TestAFailedSyncOfTheLogEndsTheProcessUnacknowledged(t *testing.T) {
	const child = "SLUGRING_TEST_FAIL_THE_LOG"
	if os.Getenv(child) != "" {
		var broken atomic.Bool
		d := openToSave(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
			if broken.Load() && op.Kind == errorfs.OpFileSyncData && strings.HasSuffix(op.Path, ".log") {
				return syscall.EIO
			}
			return nil
		})), slog.NewTextHandler(os.Stderr, nil))
		broken.Store(true)
		t.Fatalf("the write returned: %v", d.SaveLocal("name", []byte("lost")))
	}
	command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), child+"=1")
	output, err := command.CombinedOutput()
	if err == nil || !strings.Contains(string(output), "the disk failed") || strings.Contains(string(output), "the write returned") {
		t.Errorf("%v: %s", err, output)
	}
}
