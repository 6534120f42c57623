package linkfile

import (
	"regexp"
	"strings"
)

// listSeparators are the characters that may be part of a URL, or come between a URL and its slug.
const listSeparators = ",;| "

// likeness is how much a line that begins with a URL looks like a table's row.
type likeness int

const (
	likeURL    likeness = iota // …/@52.5,13.4 or …/Washington,_D.C.
	likeEither                 // …/1,101
	likeRow                    // …/lunch,lunch
)

var (
	// restOfURL matches what follows a separator in URLs: more path or query, an encoded space, a coordinate or a file's name.
	restOfURL = regexp.MustCompile(`[/=&]|^[_%+]|^-?\d+\.\d|\.(?:pdf|html?|docx?|xlsx?|pptx?|png|jpe?g|zip)$`)
	digits    = regexp.MustCompile(`^\d+$`)
)

func likenessToRow(text string, separator rune) (most likeness) {
	text = strings.TrimSpace(text)
	if !strings.ContainsRune(text, separator) || unquoted(text) != text {
		return likeURL
	}
	cells := strings.Split(text, string(separator))
	for i := 1; i < len(cells); i++ {
		before, cell := cells[i-1], cells[i]
		betweenDigits := before != "" && cell != "" && digits.MatchString(before[len(before)-1:]+cell[:1])
		switch {
		case restOfURL.MatchString(cell):
		case !betweenDigits:
			return likeRow
		case i == 1:
			most = likeEither
		}
	}
	return most
}

// hiddenSeparator finds the separator of a table that has URLs in its first
// column and no header, and so passes for a list of URLs.
func hiddenSeparator(top []line) (separator rune, found bool) {
	for _, separator := range listSeparators {
		var count [likeRow + 1]int
		urls := 0
		for _, next := range top {
			if startsAsURL(strings.TrimPrefix(strings.TrimSpace(next.text), `"`)) {
				urls++
				count[likenessToRow(next.text, separator)]++
			}
		}
		if 2*count[likeRow] > urls || urls > 1 && count[likeURL] == 0 {
			return separator, true
		}
	}
	return 0, false
}
