package redirect

import (
	"regexp"
	"strings"

	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/valyala/fasthttp"
)

var separator = regexp.MustCompile(`&|%26|%3[Ff]`)

// visitorsQuery returns the query to forward, with any that became part of the path. It is encoded.
func visitorsQuery(uri *fasthttp.URI) []byte {
	_, decoded := input.CutQuery(view(uri.Path()))
	if decoded == "" {
		return uri.QueryString()
	}
	var stray fasthttp.Args
	// Where only the separator is amiss, the rest is encoded once, as a query is.
	if raw := separator.Split(view(uri.PathOriginal()), 2); len(raw) == 2 && strings.Contains(raw[1], "=") {
		stray.Parse(raw[1])
	} else {
		stray.Parse(decoded)
	}
	query := stray.QueryString()
	if proper := uri.QueryString(); len(proper) > 0 {
		query = append(append(query, '&'), proper...)
	}
	return query
}

// withQuery appends destination with the visitor's query after its own, and before its fragment.
func withQuery(location []byte, destination string, query []byte) []byte {
	base, _, _ := strings.Cut(destination, "#")
	location = append(location, base...)
	switch mark := strings.IndexByte(base, '?'); {
	case mark < 0:
		location = append(location, '?')
	case mark < len(base)-1 && !strings.HasSuffix(base, "&"):
		location = append(location, '&')
	}
	return append(append(location, query...), destination[len(base):]...)
}
