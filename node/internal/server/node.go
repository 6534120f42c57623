// Package server puts one node together: its store, its services, its routes and
// the order in which they start and stop.
package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/keyspace"
	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/auth/account"
	"github.com/slugring/slugring/node/internal/auth/audit"
	"github.com/slugring/slugring/node/internal/auth/password"
	"github.com/slugring/slugring/node/internal/auth/sso"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/httpapi/socket"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/blocklist"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/limit"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/redirect/resolve"
	"github.com/slugring/slugring/node/internal/server/accesslog"
	"github.com/slugring/slugring/node/internal/server/acme"
	"github.com/slugring/slugring/node/internal/server/certificate"
	"github.com/slugring/slugring/node/internal/server/heap"
	"github.com/slugring/slugring/node/internal/server/metrics"
	"github.com/slugring/slugring/node/internal/server/version"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/report"
	"github.com/slugring/slugring/node/internal/stats/viral"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/stats/webhook"
	"github.com/slugring/slugring/node/internal/store/collection"
	"github.com/slugring/slugring/node/internal/store/health"
	"github.com/slugring/slugring/node/internal/store/settings"
	"github.com/slugring/slugring/node/internal/transfer/schedule"
)

// drainTimeout is how long a stop waits for requests in flight.
const drainTimeout = 20 * time.Second

// Node is one running member of a cluster.
type Node struct {
	config Config
	log    *slog.Logger

	store     *kv.Store
	links     *links.Service
	purger    *purge.Purger
	limits    *limit.Counters
	passwords *password.Hasher
	resolver  *resolve.Resolver
	counter   *clicks.Counter
	admin     *auth.AdminToken
	keys      *auth.Keys
	domains   *domain.Registry
	sequence  *keyspace.Sequence // set when the node joins
	blocked   *blocklist.List
	monitor   *health.Monitor
	guard     *route.Guard
	routes    *route.Table
	requests  *metrics.Requests
	sockets   *socket.Listener
	listener  net.Listener // sockets, under TLS if that is on
	http      *tiers

	collections *collection.Registry
	accounts    *account.Service
	audit       *audit.Log
	provider    *sso.Provider
	settings    *settings.Settings

	identifier *visitor.Identifier
	reports    *report.Service
	webhooks   *webhook.Service
	watcher    *viral.Watcher

	// Each of these is nil unless its flag is set.
	certificate     *certificate.Files
	acme            *acme.Manager
	backups         *schedule.Scheduler
	plainListener   *socket.Listener
	plainHTTP       *tiers
	accessLog       *accesslog.Log
	metricsListener net.Listener

	// wired is set once the fields above are, since kv calls back as soon as it is open.
	wired atomic.Bool
	// tasks run from when the node has joined. Their context ends after the last
	// request has finished, and the store stays open until they return.
	tasks    []func(context.Context)
	closers  []func()
	cancel   context.CancelFunc
	running  sync.WaitGroup
	ready    chan struct{}
	draining atomic.Bool
	ended    chan error
	stop     func() error
}

// Start opens the data directory and the ports, and returns while the node may
// still be looking for its cluster.
func Start(config Config, logOutput io.Writer) (*Node, error) {
	n := &Node{config: config, log: config.newLogger(logOutput), ready: make(chan struct{}), ended: make(chan error, 1)}
	if err := n.open(); err != nil {
		return nil, errors.Join(err, n.close())
	}
	n.wired.Store(true)
	ctx, cancel := context.WithCancel(context.Background())
	n.cancel, n.stop = cancel, sync.OnceValue(n.shutdown)
	n.http = newTiers(n.newHTTPServer)
	go func() { n.end(n.http.serve(n.listener)) }()
	if n.plainListener != nil {
		n.plainHTTP = newTiers(n.newHTTPServer)
		go func() { n.end(n.plainHTTP.serve(n.plainListener)) }()
	}
	n.log.Info("listening", "url", n.URL(), "dataDir", config.DataDir)
	n.running.Go(func() { n.end(n.run(ctx)) })
	return n, nil
}

// open checks the flags, ports and files before it opens the store, so that a mistake founds no cluster.
func (n *Node) open() error {
	flags, err := n.config.parse()
	if err != nil {
		return err
	}
	if n.listener, err = listen("--listen", n.config.Listen); err != nil {
		return err
	}
	n.log.Info("starting", "version", version.Current().Version)
	heap.CgroupLimit().Apply(uint64(n.config.CacheSize), n.log)
	flags.warnOfShortSecrets(n.log)
	limit := n.connectionLimit()
	if err = n.openPlainListener(&limit); err != nil {
		return err
	}
	n.sockets = socket.NewListener(n.listener, limit, n.log)
	n.listener = n.sockets
	if err = errors.Join(n.openTLS(), n.openMetricsListener(), n.openAccessLog()); err != nil {
		return err
	}
	if err = n.serveTLS(); err != nil {
		return err
	}
	if n.store, err = kv.Open(n.storeConfig(flags)); err != nil {
		return err
	}
	if err = n.openServices(flags); err != nil {
		return err
	}
	if err = n.openACME(flags); err != nil {
		return err
	}
	return n.addRoutes(flags.visitors)
}

