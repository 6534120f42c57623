package input

import (
	"errors"
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/slugring/slugring/node/internal/refusal"
)

func wantRefusal(t *testing.T, given string, err error, cause string) {
	t.Helper()
	var why *refusal.Error
	if !errors.As(err, &why) || !strings.Contains(err.Error(), cause) || len(err.Error()) > 500 {
		t.Errorf("%.80q: got %v, want a short why with %q", given, err, cause)
	}
}

func keptDestinations() []string {
	return []string{
		"https://example.org", "http://example.org:8443", "https://example.org:443/", "https://example.org:/a",
		"HTTPS://Example.ORG/Path", "https://example.org./a", "https://a_b.example.org/",
		"https://example.org/a%2Fb//c/../d/./%2e%2e", "https://example.org/100%", "https://example.org/%zz%e9",
		"https://example.org/?b=2&a=1&b=3&flag&x+y", "https://example.org?q", "https://example.org#a#b", "https://example.org/?",
		"https://example.org/@user", "https://example.org?to=a@b.example", "https://example.org/x/https://example.net/",
		`https://example.org/a\b?c=\d`, `https://example.org\a`, `https:\\example.org\a`, `https://example.org/{a}|[b]^"<c>'`,
		"http://[2001:DB8::1]:8080/a", "http://[::ffff:192.0.2.1]/", "http://192.0.2.1/", "http://0xC0.0.2.1/", "http://intranet/wiki",
		"https://xn--caf-dma.example/", "https://ex%61mple.org/", "https://3m.example", "https://r3---sn.example.org/",
		"https://example.org/" + strings.Repeat("a", maxDestinationBytes-20),
	}
}

func mendedDestinations() map[string]string {
	return map[string]string{
		"\t https://example.org/a \r\n":           "https://example.org/a",
		"\ufeff\u00a0https://example.org/a\u200b": "https://example.org/a",
		"\u202ahttps://example.org/a\u202c\u200e": "https://example.org/a",
		"example.org":                            "https://example.org",
		"WWW.Example.org/a?b=http://example.net": "https://WWW.Example.org/a?b=http://example.net",
		"example.org:8080":                       "https://example.org:8080",
		"example.org:8080/a:b":                   "https://example.org:8080/a:b",
		"example.org?a=b@c":                      "https://example.org?a=b@c",
		"localhost:3000/a":                       "https://localhost:3000/a",
		"192.0.2.1:81/a":                         "https://192.0.2.1:81/a",
		"[2001:db8::1]:81":                       "https://[2001:db8::1]:81",
		"//example.org/a":                        "https://example.org/a",
		"café.example:81/é?é=é#é":                "https://xn--caf-dma.example:81/%C3%A9?%C3%A9=%C3%A9#%C3%A9",
		"HTTP://CAFÉ.example":                    "HTTP://xn--caf-dma.example",
		"https://faß.example/":                   "https://xn--fa-hia.example/",
		"https://ｅｘａｍｐｌｅ。org/":                   "https://example.org/",
		"https://example.org/a b?c d#e f":        "https://example.org/a%20b?c%20d#e%20f",
		"https://example.org/e\u0301%20🍕":        "https://example.org/e%CC%81%20%F0%9F%8D%95",
	}
}

