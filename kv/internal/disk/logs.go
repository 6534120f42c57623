package disk

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/atomicfs"
	"github.com/cockroachdb/pebble/v2/wal"
)

const whatToDo = "Put that file back if you have it. Otherwise empty the directory, so that the node rejoins its cluster as a new " +
	"member; a node that runs alone needs `slugring restore`, which reads a backup or what is left here"

var (
	errLogMissing  = errors.New("its newest .log file is gone, and with it the latest writes. " + whatToDo)
	errLogCutShort = errors.New("it lacks writes that it had when it stopped: a .log file was emptied, cut short or damaged. " + whatToDo)
	errManifest    = errors.New("its MANIFEST file is damaged. " + whatToDo)
)

// mark is a number that is kept, beside the store, in the name of an empty file. It starts at 0.
type mark struct {
	*atomicfs.Marker
	value uint64
}

func findMark(files vfs.FS, dir, name string) (mark, error) {
	marker, text, err := atomicfs.LocateMarker(files, dir, name)
	value, _ := strconv.ParseUint(text, 10, 64)
	return mark{marker, value}, err
}

func (m *mark) set(value uint64) error {
	if err := m.Move(strconv.FormatUint(value, 10)); err != nil {
		return err
	}
	m.value = value
	_ = m.RemoveObsolete() // they are only litter
	return nil
}

// logKeeper notices writes that have gone from Pebble's write-ahead logs. People who clean up
// take those for diagnostics, and Pebble then opens as if the writes had never been made.
// As Pebble's file system, it sees the logs that Pebble itself removes.
type logKeeper struct {
	vfs.FS
	end mark // the store's sequence number, from a clean stop until the next start

	mu     sync.Mutex // guards newest
	newest mark       // a log of this number or a higher one is on disk; 0 says nothing
}

func keepLogs(files vfs.FS, dir string) (k *logKeeper, err error) {
	k = &logKeeper{FS: files}
	if k.newest, err = findMark(files, dir, "log"); err != nil {
		return nil, err
	}
	if k.end, err = findMark(files, dir, "end"); err != nil {
		return nil, errors.Join(err, k.newest.Close())
	}
	return k, nil
}

// checkNames comes before Pebble opens.
func (k *logKeeper) checkNames(stored []string) error {
	if k.newest.value > 0 && !slices.ContainsFunc(stored, k.isNewest) {
		return errLogMissing
	}
	return nil
}

// checkEnd comes before Pebble opens for writing.
// Pebble takes any damage to a log or the manifest for a write that a crash interrupted.
func (k *logKeeper) checkEnd(db *pebble.DB, dir string) error {
	switch {
	case k.end.value == 0:
		return nil
	case sequenceNumber(db) < k.end.value:
		return errLogCutShort
	}
	return checkManifest(k.FS, dir)
}

func checkManifest(files vfs.FS, dir string) error {
	store, err := pebble.Peek(dir, files)
	if err != nil {
		return err
	}
	manifest, err := files.Open(store.ManifestFilename)
	if err != nil {
		return err
	}
	defer manifest.Close()
	for records := record.NewReader(manifest, 0); err == nil; {
		_, err = records.Next()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("%w (%w)", errManifest, err)
}

// sequenceNumber grows with every write in the life of a store. Only the metrics of a snapshot tell it.
func sequenceNumber(db *pebble.DB) uint64 {
	defer db.NewSnapshot().Close()
	return uint64(db.Metrics().Snapshots.EarliestSeqNum)
}

func (k *logKeeper) isNewest(name string) bool {
	number, _, isLog := wal.ParseLogFilename(name)
	return isLog && k.newest.value > 0 && uint64(number) >= k.newest.value
}

// created is told of a log once its name is synced.
func (k *logKeeper) created(log pebble.WALCreateInfo) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if log.Err == nil {
		_ = k.newest.set(uint64(log.FileNum)) // the older mark stays true
	}
}

// Remove withdraws the mark first if need be: as it opens, Pebble may remove its last log before it makes the next.
func (k *logKeeper) Remove(path string) (err error) {
	k.mu.Lock()
	if k.isNewest(k.PathBase(path)) {
		err = k.newest.set(0)
	}
	k.mu.Unlock()
	if err != nil {
		return err
	}
	return k.FS.Remove(path)
}

func (k *logKeeper) close() error { return errors.Join(k.newest.Close(), k.end.Close()) }

// holdsData reports whether a file of the store is a log or a table. Without its own
// markers Pebble would begin a new store beside them, and delete the tables.
func holdsData(name string) bool {
	return strings.HasSuffix(name, ".log") || strings.HasSuffix(name, ".sst")
}
