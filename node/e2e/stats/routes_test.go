package stats_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/cli"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/transfer/backup"
)

func startNode(t *testing.T, flags ...string) *testcluster.Node {
	t.Parallel()
	return testcluster.Start(t, 1, flags...).Nodes[0]
}

func TestVisitsAreBrokenDown(t *testing.T) {
	node := startNode(t, "--trusted-proxies=127.0.0.1", "--country-header=X-Country")
	create(node, "sale")
	for _, visit := range []testcluster.Request{
		{Method: http.MethodHead, Path: "/sale", Header: map[string]string{"User-Agent": firefox}},
		{Path: "/sale", Header: map[string]string{"User-Agent": "Twitterbot/1.0", "Referer": "https://bots.example/"}},
		{Path: "/sale?utm_source=Mail", Header: map[string]string{"User-Agent": firefox, "Referer": "https://www.news.example/a", "X-Country": "NP"}},
		{Path: "/Sale.?src=mail", Header: map[string]string{"User-Agent": firefox, "Referer": "https://news.example/b"}},
		{Path: "/sale", Header: map[string]string{"User-Agent": "curl/8.5.0"}},
	} {
		node.Do(visit)
	}
	stats := awaitClicks(t, "sale", 3, node)
	got := fmt.Sprint(stats.Bots, stats.Referrers, stats.Sources, stats.Countries, stats.Browsers, stats.Systems, stats.Devices)
	const want = "1 [{news.example 2} {(direct) 1}] [{mail 2}] [{NP 1}] [{Firefox 2} {curl 1}] [{Linux 2} {(unknown) 1}] [{Desktop 2} {(unknown) 1}]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	for command, lines := range map[string][]string{
		"stats " + node.URL + "/sale --tz +05:45": {"(+05:45)", "Clicks 3", "Bots 1", "news.example 2", "NP 1"},
		"stats sale --json":                       {`"totalClicks": 3`},
		"top --window hour":                       {"3 sale https://example.com/sale"},
	} {
		var out strings.Builder
		status := cli.Run(context.Background(), append(strings.Fields(command), "--url", node.URL, "--token", admin), nil, &out, &out)
		for _, line := range lines {
			if status != 0 || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), line) {
				t.Errorf("%s lacks %q:\n%s", command, line, &out)
			}
		}
	}
}

// backdate records clicks at past times, as another run of the node would have, and imports 87 more.
func backdate(t *testing.T, node *testcluster.Node, slug string, times ...string) {
	store := node.Server().Store()
	value, err := store.Read(context.Background(), link.Name{Slug: slug}.Key())
	if err != nil {
		t.Fatal(err)
	}
	stored, err := link.Decode(link.Name{Slug: slug}, value)
	if err != nil {
		t.Fatal(err)
	}
	counter, err := clicks.Open(store, backup.LastRestore, time.Now, slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range times {
		at, _ := time.Parse(time.RFC3339, text)
		counter.Record(clicks.Visit{Link: stored.ID, Slug: slug, At: at})
	}
	ended, end := context.WithCancel(context.Background())
	end()
	counter.Run(ended)
	clicks.Import(context.Background(), store, []clicks.Imported{{Link: stored.ID, Clicks: 87}})
}

func TestSeriesAreInTheViewersZone(t *testing.T) {
	node := startNode(t)
	create(node, "sale")
	// Midnight is at 18:15 UTC in Nepal, and at 18:30 in India.
	backdate(t, node, "sale", "2021-03-24T18:14:59Z", "2021-03-24T18:15:00Z", "2021-03-24T18:29:59Z", "2021-03-24T18:30:00Z")
	const days = "from=2021-03-24&to=2021-03-25"
	for query, want := range map[string]string{
		days:                              "4: 03-24T00:00Z=4 03-25T00:00Z=0",
		days + "&tz=Asia/Kathmandu":       "4: 03-24T00:00+05:45=1 03-25T00:00+05:45=3",
		days + "&tz=Asia/Kolkata":         "4: 03-24T00:00+05:30=3 03-25T00:00+05:30=1",
		days + "&tz=-03:30&interval=week": "4: 03-22T00:00-03:30=4",
		"to=2021-03-24&tz=Asia/Kolkata":   "3: 03-24T00:00+05:30=3",
		"to=2020-01-01":                   "0: 01-01T00:00Z=0",
		"from=2999-01-01":                 "0: 01-01T00:00Z=0",
		"from=2021-03-24T23:45&to=2021-03-25T01:00&tz=+05:30&interval=hour": "3: 03-24T23:00+05:30=2 03-25T00:00+05:30=1",
	} {
		stats, err := getStats(node, "sale", query)
		got := fmt.Sprint(stats.Clicks, ":")
		for _, point := range stats.Series {
			got += fmt.Sprintf(" %s=%d", point.Start.Format("01-02T15:04Z07:00"), point.Clicks)
		}
		if got != want || stats.TotalClicks != 91 || err != nil {
			t.Errorf("%s: got %s of %d, %v; want %s", query, got, stats.TotalClicks, err, want)
		}
	}
	if stats, err := getStats(node, "sale", ""); stats.Clicks != 91 || stats.ImportedClicks != 87 || stats.Interval != "month" || err != nil {
		t.Errorf("all time: %d clicks, %d imported, by the %s, %v", stats.Clicks, stats.ImportedClicks, stats.Interval, err)
	}
	for _, query := range []string{"interval=hour", "from=1970-01-01&to=9999-12-30", "from=9999-12-31&to=9999-12-31"} {
		if _, err := getStats(node, "sale", query); !client.HasStatus(err, http.StatusBadRequest) {
			t.Errorf("%s: got %v, want a 400", query, err)
		}
	}
}

func TestAnEditKeepsClicksAndASlugUsedAgainStartsFromZero(t *testing.T) {
	node := startNode(t)
	create(node, "first", "second", "third", "gone")
	for slug, count := range map[string]int{"first": 9, "second": 5, "third": 2, "gone": 20} {
		click(t, slug, count, node)
	}
	node.Do(testcluster.Request{Method: http.MethodPatch, Path: client.LinkPath("second"), Token: admin, Body: `{"title": "Edited"}`})
	for _, slug := range []string{"first", "gone"} {
		node.Do(testcluster.Request{Method: http.MethodDelete, Path: client.LinkPath(slug), Token: admin})
	}
	create(node, "first")
	click(t, "first", 3, node)
	awaitClicks(t, "first", 3, node)

	testcluster.Eventually(t, func() error {
		var top client.Top
		node.Do(testcluster.Request{Path: "/api/v1/top?limit=2", Token: admin}).Decode(t, &top)
		var got string
		for _, ranked := range top.Links {
			got += fmt.Sprintf("%s %q %d; ", ranked.Slug, ranked.Title, ranked.Clicks)
		}
		if got != `second "Edited" 5; first "" 3; ` {
			return fmt.Errorf("the top links are %s", got)
		}
		return nil
	})
	for _, query := range []string{"limit=0", "limit=101", "limit=x", "window=week"} {
		if answer := node.Do(testcluster.Request{Path: "/api/v1/top?" + query, Token: admin}); answer.Status != http.StatusBadRequest {
			t.Errorf("%s: got %d", query, answer.Status)
		}
	}
}
