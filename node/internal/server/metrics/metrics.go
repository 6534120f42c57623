// Package metrics shows a node to Prometheus. Only requests are counted here;
// every other figure is read from its owner when a scrape asks for it.
package metrics

import (
	_ "embed"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/httpapi/socket"
	"github.com/slugring/slugring/node/internal/redirect/resolve"
	"github.com/slugring/slugring/node/internal/server/version"
	"github.com/valyala/fasthttp/fasthttpadaptor"
)

//go:embed openapi.yaml
var openAPI string

// Sources are where a scrape reads its figures.
type Sources struct {
	Store       func() kv.Metrics
	Cache       func() resolve.Stats
	Clicks      Clicks
	Alerts      Alerts
	Webhooks    func() map[string]client.WebhookStatus
	Purged      func() uint64
	Requests    *Requests
	Connections func() socket.Usage
	Pools       func(report func(name string, inUse float64, refused uint64))
	// These are nil when their feature is off.
	CertificateExpires func() time.Time
	AccessLogDropped   func() uint64
	Backups            func() client.Backups
}

// Handler answers scrapes, and checks no token.
func Handler(sources *Sources) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{sources}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})
}

// AddRoute serves scrapes to the admin.
func AddRoute(table *route.Table, handler http.Handler) {
	serve := fasthttpadaptor.NewFastHTTPHandler(handler)
	table.Add(openAPI, route.Route{
		Method: http.MethodGet, Path: "/metrics", Access: route.Admin, BeforeJoin: true,
		Handle: func(r *route.Request) error {
			serve(r.HTTP)
			return nil
		},
	})
}

type collector struct{ *Sources }

// Describe is empty, which lets a collector's series vary between scrapes.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	cache, build := c.Cache(), version.Current()
	samples := append(storeSamples(c.Store()),
		counter("cache_hits_total", "Lookups that the link cache answered.", cache.Hits),
		counter("cache_misses_total", "Lookups that needed the store or a peer.", cache.Misses),
		gauge("cache_entries", "Links in the cache.", cache.Entries),
		gauge("cache_bytes", "Estimate of the link cache's memory.", cache.Bytes),
		counter("links_purged_total", "Links that this node has purged.", c.Purged()),
		prometheus.MustNewConstMetric(
			prometheus.NewDesc(prefix+"build_info", "Always 1; the label names the build.", nil, prometheus.Labels{"version": build.Version}),
			prometheus.GaugeValue, 1),
	)
	if c.CertificateExpires != nil && !c.CertificateExpires().IsZero() {
		samples = append(samples, gauge("tls_certificate_expiry_timestamp_seconds", "When the first of the served certificates expires.", c.CertificateExpires().Unix()))
	}
	if c.AccessLogDropped != nil {
		samples = append(samples, counter("access_log_dropped_total", "Lines lost to a slow or full disk.", c.AccessLogDropped()))
	}
	if c.Backups != nil {
		samples = append(samples, backupSamples(c.Backups())...)
	}
	samples = append(samples, c.clickSamples()...)
	samples = append(samples, c.webhookSamples()...)
	samples = append(samples, c.loadSamples()...)
	for _, sample := range append(samples, c.Requests.samples()...) {
		out <- sample
	}
}
