// Package disk is one node's Pebble store: registers, tallies, the index, the
// roster and the node's identity. One goroutine does all writing, so many
// writes share an fsync and none needs a lock. It uses no network.
package disk

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/tally"
	"github.com/slugring/slugring/ring"
)

const (
	maxQueuedJobs = 1 << 14
	// The filter takes one part in filterShare of Options.CacheBytes, and the block cache the rest.
	filterShare = 4
)

var (
	// ErrClosed is returned once Close has begun.
	ErrClosed = errors.New("the store is closed")
	// ErrBusy means that the write queue is full.
	ErrBusy = errors.New("the disk is not keeping up")
)

// Schema tells the store what it must know of the application's data.
type Schema interface {
	Index(key string, data []byte) (terms []string, counted bool)
	Matches(filter []byte, key string, data []byte) bool
}

// Options say where and how a store is opened.
type Options struct {
	Dir           string
	FS            vfs.FS
	CacheBytes    int64
	MemtableBytes uint64 // 0 means DefaultMemtableBytes
	MinFreeBytes  uint64
	ReadOnly      bool
	Level         int // the highest format, and level of a roster, that the build supports; 0 means 1
	Schema        Schema
	// IndexAt replaces Schema.Index above level 1. Droppable and Expiry come together. All may be nil.
	IndexAt   func(level int, key string, data []byte) (terms []string, counted bool)
	Droppable func(key string) bool
	Expiry    func(key string, data []byte) time.Time
	// Quiet names the keys whose changes nobody is told of. It may be nil.
	Quiet func(key string) bool
	// Reducer starts an answer to a question about many values. It may be nil.
	Reducer func(question []byte) (Reducer, error)
	// Edited is told of each committed value past version 1, or of a droppable key, once readers can see it. It must not block.
	Edited func(key string, value register.Value)
	// Reopen returns the bucket that a compacted tally is to end at. It may be nil, and must not block.
	Reopen func(compacted tally.Tally) (bucket uint64)
	Logger *slog.Logger
}

// Disk is an open data directory.
type Disk struct {
	options  Options
	lock     *pebble.Lock
	logs     *logKeeper
	db       *pebble.DB
	filter   *filter
	watchdog io.Closer // nil unless the store was opened for writing

	incomplete bool

	jobs    chan job
	stopped sync.WaitGroup
	closing sync.RWMutex // read-held by every use of db or jobs from outside the writer
	closed  bool         // guarded by closing

	view      atomic.Pointer[View] // as synced
	fence     atomic.Uint64        // the newest roster number that the writer has begun to store
	adopting  chan struct{}        // holds a token while the roster or the format changes
	format    atomic.Int64
	freeBytes atomic.Uint64
	unsynced  [1 << 14]atomic.Int32 // counts Withhold calls, by a hash of the key

	indexLevel atomic.Int64 // only the writer changes it, and garbage
	garbage    atomic.Uint64
	reclaiming atomic.Bool
	floors     floors

	journalPage uint64 // the last one written; it belongs to the writer
	summariesMu sync.Mutex
	summaries   []Summary // by partition, as readers see the store
	changes     changeLog // guarded by summariesMu too
}

// Open opens a data directory, making it and the node's id if it is new.
func Open(options Options) (*Disk, error) {
	options.Level = max(1, options.Level)
	d := &Disk{options: options, jobs: make(chan job, maxQueuedJobs), adopting: make(chan struct{}, 1)}
	d.filter = newFilter(options.CacheBytes / filterShare)
	var err error
	if d.lock, err = d.claimDirectory(); err != nil {
		return nil, err
	}
	if d.logs, err = keepLogs(options.FS, options.Dir); err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", options.Dir, err), d.lock.Close())
	}
	d.MeasureSpace()
	if err := d.openStore(); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store in %s: %w", options.Dir, err), d.release())
	}
	if err := d.load(); err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", options.Dir, explainDamage(err)), d.release())
	}
	d.MeasureSpace()
	d.startWriter()
	return d, nil
}

