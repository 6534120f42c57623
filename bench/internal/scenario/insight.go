package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/slugring/slugring/bench/internal/cpus"
	"github.com/slugring/slugring/bench/internal/load"
	"github.com/slugring/slugring/bench/internal/report"
	"github.com/slugring/slugring/bench/internal/servers"
	"github.com/slugring/slugring/node/client"
)

func adminOf(system *servers.System) *client.Client {
	return client.New(system.URLs()[0].String(), system.Token)
}

// counting compares three nodes that differ only in what they make of a click.
func counting(ctx context.Context, r *Runner) error {
	const plain, combined, hooked = "level 1", "level 2", "with a webhook"
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { _, _ = io.Copy(io.Discard, request.Body) }))
	defer receiver.Close()

	layout := r.layout(false)
	var contenders []*contender
	for _, name := range []string{plain, combined, hooked} {
		spec := servers.ClusterSpec{Nodes: 1, Links: cmp.Or(r.Links, usualLinks), CPUs: layout.Servers}
		if name == plain {
			spec.Flags = []string{"--hold-level=1"}
		}
		node, err := r.Lab.Cluster(ctx, spec)
		if err != nil {
			return err
		}
		defer node.Close()
		if node.Name = name; name == hooked {
			if _, err := adminOf(node.System).CreateWebhook(ctx, client.NewWebhook{URL: receiver.URL, Events: []client.EventType{client.LinkClicked}}); err != nil {
				return err
			}
		}
		node.Rest(ctx)
		contenders = append(contenders, r.contender(node.System, zipf, layout))
	}
	ratios := []ratio{{rate, combined, plain, report.AtLeast(0.95)}, {rate, hooked, combined, report.AtLeast(0.8)}, {cpuPerRequest, hooked, combined, nil}}
	if err := (comparison{sweep: true, ratios: ratios}).alternate(ctx, r, contenders); err != nil {
		return err
	}
	// A rate means little if the events were only put off.
	sender := contenders[len(contenders)-1]
	sender.Wake()
	list, err := adminOf(sender.System).Webhooks(ctx)
	if err != nil {
		return err
	}
	status := list.Webhooks[0].WebhookStatus
	r.add(
		report.Figure{Name: "events that still wait", Value: 100 * float64(status.Backlog) / float64(max(1, status.Backlog+status.Delivered)), Unit: "%"},
		report.Figure{Name: "events dropped", Value: float64(status.Dropped), Target: report.AtMost(0)},
	)
	return nil
}

// reports times the answers that read the clicks of many links.
func reports(ctx context.Context, r *Runner) error {
	count, layout := cmp.Or(r.Links, 1_000_000), r.layout(true)
	cluster, err := r.Lab.Cluster(ctx, servers.ClusterSpec{Nodes: r.nodes(1), Links: count, CPUs: layout.Servers})
	if err != nil {
		return err
	}
	defer cluster.Close()
	admin, tagged := adminOf(cluster.System), min(count, 10_000)
	if err := tag(ctx, cluster.System, tagged); err != nil {
		return err
	}
	if err := r.visitAll(ctx, cluster, layout); err != nil {
		return err
	}

	month := client.StatsQuery{From: time.Now().AddDate(0, 0, -29).Format(time.DateOnly)}
	overview := func(links int, tags ...string) func() error {
		return func() error {
			got, err := admin.Overview(ctx, client.OverviewQuery{StatsQuery: month, Tags: tags})
			if err == nil && (got.LinkCount != links || got.Clicks < uint64(links)) {
				err = fmt.Errorf("the dashboard of %d links counts %d, with %d clicks", links, got.LinkCount, got.Clicks)
			}
			return err
		}
	}
	list := func(order string) func() error {
		return func() error {
			_, err := admin.List(ctx, client.ListQuery{Sort: order, WithClicks: true, Limit: 50})
			return err
		}
	}
	peakMemory := cluster.WatchMemory()
	err = errors.Join(
		r.timeCalls(fmt.Sprintf("dashboard for a tag of %d", tagged), count, 5, report.AtMost(1000), overview(tagged, "bench")),
		r.timeCalls("first dashboard for everything", count, 1, nil, overview(count)),
		r.timeCalls("dashboard for everything", count, 5, report.AtMost(300), overview(count)),
		r.timeCalls("first page by clicks", count, 5, report.AtMost(300), list(client.SortByClicks)),
		r.timeCalls("first page with clicks", count, 5, nil, list(client.SortByCreated)),
	)
	r.add(report.Figure{Name: atLinks("peak memory", count), Value: float64(peakMemory()) / mebibyte, Unit: "MiB"})
	return err
}

// visitAll gives every link a click, and returns once the clicks are stored.
func (r *Runner) visitAll(ctx context.Context, cluster *servers.Cluster, layout cpus.Layout) error {
	r.Lab.Progress("%s: a visit to every link, and as many again by Zipf", cluster.Name)
	for _, workload := range []load.Workload{load.Sweep(cluster.Links), load.Zipf(cluster.Links)} {
		plan := r.contender(cluster.System, zipf, layout).plan(sweepTimeout)
		plan.Workload, plan.Requests, plan.Rate = workload, cluster.Links.Len(), 0
		if _, err := load.Run(ctx, plan); err != nil {
			return err
		}
	}
	// A node that has become idle sends its counts within two seconds.
	return servers.Sleep(ctx, 3*time.Second)
}

// tag tags the first links of a system.
func tag(ctx context.Context, system *servers.System, count int) error {
	var slugs []string
	for i := range count {
		slugs = append(slugs, string(system.Links.Slug(i)))
	}
	for some := range slices.Chunk(slugs, 1000) {
		body, _ := json.Marshal(map[string][]string{"slugs": some, "addTags": {"bench"}}) // strings always marshal
		if answer, err := system.Client().Do(ctx, http.MethodPost, "/api/v1/bulk", body); err != nil || answer.Status != http.StatusOK {
			return errors.Join(err, fmt.Errorf("tagging links was answered %d %.300s", answer.Status, answer.Body))
		}
	}
	return nil
}

// timeCalls reports the median time of some calls. One that is told to wait for a survey is repeated, within its time.
func (r *Runner) timeCalls(name string, links, calls int, target *report.Target, call func() error) error {
	const attempts = 10
	times := make([]time.Duration, calls)
	for i := range times {
		start, err := time.Now(), call()
		for attempt := 1; client.HasStatus(err, http.StatusServiceUnavailable) && attempt < attempts; attempt++ {
			err = call()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	r.add(report.Figure{Name: atLinks(name, links), Value: times[calls/2].Seconds() * 1000, Unit: "ms", Target: target})
	return nil
}
