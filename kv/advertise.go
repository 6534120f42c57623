package kv

import (
	"context"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/membership"
	"github.com/slugring/slugring/ring"
)

const (
	// Containers that start together get their DNS names one after another.
	peerNamesWait  = 10 * time.Second
	peerNamesRetry = 250 * time.Millisecond
	lookupTimeout  = time.Second
)

// chooseAdvertise returns the host that peers should dial, or nothing to leave it to gossip. Gossip
// takes any private address, which on a host with several networks may be one that no peer reaches.
func (s *Store) chooseAdvertise(config Config) string {
	if config.Advertise != "" || !listensEverywhere(config.GossipListen) || !listensEverywhere(config.PeerListen) {
		return config.Advertise
	}
	own := ownAddresses()
	if len(own) < 2 {
		return ""
	}
	members, _ := membership.LastAddresses(s.disk) // the seeker reports the error
	delete(members, s.disk.ID())
	peers := slices.Concat(config.Join, slices.Sorted(maps.Values(members)))
	for deadline := time.Now().Add(peerNamesWait); ; {
		source, unresolved := sourceToward(s.ctx, peers, own)
		if source.IsValid() {
			return source.String()
		}
		// A member starts at once: it has links to redirect, whether or not a peer is up.
		if !unresolved || !s.disk.View().Empty() || time.Now().After(deadline) {
			return ""
		}
		clock.Wait(s.ctx, clock.System{}, peerNamesRetry, nil)
	}
}

func listensEverywhere(listen string) bool {
	host, _, _ := net.SplitHostPort(listen)
	return host == "" || net.ParseIP(host).IsUnspecified()
}

// ownAddresses returns this host's addresses, less loopback and link-local ones.
func ownAddresses() (own []netip.Addr) {
	prefixes, _ := net.InterfaceAddrs() // with none, gossip chooses
	for _, prefix := range prefixes {
		if parsed, err := netip.ParsePrefix(prefix.String()); err == nil && parsed.Addr().IsGlobalUnicast() {
			own = append(own, parsed.Addr())
		}
	}
	return own
}

// sourceToward returns the address that this host sends from to the first of peers that is on another host.
func sourceToward(ctx context.Context, peers []string, own []netip.Addr) (source netip.Addr, unresolved bool) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	resolved := make([][]netip.Addr, len(peers))
	var lookups sync.WaitGroup
	for i, peer := range peers {
		lookups.Go(func() { resolved[i] = lookUp(ctx, peer) })
	}
	lookups.Wait()
	for _, target := range slices.Concat(resolved...) {
		if !target.IsGlobalUnicast() || slices.Contains(own, target) {
			continue
		}
		// Connecting a UDP socket picks a route, and sends nothing.
		if probe, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(target, ring.DefaultGossipPort))); err == nil {
			source = probe.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
			probe.Close()
			return source, false
		}
	}
	return netip.Addr{}, slices.ContainsFunc(resolved, func(addrs []netip.Addr) bool { return len(addrs) == 0 })
}

// lookUp returns the addresses of a host that may have a port, IPv4 first, or none if it does not resolve.
func lookUp(ctx context.Context, peer string) []netip.Addr {
	host, _, err := net.SplitHostPort(peer)
	if err != nil {
		host = peer
	}
	addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // the seeker logs why
	for i := range addrs {
		addrs[i] = addrs[i].Unmap()
	}
	slices.SortFunc(addrs, netip.Addr.Compare)
	return addrs
}
