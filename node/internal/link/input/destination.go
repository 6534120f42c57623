package input

import (
	"strings"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

// maxDestinationBytes bounds a destination, both as given and as stored.
const maxDestinationBytes = 32_000

// Destination returns the URL to put in Location: the given bytes, but trimmed,
// with https:// if it had no scheme and the inner one if it had two, its host in
// punycode, and spaces and non-ASCII percent-encoded. requestHost is the Host
// that the caller reached this service by, or "".
func (r *Rules) Destination(given, requestHost string) (string, error) {
	text := trim(given)
	if text == "" {
		return "", refuse(code.DestinationEmpty, "the destination is empty")
	}
	if len(text) > maxDestinationBytes {
		return "", refuse(code.DestinationTooLong, "the destination has %d bytes, and the limit is %d", len(text), maxDestinationBytes).
			Over(len(text), maxDestinationBytes)
	}
	text = withOneScheme(text)
	// Ahead of the other checks, which would blame the line break or the space between the two.
	if holdsSeveralURLs(text) && startsURL(text) {
		return "", severalURLs()
	}
	if err := checkText("destination", text); err != nil {
		return "", err
	}
	text, err := r.withScheme(text)
	if err != nil {
		return "", err
	}
	destination, err := r.encode(text, requestHost)
	if len(destination) > maxDestinationBytes {
		return "", refuse(code.DestinationTooLong, "the destination has %d bytes once it is encoded as a URL, and the limit is %d", len(destination), maxDestinationBytes).
			Over(len(destination), maxDestinationBytes)
	}
	return destination, err
}

// withScheme returns text with an allowed scheme at its start.
func (r *Rules) withScheme(text string) (string, error) {
	scheme, _, hasScheme := cutScheme(text)
	if hasScheme && r.allows(scheme) {
		return text, nil
	}
	// What precedes the colon of example.com:8080 could be a scheme, but is a host.
	bare := strings.TrimPrefix(text, "//")
	authority, _, _ := cutAuthority("//" + bare)
	switch {
	case looksLikeSite(authority):
		return "https://" + bare, nil
	case !hasScheme:
		return "", refuse(code.DestinationNotURL, "the destination %s is not a URL, such as https://example.com/page", refusal.Quoted(text))
	case isUnsafeScheme(scheme):
		return "", refuse(code.DestinationScheme, "the scheme %s is never allowed in a destination", refusal.Quoted(scheme)).About(scheme)
	}
	return "", refuse(code.DestinationScheme, "the scheme %s is not allowed: start the destination with https:// or http://, or have the operator add --allow-scheme", refusal.Quoted(scheme)).About(scheme)
}

func severalURLs() error {
	return refuse(code.DestinationSeveralURLs, "the destination holds more than one URL: give one, and if a space is part of it, write that as %%20")
}

// looksLikeSite tells an address that lacks only its scheme from a word, a number or a path.
func looksLikeSite(authority string) bool {
	found, err := parseSite("https", authority)
	if err != nil || strings.HasSuffix(authority, ":") {
		return false
	}
	if strings.Trim(found.host, "0123456789.") == "" {
		return strings.HasPrefix(authority, found.host) // a browser would read 3.14 as 3.0.0.14
	}
	return found.host == "localhost" || strings.ContainsAny(found.host, ".[")
}

func (r *Rules) encode(text, requestHost string) (string, error) {
	scheme, rest, _ := cutScheme(text)
	if !needsHost(scheme) {
		return encodeOpaque(text)
	}
	// With fewer slashes a browser may read Location as a path on this service.
	authority, tail, ok := cutAuthority(rest)
	if !ok {
		return "", refuse(code.DestinationNotURL, "the destination has no host: %s: must be followed by //", scheme)
	}
	if holdsSeveralURLs(text) || runsIntoURL(authority, tail) {
		return "", severalURLs()
	}
	if hidesCredentials(tail) {
		return "", refuse(code.DestinationCredentials, `the destination has \ and then @ in its host, which clients read in different ways`)
	}
	target, err := parseSite(scheme, authority)
	if err != nil {
		return "", err
	}
	host, _ := cutPort(authority)
	// parseSite is more lenient, since the blocklist must match every host that was ever stored.
	if !isHostName(target.host) && target.host[0] != '[' {
		return "", refuse(code.DestinationHost, "%s is not a valid host: a name has only letters, digits, dots and hyphens", refusal.Quoted(host)).About(host)
	}
	if strings.ContainsFunc(authority, isNotASCII) {
		punycode, _ := browserHost(scheme, host)
		text = text[:len(scheme)+len("://")] + punycode + authority[len(host):] + tail
	}
	destination := percentEncode(text)
	// A link to a short link could make a loop or hide a blocked host.
	if _, isShortLink := r.shortLinkPath(destination, target, requestHost); (isShortLink || r.isDomain(target)) && isWebScheme(scheme) {
		return "", refuse(code.DestinationShortLink, "the destination is a short link of this service: use the address that it leads to")
	}
	return destination, nil
}

// needsHost reports the schemes whose URLs browsers parse as they do http's.
func needsHost(scheme string) bool {
	return isWebScheme(scheme) || scheme == "ftp" || scheme == "ws" || scheme == "wss"
}

// hidesCredentials reports the tail of https://a.example\@b.example, which takes
// a browser to a.example and most other clients to b.example.
func hidesCredentials(tail string) bool {
	end := strings.IndexAny(tail, "/?#@")
	return end > 0 && tail[end] == '@'
}

// encodeOpaque serves schemes such as mailto, whose meaning is an application's own.
func encodeOpaque(text string) (string, error) {
	destination := percentEncode(text)
	parsed, err := whatwg.Parse(destination)
	_, rest, _ := cutScheme(destination)
	switch {
	case err != nil || rest == "":
		return "", refuse(code.DestinationNotURL, "the destination %s is not a valid URL", refusal.Quoted(text))
	case parsed.Username() != "" || parsed.Password() != "":
		return "", refuse(code.DestinationCredentials, "the destination holds a user name or password before @, which can disguise its host")
	}
	return destination, nil
}

// cutScheme returns the scheme in lower case, and what follows its colon.
func cutScheme(text string) (scheme, rest string, ok bool) {
	for i, r := range text {
		switch {
		case r == ':' && i > 0:
			return strings.ToLower(text[:i]), text[i+1:], true
		case isASCIILetter(r), i > 0 && (isASCIIDigit(r) || r == '+' || r == '-' || r == '.'):
		default:
			return "", text, false
		}
	}
	return "", text, false
}

// cutAuthority splits what follows a scheme's colon. Browsers take \ for /.
func cutAuthority(rest string) (authority, tail string, ok bool) {
	if len(rest) < 2 || strings.Trim(rest[:2], `/\`) != "" {
		return "", "", false
	}
	rest = rest[2:]
	if end := strings.IndexAny(rest, `/\?#`); end >= 0 {
		return rest[:end], rest[end:], true
	}
	return rest, "", true
}

// percentEncode escapes spaces and non-ASCII, and no other byte.
func percentEncode(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || isNotASCII(r) }) {
		return text
	}
	const hex = "0123456789ABCDEF"
	encoded := make([]byte, 0, 2*len(text))
	for _, b := range []byte(text) {
		if b == ' ' || b >= utf8.RuneSelf {
			encoded = append(encoded, '%', hex[b>>4], hex[b&15])
		} else {
			encoded = append(encoded, b)
		}
	}
	return string(encoded)
}
