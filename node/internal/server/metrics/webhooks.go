package metrics

import "github.com/prometheus/client_golang/prometheus"

func (c collector) webhookSamples() (samples []sample) {
	for id, status := range c.Webhooks() {
		add := func(name, help string, kind prometheus.ValueType, value float64) {
			described := prometheus.NewDesc(prefix+name, help, nil, prometheus.Labels{"webhook": id})
			samples = append(samples, prometheus.MustNewConstMetric(described, kind, value))
		}
		var failing float64
		if status.Failing {
			failing = 1
		}
		add("webhook_backlog_events", "Events that wait on this node's disk.", prometheus.GaugeValue, float64(status.Backlog))
		add("webhook_delivered_events_total", "Events that the receiver accepted.", prometheus.CounterValue, float64(status.Delivered))
		add("webhook_dropped_events_total", "Events that waited for a day, or found no room.", prometheus.CounterValue, float64(status.Dropped))
		add("webhook_failures_total", "Attempts to deliver that failed.", prometheus.CounterValue, float64(status.Failures))
		add("webhook_failing", "1 if the last attempt failed.", prometheus.GaugeValue, failing)
		add("webhook_last_error_timestamp_seconds", "When an attempt last failed, or 0.", prometheus.GaugeValue, float64(max(0, status.LastErrorAt.Unix())))
	}
	return samples
}
