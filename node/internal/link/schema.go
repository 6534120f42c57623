package link

import (
	"encoding/binary"
	"math"
	"net/url"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/input"
	"golang.org/x/net/idna"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Schema indexes live links, newest first, in one list for each way that they can be asked for.
type Schema struct{}

// ListPrefix returns the prefix of the terms of the links that have a tag (any, if
// empty) and that viewer may list. The admin lists every link.
func ListPrefix(viewer Owner, tag string) string {
	switch {
	case viewer.isKey():
		return "o" + string(viewer) + "\x00" + fold(tag) + "\x00"
	case tag != "":
		return "t" + fold(tag) + "\x00"
	default:
		return "a"
	}
}

// Index implements kv.Schema.
func (Schema) Index(key string, data []byte) (terms []string, counted bool) {
	l, ok := decodeLive(key, data)
	if !ok {
		return nil, false
	}
	age := string(binary.BigEndian.AppendUint64(nil, math.MaxInt64-uint64(l.CreatedAt.UnixMicro())))
	add := func(tag string) {
		terms = append(terms, ListPrefix(Admin, tag)+age)
		if l.Owner.isKey() {
			terms = append(terms, ListPrefix(l.Owner, tag)+age)
		}
	}
	add("")
	for _, tag := range l.Tags {
		add(tag)
	}
	return terms, true
}

// Filter returns the filter that matches links whose slug, destination, title and
// tags together hold every word of text, in any letter case.
func Filter(text string) []byte { return []byte(fold(strings.TrimSpace(text))) }

// Matches implements kv.Schema.
func (Schema) Matches(filter []byte, key string, data []byte) bool {
	l, ok := decodeLive(key, data)
	if !ok {
		return false
	}
	text := fold(l.Slug + " " + l.Destination + " " + asTyped(l.Destination) + " " + l.Title + " " + strings.Join(l.Tags, " "))
	for word := range strings.FieldsSeq(string(filter)) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// asTyped undoes the encoding that a destination got when it was stored, or returns "" if it has none.
func asTyped(destination string) string {
	if !strings.Contains(destination, "%") && !strings.Contains(destination, "xn--") {
		return ""
	}
	// A part that does not decode is still searched as it is stored.
	host, _ := idna.ToUnicode(input.Host(destination))
	unescaped, _ := url.PathUnescape(destination)
	return host + " " + unescaped
}

func decodeLive(key string, data []byte) (Link, bool) {
	slug, ok := SlugOf(key)
	if !ok {
		return Link{}, false
	}
	l, err := Decode(slug, kv.Value{Data: data})
	return l, err == nil && !l.Deleted
}

func fold(text string) string {
	if text == "" {
		return ""
	}
	return cases.Fold().String(norm.NFC.String(text))
}
