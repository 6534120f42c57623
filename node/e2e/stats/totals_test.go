package stats_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/cli"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/transfer/backup"
)

func command(t *testing.T, node *testcluster.Node, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := cli.Run(t.Context(), append(args, "--url", node.URL, "--token", admin), strings.NewReader(""), &stdout, &stderr); status != 0 {
		t.Fatalf("slugring %v: status %d, %s", args, status, &stderr)
	}
	return stdout.String()
}

// awaitLinks waits until every node finds the links' new clicks. While a count is on its way to its
// replicas, one majority may have it and the next may not, so a single read proves too little.
func awaitLinks(t *testing.T, slugs []string, want uint64, nodes ...*testcluster.Node) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		for _, node := range nodes {
			if sum := sumOfLinks(t, node, slugs); sum != want {
				return fmt.Errorf("on %s the links have %d clicks, want %d", node.Name, sum, want)
			}
		}
		return nil
	})
}

func sumOfLinks(t *testing.T, node *testcluster.Node, slugs []string) (sum uint64) {
	t.Helper()
	for _, slug := range slugs {
		stats, err := getStats(node, slug, "")
		must(t, err)
		sum += stats.Clicks
	}
	return sum
}

// checkTag waits for a tag's clicks on each node, and then compares them with its links' own.
func checkTag(t *testing.T, slugs []string, want uint64, nodes ...*testcluster.Node) {
	t.Helper()
	for _, node := range nodes {
		overview, sum := awaitOverview(t, node, client.OverviewQuery{Tags: []string{"spring"}}, want), sumOfLinks(t, node, slugs)
		if sum != want || overview.LinkCount != len(slugs) || fmt.Sprint(overview.Browsers) != fmt.Sprintf("[{Firefox %d}]", want) {
			t.Fatalf("on %s the links have %d clicks, and their tag %+v", node.Name, sum, overview)
		}
	}
}

func TestATagsTotalIsTheSumOfItsLinksThroughAKillAJoinAndARestore(t *testing.T) {
	t.Parallel()
	cluster := testcluster.StartProcesses(t, 3, "--partitions=64")
	a, b, c := cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
	var slugs []string
	for range 20 {
		slugs = append(slugs, a.Create(admin, client.Create{Destination: "https://example.com/", Tags: []string{"spring"}}).Slug)
	}
	create(a, "untagged")
	var want uint64
	visitAll := func(nodes ...*testcluster.Node) {
		click(t, "untagged", 5, nodes...)
		for i, slug := range slugs {
			click(t, slug, i, nodes...)
			want += uint64(i)
		}
		awaitLinks(t, slugs, want, nodes...)
		checkTag(t, slugs, want, nodes...)
	}
	visitAll(a, b, c)
	c.Kill()
	visitAll(a, b)
	cluster.Restart()
	checkTag(t, slugs, want, c)
	d := cluster.Add()
	visitAll(a, b, c, d)

	file := filepath.Join(t.TempDir(), "all.backup")
	must(t, os.WriteFile(file, []byte(a.Do(testcluster.Request{Path: "/api/v1/backup", Token: admin}).Expect(t, http.StatusOK).Body), 0o600))
	restored := testcluster.Start(t, 1).Nodes[0]
	command(t, restored, "restore", file)
	checkTag(t, slugs, want, restored)
	visitAll(restored)
}

func TestATagsTotalIsTheSumOfItsLinksThroughCompactions(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Start(t, 3)
	first, slugs, want := cluster.Nodes[0], []string{"a", "b", "c"}, uint64(0)
	for _, slug := range slugs {
		first.Create(admin, client.Create{Destination: "https://example.com/", Slug: slug, Tags: []string{"spring"}})
	}
	for range 2 { // the second compacts what the first made
		for _, slug := range slugs {
			click(t, slug, 30, cluster.Nodes...)
			want += 30
		}
		awaitLinks(t, slugs, want, cluster.Nodes...)
		checkTag(t, slugs, want, first)
		for _, node := range cluster.Nodes {
			node.Clock.Advance(48 * time.Hour)
		}
		// A node compacts hours after its start, so the test does it in its place. A pass leaves
		// the links whose counts are all in packs to the next, once their groups are unpacked.
		testcluster.Eventually(t, func() (left error) {
			for _, node := range cluster.Nodes {
				store := node.Server().Store()
				counter, err := clicks.Open(store, backup.LastRestore, node.Clock.Now, slog.New(slog.DiscardHandler))
				must(t, err)
				if err := counter.Compact(t.Context()); err != nil {
					return err
				}
			}
			must(t, first.Server().Store().Walk(t.Context(), kv.Visitor{Tally: func(tally kv.Tally) error {
				if clicks.IsPackKey(tally.Key) && len(tally.Detail) > 0 {
					must(t, clicks.Load(t.Context(), first.Server().Store(), []kv.Tally{tally})) // which copies it to its links
				}
				if tally.Key[0] != 't' && tally.Origin != 0 {
					left = fmt.Errorf("%q is not compacted", tally.Key)
				}
				return nil
			}}))
			return left
		})
		checkTag(t, slugs, want, cluster.Nodes...)
		testcluster.Eventually(t, func() error { // so that the next clicks are dated after the compaction
			return cluster.Each(func(node *testcluster.Node) error {
				if stats, err := getStats(node, "a", ""); err != nil || stats.To.Before(node.Clock.Now().Add(-time.Hour)) {
					return fmt.Errorf("%s goes by %v, %w", node.Name, stats.To, err)
				}
				return nil
			})
		})
	}
}