func refusedDestinations() map[string][]string {
	return map[string][]string{
		"empty":             {"", " \n", "\u200b"},
		"not a URL":         {"two words", "word", "word.", "3.14", "42", "/a/b", "./a.html", "?a=b.c", "a@example.org", "see example.org", "://example.org", "java script:alert(1)"},
		"never allowed":     {"javascript:1", " JavaScript:alert(1)//.example.org", "javascript://example.org/%0Aalert(1)", "data:,a", "file:///etc/hosts", "vbscript:a"},
		"--allow-scheme":    {"ftp://example.org/", "mailto:a@example.org", "tel:911", "htps://example.org", `C:\a.txt`, "com.example.app://open"},
		"no host":           {"http://", "http:", "https:example.org", "https:/example.org", "https:///path", "https://:80/", "https://?a", "https://#a"},
		"user name":         {"https://a:b@example.org/", "https://@example.org", "https://example.org:443@example.net"},
		"different ways":    {`https://example.org\@example.net/`},
		"control character": {"https://exa\tmple.org/", "https://example.org/a\nb", "https://example.org/\x7f", "https://example.org/a\u0085b", "\x00https://example.org"},
		"UTF-8":             {"https://example.org/\xe9"},
		"port":              {"https://example.org:65536/", "https://example.org:-1", "https://example.org:8o", "https://https:x//example.org"},
		"valid host": {
			"https://exa mple.org/", "https://./", "https://a..example/", "https://.example.org", "https://example.org../", "https://<a>/", "https://a%00b/",
			"http://[::1", "http://[[::1]]/", "http://[fe80::1%25eth0]/", "http://2001:db8::1/", "http://256.1.1.1/", "http://example.1/",
			"https://xn--a.example/", "https://a／b.example/", "https://a＠b.example/", "https://" + strings.Repeat("a.", 130) + "org",
		},
		"too long":     {"https://" + strings.Repeat("é", 10_000) + ".org"},
		"32001 bytes":  {"https://example.org/" + strings.Repeat("a", maxDestinationBytes-19)},
		"it is encode": {"https://example.org/" + strings.Repeat("é", 6000)},
	}
}

func TestDestination(t *testing.T) {
	accepted := mendedDestinations()
	for _, given := range keptDestinations() {
		accepted[given] = given
	}
	for given, want := range accepted {
		if got, err := new(Rules).Destination(given, "s.example"); got != want || err != nil {
			t.Errorf("%.80q: got %.80q, %v; want %.80q", given, got, err, want)
		}
	}
	for cause, list := range refusedDestinations() {
		for _, given := range list {
			_, err := new(Rules).Destination(given, "s.example")
			wantRefusal(t, given, err, cause)
		}
	}
}

func TestAllowedSchemes(t *testing.T) {
	rules, err := NewRules([]string{"MailTo:", "tel", "ftp://", "com.example.app"}, "")
	if err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{
		"mailto:a@example.org?subject=a é": "mailto:a@example.org?subject=a%20%C3%A9",
		"TEL:911":                          "TEL:911",
		"ftp://café.example/a":             "ftp://xn--caf-dma.example/a",
		"com.example.app://open/1":         "com.example.app://open/1",
	} {
		if got, err := rules.Destination(given, ""); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", given, got, err, want)
		}
	}
	for given, cause := range map[string]string{
		"ftp://a:b@example.org/": "user name", "com.example.app://a@open": "user name", "tel:": "not a valid", "sms:1": "not allowed",
	} {
		_, err := rules.Destination(given, "")
		wantRefusal(t, given, err, cause)
	}
	for scheme, cause := range map[string]string{"JavaScript": "never", "data:": "never", "file://": "never", "a b": "not a URL scheme", "": "not a URL scheme"} {
		_, err := NewRules([]string{scheme}, "")
		wantRefusal(t, scheme, err, cause)
	}
}

func TestLinksToOwnShortLinksAreRefused(t *testing.T) {
	for _, c := range []struct {
		baseURL, requestHost string
		refused, accepted    []string
	}{
		{
			"https://s.example/", "127.0.0.1:8080",
			[]string{
				"https://s.example/abc", "s.example/abc/", "HTTP://S.Example.:80/abc?x#y", "https://s.example:0443/abc", "https://s.example//abc",
				"https://s.example/a/../%61bc", `https://s.example\abc`, "https://ｓ.example/메뉴", "https://%73.example/abc).",
				"http://127.0.0.1:8080/abc", "http://0x7f.1:8080/abc",
			},
			[]string{
				"https://s.example", "https://s.example/?a", "https://s.example/openapi.json", "https://s.example/api/v1/links/abc/qr.png",
				"https://www.s.example/abc", "https://s.example:8443/abc", "http://127.0.0.1:9000/abc", "https://example.org/s.example/abc",
			},
		},
		{"https://example.org/s", "example.org", []string{"https://example.org/s/abc"}, []string{"https://example.org/pricing", "https://example.org/sale/abc"}},
		{"", "[::1]:8080", []string{"http://[0::1]:8080/abc"}, []string{"http://[::2]:8080/abc"}},
	} {
		rules, err := NewRules(nil, c.baseURL)
		if err != nil {
			t.Fatal(err)
		}
		for _, given := range c.refused {
			_, err := rules.Destination(given, c.requestHost)
			wantRefusal(t, given, err, "short link of this service")
		}
		for _, given := range c.accepted {
			if _, err := rules.Destination(given, c.requestHost); err != nil {
				t.Errorf("%q: %v", given, err)
			}
		}
	}
}

