// Package linkfile reads files of links, as other shorteners export them and
// as people save them, and writes slugring's own. It streams, and judges only
// how a value is spelt: whether it makes a valid link is the server's to say.
package linkfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/slugring/slugring/node/internal/api"
)

// maxRowBytes bounds the memory that a missing line end or quote can take.
const maxRowBytes = 256 << 10

// Row is one link of a file, or why a part of the file is not one.
type Row struct {
	Line    int
	Link    api.BatchLink
	Problem error
}

// Options say how to read what a file leaves open.
type Options struct {
	DateOrder DateOrder
	// Note is told what a user should know of how the file was understood.
	Note func(string)
}

// Read visits the rows of a table, a JSON file or a list of URLs, in order. A
// bad row is visited with its Problem; an error means that the rest was not read.
func Read(file io.Reader, options Options, visit func(Row) error) error {
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 64<<10)
	head, err := text.Peek(text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := refuseOtherKinds(head); err != nil {
		return err
	}
	r := reading{Options: options, visit: visit}
	switch jsonKindOf(head) {
	case jsonDocument:
		return r.document(text)
	case jsonLines:
		return r.jsonLines(newLines(text))
	default:
		return r.tableOrList(newLines(text))
	}
}

// reading is one call of Read.
type reading struct {
	Options
	visit func(Row) error
	// The member names of the newest JSON row, and their layout.
	names   []string
	columns layout
}

func (r *reading) refuse(line int, problem error) error {
	return r.visit(Row{Line: line, Problem: problem})
}

// refuseOtherKinds names the files that get mistaken for a table.
func refuseOtherKinds(head []byte) error {
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case len(bytes.TrimSpace(head)) == 0:
		return errors.New("the file is empty")
	case starts("PK\x03\x04"), starts("\xd0\xcf\x11\xe0"):
		return errors.New("this is a workbook or a zip archive; save the sheet as CSV (UTF-8), or unpack the archive")
	case starts("\x1f\x8b"):
		return errors.New("the file is compressed; unpack it first, or pipe it: zcat FILE | slugring import -")
	case starts("slugring backup "):
		return errors.New("this is a backup; load it with slugring restore")
	}
	return nil
}
