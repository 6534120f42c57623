package input

import (
	"net/netip"
	"strings"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

const maxLabelBytes = 63 // the limit of DNS

// Domain returns the stored spelling of a domain's host: in lower case and Punycode, with no final dot.
// It takes the host alone, or as a browser's address bar shows it. port is empty unless an unusual one was given.
func Domain(given string) (host, port string, err error) {
	invalid := func(why string) (string, string, error) {
		return "", "", refuse(code.HostInvalid, "%s is not a domain's host: %s", refusal.Quoted(given), why).About(given)
	}
	const example = "give a name such as brand.example"
	text := trim(given)
	if scheme, rest, ok := cutScheme(text); ok && isWebScheme(scheme) && strings.HasPrefix(rest, "//") {
		text = rest[len("//"):]
	}
	text = strings.TrimSuffix(text, "/")
	switch {
	case strings.ContainsAny(text, `/\?#`):
		return invalid("leave out the path")
	case strings.Contains(text, "*"):
		return invalid("register each subdomain by its name")
	case checkText("host", text) != nil, strings.Contains(text, "%"):
		return invalid(example)
	}
	found, err := parseSite("http", text)
	if err != nil {
		return invalid(example)
	}
	if _, err := netip.ParseAddr(strings.Trim(found.host, "[]")); err == nil {
		return invalid("it is an IP address; " + example)
	}
	for label := range strings.SplitSeq(found.host, ".") {
		if !isHostName(label) || len(label) > maxLabelBytes || strings.Contains(label, "_") || label != strings.Trim(label, "-") {
			return invalid("each part between its dots is up to 63 letters, digits and inner hyphens")
		}
	}
	return found.host, found.port, nil
}

// BaseHost returns the host of --base-url, or "".
func (r *Rules) BaseHost() string { return r.base.host }

// IsHome reports whether a destination is this service's own bare address. requestHost is as for Destination.
func (r *Rules) IsHome(destination, requestHost string) bool {
	address, _, _ := strings.Cut(destination, "?")
	address, _, _ = strings.Cut(address, "#")
	_, path, ok := r.ShortLink(strings.TrimRight(address, "/")+"/x", requestHost)
	return ok && path == "x"
}
