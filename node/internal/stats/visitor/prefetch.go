package visitor

import (
	"bytes"

	"github.com/valyala/fasthttp"
)

// IsPrefetch reports whether a browser says that it is loading a link that nobody has followed yet.
func IsPrefetch(header *fasthttp.RequestHeader) bool {
	const prefetch = "prefetch" // parameters may follow, as in "prefetch;prerender"
	for _, name := range [...]string{"Sec-Purpose", "Purpose", "X-Moz"} {
		if purpose := header.Peek(name); len(purpose) >= len(prefetch) && bytes.EqualFold(purpose[:len(prefetch)], []byte(prefetch)) {
			return true
		}
	}
	return false
}
