package disk

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/wal"
)

// flushMargin is the room that a flush needs besides its table: a new log, and an entry in the manifest.
const flushMargin = 1 << 20

// MeasureSpace refreshes what Space reports.
func (d *Disk) MeasureSpace() {
	usage, err := d.options.FS.GetDiskUsage(d.options.Dir)
	if err != nil {
		usage.AvailBytes = d.options.MinFreeBytes // a file system that cannot tell has no floor
	}
	d.freeBytes.Store(usage.AvailBytes)
}

// Space returns the free bytes, and whether they are below the floor. A full
// disk would hang Pebble's writes with no error.
func (d *Disk) Space() (free uint64, low bool) {
	free = d.freeBytes.Load()
	return free, free < d.options.MinFreeBytes
}

// FreeOldLogs gives back the space of every write-ahead log but one, as a restart would. Each takes about
// 9 MiB however little it holds, and Pebble keeps up to four finished ones to reuse. It reports whether there were any.
func (d *Disk) FreeOldLogs(ctx context.Context) (freed bool, err error) {
	logs, err := wal.Scan(wal.Dir{FS: d.logs, Dirname: d.storeDir()})
	if err != nil || len(logs) < 2 {
		return false, err
	}
	// Counted after the listing, and with one to spare: a log is on disk before Pebble counts it.
	live := d.Metrics().WAL
	if live.Files == 0 {
		return false, ErrClosed
	}
	finished := max(0, len(logs)-int(live.Files)-1)
	if err := d.removeLogs(logs[:finished]); err != nil {
		return false, err
	}
	if free, _ := d.Space(); free < live.Size+flushMargin {
		return finished > 0, nil // a flush with no room would hang
	}
	// A flush begins a new log, so afterwards all that were listed are finished.
	if err := d.flush(ctx); err != nil {
		return false, err
	}
	return true, d.removeLogs(logs[finished:])
}

func (d *Disk) flush(ctx context.Context) error {
	if err := d.enter(); err != nil {
		return err
	}
	flushed, err := d.db.AsyncFlush()
	d.leave()
	if err != nil {
		return err
	}
	select {
	case <-flushed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// removeLogs goes behind Pebble's back, which logKeeper.ReuseForWrite allows for.
func (d *Disk) removeLogs(logs wal.Logs) error {
	defer d.MeasureSpace()
	for _, log := range logs {
		_, path := log.SegmentLocation(0)
		if err := d.logs.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// sparingLogs reserves no space for a log while the disk is low. The reservation could take what a flush needs.
type sparingLogs struct {
	vfs.FS
	disk *Disk
}

func (s sparingLogs) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := s.FS.Create(path, category)
	return s.wrap(path, file), err
}

func (s sparingLogs) ReuseForWrite(spare, path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := s.FS.ReuseForWrite(spare, path, category)
	return s.wrap(path, file), err
}

func (s sparingLogs) wrap(path string, file vfs.File) vfs.File {
	if file == nil || !strings.HasSuffix(path, ".log") {
		return file
	}
	return sparingLog{file, s.disk}
}

type sparingLog struct {
	vfs.File
	disk *Disk
}

func (s sparingLog) Preallocate(offset, length int64) error {
	if free, _ := s.disk.Space(); free < s.disk.options.MinFreeBytes+uint64(length) {
		return nil
	}
	return s.File.Preallocate(offset, length)
}
