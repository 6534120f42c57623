package disk

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/atomicfs"
	"github.com/cockroachdb/pebble/v2/wal"
)

const logMarker = "log"

var errLogMissing = errors.New("its newest .log file is gone, and with it the latest writes")

// logKeeper marks the number of Pebble's newest write-ahead log. People who clean up take
// those for diagnostics, and Pebble opens without them as if their writes had never been made.
// As Pebble's file system, it sees the logs that Pebble itself removes.
type logKeeper struct {
	vfs.FS

	mu     sync.Mutex // guards the fields below
	marker *atomicfs.Marker
	newest wal.NumWAL // a log of this number or a higher one is on disk; 0 says nothing
}

// keepLogs checks the marker in a data directory against the names in its store.
func keepLogs(files vfs.FS, dir string, stored []string) (*logKeeper, error) {
	marker, value, err := atomicfs.LocateMarker(files, dir, logMarker)
	if err != nil {
		return nil, err
	}
	newest, _ := strconv.ParseUint(value, 10, 64) // 0 if there is no marker
	k := &logKeeper{FS: files, marker: marker, newest: wal.NumWAL(newest)}
	if newest > 0 && !slices.ContainsFunc(stored, k.isNewest) {
		err = fmt.Errorf("%w. Put that file back. Otherwise empty the directory, so that the node rejoins its cluster as a new member; "+
			"a node that runs alone needs `slugring restore`, which reads a backup or what is left here", errLogMissing)
	} else {
		err = marker.RemoveObsolete()
	}
	if err != nil {
		return nil, errors.Join(err, marker.Close())
	}
	return k, nil
}

func (k *logKeeper) isNewest(name string) bool {
	number, _, isLog := wal.ParseLogFilename(name)
	return isLog && k.newest > 0 && number >= k.newest
}

func (k *logKeeper) mark(number wal.NumWAL) error {
	err := k.marker.Move(strconv.FormatUint(uint64(number), 10))
	if err == nil {
		k.newest = number
	}
	return err
}

// created is told of a log once its name is synced.
func (k *logKeeper) created(log pebble.WALCreateInfo) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if log.Err == nil {
		_ = k.mark(wal.NumWAL(log.FileNum)) // the older mark stays true
	}
}

// Remove withdraws the mark first if need be: as it opens, Pebble may remove its last log before it makes the next.
func (k *logKeeper) Remove(path string) (err error) {
	k.mu.Lock()
	if k.isNewest(k.PathBase(path)) {
		err = k.mark(0)
	}
	k.mu.Unlock()
	if err != nil {
		return err
	}
	return k.FS.Remove(path)
}

// close does nothing on nil, which is what a read-only store has.
func (k *logKeeper) close() error {
	if k == nil {
		return nil
	}
	return k.marker.Close()
}

// holdsData reports whether a file of the store is a log or a table. Without its own
// markers Pebble would begin a new store beside them, and delete the tables.
func holdsData(name string) bool {
	return strings.HasSuffix(name, ".log") || strings.HasSuffix(name, ".sst")
}
