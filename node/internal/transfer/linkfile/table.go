package linkfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

var errOpenQuote = errors.New(`a quoted cell does not end at a separator; inside quotes, write " as ""`)

// table reads the rows below a header.
func (r *reading) table(source *lines, head header) error {
	rows := &rowReader{source: source, separator: head.separator}
	for {
		cells, err := rows.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errOpenQuote):
			err = r.refuse(rows.taken[0].number, err)
		case err == nil:
			err = r.tableRow(head, rows.taken, cells)
		}
		if err != nil {
			return err
		}
	}
}

func (r *reading) tableRow(head header, taken []line, cells []string) error {
	first, last := taken[0], taken[len(taken)-1]
	width := len(head.names)
	switch {
	case blank(cells) || isFence(first.text) || slices.Equal(cells, head.names): // files joined end to end repeat their header
		return nil
	case width == 1 && !hasColumns(first.text):
		return r.listed(first, head.layout)
	case len(cells) > width:
		// Empty cells count too: an unquoted separator pushes an empty last cell past the header.
		return r.refuse(first.number, fmt.Errorf("the row has %d cells and the header %d; put quotes around a value that holds %q, "+
			"or end the header as the rows end", len(cells), width, head.separator))
	case !blank(cells[min(len(cells), head.namedWidth()):]):
		return r.refuse(first.number, fmt.Errorf("the row has a value after the last column that has a name; "+
			"put quotes around a value that holds %q, or name that column", head.separator))
	case len(cells) < width && !last.ended:
		return r.refuse(first.number, fmt.Errorf("the file ends after %d of this row's %d cells, so it may be cut off", len(cells), width))
	}
	notes, err := head.shift(first.text, cells)
	if err != nil {
		return r.refuse(first.number, err)
	}
	for i := range cells {
		cells[i] = unguard(strings.TrimFunc(cells[i], isPadding))
	}
	return r.links(first.number, record{layout: head.layout, cells: cells}, notes...)
}

// namedWidth leaves out the empty names with which a spreadsheet pads a header to its longest row.
func (h header) namedWidth() int {
	width := len(h.names)
	for blank(h.names[width-1 : width]) {
		width--
	}
	return width
}

// isFence reports a line that came along when a file was copied out of Markdown.
func isFence(text string) bool { return strings.HasPrefix(text, fence) && !strings.Contains(text, "/") }

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// rowReader feeds encoding/csv a line at a time and remembers the lines of the
// current row, so that a stray quote costs one row and not all that it swallows.
type rowReader struct {
	source    *lines
	separator rune
	parser    *csv.Reader
	taken     []line
	size      int    // of taken
	unread    string // of the newest line
}

func (t *rowReader) next() ([]string, error) {
	if t.parser == nil {
		t.parser = newParser(t, t.separator)
	}
	t.taken, t.size = t.taken[:0], 0
	cells, err := t.parser.Read()
	if !errors.Is(err, csv.ErrBareQuote) && !errors.Is(err, csv.ErrQuote) && !errors.Is(err, errOpenQuote) {
		return cells, err
	}
	t.parser = nil
	t.source.putBack(t.taken[1:])
	t.taken = t.taken[:1]
	if errors.Is(err, csv.ErrBareQuote) { // as in: 5" disk
		return splitLeniently(t.taken[0].text, t.separator), nil
	}
	return nil, errOpenQuote
}

// Read gives the parser no more than one line.
func (t *rowReader) Read(buffer []byte) (int, error) {
	for t.unread == "" {
		if t.size > maxRowBytes {
			return 0, errOpenQuote
		}
		next, err := t.source.next()
		if err != nil {
			return 0, err
		}
		if text := strings.TrimRight(next.text, " "); text != "" || len(t.taken) > 0 {
			t.taken, t.unread = append(t.taken, next), text+"\n"
			t.size += len(t.unread)
		}
	}
	n := copy(buffer, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}
