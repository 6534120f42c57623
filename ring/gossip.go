package ring

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/memberlist"
)

const (
	broadcastWait = 300 * time.Millisecond
	joinTimeout   = 3 * time.Second
)

// GossipConfig says how a node gossips.
type GossipConfig struct {
	Self      Peer           // Addr and GossipAddr are filled in
	Listen    string         // host:port; port 0 picks a free one
	Advertise string         // host that peers dial; empty is the bound or private address
	PeerAddr  netip.AddrPort // where peer calls are served; its host may be unspecified
	Keys      [][]byte       // AES keys: the first encrypts, all decrypt
	// RoundTrip is the time to the farthest node and back, if known. It stretches the timeouts of a local network.
	RoundTrip time.Duration
	Logger    *slog.Logger
}

// Gossip finds the other nodes, and tells where they are and which look alive.
// It has no say in placement.
type Gossip struct {
	*directory
	list      *memberlist.Memberlist
	republish chan struct{}
	close     func() error
}

// StartGossip opens the gossip port. It dials nobody until Join.
func StartGossip(config GossipConfig) (*Gossip, error) {
	if len(config.Keys) == 0 {
		return nil, errors.New("gossip needs a key")
	}
	if !fitsInGossip(config.Self) {
		return nil, errors.New("the node's name and zone are too long to gossip")
	}
	options := memberlist.DefaultLANConfig()
	if err := setAddresses(options, &config); err != nil {
		return nil, err
	}
	keyring, err := memberlist.NewKeyring(config.Keys, config.Keys[0])
	if err != nil {
		return nil, err
	}
	directory := newDirectory(config.Self, config.PeerAddr, config.Logger)
	// A name per boot: memberlist refuses a known name at a new address.
	options.Name = fmt.Sprintf("%s.%d", config.Self.ID, config.Self.Boot)
	options.Keyring = keyring
	// A probe is one round trip, and then two through another node or over TCP.
	options.ProbeTimeout += config.RoundTrip
	options.ProbeInterval += 3 * config.RoundTrip
	options.TCPTimeout = joinTimeout
	options.EnableCompression = false
	options.Logger = log.New(debugWriter{config.Logger}, "", 0)
	hooks := hooks{directory}
	options.Delegate, options.Events, options.Alive, options.Merge = hooks, hooks, hooks, hooks
	list, err := memberlist.Create(options)
	if err != nil {
		if strings.Contains(err.Error(), syscall.EADDRINUSE.Error()) { // memberlist flattens it to text
			err = syscall.EADDRINUSE
		}
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	g := &Gossip{directory: directory, list: list, republish: make(chan struct{}, 1)}
	var publishing sync.WaitGroup
	publishing.Go(func() { g.publishChanges(ctx) })
	g.close = sync.OnceValue(func() error { // memberlist panics on a second Leave
		stop()
		publishing.Wait()
		_ = list.Leave(broadcastWait) // those that miss it find out by probing
		return list.Shutdown()
	})
	return g, nil
}

// fitsInGossip allows for the longest numbers and address, since memberlist panics on more than it can send.
func fitsInGossip(self Peer) bool {
	self.Cluster, self.Roster = math.MaxUint64, math.MaxUint64
	self.Founded, self.Quorate = math.MinInt64, true
	self.Addr = netip.MustParseAddrPort("[ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff]:65535")
	meta, _ := json.Marshal(self) // a Peer always encodes
	return len(meta) <= memberlist.MetaMaxSize
}

func setAddresses(options *memberlist.Config, config *GossipConfig) error {
	bind, err := net.ResolveTCPAddr("tcp", config.Listen)
	if err != nil {
		return err
	}
	options.BindPort, options.AdvertisePort = bind.Port, bind.Port
	if bind.IP != nil && !bind.IP.IsUnspecified() {
		options.BindAddr = bind.IP.String()
	}
	if config.Advertise == "" {
		return nil
	}
	host, err := net.ResolveIPAddr("ip", config.Advertise)
	if err != nil {
		return fmt.Errorf("--advertise takes a host without a port: %w", err)
	}
	options.AdvertiseAddr = host.IP.String()
	config.PeerAddr = netip.AddrPortFrom(netip.IPv4Unspecified(), config.PeerAddr.Port())
	return nil
}

// Addr returns the address that other nodes can join.
func (g *Gossip) Addr() string { return g.list.LocalNode().Address() }

// Publish tells the others which cluster and roster this node has. It does not block.
func (g *Gossip) Publish(cluster ID, roster uint64) {
	g.publish(func(self *Peer) { self.Cluster, self.Roster = cluster, roster })
}

// PublishStanding sets this node's Peer.Founded and Peer.Quorate. It does not block.
func (g *Gossip) PublishStanding(founded int64, quorate bool) {
	g.publish(func(self *Peer) { self.Founded, self.Quorate = founded, quorate })
}

func (g *Gossip) publish(change func(self *Peer)) {
	if g.describe(change) {
		select {
		case g.republish <- struct{}{}:
		default:
		}
	}
}

func (g *Gossip) publishChanges(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-g.republish:
			// A time-out only ends the wait: the broadcast stays queued.
			_ = g.list.UpdateNode(time.Millisecond)
		}
	}
}

// Join exchanges members with every node that addr resolves to. memberlist
// gives up on a dead node, so call it again for as long as one is missing.
func (g *Gossip) Join(ctx context.Context, addr string) error {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		host, port = addr, fmt.Sprint(DefaultGossipPort)
	}
	// Resolved here because memberlist reports success if any one address answers.
	ips, err := net.DefaultResolver.LookupHost(ctx, host)
	if err != nil {
		return err
	}
	var failure error
	answered := map[bool]bool{} // by whether the address is IPv6
	failures := map[bool]error{}
	for _, ip := range ips {
		isV6 := strings.Contains(ip, ":")
		if _, err := g.list.Join([]string{net.JoinHostPort(ip, port)}); err != nil {
			failure = explainJoin(err)
			failures[isV6] = failure
		} else {
			answered[isV6] = true
		}
	}
	// A name such as localhost has addresses of both families for the same nodes.
	for family := range answered {
		if failures[family] == nil {
			return nil
		}
	}
	return failure
}

// Close tells the others that this node is stopping, and closes the port. It may be called more than once.
func (g *Gossip) Close() error { return g.close() }

// debugWriter keeps memberlist's chatter out of an operator's log.
type debugWriter struct{ logger *slog.Logger }

func (w debugWriter) Write(line []byte) (int, error) {
	w.logger.Debug("gossip", "detail", strings.TrimSpace(string(line)))
	return len(line), nil
}
