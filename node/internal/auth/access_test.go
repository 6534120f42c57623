package auth

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

func requestFrom(peer string, headers ...string) *fasthttp.RequestCtx {
	var request fasthttp.Request
	request.SetRequestURI("http://short.example/")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	var received fasthttp.RequestCtx
	received.Init(&request, &net.TCPAddr{IP: net.ParseIP(peer)}, nil)
	return &received
}

func TestClientAddress(t *testing.T) {
	proxies, err := ParseProxies([]string{"10.0.0.0/8", " 2001:db8::1"})
	if err != nil {
		t.Fatal(err)
	}
	const header = "X-Forwarded-For"
	for _, c := range []struct {
		name, peer string
		headers    []string
		want       string
	}{
		{"untrusted peer", "192.0.2.9", []string{header, "198.51.100.1"}, "192.0.2.9"},
		{"no header", "10.0.0.1", nil, "10.0.0.1"},
		{"one proxy", "2001:db8::1", []string{header, "198.51.100.1"}, "198.51.100.1"},
		{"client's own claim", "10.0.0.1", []string{header, "127.0.0.1, 198.51.100.1"}, "198.51.100.1"},
		{"two proxies", "10.0.0.1", []string{header, "192.0.2.1,198.51.100.1, 10.0.0.2"}, "198.51.100.1"},
		{"two headers", "10.0.0.1", []string{header, "192.0.2.1", header, "198.51.100.1"}, "198.51.100.1"},
		{"with a port", "10.0.0.1", []string{header, "[2001:db8::7]:4711"}, "2001:db8::7"},
		{"garbage", "10.0.0.1", []string{header, "192.0.2.1, unknown"}, "10.0.0.1"},
	} {
		if got, _ := proxies.Client(requestFrom(c.peer, c.headers...)); got.String() != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestOriginBelievesOnlyTrustedProxies(t *testing.T) {
	proxies := Proxies{netip.MustParsePrefix("10.0.0.0/8")}
	for peer, want := range map[string]string{"10.0.0.1": "https://go.example", "192.0.2.9": "http://short.example"} {
		if got := proxies.Origin(requestFrom(peer, "X-Forwarded-Proto", "HTTPS, http", "X-Forwarded-Host", "go.example")); got != want {
			t.Errorf("from %s: got %s, want %s", peer, got, want)
		}
	}
}

func TestLimiter(t *testing.T) {
	limiter, now := NewLimiter(2), time.Now()
	for _, c := range []struct {
		client      string
		after, wait time.Duration
	}{
		{"192.0.2.1", 0, 0}, {"192.0.2.1", 0, 0}, {"192.0.2.1", 0, 30 * time.Second}, {"192.0.2.2", 0, 0},
		{"2001:db8::1", 0, 0}, {"2001:db8::2", 0, 0}, {"2001:db8::3", 0, 30 * time.Second}, {"2001:db8:0:1::1", 0, 0},
		{"192.0.2.1", 20 * time.Second, 10 * time.Second}, {"192.0.2.1", 31 * time.Second, 0},
	} {
		if got := limiter.Take(netip.MustParseAddr(c.client), now.Add(c.after)).Round(time.Second); got != c.wait {
			t.Errorf("%s after %v waits %v, want %v", c.client, c.after, got, c.wait)
		}
	}
}
