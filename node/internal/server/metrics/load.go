package metrics

import "github.com/prometheus/client_golang/prometheus"

var (
	poolInUse   = prometheus.NewDesc(prefix+"pool_in_use_ratio", "The part of a pool of work that is in use.", []string{"pool"}, nil)
	poolRefused = prometheus.NewDesc(prefix+"pool_refusals_total", "Requests refused because their pool of work was full.", []string{"pool"}, nil)
)

// loadSamples say how near the node is to its bounds.
func (c collector) loadSamples() []prometheus.Metric {
	sockets := c.Connections()
	samples := []prometheus.Metric{
		gauge("connections", "Open HTTP connections.", sockets.Connections),
		gauge("connections_waiting_bytes", "Memory counted for unfinished requests and for answers that clients have not taken.", sockets.WaitingBytes),
		counter("connections_evicted_total", "Idle or stalled connections closed to make room.", sockets.Evicted),
		counter("connections_refused_total", "Connections refused because every open one was busy.", sockets.Refused),
	}
	c.Pools(func(name string, inUse float64, refused uint64) {
		samples = append(samples,
			prometheus.MustNewConstMetric(poolInUse, prometheus.GaugeValue, inUse, name),
			prometheus.MustNewConstMetric(poolRefused, prometheus.CounterValue, float64(refused), name))
	})
	return samples
}
