package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/transfer/archive"
	"github.com/slugring/slugring/node/internal/transfer/storage"
)

// Source is a backup file, or the data directories of stopped nodes, that has
// been read to its end and found sound.
type Source struct {
	Contents
	Origin   *archive.Origin   `json:"origin,omitempty"`   // of a file
	Coverage *archive.Coverage `json:"coverage,omitempty"` // of directories, or of a partial backup

	id   string
	file storage.File
	dirs []string
}

// Open checks one backup, in a file or at s3://BUCKET/KEY, or any number of data directories.
func Open(ctx context.Context, paths []string) (*Source, error) {
	source := &Source{}
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case err != nil && !storage.IsS3(path):
			return nil, err
		case err == nil && info.IsDir():
			if _, err := os.Stat(filepath.Join(path, "FORMAT")); err != nil {
				if err := offerNewest(ctx, storage.Folder(path)); err != nil {
					return nil, err
				}
			}
			source.dirs = append(source.dirs, filepath.Clean(path))
		case len(paths) > 1:
			return nil, errors.New("give one backup file, or only data directories; to use both, restore the directories and then the file with --merge")
		case storage.IsS3(path):
			if source.file, err = openObject(ctx, path); err != nil {
				return nil, err
			}
		case !info.Mode().IsRegular():
			return nil, fmt.Errorf("%s is not a plain file, and a backup is read twice: to check it, and to load it", path)
		default:
			// Kept open, so that a newer backup of the same name is not loaded in its place.
			if source.file, err = os.Open(path); err != nil {
				return nil, err
			}
		}
	}
	count := newCensus()
	if err := source.walk(ctx, count.visitor()); err != nil {
		source.Close()
		return nil, err
	}
	source.Contents, source.id = count.Contents, count.id()
	return source, nil
}

func openObject(ctx context.Context, path string) (storage.File, error) {
	location, name, err := storage.ParseObject(path)
	if err != nil {
		return nil, err
	}
	if name != "" {
		if file, err := location.Open(ctx, name); !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	below, err := storage.Parse(path)
	if err == nil {
		err = offerNewest(ctx, below)
	}
	if err == nil && name != "" {
		err = errors.New("the bucket has no such file")
	}
	return nil, cmp.Or(err, errors.New("it holds no scheduled backup; name a file"))
}

// Close releases the file.
func (s *Source) Close() {
	if s.file != nil {
		_ = s.file.Close() // it was only read
	}
}

func (s *Source) walk(ctx context.Context, visit kv.Visitor) error {
	if s.file == nil {
		found, err := kv.Salvage(ctx, slices.Compact(slices.Sorted(slices.Values(s.dirs))), backedUp(visit))
		s.Coverage = &archive.Coverage{Partitions: found.Partitions, Minority: found.Minority, Lost: found.Lost}
		return err
	}
	origin, err := archive.Read(storage.NewReader(s.file), backedUp(visit))
	s.Origin, s.Coverage = &origin, origin.Partial
	return err
}
