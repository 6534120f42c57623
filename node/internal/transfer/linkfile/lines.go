package linkfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

type line struct {
	number int
	text   string
	ended  bool // false for a last line with no line end, which may be cut off
}

// lines yields a file's lines, whichever way they end, and takes them back.
type lines struct {
	scanner  *bufio.Scanner
	scanned  int
	returned []line
}

func newLines(text io.Reader) *lines {
	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, 64<<10), maxRowBytes)
	scanner.Split(splitAfterLineEnd)
	return &lines{scanner: scanner}
}

func splitAfterLineEnd(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end >= 0 && bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end+2], nil
	case end >= 0 && (data[end] == '\n' || end+1 < len(data)): // a last \r may be half of \r\n
		return end + 1, data[:end+1], nil
	case atEOF && len(data) > 0:
		return len(data), data, nil
	}
	return 0, nil, nil
}

// next returns io.EOF after the last line.
func (l *lines) next() (line, error) {
	if len(l.returned) > 0 {
		first := l.returned[0]
		l.returned = l.returned[1:]
		return first, nil
	}
	if l.scanner.Scan() {
		l.scanned++
		text := bytes.TrimRight(l.scanner.Bytes(), "\r\n")
		ended := len(text) < len(l.scanner.Bytes())
		// After a failed read the scanner hands out the part of a line that it has.
		if ended || l.scanner.Err() == nil {
			return line{number: l.scanned, text: string(text), ended: ended}, nil
		}
	}
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return line{}, fmt.Errorf("line %d is longer than %d KiB, which no link is; remove it", l.scanned+1, maxRowBytes>>10)
	case err != nil:
		return line{}, err
	}
	return line{}, io.EOF
}

func (l *lines) putBack(taken []line) { l.returned = slices.Concat(taken, l.returned) }

// each visits the remaining lines.
func (l *lines) each(visit func(line) error) error {
	for {
		next, err := l.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(next)
		}
		if err != nil {
			return err
		}
	}
}
