package input

import (
	"net/url"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// ShortLink returns the path, as Spellings takes it, of a short link of this service that was typed with
// or without its scheme. host is empty unless it is a registered one. requestHost is as for Destination.
func (r *Rules) ShortLink(given, requestHost string) (host, path string, ok bool) {
	text, err := r.withScheme(trim(given))
	scheme, rest, _ := cutScheme(text)
	if err != nil || !isWebScheme(scheme) {
		return "", "", false
	}
	authority, _, _ := cutAuthority(rest)
	target, err := parseSite(scheme, authority)
	if err != nil {
		return "", "", false
	}
	if r.isDomain(target) {
		path, _ = slugPath(text, "")
		return target.host, path, len(SpellingsOn(target.host, nil, path)) > 0
	}
	path, ok = r.shortLinkPath(text, target, requestHost)
	return "", path, ok
}

func (r *Rules) isDomain(target site) bool { return r.Registered != nil && r.Registered(target.host) }

// shortLinkPath is ok if a visit to a web URL at target would ask this service for a slug.
func (r *Rules) shortLinkPath(webURL string, target site, requestHost string) (path string, ok bool) {
	// Under a base path, the rest of the base URL's host belongs to someone else.
	if target == r.base {
		return slugPath(webURL, r.basePath)
	}
	var asked site
	if requestHost != "" {
		asked, _ = parseSite("http", requestHost) // an invalid host stays empty, and matches nothing
	}
	if target == asked || r.isNode(target, asked) {
		return slugPath(webURL, "")
	}
	return "", false
}

// isNode reports whether target is a node's port, at the node's address or name or on the host that was asked.
func (r *Rules) isNode(target, asked site) bool {
	if r.Nodes == nil {
		return false
	}
	for name, listener := range r.Nodes() {
		if newSite("", strconv.Itoa(int(listener.Port()))).port != target.port {
			continue
		}
		address := listener.Addr().Unmap()
		if strings.Trim(target.host, "[]") == address.String() || strings.EqualFold(target.host, name) ||
			target.host == asked.host || target.host == "localhost" && address.IsLoopback() {
			return true
		}
	}
	return false
}

func slugPath(webURL, basePath string) (string, bool) {
	parsed, err := whatwg.Parse(webURL)
	if err != nil {
		return "", false
	}
	// A visit leaves a stray percent sign as it is, and may still find the slug before it.
	path := parsed.Pathname()
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	path, under := strings.CutPrefix(path, basePath+"/")
	path = strings.TrimLeft(path, "/")
	return path, under && len(Spellings(nil, path)) > 0
}
