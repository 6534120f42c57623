package linkfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
)

// wrapperNames are the members under which APIs list their links.
func wrapperNames() []string {
	return []string{"data", "links", "shortUrls", "items", "results", "result"}
}

// numberedLink matches the members that YOURLS gives in place of an array.
var numberedLink = regexp.MustCompile(`^link_\d+$`)

// document streams JSON values, such as an API's pages saved one after another.
// If paged, the elements of an outermost array are pages too.
func (j *jsonRows) document(text io.Reader, paged bool) error {
	d := &documentReader{jsonRows: j, text: text, paged: paged}
	d.decoder = json.NewDecoder(d)
	for {
		opening, err := d.decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = d.value(opening, 0)
		}
		if err != nil {
			return j.finish(d.explain(err))
		}
	}
	switch {
	case d.skipped && !d.hasLinks:
		return errors.New("no table of this export has a column of destinations; export the table of links")
	case d.count < d.announced:
		j.Note(fmt.Sprintf("the file holds %d of the %d links that it speaks of; import the other pages too", d.count, d.announced))
	case d.goesOn:
		j.Note("the file's last page points to a next one; import the other pages too")
	}
	return j.finish(nil)
}

type documentReader struct {
	*jsonRows
	text      io.Reader
	decoder   *json.Decoder
	paged     bool
	lineEnds  int    // in all that the decoder has been given
	sinceRow  int    // bytes that it has been given since the last row
	count     int    // of rows
	announced int    // how many links a page says there are in all
	goesOn    bool   // the newest page points to another
	table     string // of phpMyAdmin's export, while its rows are read
	skipped   bool   // a table held no links
}

func (d *documentReader) Read(buffer []byte) (int, error) {
	if d.sinceRow > maxRowBytes {
		return 0, fmt.Errorf("line %d: found no link in %d KiB of JSON; links must be in an array, bare or under one of %q",
			d.line(), maxRowBytes>>10, wrapperNames())
	}
	n, err := d.text.Read(buffer[:min(len(buffer), 4<<10)]) // line counts what is read ahead, so keep that short
	d.sinceRow += n
	d.lineEnds += bytes.Count(buffer[:n], []byte("\n"))
	return n, err
}

// line returns the line that the decoder has reached.
func (d *documentReader) line() int {
	ahead, _ := io.ReadAll(d.decoder.Buffered()) // from memory
	return 1 + d.lineEnds - bytes.Count(ahead, []byte("\n"))
}

func (d *documentReader) explain(err error) error {
	if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		return fmt.Errorf("the JSON is not valid from line %d on: %w", d.line(), err)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the JSON is cut off after line %d", d.line())
	}
	return err
}

func (d *documentReader) value(opening json.Token, depth int) error {
	switch {
	case opening == json.Delim('[') && d.paged && depth == 0:
		return d.array(d.page)
	case opening == json.Delim('['):
		return d.array(d.nextRow)
	case opening == json.Delim('{'):
		return d.object(depth)
	}
	return nil
}

func (d *documentReader) array(element func() error) error {
	for d.decoder.More() {
		if err := element(); err != nil {
			return err
		}
	}
	_, err := d.decoder.Token()
	return err
}

func (d *documentReader) page() error {
	opening, err := d.decoder.Token()
	if err != nil {
		return err
	}
	if opening != json.Delim('{') {
		return fmt.Errorf("line %d: the array begins with a page of links, and this element is not one", d.line())
	}
	return d.object(0)
}

func (d *documentReader) nextRow() error {
	var text json.RawMessage
	if err := d.decoder.Decode(&text); err != nil {
		return err
	}
	return d.row(d.line()-bytes.Count(text, []byte("\n")), text)
}

// object reads a wrapper, or else a link.
func (d *documentReader) object(depth int) error {
	line, countBefore := d.line(), d.count
	members, wraps, err := d.members(depth)
	switch {
	case err != nil:
		return err
	case d.count > countBefore, wraps && !members.layout().has(destination):
		d.notePaging(members)
		return nil
	case members.isDumpHeading():
		return nil
	}
	text, err := json.Marshal(members)
	if err != nil {
		return err
	}
	return d.row(line, text)
}

// members reads the rows that an object wraps, and returns its other members.
func (d *documentReader) members(depth int) (members object, wraps bool, err error) {
	members = object{}
	for d.decoder.More() {
		key, err := d.decoder.Token()
		if err != nil {
			return nil, false, err
		}
		switch name, _ := key.(string); {
		case numberedLink.MatchString(name):
			err = d.nextRow()
		case depth < 2 && slices.Contains(wrapperNames(), name):
			wraps, err = true, d.wrapped(members, depth+1)
		default:
			var value json.RawMessage
			err = d.decoder.Decode(&value)
			members[name] = value
		}
		if err != nil {
			return nil, false, err
		}
	}
	_, err = d.decoder.Token()
	return members, wraps, err
}

func (d *documentReader) wrapped(wrapper object, depth int) error {
	opening, err := d.decoder.Token()
	if err != nil {
		return err
	}
	if cellOf(wrapper["type"]) == "table" {
		d.table = cellOf(wrapper["name"])
		defer func() { d.table = "" }()
	}
	return d.value(opening, depth)
}

func (d *documentReader) notePaging(wrapper object) {
	names, cells := wrapper.flatten()
	for i, name := range names {
		switch name {
		case "total", "pagination.total", "pagination.totalItems", "stats.total_links":
			total, _ := parseCount(cells[i]) // a total that is no number announces nothing
			d.announced = max(d.announced, int(total))
		case "pagination.next", "nextCursor":
			d.goesOn = cells[i] != ""
		}
	}
}

func (d *documentReader) row(line int, text []byte) error {
	d.count++
	d.sinceRow = 0
	values, problem := d.parse(text)
	if d.table != "" && errors.Is(problem, errNoDestination) {
		d.skipped = true
		d.noteOnce(fmt.Sprintf("the table %.40q has no column of destinations, and is not imported", d.table))
		return nil
	}
	return d.add(line, values, problem)
}
