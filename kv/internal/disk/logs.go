package disk

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/atomicfs"
	"github.com/cockroachdb/pebble/v2/wal"
)

const whatToDo = "Put that file back if you have it. Otherwise empty the directory, so that the node rejoins its cluster as a new " +
	"member; a node that runs alone needs `slugring restore`, of a backup or, while the MANIFEST and every .sst file are there, of what is left here"

var (
	errLogMissing  = errors.New("its newest .log file is gone, and with it the latest writes. " + whatToDo)
	errLogCutShort = errors.New("it lacks writes that it had when it stopped: a .log file was emptied, cut short or damaged. " + whatToDo)
	errMarkersGone = errors.New("its marker files are gone. They are empty, so a copy or a clean-up may have dropped them; put them back")
	errDamaged     = errors.New("a file is damaged or gone. " + whatToDo + " once a damaged .log file is moved away")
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
	noReuse atomic.Bool // makes each new log an empty file
	end     mark        // the store's sequence number at its last clean stop

	mu           sync.Mutex // guards the rest while Pebble runs
	newest       mark       // a log of this number or a higher one is on disk; 0 says nothing
	seal         mark       // see sealStore; from a clean stop until a start changes what it covers
	oldestSealed wal.NumWAL
}

func keepLogs(files vfs.FS, dir string) (k *logKeeper, err error) {
	k = &logKeeper{FS: files}
	if k.newest, err = findMark(files, dir, "log"); err != nil {
		return nil, err
	}
	if k.end, err = findMark(files, dir, "end"); err != nil {
		return nil, errors.Join(err, k.newest.Close())
	}
	if k.seal, err = findMark(files, dir, "seal"); err != nil {
		return nil, errors.Join(err, k.newest.Close(), k.end.Close())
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

// checkEnd sees what a seal cannot: a log that was emptied while the node ran.
func (k *logKeeper) checkEnd(db *pebble.DB) error {
	if sequenceNumber(db) < k.end.value {
		return errLogCutShort
	}
	return nil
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

func (k *logKeeper) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := k.unsealFor(path); err != nil {
		return nil, err
	}
	return k.FS.Create(path, category)
}

// Remove withdraws the mark first if need be: as it opens, Pebble may remove its last log before it makes the next.
func (k *logKeeper) Remove(path string) (err error) {
	if err := k.unsealFor(path); err != nil {
		return err
	}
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

// ReuseForWrite does without a spare log that a clean-up took, for which Pebble would panic.
func (k *logKeeper) ReuseForWrite(spare, path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := k.unsealFor(path); err != nil {
		return nil, err
	}
	if k.noReuse.Load() {
		_ = k.Remove(spare) // if it is still there, it is used as usual
	}
	file, err := k.FS.ReuseForWrite(spare, path, category)
	if errors.Is(err, fs.ErrNotExist) {
		return k.Create(path, category)
	}
	return file, err
}

func (k *logKeeper) close() error {
	return errors.Join(k.newest.Close(), k.end.Close(), k.seal.Close())
}

// RetireOldLogs moves the writes of every log but the newest into tables. Pebble's first memtables are
// small and wait for each other, so on a quiet node their logs would grow old enough for a clean-up to take.
func (d *Disk) RetireOldLogs() {
	if _, low := d.Space(); low || d.options.ReadOnly || d.enter() != nil {
		return
	}
	defer d.leave()
	if store := d.db.Metrics(); store.MemTable.Count > 1 && store.Flush.NumInProgress == 0 {
		_, err := d.db.AsyncFlush()
		d.check(err)
	}
}

// holdsData reports whether a file of the store is a log or a table. Without its own
// markers Pebble would begin a new store beside them, and delete the tables.
func holdsData(name string) bool {
	return strings.HasSuffix(name, ".log") || strings.HasSuffix(name, ".sst")
}