func (n *Node) storeConfig(flags parsedFlags) kv.Config {
	cluster := n.config.Cluster
	return kv.Config{
		Dir: n.config.DataDir, FS: n.config.FS, CacheBytes: int64(n.config.blockCacheSize()), MinFreeBytes: uint64(n.config.MinFreeDisk),
		MemtableBytes: heap.MemtableSize(runtime.GOMAXPROCS(0), heap.Available(), uint64(n.config.MinFreeDisk)),
		Name:          cluster.Name, Zone: cluster.Zone, Secrets: flags.secrets,
		GossipListen: cluster.GossipListen, PeerListen: cluster.PeerListen, Advertise: cluster.Advertise,
		Join: cluster.Join, BootstrapExpect: cluster.BootstrapExpect,
		BootstrapWait: cluster.BootstrapWait, JoinOnly: cluster.JoinOnly, ReplaceAfter: cluster.ReplaceAfter,
		ClientAddr: n.listener.Addr().(*net.TCPAddr).AddrPort(),
		Replicas:   n.config.Replicas, Partitions: n.config.Partitions, TransferRate: uint64(n.config.TransferRate),
		Settings:     newFounding(n.config.Alphabet, flags.adminToken).encode(),
		FounderFlags: founderFlags(flags.adminToken), CheckJoin: n.checkJoin,
		Level: kv.MaxLevel, HoldLevel: cluster.HoldLevel, Version: version.Current().Version, Schema: link.Schema{}, Logger: n.log,
		TimeOfDay: n.config.Clock.Now,
		Changed: func(key string, value kv.Value) {
			if n.wired.Load() {
				n.resolver.Changed(key, value)
				n.admin.Changed(key, value)
				n.keys.Register.Changed(key, value)
				n.blocked.Register.Changed(key, value)
				n.collections.Changed(key, value)
			}
		},
		Answer: func(question []byte) []byte {
			if n.wired.Load() {
				return n.answer(question)
			}
			return nil
		},
		Reopen: func(compacted kv.Tally) uint64 {
			if n.wired.Load() {
				return n.counter.Reopen(compacted)
			}
			return compacted.Bucket
		},
	}
}

// onClose runs release after the tasks have returned and before the store closes, or when Start fails.
func (n *Node) onClose(release func()) { n.closers = append(n.closers, release) }

// end reports the first reason why the node cannot go on.
func (n *Node) end(err error) {
	if err != nil {
		select {
		case n.ended <- err:
		default:
		}
	}
}

// URL returns the node's own address, with its scheme.
func (n *Node) URL() string {
	if n.config.servesTLS() {
		return "https://" + n.listener.Addr().String()
	}
	return "http://" + n.listener.Addr().String()
}

// Store returns the node's registers.
func (n *Node) Store() *kv.Store { return n.store }

// Routes returns every route that the node serves.
func (n *Node) Routes() []*route.Route { return n.routes.Routes() }

// Ready is closed once the node is a member and serves every route.
func (n *Node) Ready() <-chan struct{} { return n.ready }

// Ended yields why the node must be stopped: kv.ErrRemoved, kv.ErrReplaced, kv.ErrWrittenOff, or a fault.
func (n *Node) Ended() <-chan error { return n.ended }

// Drain makes /readyz fail, while all else is still served.
func (n *Node) Drain() { n.draining.Store(true) }

// Stop fails readiness, finishes the requests in flight, ends the background
// tasks, and closes the store. It may be called more than once.
func (n *Node) Stop() error { return n.stop() }

func (n *Node) shutdown() error {
	n.Drain()
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	_ = n.listener.Close() // it fails only if it is closed
	if err := errors.Join(n.stopPlainHTTP(ctx), n.http.shutdown(ctx)); err != nil {
		n.log.Warn("stopping with requests unfinished", "error", err)
	}
	n.cancel()
	n.running.Wait()
	return n.close()
}

func (n *Node) close() error {
	if n.listener != nil {
		_ = n.listener.Close() // a shutdown has usually closed it
	}
	for _, release := range n.closers {
		release()
	}
	if n.store == nil {
		return nil
	}
	return n.store.Close()
}
