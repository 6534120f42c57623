package input

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"
)

// A browser's parser accepts these slips of typing and pasting, and each would make a dead link.

// doubledScheme matches a URL that was pasted after the https:// that a form already held.
// An address bar that has tried such a URL drops its second colon.
var doubledScheme = regexp.MustCompile(`^(?i:https?:// *)+((?i:https?))(?::/{1,2}|//)`)

func withOneScheme(text string) string {
	if _, rest, _ := strings.Cut(text, "//"); !hasPrefixFold(strings.TrimLeft(rest, " "), "http") {
		return text // spares nearly every create the regular expression
	}
	return doubledScheme.ReplaceAllString(text, "$1://")
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// holdsSeveralURLs reports a web URL that was pasted twice, or that another follows after white space.
func holdsSeveralURLs(text string) bool {
	if half := len(text) / 2; text[:half] == text[half:] {
		return true
	}
	// White space before any dot or path is inside the host, and is refused as that.
	space := strings.IndexFunc(text, unicode.IsSpace)
	if space < 0 || !strings.ContainsAny(strings.TrimPrefix(strings.TrimPrefix(text[:space], "https://"), "http://"), "./") {
		return false
	}
	for word := range strings.FieldsSeq(text[space:]) {
		if startsURL(strings.TrimLeft(word, `(<"',;|`)) {
			return true
		}
	}
	return false
}

// startsURL asks more of a word than looksLikeSite does, since "annual report.zip" may well end a path.
func startsURL(word string) bool {
	if hasPrefixFold(word, "https://") || hasPrefixFold(word, "http://") || hasPrefixFold(word, "www.") {
		return true
	}
	host, _, hasPath := strings.Cut(strings.ToLower(word), "/")
	suffix, isRegistry := publicsuffix.PublicSuffix(host)
	return hasPath && isRegistry && suffix != host && isHostName(host)
}

// runsIntoURL reports https://example.comhttps://example.org, whose first host ends in the second scheme.
func runsIntoURL(authority, tail string) bool {
	host, endsInColon := strings.CutSuffix(strings.ToLower(authority), ":")
	return endsInColon && strings.HasSuffix(strings.TrimSuffix(host, "s"), "http") && strings.HasPrefix(tail, "//")
}

// isHostName reports whether a host in a browser's spelling has only the characters of names in DNS.
func isHostName(host string) bool {
	return !strings.ContainsFunc(host, func(r rune) bool {
		return !isASCIILetter(r) && !isASCIIDigit(r) && r != '.' && r != '-' && r != '_'
	})
}
