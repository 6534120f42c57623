package link

import (
	"bytes"
	"encoding/binary"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
	var l Link
	return l.skim(key, data) && (!l.Deleted || l.Trashed()) && l.Matches(filter)
}

// Matches reports whether the link has every word of a Filter.
func (l *Link) Matches(filter []byte) bool { return newMatcher(filter).matches(l) }

// matcher is a Filter made ready for many links. It allocates nothing for a link in plain ASCII.
type matcher struct {
	words [][]byte
	text  []byte
}

func newMatcher(filter []byte) *matcher {
	return &matcher{words: bytes.Fields([]byte(searchFold(string(filter))))}
}

func (m *matcher) matches(l *Link) bool {
	if len(m.words) == 0 {
		return true
	}
	if m.text = m.text[:0]; l.Domain != "" {
		m.add(l.Domain, '/')
	}
	m.add(l.Slug, ' ')
	m.add(l.Destination, ' ')
	m.add(l.Title, ' ')
	for _, alias := range l.Aliases {
		m.add(alias, ' ')
	}
	for _, tag := range l.Tags {
		m.add(tag, ' ')
	}
	// A destination is also searched as it was typed, as far as it decodes.
	if strings.IndexByte(l.Destination, '%') >= 0 {
		unescaped, _ := url.PathUnescape(l.Destination)
		m.add(unescaped, ' ')
	}
	if strings.Contains(l.Destination, "xn--") {
		host, _ := idna.ToUnicode(input.Host(l.Destination))
		m.add(host, ' ')
	}
	for _, word := range m.words {
		if !bytes.Contains(m.text, word) {
			return false
		}
	}
	return true
}

func (m *matcher) add(field string, separator byte) {
	start := len(m.text)
	if m.text = append(m.text, field...); !lowerASCII(m.text[start:]) {
		m.text = append(m.text[:start], searchFold(field)...)
	}
	m.text = append(m.text, separator)
}

// lowerASCII lowers A to Z in place, eight bytes at a time, and reports whether all of text is ASCII.
func lowerASCII(text []byte) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		all |= word
		// The first sum sets a byte's top bit from A upwards, and the second from beyond Z.
		upper := (word&^tops + (0x80-'A')*ones) &^ (word&^tops + (0x7f-'Z')*ones) &^ word & tops
		binary.LittleEndian.PutUint64(text, word|upper>>2)
	}
	for i, c := range text {
		if all |= uint64(c); 'A' <= c && c <= 'Z' {
			text[i] = c + 'a' - 'A'
		}
	}
	return all&tops == 0
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// HasTag reports whether the index lists the link under tag.
func (l *Link) HasTag(tag string) bool {
	return slices.ContainsFunc(l.Tags, func(own string) bool {
		if isASCII(own) && isASCII(tag) {
			return strings.EqualFold(own, tag)
		}
		return own == tag || fold(own) == fold(tag)
	})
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
	if isASCII(text) {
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
