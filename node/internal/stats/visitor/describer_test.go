package visitor

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/internal/stats/visitor/visitortest"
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

func TestDescribingAllocatesNothing(t *testing.T) {
	describer := newDescriber(t, Config{CountryDatabase: visitortest.CountryDatabase(t, visitortest.Nested("NP"), visitortest.Flat("country_code", "FJ"))})
	request := newRequest("192.0.2.1", "/a?utm_source=Mail", "Referer", "https://news.example/a")
	if n := testing.AllocsPerRun(100, func() {
		var buffer [MaxTraitsBytes]byte
		describer.Describe(buffer[:0], request)
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestPrefetchesAreRecognised(t *testing.T) {
	for header, want := range map[[2]string]bool{
		{"Sec-Purpose", "prefetch"}: true, {"sec-purpose", "prefetch;prerender"}: true, {"Purpose", "Prefetch"}: true, {"X-Moz", "prefetch"}: true,
		{"Purpose", "pre"}: false, {"X-Moz", "livebookmarks"}: false, {"Referer", "prefetch"}: false,
	} {
		if got := IsPrefetch(&newRequest("127.0.0.1", "/a", header[:]...).Request.Header); got != want {
			t.Errorf("%q: got %v", header, got)
		}
	}
}