func TestStatisticsOfLevelTwoAreNotRestoredIntoLevelOne(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	source, held := testcluster.Start(t, 1).Nodes[0], testcluster.Start(t, 1, "--hold-level=1").Nodes[0]
	create(source, "sale")
	click(t, "sale", 1, source)
	awaitClicks(t, "sale", 1, source)
	backup := source.Do(testcluster.Request{Path: "/api/v1/backup", Token: admin}).Expect(t, http.StatusOK).Body
	held.Do(testcluster.Request{Method: http.MethodPut, Path: "/api/v1/restore/1", Token: admin}).Expect(t, http.StatusOK)
	held.Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/restore/1/records", Token: admin, Body: backup}).Expect(t, http.StatusConflict, "level 2")
	held.Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/webhooks", Token: admin, Body: `{"url":"https://hooks.example.com/","events":["link.viral"]}`}).
		Expect(t, http.StatusConflict, "level 2")
}

func TestClicksOfLevelOneAddUpWithThoseOfLevelTwo(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	node := testcluster.Start(t, 1, "--hold-level=1").Nodes[0]
	create(node, "sale")
	visitAs(node, "/sale?utm_source=mail&utm_campaign=spring", 2)
	awaitOverview(t, node, client.OverviewQuery{}, 2)
	node.Stop()
	node.Flags = append(node.Flags, "--hold-level=0")
	node.Start()
	must(t, node.Server().Store().AwaitLevel(t.Context(), 2))
	visitAs(node, "/sale?utm_source=mail&utm_campaign=spring", 3)
	got := awaitOverview(t, node, client.OverviewQuery{}, 5)
	expect(t, "the lists", []any{got.Sources, got.Campaigns, got.Destinations}, "[[{mail 5}] [{spring 3}] [{https://example.com/sale 3} {(unknown) 2}]]")
	got = awaitOverview(t, node, client.OverviewQuery{StatsQuery: client.StatsQuery{Filter: map[string]string{"source": "mail"}}}, 3)
	expect(t, "what a filter cannot see", got.UnfilteredClicks, "2")
}

func TestAHundredThousandVisitorsAreCountedWithinThreePercent(t *testing.T) {
	t.Parallel()
	const people, returning = 100_000, 20_000
	cluster := testcluster.Start(t, 3, "--trusted-proxies=127.0.0.1")
	create(cluster.Nodes[0], "sale")
	browser := &fasthttp.Client{Name: firefox, MaxIdemponentCallAttempts: 1}
	defer browser.CloseIdleConnections()
	testcluster.Parallel(people+returning, 8, func(i int) {
		request, response, person := fasthttp.AcquireRequest(), fasthttp.AcquireResponse(), i%people
		defer fasthttp.ReleaseRequest(request)
		defer fasthttp.ReleaseResponse(response)
		request.SetRequestURI(cluster.Nodes[i%3].URL + "/sale") // so a second visit goes to another node
		request.Header.Set("X-Forwarded-For", fmt.Sprintf("10.%d.%d.%d", person>>16, person>>8&255, person&255))
		if err := browser.DoTimeout(request, response, time.Minute); err != nil {
			t.Error(err)
		}
	})
	for _, node := range cluster.Nodes {
		// The key is random. 3% is 3.7 standard errors, which about one run in 5,000 exceeds.
		if got := *awaitClicks(t, "sale", people+returning, node).Visitors; math.Abs(float64(got)/people-1) > 0.03 {
			t.Errorf("%s counts %d visitors", node.Name, got)
		}
	}
	backup := cluster.Nodes[0].Do(testcluster.Request{Path: "/api/v1/backup", Token: admin}).Expect(t, http.StatusOK).Body
	if len(backup) > 200<<10 {
		t.Errorf("a backup takes %d bytes, so it holds something of each visitor", len(backup))
	}
}

func TestTheCommandsOfReports(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	node := testcluster.Start(t, 1).Nodes[0]
	visitAs(node, "/shoez", 3)
	campaign(t, node)
	for args, wants := range map[string][]string{
		"stats --tag spring":                         {"4 links", "Clicks 11", "Visitors 2", "7 shoes", "CAMPAIGN CLICKS spring 7"},
		"stats shoes --where system=ios":             {"Clicks 3", "https://apps.example/shoes 3"},
		"stats --json":                               {`"linkCount": 6`},
		"stats hats --csv":                           {"campaign,'=1+1,2"},
		"visits shoes --no-bots --where medium=mail": {"Firefox Linux - news.example - spring"},
		"visits hats --csv":                          {"time,domain,slug", "'=1+1"},
		"visits shoes --limit 1 --json":              {`"nextCursor": "`},
		"list --sort clicks --limit 2":               {"SLUG CLICKS", "jobs 10", "shoes 7"},
		"unknown-slugs":                              {"3 shoez"},
	} {
		got := strings.Join(strings.Fields(command(t, node, strings.Fields(args)...)), " ")
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("slugring %s lacks %q: %s", args, want, got)
			}
		}
	}
	for args, want := range map[string]string{"visits jobs --delete --json": `"deleted": 10`, "unknown-slugs --delete --json": `"deleted": 3`} {
		if got := command(t, node, strings.Fields(args)...); !strings.Contains(got, want) {
			t.Errorf("slugring %s lacks %q: %s", args, want, got)
		}
	}
}
