package rule

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/slugring/slugring/node/internal/refusal"
	"golang.org/x/text/language"
)

var (
	systems  = []string{"ios", "android", "windows", "macos", "linux", "chromeos"}
	devices  = []string{"mobile", "tablet", "desktop"}
	browsers = []string{
		"chrome", "safari", "firefox", "edge", "opera", "operamini", "samsung", "android", "ie", "vivaldi", "silk", "falkon", "nintendo",
		"yandex", "huawei", "miui", "uc", "duckduckgo", "facebook", "instagram", "tiktok", "curl", "wget", "httpie",
	}
	synonyms = map[string]string{
		"ipados": "ios", "mac": "macos", "osx": "macos", "macosx": "macos", "phone": "mobile", "googlechrome": "chrome",
		"microsoftedge": "edge", "internetexplorer": "ie", "samsunginternet": "samsung", "amazonsilk": "silk",
	}
)

// ParseSystem returns the name that rules have for an operating system.
func ParseSystem(given string) (string, error) { return oneOf("system", systems, given) }

// ParseDevice returns the name that rules have for a kind of device.
func ParseDevice(given string) (string, error) { return oneOf("device", devices, given) }

// ParseBrowser returns the name that rules have for a browser. It takes the names that statistics show, too.
func ParseBrowser(given string) (string, error) { return oneOf("browser", browsers, given) }

func oneOf(what string, names []string, given string) (string, error) {
	name := strings.Join(strings.FieldsFunc(strings.ToLower(given), func(r rune) bool { return unicode.IsSpace(r) || r == '_' || r == '-' }), "")
	name = strings.TrimSuffix(strings.TrimSuffix(name, "browser"), "app")
	if name = cmp.Or(synonyms[name], name); !slices.Contains(names, name) {
		return "", invalid("%s is not a %s; use %s", refusal.Quoted(given), what, strings.Join(names, ", ")).About(given)
	}
	return name, nil
}

// ParseCountry returns a country's two letters, in upper case.
func ParseCountry(given string) (string, error) {
	region, err := language.ParseRegion(strings.TrimSpace(given))
	if region = region.Canonicalize(); err != nil || !region.IsCountry() { // which makes UK into GB
		return "", invalid("%s is not a country's code, such as DE or US", refusal.Quoted(given)).About(given)
	}
	return region.String(), nil
}

// parseLanguage keeps a tag as browsers send it, and so does not replace an old code by its successor.
func parseLanguage(given string) (string, error) {
	const maxTagBytes = 35
	text := strings.TrimSpace(given)
	if len(text) <= maxTagBytes {
		if tag, err := language.Raw.Parse(text); err == nil && !tag.IsRoot() {
			return tag.String(), nil
		}
	}
	return "", invalid("%s is not a language's code, such as de or pt-BR", refusal.Quoted(given)).About(given)
}

// parseNetwork takes a single address too.
func parseNetwork(given string) (string, error) {
	text := strings.TrimSpace(given)
	network, err := netip.ParsePrefix(text)
	if address, notAddress := netip.ParseAddr(text); notAddress == nil {
		network, err = address.Prefix(address.BitLen())
	}
	if err != nil {
		return "", invalid("%s is neither an IP address nor a range such as 10.0.0.0/8", refusal.Quoted(given)).About(given)
	}
	if mappedBits := 128 - 32; network.Addr().Is4In6() && network.Bits() >= mappedBits {
		network = netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-mappedBits)
	}
	return network.Masked().String(), nil
}
