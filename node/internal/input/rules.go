package input

import (
	"net/url"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/slugring/slugring/node/internal/problem/code"
)

// Rules judges destinations. The zero value allows http and https, and knows
// the service only by the host of each request.
type Rules struct {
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
			return nil, refuse(code.BadRequest, "--allow-scheme: %s is not a URL scheme, such as mailto", quoted(given))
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
		return nil, refuse(code.BadRequest, "--base-url: %s is not an http or https URL, such as https://s.example.com", quoted(baseURL))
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

// isShortLink reports whether a visit to a web destination at target would ask
// this service for a slug, which could make a loop or hide a blocked host.
func (r *Rules) isShortLink(destination string, target site, requestHost string) bool {
	if target == r.base && hasSlugPath(destination, r.basePath) {
		return true
	}
	if requestHost == "" {
		return false
	}
	asked, err := parseSite("http", requestHost)
	// Under a base path, the rest of the base URL's host belongs to someone else.
	return err == nil && target == asked && asked != r.base && hasSlugPath(destination, "")
}

func hasSlugPath(destination, basePath string) bool {
	parsed, err := whatwg.Parse(destination)
	if err != nil {
		return false
	}
	path, err := url.PathUnescape(parsed.Pathname())
	if err != nil {
		return false
	}
	rest, under := strings.CutPrefix(path, basePath+"/")
	return under && len(Spellings(nil, strings.TrimLeft(rest, "/"))) > 0
}
