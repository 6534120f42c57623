package linkfile

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

type jsonKind int

const (
	notJSON      jsonKind = iota
	jsonLines             // an object a line, so a broken line costs only itself
	jsonDocument          // arrays of objects, bare or as an API wraps them
	jsonPages             // an array of such wrappers
)

func jsonKindOf(head []byte) jsonKind {
	head = bytes.TrimSpace(head)
	if rest, isArray := bytes.CutPrefix(head, []byte("[")); isArray && bytes.IndexAny(bytes.TrimSpace(rest), `{"]`) == 0 {
		if startsWithPage(rest) {
			return jsonPages
		}
		return jsonDocument
	}
	if !bytes.HasPrefix(head, []byte("{")) {
		return notJSON
	}
	if end := bytes.IndexAny(head, "\r\n"); end >= 0 {
		head = bytes.TrimSpace(head[:end])
	}
	goesOn := bytes.ContainsAny(head[len(head)-1:], "{[,") && !json.Valid(head[:len(head)-1])
	if goesOn || startsWithPage(head) {
		return jsonDocument
	}
	return jsonLines
}

// startsWithPage tells a wrapper from a link, which may have a member called data or links too.
func startsWithPage(text []byte) bool {
	var first object
	if json.NewDecoder(bytes.NewReader(text)).Decode(&first) != nil { // too long for the head, or broken
		return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) &&
			slices.ContainsFunc(wrapperNames(), func(name string) bool { return bytes.Contains(text, []byte(`"`+name+`":`)) })
	}
	if columns := first.layout(); columns.has(destination) && columns.namesSlugs() {
		return false
	}
	return first.isDumpHeading() || slices.ContainsFunc(wrapperNames(), func(name string) bool { return first[name] != nil })
}

// object is a JSON object whose members are not parsed yet.
type object map[string]json.RawMessage

func (o object) layout() *layout {
	names, _ := o.flatten()
	return layoutOf(names)
}

// isDumpHeading reports the objects that come before the tables in phpMyAdmin's export.
func (o object) isDumpHeading() bool {
	kind := cellOf(o["type"])
	return (kind == "header" || kind == "database") && !o.layout().has(destination)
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
