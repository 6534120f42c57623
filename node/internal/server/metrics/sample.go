package metrics

import "github.com/prometheus/client_golang/prometheus"

const prefix = "slugring_"

// sample is one figure with no label, as read for one scrape.
type sample = prometheus.Metric

type number interface {
	~int | ~int64 | ~uint64 | ~float64
}

func counter[N number](name, help string, value N) sample {
	return prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, nil, nil), prometheus.CounterValue, float64(value))
}

func gauge[N number](name, help string, value N) sample {
	return prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, nil, nil), prometheus.GaugeValue, float64(value))
}

func flag(name, help string, set bool) sample {
	if set {
		return gauge(name, help, 1)
	}
	return gauge(name, help, 0)
}
