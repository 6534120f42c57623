package input

import (
	"net/netip"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

// Rules judges destinations. The zero value allows http and https, and knows
// the service only by the host of each request.
type Rules struct {
	// Nodes, if set, returns the HTTP listeners of the cluster's nodes by name, each of which
	// serves every short link. Every create calls it, so it must not block.
	Nodes func() map[string]netip.AddrPort
	// Registered, if set, reports whether a host is one of the cluster's domains. It must not block either.
	Registered func(host string) bool

	schemes []string // besides http and https
	base    site
	// basePath is what precedes a slug under the base URL, with no slash at its end.
	basePath string
}

// NewRules takes the values of --allow-scheme and --base-url. Both may be empty.
func NewRules(allowedSchemes []string, baseURL string) (*Rules, error) {
	rules := &Rules{}
	for _, given := range allowedSchemes {
		name := strings.TrimRight(trim(given), ":/")
		scheme, rest, ok := cutScheme(name + ":")
		if !ok || rest != "" {
			return nil, refuse(code.BadRequest, "--allow-scheme: %s is not a URL scheme, such as mailto", refusal.Quoted(given))
		}
		if isUnsafeScheme(scheme) {
			return nil, refuse(code.BadRequest, "--allow-scheme: %s links can run code or read files on a visitor's machine, and are never allowed", scheme)
		}
		rules.schemes = append(rules.schemes, scheme)
	}
	if baseURL == "" {
		return rules, nil
	}
	base, err := whatwg.Parse(baseURL)
	if err != nil || !isWebScheme(base.Scheme()) {
		return nil, refuse(code.BadRequest, "--base-url: %s is not an http or https URL, such as https://s.example.com", refusal.Quoted(baseURL))
	}
	rules.base = siteOf(base)
	rules.basePath = strings.TrimRight(base.Pathname(), "/")
	return rules, nil
}

func (r *Rules) allows(scheme string) bool {
	return isWebScheme(scheme) || slices.Contains(r.schemes, scheme)
}

func isWebScheme(scheme string) bool { return scheme == "https" || scheme == "http" }

func isUnsafeScheme(scheme string) bool {
	switch scheme {
	case "javascript", "vbscript", "data", "blob", "file", "filesystem", "view-source":
		return true
	}
	return false
}
