package disk

import (
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

const storeDir = "/data/" + storeFolder

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// usedDirectory has been through several logs, and "name" is in a table if flushes is above 0.
func usedDirectory(t *testing.T, flushes int) *vfs.MemFS {
	files := vfs.NewCrashableMem()
	d := openToSave(t, files, slog.DiscardHandler)
	for range flushes {
		check(t, d.db.Flush())
		check(t, d.SaveLocal("later", []byte("in the log")))
	}
	check(t, d.Close())
	return files
}

func storedNames(t *testing.T, files vfs.FS, part string) []string {
	names, err := files.List(storeDir)
	check(t, err)
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, part) })
}

func manifestOf(t *testing.T, files vfs.FS) (path string) {
	store, err := pebble.Peek(storeDir, files)
	check(t, err)
	return store.ManifestFilename
}

func contentOf(t *testing.T, files vfs.FS, path string) []byte {
	file, err := files.Open(path)
	check(t, err)
	content, err := io.ReadAll(file)
	check(t, errors.Join(err, file.Close()))
	return content
}

func overwrite(t *testing.T, files vfs.FS, path string, content []byte) {
	file, err := files.Create(path, vfs.WriteCategoryUnspecified)
	check(t, err)
	_, err = file.Write(slices.Clone(content)) // Pebble's test builds scribble on it
	check(t, errors.Join(err, file.Close()))
}

