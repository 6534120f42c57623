package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const unfinishedSuffix = ".partial"

// Folder is a Location on a file system. Put makes it if it is missing.
type Folder string

func (f Folder) String() string { return string(f) }

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Put implements Location.
func (f Folder) Put(_ context.Context, name string, content io.Reader) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	return WriteFile(f.path(name), content)
}

// WriteFile gives a file its name only once all of content is on disk.
func WriteFile(path string, content io.Reader) error {
	// CreateTemp's mode 0600 suits a file of every private link.
	unfinished, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*"+unfinishedSuffix)
	if err != nil {
		return err
	}
	if _, err = io.Copy(unfinished, content); err == nil {
		err = unfinished.Sync()
	}
	if err = errors.Join(err, unfinished.Close()); err == nil {
		err = os.Rename(unfinished.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(unfinished.Name()))
	}
	dir, err := vfs.Default.OpenDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Open implements Location.
func (f Folder) Open(_ context.Context, name string) (File, error) { return os.Open(f.path(name)) }

// List implements Location.
func (f Folder) List(_ context.Context, prefix string, visit func(name string, size int64)) error {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil { // or it has gone meanwhile
			visit(entry.Name(), info.Size())
		}
	}
	return err
}

// Remove implements Location.
func (f Folder) Remove(_ context.Context, name string) error {
	if err := os.Remove(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// DiscardUnfinished implements Location.
func (f Folder) DiscardUnfinished(ctx context.Context, prefix string) error {
	var failed error
	err := f.List(ctx, prefix, func(name string, _ int64) {
		if strings.HasSuffix(name, unfinishedSuffix) {
			failed = cmp.Or(failed, f.Remove(ctx, name))
		}
	})
	return errors.Join(err, failed)
}
