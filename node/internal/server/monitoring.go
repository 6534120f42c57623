package server

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/server/accesslog"
	"github.com/slugring/slugring/node/internal/server/metrics"
	"github.com/slugring/slugring/node/internal/server/profiling"
	"github.com/valyala/fasthttp"
	"golang.org/x/net/netutil"
)

// maxScrapers bounds the connections to --metrics-listen.
const maxScrapers = 64

func (s *Settings) newLogger(output io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: s.LogLevel}
	if s.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(output, options))
	}
	return slog.New(slog.NewTextHandler(output, options))
}

func (n *Node) openMetricsListener() error {
	if n.config.MetricsListen == "" {
		return nil
	}
	listener, err := listen("--metrics-listen", n.config.MetricsListen)
	if err != nil {
		return err
	}
	n.metricsListener = netutil.LimitListener(listener, maxScrapers)
	n.onClose(func() { _ = listener.Close() })
	return nil
}

func (n *Node) openAccessLog() error {
	switch n.config.AccessLog {
	case "":
	case "-":
		n.accessLog = accesslog.New(os.Stdout, n.log)
		n.onClose(n.accessLog.Close)
	default:
		file, err := os.OpenFile(n.config.AccessLog, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
		if err != nil {
			return fmt.Errorf("--access-log: %w", err)
		}
		n.accessLog = accesslog.New(file, n.log)
		n.onClose(func() { n.accessLog.Close(); _ = file.Close() })
	}
	return nil
}

// addMonitoring runs last, so that it sees every other route.
func (n *Node) addMonitoring() {
	sources := &metrics.Sources{
		Store: n.store.Metrics, Cache: n.resolver.Stats, Clicks: n.counter, Alerts: n.watcher, Webhooks: n.webhooks.Status, Purged: n.purger.Purged,
	}
	sources.CertificateExpires = n.certificateExpiry
	if n.backups != nil {
		sources.Backups = n.backups.Status
	}
	if log := n.accessLog; log != nil {
		sources.AccessLogDropped = log.Dropped
	}
	scrapes := metrics.Handler(sources)
	metrics.AddRoute(n.routes, scrapes)
	profiling.Add(n.routes)
	sources.Connections, sources.Pools = n.sockets.Usage, n.routes.PoolUsage
	var names []string
	for _, route := range n.routes.Routes() {
		names = append(names, route.Name)
	}
	n.requests = metrics.NewRequests(names)
	sources.Requests = n.requests
	if n.metricsListener != nil {
		n.servePrivately(scrapes)
	}
}

// observe counts and logs a request once its answer is made.
func (n *Node) observe(request *fasthttp.RequestCtx, route *route.Route) {
	elapsed := time.Since(request.Time())
	n.requests.Observe(request.ConnID(), route.Index, request.Response.StatusCode(), elapsed)
	if n.accessLog != nil {
		client, _ := n.guard.Proxies.Client(request)
		n.accessLog.Record(request, route.Name, client, elapsed)
	}
}

func (n *Node) servePrivately(scrapes http.Handler) {
	// A scrape reads the store, so the last one must end before the store closes.
	var open sync.RWMutex
	closed := false
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		open.RLock()
		defer open.RUnlock()
		if !closed {
			scrapes.ServeHTTP(w, r)
		}
	})
	private := &http.Server{
		Handler: mux, ReadTimeout: n.config.ReadTimeout, WriteTimeout: writeTimeout, IdleTimeout: n.config.IdleTimeout,
		ErrorLog: slog.NewLogLogger(n.log.Handler(), slog.LevelDebug),
	}
	go func() { _ = private.Serve(n.metricsListener) }() // it ends when the listener is closed
	n.onClose(func() {
		_ = private.Close()
		open.Lock()
		defer open.Unlock()
		closed = true
	})
}