func (d *Disk) storeDir() string { return d.options.FS.PathJoin(d.options.Dir, storeFolder) }

func (d *Disk) openStore() error {
	dir := d.storeDir()
	stored, err := d.options.FS.List(dir)
	if err != nil {
		return err
	}
	if err := d.refuse(d.logs.checkNames(stored)); err != nil {
		return err
	}
	if err := d.refuse(d.logs.checkSeal(dir)); err != nil {
		return err
	}
	if d.options.ReadOnly || slices.ContainsFunc(stored, holdsData) {
		if err := d.inspect(dir); err != nil || d.options.ReadOnly {
			return err
		}
		if err, d.db = d.db.Close(), nil; err != nil {
			return err
		}
	}
	options := d.pebbleOptions()
	// Pebble watches for a slow disk by itself only when it is given no file system.
	files := orderedMarkers{sparingLogs{d.logs, d}}
	options.FS, d.watchdog = vfs.WithDiskHealthChecks(files, slowDiskAfter, nil, warnOfSlowDisk(d.options.Logger))
	options.EventListener = &pebble.EventListener{WALCreated: d.logs.created, DataCorruption: pebbleLogger{d.options.Logger}.stopAtDamage}
	d.db, err = openPebble(dir, options, d.options.Logger)
	return err
}

// inspect opens the store for reading. Opened for writing, Pebble would delete
// a damaged log, and then ignore a good copy that was put in its place.
func (d *Disk) inspect(dir string) (err error) {
	options := d.pebbleOptions()
	options.ReadOnly = true
	options.EventListener = &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}} // the read fails; see IsDamage
	if d.db, err = pebble.Open(dir, options); err != nil {
		return explainFailedOpen(err)
	}
	return d.refuse(d.logs.checkEnd(d.db))
}

// refuse returns a loss of writes, except to a restore, which takes what is left.
func (d *Disk) refuse(loss error) error {
	if !d.options.ReadOnly {
		return loss
	}
	d.incomplete = d.incomplete || loss != nil
	return nil
}

// Incomplete reports whether a read-only store is known to have lost writes.
func (d *Disk) Incomplete() bool { return d.incomplete }

func (d *Disk) release() (err error) {
	if d.db != nil {
		err = d.db.Close()
	}
	if d.watchdog != nil {
		err = errors.Join(err, d.watchdog.Close())
	}
	return errors.Join(err, d.logs.close(), d.lock.Close())
}

// Close finishes the queued writes and closes the store.
func (d *Disk) Close() error {
	d.closing.Lock()
	wasClosed := d.closed
	d.closed = true
	d.closing.Unlock()
	if wasClosed {
		return nil
	}
	close(d.jobs)
	d.stopped.Wait()
	end, liveLogs := sequenceNumber(d.db), int(d.db.Metrics().MemTable.Count)
	err := d.db.Close() // which syncs the log
	if d.db = nil; err == nil && !d.options.ReadOnly {
		if err := errors.Join(d.logs.end.set(end), d.logs.sealStore(d.storeDir(), liveLogs)); err != nil {
			d.options.Logger.Warn("nothing is lost, but the next start will take this stop for a crash", "error", err.Error())
		}
	}
	return errors.Join(err, d.release())
}

// enter keeps the store open until leave. Pebble panics when used after Close.
func (d *Disk) enter() error {
	d.closing.RLock()
	if d.closed {
		d.closing.RUnlock()
		return ErrClosed
	}
	return nil
}

func (d *Disk) leave() { d.closing.RUnlock() }

// ID returns the id that lives in this data directory.
func (d *Disk) ID() ring.ID { return d.View().Self.ID }

// Metrics returns Pebble's own figures.
func (d *Disk) Metrics() *pebble.Metrics {
	if d.enter() != nil {
		return &pebble.Metrics{}
	}
	defer d.leave()
	return d.db.Metrics()
}
