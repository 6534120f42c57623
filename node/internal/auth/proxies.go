package auth

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"unsafe"

	"github.com/valyala/fasthttp"
)

// Proxies are the peers whose forwarding headers are believed.
type Proxies []netip.Prefix

// ParseProxies reads addresses and CIDR ranges.
func ParseProxies(ranges []string) (Proxies, error) {
	var proxies Proxies
	for _, text := range ranges {
		text = strings.TrimSpace(text)
		if addr, err := netip.ParseAddr(text); err == nil {
			addr = addr.Unmap()
			proxies = append(proxies, netip.PrefixFrom(addr, addr.BitLen()))
		} else if prefix, err := netip.ParsePrefix(text); err == nil {
			proxies = append(proxies, prefix)
		} else if text != "" {
			return nil, fmt.Errorf("%q is neither an IP address nor a range such as 10.0.0.0/8", text)
		}
	}
	return proxies, nil
}

// Trusts reports whether the request came straight from a trusted proxy.
func (p Proxies) Trusts(request *fasthttp.RequestCtx) bool {
	return len(p) > 0 && p.contains(peer(request))
}

// Client returns the address of whoever made the request, and whether a trusted
// proxy gave it. It allocates only for a hop that is not a bare address.
func (p Proxies) Client(request *fasthttp.RequestCtx) (client netip.Addr, forwarded bool) {
	client = peer(request)
	if !p.contains(client) {
		return client, false
	}
	// Each proxy appends its own peer, so only the hops to the right of the first
	// untrusted address are true. The client wrote the rest.
	for _, header := range slices.Backward(request.Request.Header.PeekAll(fasthttp.HeaderXForwardedFor)) {
		for len(header) > 0 {
			comma := bytes.LastIndexByte(header, ',')
			text := bytes.TrimSpace(header[comma+1:])
			hop, ok := parseHop(unsafe.String(unsafe.SliceData(text), len(text))) // an Addr keeps none of its text
			if !ok {
				return client, true
			}
			if client, forwarded = hop, true; !p.contains(hop) {
				return client, true
			}
			header = header[:max(comma, 0)]
		}
	}
	return client, forwarded
}

// Origin returns the scheme and host that the client asked for, such as https://s.example.com.
func (p Proxies) Origin(request *fasthttp.RequestCtx) string {
	secure := request.IsTLS()
	if scheme := p.forwarded(request, fasthttp.HeaderXForwardedProto); len(scheme) > 0 {
		secure = bytes.EqualFold(scheme, []byte("https"))
	}
	if secure {
		return "https://" + string(p.Host(request))
	}
	return "http://" + string(p.Host(request))
}

// Host returns the host, and any port, that the client asked for.
func (p Proxies) Host(request *fasthttp.RequestCtx) []byte {
	if host := p.forwarded(request, fasthttp.HeaderXForwardedHost); len(host) > 0 {
		return host
	}
	if host := request.Host(); len(host) > 0 {
		return host
	}
	return []byte(request.LocalAddr().String())
}

func (p Proxies) contains(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
}

func peer(request *fasthttp.RequestCtx) netip.Addr {
	if tcp, ok := request.RemoteAddr().(*net.TCPAddr); ok {
		return tcp.AddrPort().Addr().Unmap().WithZone("")
	}
	return netip.Addr{}
}

func parseHop(text string) (netip.Addr, bool) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return addr.Unmap(), true
	}
	withPort, err := netip.ParseAddrPort(text)
	return withPort.Addr().Unmap(), err == nil
}

// forwarded returns the first value of a header that a trusted proxy sent.
func (p Proxies) forwarded(request *fasthttp.RequestCtx, header string) []byte {
	if !p.Trusts(request) {
		return nil
	}
	first, _, _ := bytes.Cut(request.Request.Header.Peek(header), []byte(","))
	return bytes.TrimSpace(first)
}
