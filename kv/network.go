package kv

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/membership"
	"github.com/slugring/slugring/kv/internal/peer"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// firstDialWait is how long Open lets a member look for its peers, so that its first requests can reach them.
const firstDialWait = 500 * time.Millisecond

// runAlone starts a node that opens no cluster port.
func (s *Store) runAlone(config Config) error {
	s.assemble(config, config.member(s.disk.View()), solitude{}, solitude{}, clock.System{})
	if s.disk.View().Empty() {
		if err := s.agent.FoundAlone(); err != nil {
			return err
		}
	}
	s.agent.RiseAlone(s.ctx)
	s.start()
	return nil
}

// runClustered opens the peer and gossip ports, and starts the node.
func (s *Store) runClustered(config Config) error {
	keys, err := peer.DeriveKeys(config.Secrets)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", config.PeerListen)
	if err != nil {
		return listenError("--peer-listen", config.PeerListen, err)
	}
	s.hangUp = func() { listener.Close() }
	view := s.disk.View()
	self := config.member(view)
	bound := listener.Addr().(*net.TCPAddr).AddrPort()
	gossip, err := ring.StartGossip(ring.GossipConfig{
		Self: ring.Peer{
			ID: self.ID, Boot: view.Self.Boot, Name: self.Name, Zone: self.Zone,
			Cluster: view.Charter.Cluster, Roster: view.Roster.Number, Expect: config.BootstrapExpect,
			Founded: view.Charter.Founded, ClientAddr: config.ClientAddr, Level: config.Level,
		},
		Listen: config.GossipListen, Advertise: s.chooseAdvertise(config), PeerAddr: bound, Keys: keys.Gossip, Logger: config.Logger,
		RoundTrip: membership.LastRoundTrip(s.disk),
	})
	if err != nil {
		return listenError("--gossip-listen", config.GossipListen, err)
	}
	client := peer.NewClient(gossip, keys.TLS)
	s.gossipAddr = gossip.Addr()
	config.Logger.Info("peers will dial this address; --advertise chooses another", "addr", s.gossipAddr)
	s.hangUp = func() { listener.Close(); client.Close(); gossip.Close() }
	seeker, err := membership.NewSeeker(gossip, s.disk, config.Join, config.Logger)
	if err != nil {
		return err
	}
	if err := seeker.CheckSuperseded(s.ctx); err != nil {
		return err
	}
	s.assemble(config, self, client, seeker, clock.System{})
	server := peer.Server{Self: self.ID, TLS: keys.TLS, Handler: s.serve, Logger: config.Logger, Connected: &seeker.Connected}
	s.running.Go(func() { server.Serve(s.ctx, listener) })
	dialled := make(chan struct{})
	s.running.Go(func() { s.end(seeker.Run(s.ctx, dialled)) })
	clock.Wait(s.ctx, clock.System{}, firstDialWait, dialled)
	s.start()
	return nil
}

// ClientAddrs returns, by name, the Config.ClientAddr of each node in this cluster's gossip that gave one, this one too.
// An unspecified host is replaced by the one that the node advertises. It touches no network.
func (s *Store) ClientAddrs() map[string]netip.AddrPort {
	view, addrs := s.disk.View(), map[string]netip.AddrPort{}
	members := view.Roster.Everyone()
	for _, other := range s.network.Peers() {
		// A new member is in the roster before gossip has spread its cluster.
		_, member := ring.Find(members, other.ID)
		if (member || other.Cluster == view.Charter.Cluster) && other.ClientAddr.IsValid() {
			addrs[other.Name] = other.ClientAddr
		}
	}
	return addrs
}

func listenError(flag, addr string, err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("cannot listen on %s: the port is in use. Stop what uses it, or choose another %s", addr, flag)
	}
	return fmt.Errorf("cannot listen on %s: %w. Check %s and --advertise", addr, err, flag)
}

// solitude is the network of a node that runs alone.
type solitude struct{}

func (solitude) Peer(ring.ID) (ring.Peer, bool) { return ring.Peer{}, false }
func (solitude) Peers() []ring.Peer             { return nil }
func (solitude) Publish(ring.ID, uint64)        {}
func (solitude) Unanswered() string             { return "" }
func (solitude) Reached() bool                  { return true }
func (solitude) Met() []*wire.Stranger          { return nil }

func (solitude) Send(_ ring.ID, _ *wire.Request, done func(*wire.Reply, error)) {
	if done != nil {
		done(nil, ErrUnavailable)
	}
}
