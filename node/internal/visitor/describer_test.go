package visitor

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/internal/access"
)

const firefox = "Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"

func newRequest(peer, uri string, headers ...string) *fasthttp.RequestCtx {
	var request fasthttp.Request
	request.SetRequestURI(uri)
	request.Header.SetUserAgent(firefox)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	ctx := new(fasthttp.RequestCtx)
	ctx.Init(&request, &net.TCPAddr{IP: net.ParseIP(peer)}, nil)
	return ctx
}

func newDescriber(t *testing.T, config Config) *Describer {
	describer, err := NewDescriber(config)
	if err != nil {
		t.Fatal(err)
	}
	return describer
}

// describe returns a dimension's value, or "none", or "bot".
func describe(d *Describer, request *fasthttp.RequestCtx, dimension Dimension) string {
	traits, bot := d.Describe(nil, request)
	if bot {
		return "bot"
	}
	for trait := range Traits(traits) {
		if trait.Dimension() == dimension && dimension == Agent {
			browser, system, device := AgentNames(trait.Value())
			return browser + "/" + system + "/" + device
		} else if trait.Dimension() == dimension {
			return string(trait.Value())
		}
	}
	return "none"
}

func TestAgents(t *testing.T) {
	const webKit = " AppleWebKit/537.36 (KHTML, like Gecko) "
	agents := map[string]string{
		firefox: "Firefox/Linux/Desktop",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + webKit + "Chrome/140.0.0.0 Safari/537.36 Edg/140.0":                                "Edge/Windows/Desktop",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)" + webKit + "Chrome/140.0.0.0 Safari/537.36":                                    "Chrome/macOS/Desktop",
		"Mozilla/5.0 (Linux; Android 10; CUBOT X30)" + webKit + "Chrome/140.0.0.0 Mobile Safari/537.36":                                  "Chrome/Android/Mobile",
		"Mozilla/5.0 (iPad; CPU OS 17_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.1 Mobile/15E148 Safari/604.1": "Safari/iOS/Tablet",
		"curl/8.5.0": "curl//", "Wget/1.21": "Wget//", "Mozilla/5.0": "//", "\xff\xfe": "//", strings.Repeat("x", 60_000): "//",
	}
	for _, bot := range []string{
		"", "Go-http-client/1.1", "python-requests/2.32", "WhatsApp/2.23.20.0", "TelegramBot (like TwitterBot)",
		"Slackbot-LinkExpanding 1.0 (+https://slack.example/robots)", "Mozilla/5.0 (compatible; Googlebot/2.1)",
		"Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_11_1) AppleWebKit/601.2.4 (KHTML, like Gecko) Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
		"Mozilla/5.0 (X11; Linux x86_64)" + webKit + "HeadlessChrome/140.0.0.0 Safari/537.36",
	} {
		agents[bot] = "bot"
	}
	describer := newDescriber(t, Config{})
	for range 2 { // parsed, then remembered
		for _, agent := range slices.Sorted(maps.Keys(agents)) {
			if got := describe(describer, newRequest("127.0.0.1", "/a", "User-Agent", agent), Agent); got != agents[agent] {
				t.Errorf("%.150q is %s, want %s", agent, got, agents[agent])
			}
		}
	}
}

func TestOnlyAReferrersHostIsKept(t *testing.T) {
	describer := newDescriber(t, Config{})
	for referrer, want := range map[string]string{
		"": "none",
		"https://WWW.News.example:8443/private?token=1":        "news.example",
		"http://me:secret@news.example.?a@b":                   "news.example",
		"android-app://com.example.mail/":                      "com.example.mail",
		"http://[2001:db8::1]:81/":                             "[2001:db8::1]",
		"https://" + strings.Repeat("a", 60) + ".cdn.example/": "cdn.example",
		"no scheme":                "",
		"https://a\x1b[2J.example": "",
	} {
		if got := describe(describer, newRequest("127.0.0.1", "/a", "Referer", referrer), Referrer); got != want {
			t.Errorf("%q gave %q, want %q", referrer, got, want)
		}
	}
}

