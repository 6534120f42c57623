package link

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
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

// HasWords reports whether a search for text can leave any link out. Accents and invisible characters alone cannot.
func HasWords(text string) bool { return len(newMatcher(Filter(text)).words) > 0 }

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

	text, unescaped []byte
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
		m.unescaped = appendUnescaped(m.unescaped[:0], l.Destination)
		m.add(borrow(m.unescaped), ' ')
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
		m.text = appendSearchFold(m.text[:start], field)
	}
	m.text = append(m.text, separator)
}

// appendUnescaped is url.PathUnescape with no allocation, and leaves a malformed escape as it is.
func appendUnescaped(text []byte, escaped string) []byte {
	for {
		before, rest, found := strings.Cut(escaped, "%")
		if text = append(text, before...); !found {
			return text
		}
		var decoded [1]byte
		if n, _ := hex.Decode(decoded[:], []byte(rest[:min(2, len(rest))])); n == 1 {
			text, escaped = append(text, decoded[0]), rest[2:]
		} else {
			text, escaped = append(text, '%'), rest
		}
	}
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

// acutes has the Greek one too, which a Filter holds as the Latin one.
var acutes = strings.NewReplacer("´", "'", "\u1ffd", "'")

// searchFold is never stored, so unlike fold it may change from one release to the next.
func searchFold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	// NFKD would turn an acute accent that stands for an apostrophe into a space.
	decomposed := norm.NFKD.String(acutes.Replace(text))
	folded := fold(strings.Map(func(r rune) rune {
		if r == '\u0345' { // the iota under ῳ, which a Filter has made a letter already
			return 'ι'
		}
		if r >= utf8.RuneSelf && (isAccent(r) || input.IsInvisible(r)) {
			return -1
		}
		return r
	}, decomposed))
	return plainForms.Replace(strings.ToLower(folded)) // fold swaps the case of Cherokee, and a Filter is folded twice
}

// runeFolds holds searchFold of each rune of the Latin, Greek and Cyrillic scripts and of punctuation. Their
// marks are all dropped, so none composes with a neighbour, and a text of them can be folded rune by rune.
var runeFolds = sync.OnceValue(func() map[rune]string {
	folds := map[rune]string{}
	for _, span := range [][2]rune{{0x80, 0x52f}, {0x1e00, 0x20bf}} {
		for r := span[0]; r <= span[1]; r++ {
			folds[r] = searchFold(string(r))
		}
	}
	return folds
})

// appendSearchFold is searchFold without Unicode normalisation, which is most of its cost, for text that needs none.
func appendSearchFold(folded []byte, text string) []byte {
	start, folds := len(folded), runeFolds()
	for _, r := range text {
		if r < utf8.RuneSelf || '\u4e00' <= r && r <= '\u9fff' { // Han has no case or marks
			folded = utf8.AppendRune(folded, r)
		} else if plain, known := folds[r]; known {
			folded = append(folded, plain...)
		} else {
			return append(folded[:start], searchFold(text)...)
		}
	}
	lowerASCII(folded[start:])
	return folded
}

// isAccent reports the marks that people leave out when they type: those of Latin, Greek and Cyrillic
// letters, and Hebrew and Arabic vowel points. In Indic scripts, Thai and kana, marks spell the word.
func isAccent(r rune) bool { return '\u0300' <= r && r <= '\u06ff' && unicode.Is(unicode.Mn, r) }
