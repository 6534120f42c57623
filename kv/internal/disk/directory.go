package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// A data directory holds Pebble's folder and a file that names the format, which
// is read first so that an older release leaves a newer directory untouched.
const (
	storeFolder = "store"
	formatFile  = "FORMAT"
	formatLine  = "slugring data format %d\n"
)

// claimDirectory makes the data directory if it is new, checks its format and locks it.
func (d *Disk) claimDirectory() (*pebble.Lock, error) {
	options, files, dir := d.options, d.options.FS, d.options.Dir
	found, err := readFormat(files, dir)
	d.format.Store(int64(max(1, found)))
	switch {
	case errors.Is(err, fs.ErrNotExist) && options.ReadOnly:
		return nil, fmt.Errorf("%s is not a slugring data directory: it has no %s file", dir, formatFile)
	case errors.Is(err, fs.ErrNotExist):
		if err := createDirectory(files, dir); errors.Is(err, fs.ErrPermission) {
			return nil, notOwned(dir, err)
		} else if err != nil {
			return nil, fmt.Errorf("cannot make the data directory %s: %w. Choose another --data-dir", dir, err)
		}
	case errors.Is(err, fs.ErrPermission):
		return nil, notOwned(dir, err)
	case err != nil:
		return nil, fmt.Errorf("cannot read the format of the data directory %s: %w", dir, err)
	case found > options.Level:
		return nil, fmt.Errorf("the data directory %s has the newer format %d, and this release reads format %d. Run a newer slugring; nothing was changed", dir, found, options.Level)
	}
	lock, err := pebble.LockDirectory(files.PathJoin(dir, storeFolder), files)
	if _, unmade := errors.AsType[*fs.PathError](err); unmade { // a lock that is held gives a bare error
		if errors.Is(err, fs.ErrPermission) {
			return nil, notOwned(dir, err)
		}
		return nil, fmt.Errorf("cannot open the data directory %s: %w", dir, err)
	}
	if err != nil {
		nextStep := "Stop that one, or choose another --data-dir"
		if options.ReadOnly { // a restore, which has no such flag
			nextStep = "Stop that one first"
		}
		return nil, fmt.Errorf("the data directory %s is in use by another slugring (%w). %s", dir, err, nextStep)
	}
	return lock, nil
}

func notOwned(dir string, err error) error {
	return fmt.Errorf("cannot use the data directory %s: %w. This process runs as user %d: make that user the directory's owner, "+
		"as with `chown -R %[3]d DIR` (for a container, on the host's directory that is mounted there)", dir, err, os.Getuid())
}

func readFormat(files vfs.FS, dir string) (found int, err error) {
	file, err := files.Open(files.PathJoin(dir, formatFile))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if _, err = fmt.Fscanf(io.LimitReader(file, 100), formatLine, &found); err != nil {
		return 0, fmt.Errorf("its %s file is damaged (%w). Copy that file from a data directory of the same release", formatFile, err)
	}
	return found, nil
}

func createDirectory(files vfs.FS, dir string) error {
	if err := files.MkdirAll(files.PathJoin(dir, storeFolder), os.FileMode(0o700)); err != nil {
		return err
	}
	if err := writeFormat(files, dir, 1); err != nil {
		return err
	}
	// A power cut may forget a new folder unless those above it are synced too.
	for ; ; dir = files.PathDir(dir) {
		err := syncFolder(files, dir)
		if errors.Is(err, fs.ErrPermission) {
			return nil // we did not make what we cannot read
		}
		if err != nil || files.PathDir(dir) == dir {
			return err
		}
	}
}

func writeFormat(files vfs.FS, dir string, format int) error {
	path := files.PathJoin(dir, formatFile)
	file, err := files.Create(path+".new", vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, formatLine, format)
	if err := errors.Join(err, file.Sync(), file.Close(), syncFolder(files, dir)); err != nil {
		return err
	}
	if err := files.Rename(path+".new", path); err != nil {
		return err
	}
	return syncFolder(files, dir)
}

func syncFolder(files vfs.FS, dir string) error {
	folder, err := files.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func isManifestMarker(name string) bool { return strings.HasPrefix(name, "marker.manifest.") }

// orderedMarkers syncs a new manifest's name before Pebble makes the marker that points at it.
// Pebble syncs both at once, and a power cut that kept only the marker would leave a store that does not open.
type orderedMarkers struct{ vfs.FS }

func (o orderedMarkers) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if isManifestMarker(o.PathBase(path)) {
		if err := syncFolder(o.FS, o.PathDir(path)); err != nil {
			return nil, err
		}
	}
	return o.FS.Create(path, category)
}
