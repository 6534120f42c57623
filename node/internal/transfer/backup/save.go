package backup

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/slugring/slugring/node/internal/transfer/archive"
	"github.com/slugring/slugring/node/internal/transfer/storage"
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
	return putChecked(from, func(content io.Reader) error { return storage.WriteFile(path, content) })
}

// Upload is Save for s3://BUCKET/KEY.
func Upload(ctx context.Context, url string, from io.Reader) (Contents, error) {
	location, name, err := storage.ParseObject(url)
	if err != nil {
		return Contents{}, err
	}
	if name == "" {
		return Contents{}, fmt.Errorf("%s names no file; write %s/links.backup", url, location)
	}
	return putChecked(from, func(content io.Reader) error { return location.Put(ctx, name, content) })
}

// putChecked gives put a reader that fails unless the backup is whole and sound.
func putChecked(from io.Reader, put func(io.Reader) error) (Contents, error) {
	content, feed := io.Pipe()
	defer content.Close()
	copied := make(chan Contents, 1)
	go func() {
		contents, err := Copy(feed, from)
		copied <- contents
		feed.CloseWithError(err)
	}()
	if err := put(content); err != nil {
		return Contents{}, err
	}
	return <-copied, nil
}