func TestSourceTags(t *testing.T) {
	describer := newDescriber(t, Config{})
	for query, want := range map[string]string{
		"": "none", "?a=b": "none", "?utm_source=": "none", "?src=QR": "qr", "?src=qr&utm_source=+Spring+Mail": "spring mail",
		"?src=%C3%89t%C3%A9": "été", "?src=a%0Ab": "", "?src=%ff": "", "?src=a%E2%80%AEb": "",
		"?src=" + strings.Repeat("é", 5000): strings.Repeat("é", 31),
	} {
		if got := describe(describer, newRequest("127.0.0.1", "/a"+query), Source); got != want {
			t.Errorf("%.40q gave %q, want %q", query, got, want)
		}
	}
}

// writeCountryDatabase makes a MaxMind DB in which the IPv4 addresses below
// 128.0.0.0 are in Nepal, in MaxMind's layout, and the rest in Fiji, in the flat one.
func writeCountryDatabase(t *testing.T) string {
	text := func(s string) string { return string([]byte{0x40 | byte(len(s))}) + s }
	nested, flat := "\xe1"+text("country")+"\xe1"+text("iso_code")+text("NP"), "\xe1"+text("country_code")+text("FJ")
	const firstRecord = 1 + 16 // past the one node and the separator
	tree := []byte{0, 0, firstRecord, 0, 0, firstRecord + byte(len(nested))}
	metadata := "\xe4" + text("node_count") + "\xc1\x01" + text("record_size") + "\xa1\x18" +
		text("ip_version") + "\xa1\x04" + text("binary_format_major_version") + "\xa1\x02"
	path := filepath.Join(t.TempDir(), "countries.mmdb")
	if err := os.WriteFile(path, fmt.Append(append(tree, make([]byte, 16)...), nested, flat, "\xab\xcd\xefMaxMind.com", metadata), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCountries(t *testing.T) {
	proxies, _ := access.ParseProxies([]string{"10.0.0.1"})
	describer := newDescriber(t, Config{Proxies: proxies, CountryHeader: "cf-ipcountry", CountryDatabase: writeCountryDatabase(t)})
	for _, c := range []struct{ peer, header, forwardedFor, want string }{
		{"127.0.0.1", "", "", "NP"},
		{"192.0.2.1", "", "", "FJ"},
		{"2001:db8::1", "", "", "none"},
		{"192.0.2.1", "DE", "127.0.0.1", "FJ"}, // not a proxy, so neither header is believed
		{"10.0.0.1", "de", "192.0.2.1", "DE"},
		{"10.0.0.1", "XX", "192.0.2.1", "FJ"},
		{"10.0.0.1", "T1", "192.0.2.1", "FJ"},
	} {
		request := newRequest(c.peer, "/a", "CF-IPCountry", c.header, "X-Forwarded-For", c.forwardedFor)
		if got := describe(describer, request, Country); got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

func TestBadCountryFlagsAreNamed(t *testing.T) {
	for _, c := range []struct {
		Config
		want string
	}{
		{Config{CountryHeader: "CF-IPCountry"}, "--trusted-proxies"},
		{Config{CountryDatabase: "absent.mmdb"}, "--country-db"},
		{Config{CountryDatabase: "describer.go"}, "--country-db"},
	} {
		if _, err := NewDescriber(c.Config); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestDescribingAllocatesNothing(t *testing.T) {
	describer := newDescriber(t, Config{CountryDatabase: writeCountryDatabase(t)})
	request := newRequest("192.0.2.1", "/a?utm_source=Mail", "Referer", "https://news.example/a")
	if n := testing.AllocsPerRun(100, func() {
		var buffer [MaxTraitsBytes]byte
		describer.Describe(buffer[:0], request)
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
