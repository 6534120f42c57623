package linkfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// list reads one URL a line.
func (r *reading) list(source *lines) error {
	columns := layoutOf([]string{"url"})
	return source.each(func(next line) error {
		switch text := unquoted(next.text); {
		case text == "" || strings.HasPrefix(text, "#") || isFence(text):
			return nil
		case hasColumns(text):
			return r.refuse(next.number, errors.New("the line has several columns, but no header names them"))
		default:
			return r.listed(next, columns)
		}
	})
}

// listed takes a whole line for a URL, and says so if it could be a URL and a slug.
func (r *reading) listed(next line, columns *layout) error {
	var notes []string
	for _, separator := range listSeparators {
		if likenessToRow(next.text, separator) != likeURL {
			notes = []string{fmt.Sprintf("the whole line is taken for the destination, with its %q; if it holds columns, give the file a header", separator)}
			break
		}
	}
	return r.links(next.number, record{layout: columns, cells: []string{unquoted(next.text)}}, notes...)
}

// unquoted undoes what a spreadsheet does to a lone cell with a comma in it.
func unquoted(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, `"`) {
		if cells := splitLeniently(text, ','); len(cells) == 1 {
			return cells[0]
		}
	}
	return text
}

// isList tells a list of URLs from a table whose header is missing or unknown.
func isList(top []line) bool {
	urls, rows := 0, 0
	for _, next := range top {
		switch text := unquoted(next.text); {
		case hasColumns(text):
			rows++
		case startsAsURL(text):
			urls++
		}
	}
	return urls > rows && !hasUnknownHeader(top)
}

// hasUnknownHeader reports a line of words above URLs that all split into as many cells as it does.
func hasUnknownHeader(top []line) bool {
	first := slices.IndexFunc(top, func(next line) bool { return startsAsURL(unquoted(next.text)) })
	if first < 1 {
		return false
	}
	return slices.ContainsFunc([]rune(separators), func(separator rune) bool {
		width := len(splitLeniently(top[first-1].text, separator))
		return width > 1 && !slices.ContainsFunc(top[first:], func(next line) bool {
			return next.text != "" && len(splitLeniently(next.text, separator)) != width
		})
	})
}

// hasColumns cannot go by separators alone, since URLs hold commas and semicolons.
func hasColumns(text string) bool {
	path, _, _ := strings.Cut(text, "?")
	for _, scheme := range []string{"http://", "https://"} {
		if at := strings.LastIndex(path, scheme); at > 0 && strings.ContainsRune(",;| \"", rune(path[at-1])) {
			return true
		}
	}
	return strings.Contains(text, "\t")
}

func startsAsURL(text string) bool {
	start, _, _ := strings.Cut(text, "/")
	if strings.ContainsAny(start, " ,;<") {
		return false
	}
	return strings.HasPrefix(text[len(start):], "//") || strings.Contains(strings.Trim(start, "."), ".")
}
