package linkfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// wrapperNames are the members under which APIs list their links.
func wrapperNames() []string { return []string{"data", "links", "shortUrls", "items", "results"} }

// document streams JSON values, such as an API's pages saved one after another.
func (r *reading) document(text io.Reader) error {
	d := &documentReader{reading: r, text: text}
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
			return d.explain(err)
		}
	}
	if d.rows < d.announced {
		r.Note(fmt.Sprintf("the file holds %d of the %d links that it speaks of; import the other pages too", d.rows, d.announced))
	}
	return nil
}

type documentReader struct {
	*reading
	text      io.Reader
	decoder   *json.Decoder
	lineEnds  int // in all that the decoder has been given
	sinceRow  int // bytes that it has been given since the last row
	rows      int
	announced int // how many links a page says there are in all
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
	switch opening {
	case json.Delim('['):
		return d.array()
	case json.Delim('{'):
		return d.object(depth)
	}
	return nil
}

func (d *documentReader) array() error {
	for d.decoder.More() {
		var text json.RawMessage
		if err := d.decoder.Decode(&text); err != nil {
			return err
		}
		if err := d.row(d.line()-bytes.Count(text, []byte("\n")), text); err != nil {
			return err
		}
	}
	_, err := d.decoder.Token()
	return err
}

// object reads a wrapper, or else a link.
func (d *documentReader) object(depth int) error {
	line, members, wraps := d.line(), object{}, false
	for d.decoder.More() {
		key, err := d.decoder.Token()
		if err != nil {
			return err
		}
		if name, _ := key.(string); depth < 2 && slices.Contains(wrapperNames(), name) {
			wraps = true
			var opening json.Token
			if opening, err = d.decoder.Token(); err == nil {
				err = d.value(opening, depth+1)
			}
		} else {
			var value json.RawMessage
			err = d.decoder.Decode(&value)
			members[name] = value
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.decoder.Token(); err != nil {
		return err
	}
	if wraps {
		d.noteTotal(members)
		return nil
	}
	text, err := json.Marshal(members)
	if err != nil {
		return err
	}
	return d.row(line, text)
}

func (d *documentReader) noteTotal(wrapper object) {
	names, cells := wrapper.flatten()
	for i, name := range names {
		if slices.Contains([]string{"total", "pagination.total", "pagination.totalItems"}, name) {
			total, _ := parseCount(cells[i]) // a total that is no number announces nothing
			d.announced = max(d.announced, int(total))
		}
	}
}

func (d *documentReader) row(line int, text []byte) error {
	d.rows++
	d.sinceRow = 0
	return d.jsonRow(line, text)
}
