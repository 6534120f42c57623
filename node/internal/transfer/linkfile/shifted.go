package linkfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A row may leave out its last cells. If it also has a separator in a value that is not quoted, it is no wider
// than the header, and only its cells can show that they have shifted.
var (
	// coordinates matches a latitude and a longitude with a line break in place of the separator.
	coordinates = regexp.MustCompile(`@-?\d+(?:\.\d+)?\n-?\d|[=/:]-?\d{1,2}\.\d+\n ?-?\d{1,3}\.\d`)
	// numberList matches a parameter that lists numbers, in the same way.
	numberList = regexp.MustCompile(`=-?\d+\n-?\d+$`)
	// endOfURL matches text that more likely ends a URL than it is a slug or a title.
	endOfURL = regexp.MustCompile(`^(?:[^\s:]*[?&][\w.%\[\]-]+=\S*|jsessionid=\S+|[^\s:.]+/[^\s:]*\.(?:jpe?g|png|gif|webp|svg|pdf|html?|php)|(?:%20|\+)\S+)$`)
)

// shift says how a row's cells show that a separator has split a value. It is an error where the destination
// would be wrong, and a note where the cells may be as they were meant. text is the row's line.
func (h header) shift(text string, cells []string) (notes []string, err error) {
	separator, at := string(h.separator), h.columns[destination][0]
	if at+1 < len(cells) && cells[at] != "" && strings.Contains(text, cells[at]+separator) {
		url, next := cells[at], cells[at+1]
		holdsURLs := slices.ContainsFunc([]field{shortLink, customLinks, fallback, cardImage, iosTarget, androidTarget, desktopTarget},
			func(f field) bool { return slices.Contains(h.columns[f], at+1) })
		joint := url[max(0, len(url)-30):] + "\n" + next[:min(len(next), 20)]
		listsNumbers := numberList.MatchString(joint)
		switch {
		case coordinates.MatchString(joint),
			listsNumbers && slices.Contains(slices.Concat(h.columns[title], h.columns[tags]), at+1),
			!holdsURLs && h.reads(at+1) && endOfURL.MatchString(next),
			strings.HasPrefix(next, "_") && strings.Contains(url, "/wiki/"):
			return nil, fmt.Errorf("the cell %.40q looks like the rest of the destination; put quotes around the destination, whether it holds %q or not", next, h.separator)
		case at > 0 && !holdsURLs && h.reads(at+1) && !strings.Contains(url, "/") && strings.Contains(next, "://"):
			return nil, fmt.Errorf("the destination seems to stand one cell too far to the right; put quotes around a value that holds %q", h.separator)
		case listsNumbers && slices.Contains(h.columns[slug], at+1):
			return []string{fmt.Sprintf("%.40q is taken for the slug, but may be the rest of the destination; if so, put quotes around the two", next)}, nil
		}
	}
	// People put a space after a comma in a sentence, and programs put none between cells.
	if spaced := strings.Count(text, separator+" "); spaced == 0 || spaced == strings.Count(text, separator) && len(cells) > 2 || strings.Contains(h.line.text, separator+" ") {
		return nil, nil
	}
	for _, column := range slices.Concat(h.columns[title], h.columns[tags]) {
		if column+1 < len(cells) && cells[column] != "" && cells[column+1] != "" && strings.Contains(text, cells[column]+separator+" "+cells[column+1]) {
			return []string{fmt.Sprintf("%.40q is taken for the column %.40q, but may belong to the cell before it; if so, put quotes around the two",
				cells[column+1], h.names[column+1])}, nil
		}
	}
	return nil, nil
}
