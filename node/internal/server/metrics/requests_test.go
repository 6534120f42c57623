package metrics

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/socket"
	"github.com/slugring/slugring/node/internal/redirect/resolve"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/viral"
)

func scrape(store kv.Metrics, requests *Requests) string {
	answer := httptest.NewRecorder()
	Handler(&Sources{
		Store: func() kv.Metrics { return store }, Cache: func() resolve.Stats { return resolve.Stats{} },
		Clicks: &clicks.Counter{}, Requests: requests, Purged: func() uint64 { return 0 },
		Alerts: &viral.Watcher{}, Webhooks: func() map[string]client.WebhookStatus { return nil },
		Connections: func() socket.Usage { return socket.Usage{} }, Pools: func(func(string, float64, uint64)) {},
	}).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return answer.Body.String()
}

func TestAScrapeAddsUpEveryConnection(t *testing.T) {
	requests := NewRequests([]string{"idle", "busy"})
	for connection := range uint64(100) {
		requests.Observe(connection, 1, 302, 25*time.Microsecond)
	}
	requests.Observe(1, 1, 302, 26*time.Microsecond)
	requests.Observe(2, 1, 503, time.Minute)

	text := scrape(kv.Metrics{}, requests)
	for _, want := range []string{
		`slugring_http_requests_total{code="302",route="busy"} 101`,
		`slugring_http_requests_total{code="503",route="busy"} 1`,
		`slugring_http_request_duration_seconds_bucket{route="busy",le="2.5e-05"} 100`,
		`slugring_http_request_duration_seconds_bucket{route="busy",le="0.0001"} 101`,
		`slugring_http_request_duration_seconds_bucket{route="busy",le="5"} 101`,
		`slugring_http_request_duration_seconds_bucket{route="busy",le="+Inf"} 102`,
		`slugring_http_request_duration_seconds_sum{route="busy"} 60.002526`,
	} {
		if !strings.Contains(text, want+"\n") {
			t.Errorf("the scrape lacks %s", want)
		}
	}
	if strings.Contains(text, `route="idle"`) {
		t.Error("a route with no request has series")
	}
}

func TestEveryFigureOfTheStoreIsShown(t *testing.T) {
	own := func(store kv.Metrics) string {
		text := scrape(store, NewRequests(nil))
		return text[strings.Index(text, "# HELP "+prefix):]
	}
	zero := own(kv.Metrics{})
	for field := range reflect.TypeFor[kv.Metrics]().Fields() {
		var store kv.Metrics
		switch value := reflect.ValueOf(&store).Elem().FieldByIndex(field.Index); {
		case value.CanInt():
			value.SetInt(7)
		case value.CanUint():
			value.SetUint(7)
		default:
			value.SetBool(true)
		}
		if own(store) == zero {
			t.Errorf("no series shows %s", field.Name)
		}
	}
}

func TestObserveAllocatesNothing(t *testing.T) {
	requests := NewRequests([]string{"visit"})
	if allocations := testing.AllocsPerRun(100, func() { requests.Observe(1, 0, 302, time.Microsecond) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// BenchmarkObserve is all that metrics add to a request: a reading of the clock, and the counting.
func BenchmarkObserve(b *testing.B) {
	requests := NewRequests([]string{"visit"})
	var connections atomic.Uint64
	b.ReportAllocs()
	b.RunParallel(func(pb *testing.PB) {
		connection, began := connections.Add(1), time.Now()
		for pb.Next() {
			requests.Observe(connection, 0, 302, time.Since(began)%latencyBounds[0])
		}
	})
}