// reopen returns the error of a start, or fails the test if that start lacks what was saved.
func reopen(t *testing.T, files vfs.FS, readOnly bool) error {
	t.Helper()
	d, err := Open(Options{Dir: "/data", FS: files, ReadOnly: readOnly, CacheBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if saved, err := d.LoadLocal("name"); string(saved) != "kept" {
		t.Errorf("got %q, %v", saved, err)
	}
	if d.Incomplete() != readOnly { // the tests read only what they have damaged
		t.Errorf("incomplete: %t", d.Incomplete())
	}
	return d.Close()
}

func TestAStartWithoutTheWritesOfTheLastStopIsRefusedUntilTheyAreBack(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":   func([]byte) []byte { return nil },
		"cut short": func(log []byte) []byte { return log[:20] },
		"flipped":   func(log []byte) []byte { log[20] ^= 1; return log },
	} {
		files := usedDirectory(t, 1)
		newest := files.PathJoin(storeDir, slices.Max(storedNames(t, files, ".log")))
		log := contentOf(t, files, newest)
		overwrite(t, files, newest, damage(slices.Clone(log)))
		damaged := files.String()
		for range 2 {
			check(t, reopen(t, files, true))
			if err := reopen(t, files, false); !errors.Is(err, errSealBroken) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		if left := files.String(); left != damaged {
			t.Errorf("%s: the refusal changed\n%sto\n%s", name, damaged, left)
		}
		overwrite(t, files, newest, log)
		check(t, reopen(t, files, false))
	}
}

func TestAStartWithTheManifestChangedOrCutAtAnyByteIsRefusedUntilItIsBack(t *testing.T) {
	slow(t)
	files := usedDirectory(t, 3)
	path := manifestOf(t, files)
	manifest := contentOf(t, files, path)
	for i := range manifest {
		flipped := slices.Clone(manifest)
		flipped[i] ^= 1 << (i % 8)
		for _, damaged := range [][]byte{flipped, manifest[:i]} {
			overwrite(t, files, path, damaged)
			before := files.String()
			if err := reopen(t, files, false); !errors.Is(err, errSealBroken) || files.String() != before {
				t.Fatalf("byte %d of %d: got %v, and these files:\n%s", i, len(damaged), err, files)
			}
		}
	}
	check(t, files.Remove(path))
	if err := reopen(t, files, false); !errors.Is(err, errSealBroken) {
		t.Errorf("without it: got %v", err)
	}
	overwrite(t, files, path, manifest)
	check(t, reopen(t, files, false))
}

// fillLog writes until Pebble begins another log.
func fillLog(t *testing.T, d *Disk) {
	newest := func() string { return slices.Max(storedNames(t, d.options.FS, ".log")) }
	for first := newest(); newest() == first; {
		check(t, d.SaveLocal("filler", make([]byte, 4<<10)))
	}
}

func TestAStartWithoutAnOlderLogThatHoldsWritesIsRefusedUntilItIsBack(t *testing.T) {
	files := vfs.NewCrashableMem()
	d := openToSave(t, files, slog.DiscardHandler)
	fillLog(t, d)
	fillLog(t, d)
	check(t, d.Close())
	for _, name := range storedNames(t, files, ".log")[:2] {
		path := files.PathJoin(storeDir, name)
		log := contentOf(t, files, path)
		overwrite(t, files, path, nil)
		emptied := reopen(t, files, false)
		check(t, files.Remove(path))
		if removed := reopen(t, files, false); !errors.Is(emptied, errSealBroken) || !errors.Is(removed, errSealBroken) {
			t.Fatalf("%s emptied: %v; removed: %v", name, emptied, removed)
		}
		overwrite(t, files, path, log)
	}
	check(t, reopen(t, files, false))
}

func removeOldLogs(t *testing.T, files vfs.FS) {
	logs := storedNames(t, files, ".log")
	if len(logs) < 2 {
		t.Fatalf("there is no old log in %v", logs)
	}
	for _, name := range logs[:len(logs)-1] {
		check(t, files.Remove(files.PathJoin(storeDir, name)))
	}
}

func TestOnceOldLogsAreRetiredACleanUpOfThemLosesNothing(t *testing.T) {
	files := vfs.NewCrashableMem()
	d := openToSave(t, files, slog.DiscardHandler)
	for round := range 2 {
		fillLog(t, d)
		d.RetireOldLogs()
		for d.Metrics().Flush.NumInProgress > 0 {
			runtime.Gosched()
		}
		if memtables := d.Metrics().MemTable.Count; memtables != 1 {
			t.Fatalf("%d memtables are left", memtables)
		}
		if round == 0 {
			removeOldLogs(t, files) // which Pebble means to use again
		}
	}
	before := storedNames(t, files, ".log")
	d.RetireOldLogs()
	if after := storedNames(t, files, ".log"); !slices.Equal(after, before) {
		t.Errorf("with nothing to retire, the logs %v became %v", before, after)
	}
	check(t, d.Close())
	removeOldLogs(t, files)
	check(t, reopen(t, files, false))
}

func TestAFailedStartHidesNoLaterDamage(t *testing.T) {
	files := vfs.NewCrashableMem()
	d := openToSave(t, files, slog.DiscardHandler)
	fillLog(t, d)
	check(t, d.Close())
	var refusals atomic.Int32
	refusals.Store(10 * triesToOpen)
	if err := reopen(t, withoutRoom(files, &refusals), false); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("got %v", err)
	}
	for _, name := range append(storedNames(t, files, ".log"), files.PathBase(manifestOf(t, files))) {
		damaged := killed(t, files)
		check(t, damaged.Remove(damaged.PathJoin(storeDir, name)))
		if err := reopen(t, damaged, false); !errors.Is(err, errSealBroken) && !errors.Is(err, errLogMissing) {
			t.Errorf("without %s: got %v", name, err)
		}
	}
	check(t, reopen(t, killed(t, files), false))
}

func TestAFailedStartMayDeleteALogThatWasSealedNeedlessly(t *testing.T) {
	files := usedDirectory(t, 1)
	logs, err := keepLogs(files, "/data")
	check(t, err)
	check(t, errors.Join(logs.sealStore(storeDir, 2), logs.checkSeal(storeDir))) // as when a flush ends during a stop
	check(t, errors.Join(logs.Remove(files.PathJoin(storeDir, storedNames(t, files, ".log")[0])), logs.close()))
	check(t, reopen(t, files, false))
}

func TestALogThatIsEmptiedWhileTheStoreRunsIsNoticed(t *testing.T) {
	files := usedDirectory(t, 1)
	d := openToSave(t, files, slog.DiscardHandler)
	overwrite(t, files, files.PathJoin(storeDir, slices.Max(storedNames(t, files, ".log"))), nil)
	check(t, d.Close())
	if err := reopen(t, files, false); !errors.Is(err, errLogCutShort) {
		t.Errorf("got %v", err)
	}
}

func TestEveryFileThatAStartNeedsIsMissedWithAdvice(t *testing.T) {
	files := usedDirectory(t, 1)
	path := func(part string) string { return files.PathJoin(storeDir, storedNames(t, files, part)[0]) }
	for _, c := range []struct {
		path    string
		emptied bool
		want    string
	}{
		{path(".sst"), false, "Put that file back"},
		{path(".sst"), true, "Put that file back"},
		{path("marker.format-version"), false, "marker files are gone"},
		{"/data/" + formatFile, true, "FORMAT file is damaged"},
	} {
		damaged := killed(t, files)
		if check(t, damaged.Remove(c.path)); c.emptied {
			overwrite(t, damaged, c.path, nil)
		}
		if err := reopen(t, damaged, false); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestDamageThatPebbleFindsComesWithAdviceThatWorks(t *testing.T) {
	files := usedDirectory(t, 1)
	d := openToSave(t, files, slog.DiscardHandler)
	for range 25 { // synced writes in later blocks prove that an early one was whole
		check(t, d.SaveLocal("filler", make([]byte, 4<<10)))
	}
	crash := files.CrashClone(vfs.CrashCloneCfg{})
	check(t, d.Close())
	newest := crash.PathJoin(storeDir, slices.Max(storedNames(t, crash, ".log")))
	log := contentOf(t, crash, newest)
	log[20] ^= 1
	overwrite(t, crash, newest, log)
	for _, readOnly := range []bool{false, true} {
		if err := reopen(t, crash, readOnly); !errors.Is(err, errDamaged) {
			t.Errorf("read-only %t: got %v", readOnly, err)
		}
	}
	check(t, crash.Rename(newest, "/aside"))
	check(t, reopen(t, crash, true))
}

func TestACrashMayInterruptAWriteOfTheManifest(t *testing.T) {
	files := usedDirectory(t, 1)
	d := openToSave(t, files, slog.DiscardHandler)
	crash := files.CrashClone(vfs.CrashCloneCfg{})
	check(t, d.Close())
	path := manifestOf(t, crash)
	manifest := contentOf(t, crash, path)
	overwrite(t, crash, path, append(manifest, manifest[:10]...))
	check(t, reopen(t, crash, false))
}

func TestAStartWithoutTheNewestLogIsRefusedUntilItIsBack(t *testing.T) {
	for _, flushes := range []int{0, 1, 5} {
		files := usedDirectory(t, flushes)
		newest := files.PathJoin(storeDir, slices.Max(storedNames(t, files, ".log")))
		check(t, files.Rename(newest, "/aside"))
		for range 2 {
			if err := reopen(t, files, false); !errors.Is(err, errLogMissing) {
				t.Fatalf("after %d flushes: got %v", flushes, err)
			}
		}
		if flushes > 0 {
			check(t, reopen(t, files, true))
		}
		check(t, files.Rename("/aside", newest))
		check(t, reopen(t, files, false))
	}
}

func TestAStartWithoutPebblesMarkersDeletesNoTable(t *testing.T) {
	files := usedDirectory(t, 1)
	tables := storedNames(t, files, ".sst")
	for _, name := range storedNames(t, files, "marker.") {
		check(t, files.Remove(files.PathJoin(storeDir, name)))
	}
	if err := reopen(t, files, false); err == nil || !strings.Contains(err.Error(), "marker files") {
		t.Errorf("got %v", err)
	}
	if left := storedNames(t, files, ".sst"); len(tables) == 0 || !slices.Equal(left, tables) {
		t.Errorf("of the tables %v, %v are left", tables, left)
	}
}

func TestACrashAtAnyStepOfAStartOrFlushLooksLikeNoMissingLog(t *testing.T) {
	slow(t)
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	random, files := rand.New(rand.NewPCG(seed, 0)), usedDirectory(t, 0)
	var cloning sync.Mutex
	var crashes []*vfs.MemFS
	oldLogGone := make(chan struct{})
	noticed := sync.OnceFunc(func() { close(oldLogGone) })
	old := files.PathJoin(storeDir, storedNames(t, files, ".log")[0])
	d := openToSave(t, errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
		// Pebble's clean-up races with its making of the next log. Here the clean-up wins.
		if op.Kind == errorfs.OpRemove && op.Path == old {
			defer noticed()
		} else if op.Kind == errorfs.OpCreate && strings.HasSuffix(op.Path, ".log") {
			<-oldLogGone
			for _, err := files.Stat(old); err == nil; _, err = files.Stat(old) {
				runtime.Gosched()
			}
		}
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			cloning.Lock()
			defer cloning.Unlock()
			for _, unsynced := range []int{0, 50, 100} {
				crashes = append(crashes, files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: unsynced, RNG: random}))
			}
			crashes = append(crashes, killed(t, files))
		}
		return nil
	})), slog.DiscardHandler)
	check(t, d.db.Flush())
	check(t, d.Close())
	withoutLog := 0
	for _, crash := range crashes {
		if len(storedNames(t, crash, ".log")) == 0 {
			withoutLog++
		}
		check(t, reopen(t, crash, false))
	}
	if withoutLog == 0 {
		t.Errorf("none of %d crashes came between two logs", len(crashes))
	}
}

