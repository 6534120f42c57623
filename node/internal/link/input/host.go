package input

import (
	"net/netip"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	maxHostBytes = 253 // the limit of DNS
	// maxAuthorityBytes is checked first, since punycode takes quadratic time.
	maxAuthorityBytes = 1 << 10
)

// site is a host and port in the one spelling that a browser reduces them to.
// The ports of http and https are both empty, since one usually leads to the other.
type site struct{ host, port string }

func newSite(host, port string) site {
	if port == "80" || port == "443" {
		port = ""
	}
	return site{strings.TrimSuffix(host, "."), port}
}

func siteOf(parsed *whatwg.Url) site { return newSite(parsed.Hostname(), parsed.Port()) }

// parseSite reads the authority of a URL whose scheme needs a host.
func parseSite(scheme, authority string) (site, error) {
	host, port := cutPort(authority)
	switch {
	case strings.Contains(authority, "@"):
		return site{}, refuse(code.DestinationCredentials, "the destination holds a user name or password before @, which can disguise its host")
	case host == "":
		return site{}, refuse(code.DestinationNotURL, "the destination has no host")
	case len(authority) > maxAuthorityBytes:
		return site{}, refuse(code.DestinationHost, "the host %s is too long", refusal.Quoted(host)).About(host)
	}
	if port != "" {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil {
			return site{}, refuse(code.DestinationPort, "the port %s is not a number up to 65535", refusal.Quoted(port)).About(port)
		}
		if port[0] == '0' {
			port = strconv.FormatUint(number, 10)
		}
	}
	name, ok := browserHost(scheme, host)
	found := newSite(name, port)
	if !ok || !hasLabels(found.host) {
		return site{}, refuse(code.DestinationHost, "%s is not a valid host", refusal.Quoted(host)).About(host)
	}
	return found, nil
}

func cutPort(authority string) (host, port string) {
	colon := strings.LastIndexByte(authority, ':')
	if colon <= strings.LastIndexByte(authority, ']') {
		return authority, ""
	}
	return authority[:colon], authority[colon+1:]
}

// browserHost spells a host as a browser does: in lower case and punycode, or as an IP address.
func browserHost(scheme, host string) (name string, ok bool) {
	if isPlainHost(host) {
		return host, true
	}
	if strings.ContainsAny(host, ":[]") && !isBracketedIPv6(host) {
		return "", false
	}
	parsed, err := whatwg.Parse(scheme + "://" + host + "/")
	if err != nil {
		return "", false
	}
	return parsed.Hostname(), true
}

// isPlainHost reports a host that the WHATWG parser would return as it is. Nearly
// all are, and that parser costs more than the rest of a create's checks together.
func isPlainHost(host string) bool {
	for _, r := range host {
		if (r < 'a' || r > 'z') && !isASCIIDigit(r) && r != '.' && r != '-' {
			return false
		}
	}
	lastLabel := host[strings.LastIndexByte(host, '.')+1:]
	if lastLabel == "" || isASCIIDigit(rune(lastLabel[0])) {
		_, err := netip.ParseAddr(host)
		return err == nil
	}
	return !strings.Contains(host, "xn--")
}

// isBracketedIPv6 makes up for the WHATWG parser, which takes any number of brackets.
func isBracketedIPv6(host string) bool {
	_, err := netip.ParseAddrPort(host + ":0")
	return err == nil
}

func hasLabels(host string) bool {
	return host != "" && len(host) <= maxHostBytes &&
		host[0] != '.' && host[len(host)-1] != '.' && !strings.Contains(host, "..")
}

// Host returns the host of a URL that Rules.Destination returned, spelt as
// BlockedHost spells it, or "" if it has none. For a usual host it allocates nothing.
func Host(destination string) string {
	_, rest, _ := cutScheme(destination)
	authority, _, ok := cutAuthority(rest)
	if !ok {
		return ""
	}
	found, _ := parseSite("http", authority)
	return found.host
}

// BlockedHost returns the host that a blocklist entry means. It takes a host, a
// pattern such as *.example.com, an IP address or a whole URL.
func BlockedHost(given string) (string, error) {
	text := trim(given)
	if err := checkText("host", text); err != nil {
		return "", err
	}
	if _, err := netip.ParsePrefix(text); err == nil {
		return "", refuse(code.BadRequest, "%s is not a host but a range of addresses: give them one by one", refusal.Quoted(given))
	}
	if address, err := netip.ParseAddr(text); err == nil && address.Is6() {
		text = "[" + text + "]"
	}
	if _, rest, ok := cutScheme(text); ok && strings.HasPrefix(rest, "//") {
		text = rest
	}
	authority, _, _ := cutAuthority("//" + strings.TrimPrefix(text, "//"))
	authority = authority[strings.LastIndexByte(authority, '@')+1:]
	authority = strings.TrimPrefix(strings.TrimPrefix(authority, "*."), ".")
	found, err := parseSite("http", authority)
	if err != nil || strings.ContainsAny(found.host, "*,;") {
		return "", refuse(code.BadRequest, "%s is not a host: give one such as example.com, which covers its subdomains too", refusal.Quoted(given))
	}
	return found.host, nil
}
