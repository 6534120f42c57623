package input

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

func codeOf(err error) code.Code {
	if why, ok := errors.AsType[*refusal.Error](err); ok {
		return why.Code
	}
	return ""
}

func TestAVisitFindsASlugThatMailAndChatHaveChanged(t *testing.T) {
	for slug, paths := range map[string][]string{
		"flyer": {
			"flyer&utm_source=x", "flyer&", "flyer?a=b", "flyer?", "flyer#top", "Flyer/&a=b", "flyer.?next=/a/b", "flyer~", "flyer~~", `flyer\`,
			"fly\u200ber", "fly\u00ader", "\ufefffl\u2060y\u200de\u200er\ufe0f", "flyer&a=" + strings.Repeat("b", 9000),
		},
		"café":               {"cafe\u200b\u0301"},
		"❤":                  {"❤\ufe0f", "❤\ufe0e", "❤\ufe0f\ufe0f", "❤\ufe0f."},
		"❤\ufe0f":            {"❤", "❤\ufe0e", "❤!"},
		"❤\ufe0e":            {"❤", "❤\ufe0f"},
		"☕\ufe0f":            {"☕"},
		"i❤\ufe0fny":         {"I❤NY."},
		"☕\ufe0f✨":           {"☕✨", "☕✨\ufe0f"},
		"1\ufe0f\u20e3":      {"1\u20e3"},
		"1\u20e3":            {"1\ufe0f\u20e3"},
		"🏳\ufe0f\u200d🌈":     {"🏳\u200d🌈"},
		"✌🏽🇳🇵☀\ufe0f":        {"✌🏽🇳🇵☀", "✌\ufe0f🏽🇳🇵☀"},
		"🍕🍕❤\ufe0f🍕☀\ufe0f🍕": {"🍕🍕❤🍕☀🍕"},
	} {
		for _, path := range paths {
			if got := Spellings(nil, path); !slices.Contains(got, slug) {
				t.Errorf("%+.40q tries %+q, and not %+q", path, got, slug)
			}
		}
	}
	for _, path := range []string{"R&D", "fly~er", "fly er", "&a=b", "\u200b"} {
		if got := Spellings(nil, path); got != nil {
			t.Errorf("%+q tries %+q", path, got)
		}
	}
}

func TestSlipsInADestination(t *testing.T) {
	for given, want := range map[string]string{
		"https://https://example.com/a":                     "https://example.com/a",
		"https://http://example.com/a":                      "http://example.com/a",
		"HTTP://https:// HTTPS://example.com":               "HTTPS://example.com",
		"https://https//example.com/a":                      "https://example.com/a",
		"https://https:/example.com/a":                      "https://example.com/a",
		"https://httpbin.example/https://example.com":       "https://httpbin.example/https://example.com",
		"https://example.com/annual report.zip":             "https://example.com/annual%20report.zip",
		"https://example.com/a v1.2/learn node.js/b":        "https://example.com/a%20v1.2/learn%20node.js/b",
		"https://example.com/?q=a%20https://example.org/,b": "https://example.com/?q=a%20https://example.org/,b",
	} {
		if got, err := new(Rules).Destination(given, ""); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", given, got, err, want)
		}
	}
	for want, list := range map[code.Code][]string{
		code.DestinationHost: {
			"www.example,com", "https://www,example.com/a", "https://example.com,", "example.com;", "https://example.com)", `example.com"`,
			"https://example.com&a=b", "https://*.example.com", "https://{host}/a", "https://example，com", "https://example%2Ccom",
		},
		code.DestinationSeveralURLs: {
			"https://example.com/a https://example.org/b", "https://example.com https://example.org", "example.com/a, www.example.org",
			"https://example.com/a\nhttp://example.org", "https://example.com/a\u00a0(HTTPS://example.org)", "example.com/a example.org/b",
			"https://example.com/ahttps://example.com/a", "https://example.comhttps://example.org", "https://www.https://example.com",
		},
	} {
		for _, given := range list {
			if _, err := new(Rules).Destination(given, ""); codeOf(err) != want {
				t.Errorf("%q: got %q, %v; want %s", given, codeOf(err), err, want)
			}
		}
	}
	if got := Host("https://a,b.spam.example/"); got != "a,b.spam.example" {
		t.Errorf("the blocklist would see the host of an older link as %q", got)
	}
}

func TestShortLinksOfOtherNodes(t *testing.T) {
	rules := &Rules{Nodes: func() map[string]netip.AddrPort {
		return map[string]netip.AddrPort{
			"one": netip.MustParseAddrPort("10.0.0.1:8081"), "Two": netip.MustParseAddrPort("10.0.0.2:80"),
			"three": netip.MustParseAddrPort("[fd00::3]:8080"), "four": netip.MustParseAddrPort("127.0.0.1:8084"),
		}
	}}
	for given, want := range map[string]code.Code{
		"http://10.0.0.2/a": code.DestinationShortLink, "http://two/a": code.DestinationShortLink,
		"http://[FD00::3]:8080/a": code.DestinationShortLink, "localhost:8084/a": code.DestinationShortLink,
		"http://box.example:8081/a": code.DestinationShortLink, "http://10.0.0.2/a&b=100%": code.DestinationShortLink,
		"http://10.0.0.2:8080/a": "", "http://10.0.0.2/": "", "http://10.0.0.2/app/docs": "", "http://10.0.0.9/a": "",
		"http://box.example:9000/a": "", "localhost:8080/a": "",
	} {
		if _, err := rules.Destination(given, "box.example:8080"); codeOf(err) != want {
			t.Errorf("%q: got %v, want %q", given, err, want)
		}
	}
}
