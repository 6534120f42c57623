package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/slugring/slugring/bench/internal/flood"
	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
	"golang.org/x/sync/errgroup"
)

// overload paces redirects at a node while one kind of flood hits it. Each flood gets a new node, so that its memory is its own.
func overload(ctx context.Context, r *Runner) (err error) {
	for _, newFlood := range []func(slug, token string) flood.Flood{images, batches, announcedBatches, searches, stalledBodies} {
		err = errors.Join(err, r.underFlood(ctx, newFlood))
	}
	return err
}

func (r *Runner) underFlood(ctx context.Context, newFlood func(slug, token string) flood.Flood) error {
	const memoryAllowance, usualRate, slowest = 400 * mebibyte, 2000, 100 * time.Millisecond
	cache, err := cacheSize(r.Lab.Flags)
	if err != nil {
		return err
	}
	layout, duration := r.layout(true), cmp.Or(r.Duration, 15*time.Second)
	cluster, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: r.nodes(1), Links: cmp.Or(r.Links, 50_000), CPUs: layout.Servers})
	if err != nil {
		return err
	}
	defer cluster.Close()
	f := newFlood(string(cluster.Links.Slug(0)), cluster.Token)
	c := r.contender(cluster.System, zipf, layout)
	c.Name, c.arrivalRate = c.Name+", "+f.Name, cmp.Or(r.Rate, usualRate)
	r.Lab.Progress("%s: %d clients for %s", c.Name, f.Clients, duration)

	var outcome flood.Outcome
	during := func(work func() error) error {
		var flooding errgroup.Group
		flooding.Go(func() (err error) {
			outcome, err = f.Run(ctx, cluster.Client().URL.Host, duration)
			return err
		})
		return errors.Join(work(), flooding.Wait())
	}
	if err := during(func() error { _, err := c.measure(ctx, duration); return err }); err != nil {
		return err
	}
	r.record(c)
	r.add(
		report.Figure{
			Name: f.Name + ": peak memory", Value: float64(c.peakMemory) / mebibyte, Unit: "MiB", Target: report.AtMost(float64(cache+memoryAllowance) / mebibyte),
			Note: fmt.Sprintf("%d served, %d refused", outcome.Served, outcome.Refused),
		},
		report.Figure{Name: f.Name + ": p99 of redirects", Value: 1000 * c.total.Latency.Percentile(99).Seconds(), Unit: "ms", Target: report.AtMost(1000 * slowest.Seconds())},
	)
	if outcome.Wrong > 0 {
		return fmt.Errorf("%s: %d answers were neither 200 nor a refusal for load", f.Name, outcome.Wrong)
	}
	if r.ProfileDir != "" {
		err = during(func() error { return r.profile(ctx, c.System, duration, c.run) })
	}
	return errors.Join(err, c.failed())
}

func requestHead(method, path, token string, bodyBytes int) []byte {
	head := fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: bench.test\r\nContent-Length: %d\r\n", method, path, bodyBytes)
	if token != "" {
		head = fmt.Appendf(head, "Authorization: Bearer %s\r\n", token)
	}
	return append(head, "\r\n"...)
}

func images(slug, _ string) flood.Flood {
	return flood.Flood{Name: "QR codes", Clients: 3000, Request: requestHead(http.MethodGet, "/api/v1/links/"+slug+"/qr.png?size=2047", "", 0)}
}

func batches(_, token string) flood.Flood {
	var batch [1000]servers.Link
	for i := range batch {
		batch[i].Destination = "https://example.com/" + strings.Repeat("x", 16_000)
	}
	body, _ := json.Marshal(batch) // strings always marshal
	return flood.Flood{Name: "16 MB batches", Clients: 100, Request: append(requestHead(http.MethodPost, "/api/v1/batch", token, len(body)), body...)}
}

func announcedBatches(_, token string) flood.Flood {
	return flood.Flood{Name: "announced batches", Clients: 100, Request: requestHead(http.MethodPost, "/api/v1/batch", token, 16_000_000)}
}

func searches(_, token string) flood.Flood {
	return flood.Flood{Name: "searches", Clients: 64, Request: requestHead(http.MethodGet, "/api/v1/links?q=nothing-has-this", token, 0)}
}

func stalledBodies(_, _ string) flood.Flood {
	const announced = 128 << 10
	return flood.Flood{Name: "stalled bodies", Clients: 16_384, Request: append(requestHead(http.MethodPost, "/api/v1/links", "", announced), "{"...)}
}
