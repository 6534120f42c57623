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
// With replace it leaves out those of the destination's parameters that the visitor names too.
func withQuery(location []byte, destination string, query []byte, replace bool) []byte {
	base, _, _ := strings.Cut(destination, "#")
	address, own, _ := strings.Cut(base, "?")
	location = append(append(location, address...), '?')
	if replace {
		location = appendOthers(location, own, query)
	} else if location = append(location, own...); own != "" && !strings.HasSuffix(own, "&") {
		location = append(location, '&')
	}
	return append(append(location, query...), destination[len(base):]...)
}

// appendOthers appends, each as it is and with an & after it, the parameters of own whose names query lacks.
func appendOthers(location []byte, own string, query []byte) []byte {
	visitors, one := fasthttp.AcquireArgs(), fasthttp.AcquireArgs()
	defer fasthttp.ReleaseArgs(visitors)
	defer fasthttp.ReleaseArgs(one)
	visitors.ParseBytes(query)
	for parameter := range strings.SplitSeq(own, "&") {
		one.Parse(parameter)
		for name := range one.All() {
			if !visitors.HasBytes(name) {
				location = append(append(location, parameter...), '&')
			}
		}
	}
	return location
}
