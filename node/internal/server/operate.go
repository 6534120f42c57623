package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/slugring/slugring/node/internal/accesslog"
	"github.com/slugring/slugring/node/internal/certificate"
	"github.com/slugring/slugring/node/internal/metrics"
	"github.com/slugring/slugring/node/internal/profiling"
	"github.com/slugring/slugring/node/internal/route"
	"github.com/slugring/slugring/node/internal/version"
	"github.com/valyala/fasthttp"
)

const certificateCheckInterval = time.Second

// OperateConfig is the flags of logs, metrics and TLS.
type OperateConfig struct {
	TLSCert string `group:"HTTPS" placeholder:"FILE" help:"Serve HTTPS on --listen with this PEM certificate chain. It is reloaded when it changes."`
	TLSKey  string `group:"HTTPS" placeholder:"FILE" help:"The certificate's PEM key."`

	MetricsListen string     `group:"Monitoring" placeholder:"ADDR" help:"Also serve /metrics on this private address, with no token."`
	LogFormat     string     `group:"Monitoring" default:"text" enum:"text,json" help:"text or json."`
	LogLevel      slog.Level `group:"Monitoring" default:"info" help:"debug, info, warn or error."`
	AccessLog     string     `group:"Monitoring" placeholder:"FILE" help:"Append a JSON line for each request, with the visitor's address, to this file; - is standard output."`
}

// operateParts is what a node keeps for logs, metrics and TLS. Each is nil unless its flag is set.
type operateParts struct {
	certificate     *certificate.Files
	accessLog       *accesslog.Log
	metricsListener net.Listener
}

func newLogger(config OperateConfig, output io.Writer) (*slog.Logger, error) {
	options := &slog.HandlerOptions{Level: config.LogLevel}
	if config.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(output, options)), nil
	}
	return slog.New(slog.NewTextHandler(output, options)), nil
}

// openOperate opens what its flags name before the store is, so that a mistake founds no cluster.
func (n *Node) openOperate() error {
	n.log.Info("starting", "version", version.Current().Version)
	for _, open := range []func(OperateConfig) error{n.openTLS, n.openMetricsListener, n.openAccessLog} {
		if err := open(n.config.Operate); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) openTLS(config OperateConfig) error {
	if config.TLSCert == "" && config.TLSKey == "" {
		return nil
	}
	if config.TLSCert == "" || config.TLSKey == "" {
		return errors.New("HTTPS needs both --tls-cert and --tls-key; they may name the same file")
	}
	files, err := certificate.Load(config.TLSCert, config.TLSKey)
	if err != nil {
		return err
	}
	n.operate.certificate, n.listener, n.scheme = files, tls.NewListener(n.listener, files.Config()), "https"

	// This is no background task, because those wait for the node to join.
	ctx, stop := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() { files.Follow(ctx, certificateCheckInterval, n.log) })
	n.onClose(func() { stop(); following.Wait() })
	return nil
}

func (n *Node) openMetricsListener(config OperateConfig) error {
	if config.MetricsListen == "" {
		return nil
	}
	listener, err := net.Listen("tcp", config.MetricsListen)
	if err != nil {
		return fmt.Errorf("cannot listen for metrics: %w. Stop what holds that address, or choose another with --metrics-listen", err)
	}
	n.operate.metricsListener = listener
	n.onClose(func() { _ = listener.Close() })
	return nil
}

func (n *Node) openAccessLog(config OperateConfig) error {
	switch config.AccessLog {
	case "":
	case "-":
		n.operate.accessLog = accesslog.New(os.Stdout, n.log)
		n.onClose(n.operate.accessLog.Close)
	default:
		file, err := os.OpenFile(config.AccessLog, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
		if err != nil {
			return fmt.Errorf("--access-log: %w", err)
		}
		n.operate.accessLog = accesslog.New(file, n.log)
		n.onClose(func() { n.operate.accessLog.Close(); _ = file.Close() })
	}
	return nil
}

// wireOperate runs last, so that it sees every other route.
func (n *Node) wireOperate() error {
	sources := &metrics.Sources{Store: n.store.Metrics, Cache: n.resolver.Stats, Clicks: n.clicks.counter.Backlog}
	if files := n.operate.certificate; files != nil {
		sources.CertificateExpires = files.Expires
	}
	if log := n.operate.accessLog; log != nil {
		sources.AccessLogDropped = log.Dropped
	}
	scrapes := metrics.Handler(sources)
	metrics.AddRoute(n.routes, scrapes)
	profiling.Add(n.routes)
	sources.Requests = n.observeRequests()
	if n.operate.metricsListener != nil {
		n.servePrivately(scrapes)
	}
	return nil
}

func (n *Node) observeRequests() *metrics.Requests {
	var names []string
	for _, route := range n.routes.Routes() {
		names = append(names, route.Method+" "+route.Path)
	}
	requests, log := metrics.NewRequests(names), n.operate.accessLog
	n.routes.Observe = func(request *fasthttp.RequestCtx, route *route.Route, elapsed time.Duration) {
		requests.Observe(request.ConnID(), route.Index, request.Response.StatusCode(), elapsed)
		if log != nil {
			client, _ := n.guard.Proxies.Client(request)
			log.Record(request, names[route.Index], client, elapsed)
		}
	}
	return requests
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
		Handler: mux, ReadTimeout: n.config.ReadTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(n.log.Handler(), slog.LevelDebug),
	}
	go func() { _ = private.Serve(n.operate.metricsListener) }() // it ends when the listener is closed
	n.onClose(func() {
		_ = private.Close()
		open.Lock()
		defer open.Unlock()
		closed = true
	})
}
