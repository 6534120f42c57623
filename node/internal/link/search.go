package link

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link/input"
	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
)

// Filter returns the filter that matches links whose slug, destination, title and tags together
// hold every word of text, whatever their case, accents and kind of apostrophe. It folds only
// case, which is what a replica of the first release expects; Matches does the rest.
func Filter(text string) []byte { return []byte(fold(strings.TrimSpace(text))) }

// Matches implements kv.Schema.
func (Schema) Matches(filter []byte, key string, data []byte) bool {
	name, isLink := NameOf(key)
	l, err := Decode(name, kv.Value{Data: data})
	if !isLink || err != nil || l.Deleted && !l.Trashed() {
		return false
	}
	text := searchFold(l.Label() + " " + strings.Join(l.Aliases, " ") + " " + l.Destination + " " + asTyped(l.Destination) + " " + l.Title + " " + strings.Join(l.Tags, " "))
	for word := range strings.FieldsSeq(searchFold(string(filter))) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// HasTag reports whether the index lists the link under tag.
func (l *Link) HasTag(tag string) bool {
	wanted := fold(tag)
	return slices.ContainsFunc(l.Tags, func(own string) bool { return fold(own) == wanted })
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

// plainForms replaces what people type in ASCII, where Unicode has no decomposition that does.
var plainForms = strings.NewReplacer(
	"‘", "'", "’", "'", "‚", "'", "ʼ", "'", "ʻ", "'", "′", "'",
	"“", `"`, "”", `"`, "„", `"`, "«", `"`, "»", `"`,
	"‐", "-", "‑", "-", "‒", "-", "–", "-", "—", "-", "−", "-",
	"ı", "i", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "æ", "ae", "œ", "oe", "þ", "th",
)

// searchFold is never stored, so unlike fold it may change from one release to the next.
func searchFold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	// NFKD would turn an acute accent that stands for an apostrophe into a space.
	decomposed := norm.NFKD.String(strings.ReplaceAll(text, "´", "'"))
	return plainForms.Replace(fold(strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && (isAccent(r) || input.IsInvisible(r)) {
			return -1
		}
		return r
	}, decomposed)))
}

// isAccent reports the marks that people leave out when they type: those of Latin, Greek and Cyrillic
// letters, and Hebrew and Arabic vowel points. In Indic scripts, Thai and kana, marks spell the word.
func isAccent(r rune) bool { return '\u0300' <= r && r <= '\u06ff' && unicode.Is(unicode.Mn, r) }
