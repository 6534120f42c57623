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
	// MaxSpellings is the most that Spellings appends. Each may cost a visit one lookup.
	MaxSpellings = 20
)

// Spellings appends the slugs that a visit may mean, in the order to try them: the exact
// one, then without a trailing slash or sentence punctuation, then in lower case, and then
// with other variation selectors on its emoji. A query in the path and invisible characters
// are ignored. path is percent-decoded and has no leading slash. What no link can be called
// is left out, so there may be none.
func Spellings(slugs []string, path string) []string { return SpellingsOn("", slugs, path) }

// SpellingsOn is Spellings for any domain.
func SpellingsOn(domain string, slugs []string, path string) []string {
	path, ok := cleanPath(path)
	if !ok {
		return slugs
	}
	start := len(slugs)
	add := func(spelling string) {
		if len(slugs)-start < MaxSpellings && isSlug(domain, spelling) && !slices.Contains(slugs[start:], spelling) {
			slugs = append(slugs, spelling)
		}
	}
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
		add(LowerCase(spelling))
	}
	if strings.ContainsFunc(path, isNotASCII) {
		for _, spelling := range restyled(slugs[start:]) {
			add(spelling)
		}
	}
	return slugs
}

// PrefixSpellings appends the slugs that the first segments of a longer path may mean: the exact one, and its lower case.
func PrefixSpellings(domain string, slugs []string, prefix string) []string {
	if len(prefix) > maxTypedSlugBytes {
		return slugs
	}
	if prefix = norm.NFC.String(prefix); isSlug(domain, prefix) {
		slugs = append(slugs, prefix)
	}
	if lower := LowerCase(prefix); lower != prefix && isSlug(domain, lower) {
		slugs = append(slugs, lower)
	}
	return slugs
}

// LowerCase returns the spelling under which a slug is looked for in any letter case.
func LowerCase(slug string) string { return norm.NFC.String(strings.ToLower(slug)) }

// Previewed returns the path whose preview a visit asks for by ending in a plus, as flyer+ does.
func Previewed(path string) (_ string, ok bool) {
	path, _ = cleanPath(path)
	return strings.CutSuffix(strings.TrimRightFunc(path, endsSentence), "+")
}

// CutQuery splits off a query that became part of a decoded path, because its
// question mark was percent-encoded or it was appended with an ampersand.
func CutQuery(path string) (slug, query string) {
	at := strings.IndexAny(path, "?#&")
	if at < 0 {
		return path, ""
	}
	query, _, _ = strings.Cut(path[at:], "#")
	// R&D is a name that no link can have, and must not lead to the link R.
	if len(query) > 1 && query[0] == '&' && !strings.Contains(query, "=") {
		return path, ""
	}
	return path[:at], strings.TrimLeft(query, "?&")
}

// cleanPath is not ok if the path is too long to mean a slug.
func cleanPath(path string) (_ string, ok bool) {
	if path, _ = CutQuery(path); len(path) > maxTypedSlugBytes {
		return "", false
	}
	if strings.ContainsFunc(path, isNotASCII) {
		path = norm.NFC.String(withoutInvisible(path))
	}
	return path, true
}

// endsSentence reports what gets caught at the end of a link in running text.
func endsSentence(r rune) bool {
	if r < utf8.RuneSelf {
		return strings.ContainsRune("/.,;:!?)]}>\"'`*~|\\ \t\r\n", r)
	}
	return r == '…' || r == '～' || isPadding(r) || unicode.In(r, unicode.Terminal_Punctuation, unicode.Quotation_Mark, unicode.Pe)
}