// killed returns the files as a killed process leaves them. A crash clone forgets unsynced removals.
func killed(t *testing.T, files *vfs.MemFS) *vfs.MemFS {
	clone := files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(0, 0))})
	present := storedNames(t, files, ".log")
	for _, name := range storedNames(t, clone, ".log") {
		if !slices.Contains(present, name) {
			check(t, clone.Remove(clone.PathJoin(storeDir, name)))
		}
	}
	return clone
}

func TestACrashAtAnyStepOfTheFirstStartLeavesADirectoryThatOpens(t *testing.T) {
	slow(t)
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	random, files := rand.New(rand.NewPCG(seed, 0)), vfs.NewCrashableMem()
	var cloning sync.Mutex
	var crashes []*vfs.MemFS
	check(t, openToSave(t, errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
		cloning.Lock()
		defer cloning.Unlock()
		for _, unsynced := range []int{0, 50, 100} {
			crashes = append(crashes, files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: unsynced, RNG: random}))
		}
		return nil
	})), slog.DiscardHandler).Close())
	for _, crash := range crashes {
		before := crash.String()
		d, err := Open(Options{Dir: "/data", FS: crash, CacheBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Errorf("%v, with these files:\n%s", err, before)
			continue
		}
		check(t, d.Close())
	}
}

func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("opens the store hundreds of times")
	}
}
