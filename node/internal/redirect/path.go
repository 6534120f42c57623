package redirect

import (
	"net/url"
	"strings"
	"unicode"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/redirect/resolve"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/valyala/fasthttp"
)

// placeholders stand for the forwarded path in a destination. The second is the first as a browser's address bar gives it.
var placeholders = [...]string{"{path}", "%7Bpath%7D"}

// forward puts what follows the first segments of a visit's path into the target's destination.
func forward(target *resolve.Target, raw string, segments int) error {
	path, err := forwardedPath(raw, segments)
	if err == nil {
		var buffer [512]byte
		target.Unforwarded = visitor.IdentifyDestination(target.Destination)
		target.Destination = append(target.Destination[:0], withPath(buffer[:0], view(target.Destination), path)...)
	}
	return err
}

// forwardedPath returns what follows the first segments of a path as it was sent. It refuses
// whatever a server behind the destination could read as a way out of the destination's path.
func forwardedPath(raw string, segments int) (string, error) {
	if segments == 0 {
		return "", nil
	}
	parts := strings.Split(raw, "/")
	for _, part := range parts {
		decoded, err := url.PathUnescape(part)
		name, _, _ := strings.Cut(decoded, ";") // Java's servers read ..;x as ..
		switch {
		case err != nil:
			return "", badPath("a % that is not followed by two hexadecimal digits; write it as %25")
		case name == "." || name == "..":
			return "", badPath("the segment " + name)
		case strings.ContainsAny(decoded, `/\`):
			return "", badPath("an encoded slash or a backslash")
		case strings.ContainsFunc(decoded, unicode.IsControl):
			return "", badPath("a control character")
		}
	}
	return strings.TrimLeft(strings.Join(parts[segments:], "/"), "/"), nil
}

func badPath(what string) error {
	return refusal.BadInput("a forwarded path cannot hold %s", what).WithCode(code.PathInvalid)
}

// withPath appends destination with path in place of each placeholder, or else at the end of its own
// path. It changes nothing before the end of the host, so a destination with no host stays as it is.
func withPath(location []byte, destination, path string) []byte {
	start := pathStart(destination)
	if start < 0 {
		return append(location, destination...)
	}
	end := len(destination)
	if mark := strings.IndexAny(destination[start:], "?#"); mark >= 0 {
		end = start + mark
	}
	location = append(location, destination[:start]...)
	at, size := findPlaceholder(destination, start)
	if at < 0 {
		location = append(location, destination[start:end]...)
		if path != "" && location[len(location)-1] != '/' {
			location = append(location, '/')
		}
		return append(appendEscaped(location, path, safeInPath), destination[end:]...)
	}
	for ; at >= 0; at, size = findPlaceholder(destination, start) {
		safe := safeInPath
		if at > end {
			safe = safeInQuery
		}
		location, start = appendEscaped(append(location, destination[start:at]...), path, safe), at+size
	}
	return append(location, destination[start:]...)
}

// pathStart returns where the host and port of a URL end, or -1 if it has no host.
func pathStart(destination string) int {
	scheme, rest, _ := strings.Cut(destination, ":")
	if !strings.HasPrefix(rest, "//") {
		return -1
	}
	switch length := strings.IndexAny(rest[2:], `/\?#`); {
	case length > 0:
		return len(scheme) + len("://") + length
	case length < 0 && len(rest) > 2:
		return len(destination)
	}
	return -1
}

func findPlaceholder(destination string, from int) (at, size int) {
	at = -1
	for _, placeholder := range placeholders {
		if found := strings.Index(destination[from:], placeholder); found >= 0 && (at < 0 || from+found < at) {
			at, size = from+found, len(placeholder)
		}
	}
	return at, size
}

// The punctuation that stays as it is. Each % starts an escape, as forwardedPath has checked.
const (
	safeInQuery = "%-._~/"
	safeInPath  = safeInQuery + "!$&'()*+,;=:@"
)

func appendEscaped(location []byte, path, safe string) []byte {
	const hex = "0123456789ABCDEF"
	for _, b := range []byte(path) {
		if 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || strings.IndexByte(safe, b) >= 0 {
			location = append(location, b)
		} else {
			location = append(location, '%', hex[b>>4], hex[b&15])
		}
	}
	return location
}

// Divert sends a visit that found no link to one of its domain's own addresses, with the visit's path in place of each placeholder.
func Divert(request *fasthttp.RequestCtx, destination string) {
	redirectUncached(request, fasthttp.StatusFound, fillPlaceholders(destination, view(request.URI().PathOriginal()), 1))
}

// fillPlaceholders is for a page that a visitor gets in place of a link's destination. It
// appends no path where there is no placeholder, and takes one that cannot be forwarded as empty.
func fillPlaceholders(destination, raw string, segments int) []byte {
	if at, _ := findPlaceholder(destination, 0); at < 0 {
		return []byte(destination)
	}
	path, refused := forwardedPath(raw, segments)
	if refused != nil {
		path = ""
	}
	return withPath(nil, destination, path)
}
