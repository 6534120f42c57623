package backup

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/node/internal/transfer/archive"
)

// Copy copies a backup, and fails unless it is whole and sound.
func Copy(to io.Writer, from io.Reader) (Contents, error) {
	count := newCensus()
	origin, err := archive.Read(io.TeeReader(from, to), count.visitor())
	count.Partial = origin.Partial
	return count.Contents, err
}

// Save copies a backup to path, which it replaces only by a sound backup that is on disk.
func Save(path string, from io.Reader) (Contents, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return Contents{}, fmt.Errorf("%s is not a plain file; name a file, or - for standard output", path)
	}
	// CreateTemp's mode 0600 suits a file of every private link.
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return Contents{}, err
	}
	contents, err := Copy(partial, from)
	if err == nil {
		err = partial.Sync()
	}
	if err = errors.Join(err, partial.Close()); err == nil {
		err = os.Rename(partial.Name(), path)
	}
	if err != nil {
		return contents, errors.Join(err, os.Remove(partial.Name()))
	}
	dir, err := vfs.Default.OpenDir(filepath.Dir(path))
	if err != nil {
		return contents, err
	}
	return contents, errors.Join(dir.Sync(), dir.Close())
}
