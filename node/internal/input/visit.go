package input

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// A slug may end in punctuation itself, so the first marks go one at a time.
	marksShedSingly = 2
	// MaxSpellings is the most that Spellings appends.
	MaxSpellings = 2 * (marksShedSingly + 2)
)

// Spellings appends the slugs that a visit may mean, in the order to try them:
// the exact one, then without a trailing slash or sentence punctuation, then in
// lower case. path is percent-decoded and has no leading slash. What no link can
// be called is left out, so there may be none.
func Spellings(slugs []string, path string) []string {
	if len(path) > maxTypedSlugBytes {
		return slugs
	}
	start := len(slugs)
	add := func(spelling string) {
		if isSlug(spelling) && !slices.Contains(slugs[start:], spelling) {
			slugs = append(slugs, spelling)
		}
	}
	path = norm.NFC.String(path)
	add(path)
	for range marksShedSingly {
		last, size := utf8.DecodeLastRuneInString(path)
		if !endsSentence(last) {
			break
		}
		path = path[:len(path)-size]
		add(path)
	}
	if bare := strings.TrimRightFunc(path, endsSentence); bare != path {
		add(bare)
	}
	for _, spelling := range slugs[start:] {
		add(norm.NFC.String(strings.ToLower(spelling)))
	}
	return slugs
}

// endsSentence reports what gets caught at the end of a link in running text.
func endsSentence(r rune) bool {
	if r < utf8.RuneSelf {
		return strings.ContainsRune("/.,;:!?)]}>\"'`* \t\r\n", r)
	}
	return r == '…' || isPadding(r) || unicode.In(r, unicode.Terminal_Punctuation, unicode.Quotation_Mark, unicode.Pe)
}