func TestBlockedHostMeetsTheHostOfADestination(t *testing.T) {
	for _, c := range []struct{ blocked, destination, host string }{
		{" Evil.Example. ", "https://EVIL.example.:8443/a", "evil.example"},
		{"*.evil.example", `https://evil.example\a`, "evil.example"},
		{".evil.example:443", "https://%65vil.example?a", "evil.example"},
		{"https://user@evil.example/a?b", "https://evil.example#a", "evil.example"},
		{"café.example/a", "https://xn--caf-dma.example", "xn--caf-dma.example"},
		{"192.0.2.1", "http://3221225985/", "192.0.2.1"},
		{"2001:DB8:0::1", "http://[2001:db8::0:1]:81/", "[2001:db8::1]"},
	} {
		if got, err := BlockedHost(c.blocked); got != c.host || err != nil || Host(c.destination) != c.host {
			t.Errorf("%q gave %q, %v and %q gave %q; want %q", c.blocked, got, err, c.destination, Host(c.destination), c.host)
		}
	}
	for _, given := range []string{"", "*", "*.", "a b", "evil.*", "a.example,b.example", "/a", "192.0.2.0/24"} {
		_, err := BlockedHost(given)
		wantRefusal(t, given, err, "not a host")
	}
	if host := Host("mailto:a@example.org"); host != "" {
		t.Errorf("a mailto link has the host %q", host)
	}
}

func TestAUsualDestinationAllocatesNothing(t *testing.T) {
	rules := new(Rules)
	if n := testing.AllocsPerRun(100, func() {
		destination, _ := rules.Destination("https://www.example.org/a/b?c=d", "127.0.0.1:8080")
		Host(destination)
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

// A browser that follows Location from this service must end up where it would
// have with the original in its address bar.
func FuzzBrowserEndsUpAtTheSamePlace(f *testing.F) {
	for _, given := range keptDestinations() {
		f.Add(given[:min(len(given), 100)])
	}
	for given := range mendedDestinations() {
		f.Add(given)
	}
	for _, list := range refusedDestinations() {
		f.Add(list[0][:min(len(list[0]), 100)])
	}
	f.Fuzz(func(t *testing.T, given string) {
		location, err := new(Rules).Destination(given, "")
		if err != nil {
			return
		}
		if strings.ContainsFunc(location, func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Fatalf("%q is not fit for a header", location)
		}
		if again, err := new(Rules).Destination(location, ""); again != location {
			t.Fatalf("%q became %q, %v the second time", location, again, err)
		}
		typed := trim(given)
		if scheme, _, _ := cutScheme(typed); !isWebScheme(scheme) {
			typed = "https://" + typed
		}
		want, err := whatwg.Parse(typed)
		if err != nil {
			t.Fatalf("accepted %q, which a browser refuses: %v", typed, err)
		}
		for _, service := range []string{"http://s.example/abc", "https://s.example/abc"} {
			got, err := whatwg.ParseRef(service, location)
			if err != nil || got.Href(false) != want.Href(false) {
				t.Fatalf("%q leads to %v, %v; the original to %v", location, got, err, want)
			}
		}
		if want.Username()+want.Password() != "" || Host(location) != siteOf(want).host {
			t.Fatalf("%q has credentials, or its host is not %q", want, Host(location))
		}
	})
}

func BenchmarkDestination(b *testing.B) {
	rules := new(Rules)
	for b.Loop() {
		if _, err := rules.Destination("https://www.example.org/articles/2030/a-title?utm_source=mail", "127.0.0.1:8080"); err != nil {
			b.Fatal(err)
		}
	}
}
