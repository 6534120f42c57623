package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/time/rate"
)

const (
	// Pebble retries a failed flush or compaction at once, and without end.
	retryPause     = 100 * time.Millisecond
	reportInterval = 10 * time.Second
	slowDiskAfter  = 5 * time.Second // Pebble's own default
	// triesToOpen gives Pebble time to delete its old logs, which may make room.
	triesToOpen = 10
)

// openPebble is pebble.Open, which first flushes the log, except that it returns if that keeps
// failing. Pebble cannot be told to give up, so it is then left waiting, and keeps the directory locked.
func openPebble(dir string, options *pebble.Options, logger *slog.Logger) (*pebble.DB, error) {
	type outcome struct {
		db  *pebble.DB
		err error
	}
	first := make(chan outcome, 1)
	var failures atomic.Int64
	var decided atomic.Bool
	report := rate.Sometimes{Interval: reportInterval}
	options.EventListener.BackgroundError = func(err error) {
		if failures.Add(1) == triesToOpen && !decided.Swap(true) {
			first <- outcome{nil, fmt.Errorf("%w. Free some space outside the data directory, or mend the disk, and start again; nothing is lost", err)}
			select {}
		}
		// As an error, the log would print its stack too.
		report.Do(func() { logger.Error("the store cannot rewrite its files, and keeps trying", "error", err.Error()) })
		time.Sleep(retryPause) // under Pebble's lock, which delays its metrics and its next log, but no read
	}
	go func() {
		db, err := pebble.Open(dir, options)
		if !decided.Swap(true) {
			first <- outcome{db, err}
		}
	}()
	opened := <-first
	return opened.db, opened.err
}

// warnOfSlowDisk returns what to call, again and again, while a write or sync is overdue.
func warnOfSlowDisk(logger *slog.Logger) func(vfs.DiskSlowInfo) {
	report := rate.Sometimes{Interval: reportInterval}
	return func(slow vfs.DiskSlowInfo) {
		report.Do(func() {
			logger.Warn("the disk is slow, and this node's writes wait for it", "operation", slow.OpType.String(), "file", slow.Path, "for", slow.Duration.Round(time.Second))
		})
	}
}

// explainFailedOpen takes every failure for damage, unless the system refused a call.
func explainFailedOpen(err error) error {
	_, refused := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, pebble.ErrDBDoesNotExist), errors.Is(err, pebble.ErrDBNotPristine):
		return errMarkersGone
	case refused && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	return fmt.Errorf("%w (%w)", errDamaged, err)
}

// IsDamage reports whether a read of a read-only store failed on a damaged table.
func IsDamage(err error) bool { return pebble.IsCorruptionError(err) }

func explainDamage(err error) error {
	if damage := pebble.ExtractDataCorruptionInfo(err); damage != nil {
		return fmt.Errorf("%s is damaged, in a part that the store cannot open without. Put that file back, or use other nodes' directories or a backup", damage.Path)
	}
	return err
}

type pebbleLogger struct{ logger *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any) {
	l.logger.Debug("pebble", "detail", fmt.Sprintf(format, args...))
}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.logger.Error("pebble", "detail", fmt.Sprintf(format, args...))
}

func (l pebbleLogger) stopAtDamage(damage pebble.DataCorruptionInfo) {
	l.logger.Error("a file is damaged, so this node stops. "+whatToDo, "file", damage.Path, "error", damage.Details.Error())
	os.Exit(1)
}

// Fatalf must not return: Pebble would report a failed write as a success.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.logger.Error("the disk failed, so this node stops rather than acknowledge what it cannot keep", "detail", fmt.Sprintf(format, args...))
	os.Exit(1)
}
