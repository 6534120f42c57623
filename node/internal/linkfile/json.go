package linkfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

type jsonKind int

const (
	notJSON      jsonKind = iota
	jsonLines             // an object a line, so a broken line costs only itself
	jsonDocument          // arrays of objects, bare or as an API wraps them
)

func jsonKindOf(head []byte) jsonKind {
	head = bytes.TrimSpace(head)
	if rest, isArray := bytes.CutPrefix(head, []byte("[")); isArray && bytes.IndexAny(bytes.TrimSpace(rest), `{"]`) == 0 {
		return jsonDocument
	}
	if !bytes.HasPrefix(head, []byte("{")) {
		return notJSON
	}
	if end := bytes.IndexAny(head, "\r\n"); end >= 0 {
		head = bytes.TrimSpace(head[:end])
	}
	wraps := func(name string) bool { return bytes.Contains(head, []byte(`"`+name+`":`)) }
	goesOn := bytes.ContainsAny(head[len(head)-1:], "{[,") && !json.Valid(head[:len(head)-1])
	if goesOn || slices.ContainsFunc(wrapperNames(), wraps) {
		return jsonDocument
	}
	return jsonLines
}

func (r *reading) jsonLines(source *lines) error {
	return source.each(func(next line) error {
		if text := strings.TrimSpace(next.text); text != "" {
			return r.jsonRow(next.number, []byte(strings.TrimSuffix(text, ",")))
		}
		return nil
	})
}

// object is a JSON object whose members are not parsed yet.
type object map[string]json.RawMessage

// jsonRow reads an object, or a string that is a URL.
func (r *reading) jsonRow(line int, text []byte) error {
	if !utf8.Valid(text) {
		return r.refuse(line, errNotUTF8)
	}
	if bytes.HasPrefix(text, []byte(`"`)) && json.Valid(text) {
		return r.links(line, record{destination: cellOf(text)})
	}
	var members object
	if err := json.Unmarshal(text, &members); err != nil {
		if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
			return r.refuse(line, fmt.Errorf("the row is not valid JSON: %w", err))
		}
		return r.refuse(line, errors.New("the row is not a JSON object"))
	}
	names, cells := members.flatten()
	return r.links(line, r.layoutOf(names).record(cells))
}

// layoutOf saves matching the same names again for every row.
func (r *reading) layoutOf(names []string) layout {
	if r.names == nil || !slices.Equal(names, r.names) {
		r.names, r.columns = names, layoutOf(names)
	}
	return r.columns
}

// flatten returns the members as a table's columns, with those of inner objects as "outer.inner".
func (o object) flatten() (names, cells []string) {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		names, cells = append(names, name), append(cells, cellOf(o[name]))
		var inner object
		if o[name][0] == '{' && json.Unmarshal(o[name], &inner) == nil {
			for _, innerName := range slices.Sorted(maps.Keys(inner)) {
				names, cells = append(names, name+"."+innerName), append(cells, cellOf(inner[innerName]))
			}
		}
	}
	return names, cells
}

// cellOf returns a string's text, nothing for null, and any other value as JSON.
func cellOf(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
