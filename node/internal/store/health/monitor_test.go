package health

import (
	"net"
	"net/netip"
	"testing"
)

func TestIsPublic(t *testing.T) {
	for _, c := range []struct {
		listen, baseURL string
		proxies, want   bool
	}{
		{"127.0.0.1:8080", "", false, false},
		{"[::1]:8080", "http://go.localhost:8080", false, false},
		{"127.0.0.1:8080", "http://127.0.0.1:8080", false, false},
		{"[::]:8080", "", false, true},
		{"10.0.0.5:8080", "", false, true},
		{"127.0.0.1:8080", "https://s.example.com", false, true},
		{"127.0.0.1:8080", "", true, true},
	} {
		if got := IsPublic(net.TCPAddrFromAddrPort(netip.MustParseAddrPort(c.listen)), c.baseURL, c.proxies); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
