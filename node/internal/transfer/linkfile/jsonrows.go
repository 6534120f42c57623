package linkfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxLayouts       = 64
	maxDroppedFields = 100
)

// jsonRows reads the rows of a JSON file, each of which names its own fields.
type jsonRows struct {
	*reading
	layouts map[string]*layout // by member names; matching them for every row would be slow
	dropped map[string]bool    // the fields that had a value and are not imported
	// Faulty rows are held until one row has a field of destinations. If
	// none has, the file is of another kind, and that is what its user is told.
	faulty             []Row
	hasLinks, hasSlugs bool
}

func newJSONRows(r *reading) *jsonRows {
	return &jsonRows{reading: r, layouts: map[string]*layout{}, dropped: map[string]bool{}}
}

func (j *jsonRows) lines(source *lines) error {
	return j.finish(source.each(func(next line) error {
		text := strings.TrimSpace(next.text)
		if text == "" {
			return nil
		}
		values, problem := j.parse([]byte(strings.TrimSuffix(text, ",")))
		return j.add(next.number, values, problem)
	}))
}

// parse reads an object, or a string that is a URL.
func (j *jsonRows) parse(text []byte) (record, error) {
	if !utf8.Valid(text) {
		return record{}, errNotUTF8
	}
	if bytes.HasPrefix(text, []byte(`"`)) && json.Valid(text) {
		return record{layout: j.layoutOf([]string{"url"}), cells: []string{cellOf(text)}}, nil
	}
	var members object
	if err := json.Unmarshal(text, &members); err != nil {
		if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
			return record{}, fmt.Errorf("the row is not valid JSON: %w", err)
		}
		return record{}, errors.New("the row is not a JSON object")
	}
	names, cells := members.flatten()
	switch columns := j.layoutOf(names); {
	case columns.has(destination):
		return record{layout: columns, cells: cells}, nil
	case len(names) == 0:
		return record{}, errNoDestination
	}
	return record{}, fmt.Errorf("%w, in a field such as destination, longUrl or url; its fields are %.40q", errNoDestination, names[:min(len(names), 12)])
}

func (j *jsonRows) layoutOf(names []string) *layout {
	key := strings.Join(names, "\x00")
	if known := j.layouts[key]; known != nil && slices.Equal(known.names, names) {
		return known
	}
	if len(j.layouts) == maxLayouts {
		clear(j.layouts)
	}
	j.layouts[key] = layoutOf(names)
	j.layouts[key].fromJSON = true
	return j.layouts[key]
}

// add takes what parse returned.
func (j *jsonRows) add(line int, values record, problem error) error {
	switch {
	case problem != nil && j.hasLinks:
		return j.refuse(line, problem)
	case problem != nil:
		if j.faulty = append(j.faulty, Row{Line: line, Problem: problem}); len(j.faulty) > probeLines {
			return j.foundNoLink()
		}
		return nil
	}
	for _, row := range j.faulty {
		if err := j.rows.add(row); err != nil {
			return err
		}
	}
	j.faulty, j.hasLinks, j.hasSlugs = nil, true, j.hasSlugs || values.namesSlugs()
	j.keepDropped(values)
	return j.links(line, values)
}

func (j *jsonRows) keepDropped(values record) {
	for column, name := range values.names {
		cell := values.cells[column]
		if cell == "" || j.dropped[name] || len(j.dropped) == maxDroppedFields || isEmptyJSON(cell) || values.reads(column) {
			continue
		}
		if hasMembers := column+1 < len(values.names) && strings.HasPrefix(values.names[column+1], name+"."); !hasMembers {
			j.dropped[values.outermostUnread(name)] = true
		}
	}
}

// outermostUnread names a whole object in place of its member, unless a part of it is read.
func (l *layout) outermostUnread(name string) string {
	outer, _, _ := strings.Cut(name, ".")
	for column, other := range l.names {
		if strings.HasPrefix(other, outer+".") && l.reads(column) {
			return name
		}
	}
	return outer
}

// finish says what only the whole file shows. err is why the reading ended early, if it did.
func (j *jsonRows) finish(err error) error {
	if len(j.dropped) > 0 {
		j.Note(fmt.Sprintf("fields that are not imported: %.40q", slices.Sorted(maps.Keys(j.dropped))))
		if !j.hasSlugs {
			j.Note(noSlugsNote)
		}
	}
	return cmp.Or(err, j.foundNoLink())
}

func (j *jsonRows) foundNoLink() error {
	if len(j.faulty) == 0 {
		return nil
	}
	return fmt.Errorf("found no link in this JSON; links must be an object a line, or in an array, bare or under one of %q. Line %d: %w",
		wrapperNames(), j.faulty[0].Line, j.faulty[0].Problem)
}
