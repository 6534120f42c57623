package linkfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	separators = ",;\t|"
	// probeLines is how far down a header is looked for.
	probeLines = 50
)

type header struct {
	line      line
	separator rune
	*layout
}

// tableOrList reads a table if it finds a header, and otherwise a list of URLs.
func (r *reading) tableOrList(source *lines) error {
	top, err := takeTop(source)
	if err != nil {
		return err
	}
	if found, at := findHeader(top); at >= 0 {
		source.putBack(top[at+1:])
		r.describe(found)
		return r.table(source, found)
	}
	if separator, found := hiddenSeparator(top); found {
		shown := strings.Replace(string(separator), " ", ",", 1)
		return fmt.Errorf("found neither a header nor a plain list of URLs: the lines look like a table with %q between its columns. "+
			"Give it a header such as destination%sslug and columns to match, or the header url if each whole line is a URL", separator, shown)
	}
	if !isList(top) {
		return fmt.Errorf("found neither JSON, a list of URLs nor a header with a column of destinations; the file begins %.80q. "+
			"JSON must begin with { or [, and a table needs a header such as slug,destination (that column may also be called longUrl, target or url)", top[0].text)
	}
	source.putBack(top)
	return r.list(source)
}

func takeTop(source *lines) (top []line, err error) {
	for len(top) < probeLines {
		next, err := source.next()
		if errors.Is(err, io.EOF) && len(top) > 0 {
			break
		}
		if err != nil {
			return nil, err
		}
		if len(top) > 0 || strings.TrimSpace(next.text) != "" {
			top = append(top, next)
		}
	}
	return top, nil
}

// findHeader returns the line above the data that names the most fields, or -1.
func findHeader(top []line) (best header, at int) {
	at = -1
	for i, candidate := range top {
		if strings.Contains(candidate.text, "://") && at >= 0 {
			break
		}
		for _, separator := range separators {
			names := splitLeniently(candidate.text, separator)
			columns := layoutOf(names)
			strayWord := len(names) == 1 && isList(top[:i])
			if columns.has(destination) && !strayWord && (at < 0 || columns.known() > best.known()) {
				best, at = header{line: candidate, separator: separator, layout: columns}, i
			}
		}
	}
	return best, at
}

func splitLeniently(text string, separator rune) []string {
	parser := newParser(strings.NewReader(text), separator)
	parser.LazyQuotes = true
	cells, _ := parser.Read() // with lazy quotes only an empty line fails
	return cells
}

func newParser(text io.Reader, separator rune) *csv.Reader {
	parser := csv.NewReader(text)
	parser.Comma = separator
	parser.FieldsPerRecord = -1
	parser.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	return parser
}

const noSlugsNote = "no column holds slugs, so each link gets a new one; to keep yours, name their column slug"

func (r *reading) describe(found header) {
	var unused []string
	for column, name := range found.names {
		if name = strings.TrimSpace(name); name != "" && !found.reads(column) {
			unused = append(unused, name)
		}
	}
	if len(unused) > 0 {
		r.Note(fmt.Sprintf("columns that are not imported: %.40q", unused))
	}
	if !found.namesSlugs() {
		r.Note(noSlugsNote)
	}
}
