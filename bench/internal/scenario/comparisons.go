package scenario

import (
	"time"

	"github.com/slugring/slugring/bench/internal/load"
	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
)

// usualLinks is small enough to load into every cluster within the default run.
const usualLinks = 20_000

const twoThirds = 2.0 / 3

// afterFounding outlasts the passes over all its records that a cluster makes once, two seconds after it reaches level 2.
const afterFounding = 4 * time.Second

// comparisons returns the workloads, with their baselines and targets.
func comparisons() []comparison {
	one, three, five := servers.ClusterName(1), servers.ClusterName(3), servers.ClusterName(5)
	return []comparison{{
		name: "viral", summary: "redirects of one link",
		workload: viral, links: usualLinks, nodes: []int{1},
		ratios: []ratio{{rate, one, servers.Empty, nil}},
	}, {
		name: "zipf", summary: "redirects, the nth link 1/n as often as the first",
		workload: zipf, links: usualLinks, nodes: []int{1, 2, 3, 5}, sweep: true,
		ratios: []ratio{
			{rate, one, servers.Empty, report.AtLeast(0.9)},
			{rate, one, servers.Nginx, report.AtLeast(1.1)},
			{cpuPerRequest, five, three, report.AtMost(1.3)},
		},
	}, {
		name: "https", summary: "Zipf redirects over TLS, on kept connections",
		workload: zipf, links: usualLinks, nodes: []int{1}, sweep: true, https: true,
		ratios: []ratio{{perCPUSecond, one, servers.NginxTLS, report.AtLeast(1.6)}},
	}, {
		name: "uniform", summary: "redirects, every link equally often",
		workload: uniform, links: usualLinks, nodes: []int{1}, sweep: true,
		ratios: []ratio{{rate, one, servers.Empty, nil}, {rate, one, servers.Pebble, nil}},
	}, {
		name: "unknown", summary: "slugs that do not exist",
		workload: unknown, links: usualLinks, nodes: []int{1}, storesNothing: true,
		ratios: []ratio{{rate, one, servers.Empty, report.AtLeast(0.7)}},
	}, {
		name: "latency", summary: "Zipf redirects arriving at half the peak rate",
		workload: zipf, links: usualLinks, nodes: []int{1}, sweep: true, halfPeak: true,
		ratios: []ratio{{p99, one, servers.Empty, report.AtMost(2)}},
	}, {
		name: "create", summary: "creates with generated slugs",
		workload: creates(load.Create), nodes: []int{1, 3, 5}, writes: true,
		ratios: []ratio{
			{rate, one, servers.Pebble, report.AtLeast(0.6)},
			{rate, three, servers.Etcd, nil},
			{cpuPerRequest, five, three, nil},
		},
	}, {
		name: "custom", summary: "creates with custom slugs",
		workload: creates(load.CreateCustom), nodes: []int{1, 3}, writes: true,
		ratios: []ratio{{rate, three, servers.Etcd, nil}},
	}, {
		name: "mixed", summary: "100 Zipf redirects to each create",
		workload: mixed, links: usualLinks, nodes: []int{1, 3}, sweep: true, writes: true,
	}, {
		name: "uniform-2m", summary: "uniform redirects over 2M links", long: true,
		workload: uniform, links: 2_000_000, nodes: []int{1}, sweep: true, warmup: 10 * time.Second,
		ratios: []ratio{{rate, one, servers.Empty, report.AtLeast(0.5)}, {rate, one, servers.Pebble, nil}},
	}, {
		name: "release-zipf", summary: "Zipf redirects on an unpinned node, against the first release", long: true,
		workload: zipf, links: usualLinks, nodes: []int{1}, sweep: true, unpinned: true, warmup: afterFounding,
		ratios: []ratio{{rate, one, servers.FirstRelease, report.AtLeast(0.95)}},
	}, {
		name: "release-create", summary: "creates on an unpinned node, against the first release", long: true,
		workload: creates(load.Create), nodes: []int{1}, writes: true, warmup: afterFounding,
		ratios: []ratio{{rate, one, servers.FirstRelease, report.AtLeast(0.95)}},
	}, {
		name: "release-uniform", summary: "uniform redirects over 10M links, beyond the cache, against the first release", long: true,
		workload: uniform, links: 10_000_000, nodes: []int{1}, warmup: 2 * time.Minute, fillsCache: true,
		ratios: []ratio{{cpuPerRequest, one, servers.FirstRelease, report.AtMost(twoThirds)}},
	}}
}

// workload returns the requests for a system, which has links and a token of its own.
type workload func(*servers.System) load.Workload

func viral(s *servers.System) load.Workload   { return load.Viral(s.Links) }
func zipf(s *servers.System) load.Workload    { return load.Zipf(s.Links) }
func uniform(s *servers.System) load.Workload { return load.Uniform(s.Links) }
func mixed(s *servers.System) load.Workload   { return load.Mixed(s.Links, s.Token) }

func unknown(s *servers.System) load.Workload {
	if s.Name == servers.Empty { // it redirects whatever it is asked
		return uniform(s)
	}
	return load.Unknown()
}

func creates(create func(token string) load.Workload) workload {
	return func(s *servers.System) load.Workload {
		if s.Name == servers.Etcd {
			return load.EtcdPut()
		}
		return create(s.Token)
	}
}
