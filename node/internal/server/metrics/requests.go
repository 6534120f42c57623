package metrics

import (
	"math/bits"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	minStatus, maxStatus = 100, 599
	maxStripes           = 16
)

// latencyBounds are the histogram's upper bounds. The first holds a cached redirect.
var latencyBounds = [...]time.Duration{
	25 * time.Microsecond, 100 * time.Microsecond, 250 * time.Microsecond,
	time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond,
	100 * time.Millisecond, 250 * time.Millisecond, time.Second, 5 * time.Second,
}

// Requests counts and times requests by route. The client library's histogram would
// have every core write the same cache lines on every redirect, so these counters
// are striped by connection, and added up by a scrape.
type Requests struct {
	names   []string
	stripes [][]counts // by stripe, a power of two of them, and then by route
}

type counts struct {
	nanoseconds atomic.Uint64
	byLatency   [len(latencyBounds) + 1]atomic.Uint64
	byStatus    [maxStatus - minStatus + 1]atomic.Uint64
}

// NewRequests counts for the routes of these names.
func NewRequests(names []string) *Requests {
	cores := min(runtime.GOMAXPROCS(0), maxStripes/2)
	r := &Requests{names: names, stripes: make([][]counts, 1<<bits.Len(uint(cores)))}
	for i := range r.stripes {
		r.stripes[i] = make([]counts, len(names))
	}
	return r
}

// Observe counts a request to the route at an index of the names. It takes no lock and allocates nothing.
func (r *Requests) Observe(connection uint64, route, status int, elapsed time.Duration) {
	counts := &r.stripes[connection&uint64(len(r.stripes)-1)][route]
	bucket := 0
	for bucket < len(latencyBounds) && elapsed > latencyBounds[bucket] {
		bucket++
	}
	counts.nanoseconds.Add(uint64(elapsed))
	counts.byLatency[bucket].Add(1)
	counts.byStatus[min(max(status, minStatus), maxStatus)-minStatus].Add(1)
}

// samples leaves out the routes and statuses that have had no request.
func (r *Requests) samples() (samples []sample) {
	totals := prometheus.NewDesc(prefix+"http_requests_total", "Requests answered.", []string{"route", "code"}, nil)
	durations := prometheus.NewDesc(prefix+"http_request_duration_seconds", "Time from a request read to its answer made.", []string{"route"}, nil)
	for route, name := range r.names {
		sum := func(counter func(*counts) *atomic.Uint64) (total uint64) {
			for _, stripe := range r.stripes {
				total += counter(&stripe[route]).Load()
			}
			return total
		}
		var count uint64
		cumulative := make(map[float64]uint64, len(latencyBounds))
		for bucket := range len(latencyBounds) + 1 {
			count += sum(func(c *counts) *atomic.Uint64 { return &c.byLatency[bucket] })
			if bucket < len(latencyBounds) {
				cumulative[latencyBounds[bucket].Seconds()] = count
			}
		}
		if count == 0 {
			continue
		}
		seconds := float64(sum(func(c *counts) *atomic.Uint64 { return &c.nanoseconds })) / float64(time.Second)
		samples = append(samples, prometheus.MustNewConstHistogram(durations, count, seconds, cumulative, name))
		for status := minStatus; status <= maxStatus; status++ {
			if total := sum(func(c *counts) *atomic.Uint64 { return &c.byStatus[status-minStatus] }); total > 0 {
				samples = append(samples, prometheus.MustNewConstMetric(totals, prometheus.CounterValue, float64(total), name, strconv.Itoa(status)))
			}
		}
	}
	return samples
}
