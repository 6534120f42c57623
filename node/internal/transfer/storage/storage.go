// Package storage keeps whole files in a folder or under a prefix of an S3 bucket.
// It does not know what they hold, and imports nothing of this project.
package storage

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
)

// Location is a flat set of named files. Its String holds no credentials.
type Location interface {
	fmt.Stringer
	// Put stores all of content under name, or on an error nothing.
	Put(ctx context.Context, name string, content io.Reader) error
	// Open returns a file that stays the same however often it is read. Reads end with ctx.
	Open(ctx context.Context, name string) (File, error)
	// List visits the files whose names start with prefix, in any order.
	List(ctx context.Context, prefix string, visit func(name string, size int64)) error
	// Remove takes a file that is not there for removed.
	Remove(ctx context.Context, name string) error
	// DiscardUnfinished frees what a Put left behind when its process died, for the names that start with prefix.
	DiscardUnfinished(ctx context.Context, prefix string) error
}

// File is an open file. One ReadAt may be one request, so read it through NewReader.
type File interface {
	io.ReaderAt
	io.Closer
}

var scheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:/`)

// Parse takes a folder's path or s3://BUCKET/PREFIX. It touches neither.
func Parse(text string) (Location, error) {
	switch text = strings.TrimSpace(text); {
	case IsS3(text):
		return parseBucket(text)
	case scheme.MatchString(text):
		return nil, fmt.Errorf("%s is no kind of storage: give a folder or s3://BUCKET/PREFIX, and name another S3 server in AWS_ENDPOINT_URL", scheme.FindString(text)+"/")
	}
	return Folder(text), nil
}

// IsS3 reports whether text starts with s3://, in any letter case.
func IsS3(text string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(text)), s3Scheme)
}

// ParseObject splits s3://BUCKET/PREFIX/NAME. name is empty if text ends with the bucket or a slash.
func ParseObject(text string) (location Location, name string, err error) {
	text = strings.TrimSpace(text)
	if slash := strings.LastIndex(text, "/"); slash >= len(s3Scheme) {
		text, name = text[:slash], text[slash+1:]
	}
	location, err = parseBucket(text)
	return location, name, err
}

// NewReader reads a file from its start, in large pieces.
func NewReader(file io.ReaderAt) io.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), 4<<20)
}
