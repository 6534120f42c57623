package visitor

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/valyala/fasthttp"
)

// unasked starts the paths that browsers fetch with no person asking.
var unasked = [][]byte{[]byte("favicon"), []byte("apple-touch-icon"), []byte(".well-known/")}

// DescribeMiss appends the value of the Path of a request that found no link: the domain, a colon and the path.
// It appends nothing for a path that is too long or cannot be printed.
func (d *Describer) DescribeMiss(value []byte, request *fasthttp.RequestCtx, domain string) (_ []byte, bot bool) {
	path := bytes.TrimPrefix(request.Path(), []byte("/"))
	for _, start := range unasked {
		if bytes.HasPrefix(path, start) {
			return value, true
		}
	}
	if d.agentOf(request.UserAgent()) == botAgent {
		return value, true
	}
	unprintable := func(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) }
	if len(domain)+1+len(path) > MaxPathBytes || bytes.ContainsFunc(path, unprintable) {
		return value, false
	}
	return append(append(append(value, domain...), ':'), path...), false
}
