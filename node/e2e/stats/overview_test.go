package stats_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/stats/report"
)

const iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// visitAs makes some visits with Firefox, unless the headers, which come in pairs, say otherwise.
func visitAs(node *testcluster.Node, path string, times int, headers ...string) {
	header := map[string]string{"User-Agent": firefox}
	for pair := range slices.Chunk(headers, 2) {
		header[pair[0]] = pair[1]
	}
	for range times {
		node.Do(testcluster.Request{Path: path, Header: header})
	}
}

func awaitOverview(t *testing.T, node *testcluster.Node, query client.OverviewQuery, want uint64) (overview client.Overview) {
	t.Helper()
	testcluster.Eventually(t, func() (err error) {
		if overview, err = node.Admin().Overview(t.Context(), query); err != nil || overview.Clicks != want {
			return fmt.Errorf("%s counts %d clicks for %+v, want %d, %w", node.Name, overview.Clicks, query, want, err)
		}
		return nil
	})
	return overview
}

func expect[T any](t *testing.T, what string, got T, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}

func leaders(links []client.TopLink) (named []string) {
	for _, link := range links {
		named = append(named, fmt.Sprint(link.Slug, "=", link.Clicks))
	}
	return named
}

func listByClicks(t *testing.T, caller *client.Client, query client.ListQuery) (named []string) {
	t.Helper()
	query.Sort, query.WithClicks = client.SortByClicks, true
	for range 100 {
		page, err := caller.List(t.Context(), query)
		must(t, err)
		if len(page.Links) > query.Limit {
			t.Fatalf("a page of %d has %d links", query.Limit, len(page.Links))
		}
		for _, link := range page.Links {
			named = append(named, fmt.Sprint(link.Slug, "=", *link.Clicks))
		}
		if page.NextCursor == nil {
			return named
		}
		query.Cursor = *page.NextCursor
	}
	t.Fatal("the list does not end")
	return nil
}

func table(t *testing.T, node *testcluster.Node, path string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(node.Do(testcluster.Request{Path: path, Token: admin}).Expect(t, http.StatusOK).Body)).ReadAll()
	must(t, err)
	return rows
}

// campaign makes six links, and visits them.
func campaign(t *testing.T, node *testcluster.Node) {
	for _, link := range []client.Create{
		{Slug: "shoes", Tags: []string{"Spring", "shop"}, Rules: []client.Rule{{If: client.Conditions{System: []string{"ios"}}, Destination: "https://apps.example/shoes"}}},
		{Slug: "idle", Tags: []string{"spring"}}, {Slug: "hats", Tags: []string{"spring"}}, {Slug: "jobs"}, {Slug: "socks", Tags: []string{"spring"}}, {Slug: "new"},
	} {
		link.Destination = "https://example.com/" + link.Slug
		node.Create(admin, link)
	}
	visitAs(node, "/shoes?utm_campaign=Spring&utm_medium=mail", 4, "Referer", "https://www.news.example/a")
	visitAs(node, "/shoes?utm_campaign=Spring", 3, "User-Agent", iPhone)
	visitAs(node, "/shoes", 2, "User-Agent", "Googlebot/2.1")
	visitAs(node, "/hats?utm_campaign==1%2B1", 2, "Referer", "https://news.example/b")
	visitAs(node, "/socks", 2)
	visitAs(node, "/jobs", 10)
	awaitClicks(t, "jobs", 10, node)
	awaitClicks(t, "socks", 2, node)
	awaitClicks(t, "hats", 2, node)
	awaitClicks(t, "shoes", 7, node)
}

// Every answer must be the same whether it is read for the request, surveyed link by link, or surveyed by a walk.
func TestReportsOverManyLinks(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	for name, limits := range map[string]report.Limits{"read": {}, "surveyed": {Summed: 100, Ranked: 1}, "walked": {Summed: 1, Ranked: 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := testcluster.New(t, 1)
			node := cluster.Nodes[0]
			node.ReportLimits = limits
			cluster.Restart()
			campaign(t, node)

			spring := client.OverviewQuery{Tags: []string{"SPRING"}}
			got := awaitOverview(t, node, spring, 11)
			expect(t, "links, bots and visitors", []any{got.LinkCount, got.Bots, *got.Visitors, got.AsOf.IsZero()}, fmt.Sprintf("[4 2 2 %t]", name != "walked"))
			expect(t, "most clicked", leaders(got.Links), "[shoes=7 hats=2 socks=2]")
			expect(t, "campaigns", got.Campaigns, "[{spring 7} {=1+1 2}]")
			expect(t, "mediums", got.Mediums, "[{mail 4}]")
			expect(t, "referrers", got.Referrers, "[{news.example 6} {(direct) 5}]")
			expect(t, "destinations", got.Destinations,
				"[{https://example.com/shoes 4} {https://apps.example/shoes 3} {https://example.com/hats 2} {https://example.com/socks 2}]")

			spring.Filter = map[string]string{"referrer": "https://WWW.News.example/", "browser": "firefox"}
			got = awaitOverview(t, node, spring, 6)
			expect(t, "filtered", []any{leaders(got.Links), got.Campaigns, got.Visitors, got.TotalClicks}, "[[shoes=4 hats=2] [{spring 4} {=1+1 2}] <nil> 11]")
			spring.Filter = map[string]string{"referrer": "(direct)", "destination": "https://apps.example/shoes"}
			expect(t, "systems", awaitOverview(t, node, spring, 3).Systems, "[{iOS 3}]")

			hourAgo := client.StatsQuery{From: time.Now().Add(-time.Hour).Format(time.RFC3339)}
			got = awaitOverview(t, node, client.OverviewQuery{StatsQuery: hourAgo, Limit: 2}, 21)
			expect(t, "everything", []any{got.LinkCount, leaders(got.Links), got.Previous.Clicks, got.Previous.To.Equal(got.From)}, "[6 [jobs=10 shoes=7] 0 true]")
			got = awaitOverview(t, node, client.OverviewQuery{StatsQuery: client.StatsQuery{From: time.Now().Add(time.Hour).Format(time.RFC3339), To: time.Now().Add(4 * time.Hour).Format(time.RFC3339)}}, 0)
			expect(t, "a later range", []any{got.Links, got.Previous.Clicks, *got.Visitors}, "[[] 21 0]")

			for limit := 1; limit <= 7; limit++ {
				expect(t, fmt.Sprint("pages of ", limit), listByClicks(t, node.Admin(), client.ListQuery{Limit: limit}), "[jobs=10 shoes=7 hats=2 socks=2 new=0 idle=0]")
			}
			expect(t, "a search", listByClicks(t, node.Admin(), client.ListQuery{Text: "s", Tags: []string{"spring"}, Limit: 3}), "[shoes=7 hats=2 socks=2 idle=0]")

			key, err := node.Admin().CreateKey(t.Context(), "stranger")
			must(t, err)
			for _, slug := range []string{"own", "own2"} {
				node.Create(key.Token, client.Create{Slug: slug, Destination: "https://example.com/", Tags: []string{"spring"}})
			}
			got, err = node.Client(key.Token).Overview(t.Context(), client.OverviewQuery{Tags: []string{"SPRING"}})
			expect(t, "a stranger's overview", []any{got.LinkCount, got.Clicks, got.Links, got.Referrers, err}, "[2 0 [] [] <nil>]")
			expect(t, "a stranger's list", listByClicks(t, node.Client(key.Token), client.ListQuery{Limit: 9}), "[own2=0 own=0]")

			must(t, node.Admin().Delete(t.Context(), "jobs"))
			expect(t, "after a delete", listByClicks(t, node.Admin(), client.ListQuery{Limit: 9})[0], "shoes=7")
		})
	}
}

func TestVisitsTablesAndUnknownSlugs(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	node := testcluster.Start(t, 1).Nodes[0]
	visitAs(node, "/shoez", 3)
	visitAs(node, "/shoes+", 1) // a preview, which is no miss
	visitAs(node, "/=cmd:x", 2)
	visitAs(node, "/a%1B%5B2J", 1)
	visitAs(node, "/apple-touch-icon-152.png", 1)
	visitAs(node, "/wp-login.php", 5, "User-Agent", "Googlebot/2.1")
	campaign(t, node)
	api := node.Admin()

	t.Run("visits", func(t *testing.T) {
		for _, limit := range []int{1, 2, 4, 9, 100} {
			rows, query := map[string]int{}, client.VisitQuery{Limit: limit}
			for more := true; more; {
				page, err := api.Visits(t.Context(), "shoes", query)
				must(t, err)
				for _, v := range page.Visits {
					rows[strings.TrimSpace(fmt.Sprintln(v.Slug, v.Bot, v.Detailed, v.Browser, v.Referrer, v.Campaign, v.Medium, v.Destination))]++
				}
				if more = page.NextCursor != nil; more {
					query.Cursor = *page.NextCursor
				}
			}
			expect(t, fmt.Sprint("pages of ", limit), rows, "map[shoes false true Firefox news.example spring mail https://example.com/shoes:4 "+
				"shoes false true Safari  spring  https://apps.example/shoes:3 shoes true false:2]")
		}
		for want, query := range map[int]client.VisitQuery{
			7: {NoBots: true}, 3: {StatsQuery: client.StatsQuery{Filter: map[string]string{"device": "mobile"}}}, 0: {StatsQuery: client.StatsQuery{To: "2020-01-01"}},
		} {
			if page, err := api.Visits(t.Context(), "shoes", query); err != nil || len(page.Visits) != want || page.NextCursor != nil {
				t.Errorf("%+v gives %d visits, want %d, %v", query, len(page.Visits), want, err)
			}
		}
	})
	t.Run("the list has clicks only when asked", func(t *testing.T) {
		plain, err := api.List(t.Context(), client.ListQuery{Limit: 3})
		must(t, err)
		counted, err := api.List(t.Context(), client.ListQuery{Limit: 3, WithClicks: true})
		must(t, err)
		expect(t, "clicks", []any{plain.Links[2].Clicks, *counted.Links[0].Clicks, *counted.Links[2].Clicks}, "[<nil> 0 10]")
	})
	t.Run("a formula stays text", func(t *testing.T) {
		for path, want := range map[string]string{
			"/api/v1/stats?format=csv": "'=1+1", "/api/v1/links/hats/stats?format=CSV": "'=1+1",
			"/api/v1/links/hats/visits?format=csv": "'=1+1", "/api/v1/unknown-slugs?format=csv": "'=cmd:x",
		} {
			cells := slices.Concat(table(t, node, path)...)
			if !slices.Contains(cells, want) || slices.ContainsFunc(cells, func(cell string) bool { return strings.HasPrefix(cell, "=") }) {
				t.Errorf("%s has the cells %q", path, cells)
			}
		}
		expect(t, "the total", table(t, node, "/api/v1/stats?format=csv&tag=spring")[1][2:], "[11 2 2]")
	})
	t.Run("unknown slugs", func(t *testing.T) {
		unknown, err := api.UnknownSlugs(t.Context(), client.StatsQuery{})
		expect(t, "of all time", []any{unknown, err}, "[{6 6 [{ shoez 3} { =cmd:x 2}]} <nil>]")
		unknown, err = api.UnknownSlugs(t.Context(), client.StatsQuery{To: "2020-01-01"})
		expect(t, "long ago", []any{unknown, err}, "[{0 0 []} <nil>]")
	})
	t.Run("bad input", func(t *testing.T) {
		for path, cause := range map[string]string{
			"links?sort=title": "use created or clicks", "links?withClicks=maybe": "true or false", "links?sort=clicks&cursor=abc": "cursor",
			"links?sort=clicks&limit=0": "limit", "links/hats/visits?cursor=1-x": "cursor", "links/hats/visits?limit=10001": "1 to 10000",
			"stats?format=xls": "json or csv", "stats?referrer=(other)": "many values", "stats?from=soon": "from", "stats?limit=101": "1 to 100",
		} {
			node.Do(testcluster.Request{Path: "/api/v1/" + path, Token: admin}).Expect(t, http.StatusBadRequest, cause)
		}
	})
	t.Run("a domain has its own clicks and unknown slugs", func(t *testing.T) {
		node.Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/domains", Token: admin, Body: `{"host":"brand.example"}`}).Expect(t, http.StatusCreated)
		node.Create(admin, client.Create{Domain: "brand.example", Slug: "hats", Destination: "https://example.com/brand", ForwardPath: true})
		visitAs(node, "/typo", 1, "Host", "brand.example")
		visitAs(node, "/hats/red", 5, "Host", "brand.example")
		got := awaitOverview(t, node, client.OverviewQuery{Domain: "Brand.example"}, 5)
		expect(t, "the domain", []any{got.LinkCount, got.Links[0].Domain, got.Destinations}, "[1 brand.example [{https://example.com/brand 5}]]")
		awaitOverview(t, node, client.OverviewQuery{Domain: "default"}, 21)
		page, err := api.OnDomain("brand.example").Visits(t.Context(), "hats", client.VisitQuery{})
		expect(t, "its visits", []any{len(page.Visits), err}, "[5 <nil>]")
		unknown, err := api.UnknownSlugs(t.Context(), client.StatsQuery{})
		expect(t, "unknown slugs", []any{unknown.Slugs, err}, "[[{ shoez 3} { =cmd:x 2} {brand.example typo 1}] <nil>]")
		must(t, api.OnDomain("brand.example").Delete(t.Context(), "hats"))
	})
	t.Run("a team sees its own", func(t *testing.T) {
		tokens := map[string]string{}
		for _, team := range []string{"shop", "staff"} {
			_, err := api.CreateTeam(t.Context(), team)
			must(t, err)
			key, err := api.IssueKey(t.Context(), client.NewKey{Name: team, Team: team, Role: client.Viewer})
			must(t, err)
			tokens[team] = key.Token
		}
		node.Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/bulk", Token: admin, Body: `{"slugs":["hats","shoes"],"set":{"team":"shop"}}`}).Expect(t, http.StatusOK)
		viewer := node.Client(tokens["shop"])
		overview, err := viewer.Overview(t.Context(), client.OverviewQuery{})
		expect(t, "the viewer's overview", []any{overview.Clicks, err}, "[9 <nil>]")
		expect(t, "the admin's", leaders(awaitOverview(t, node, client.OverviewQuery{Team: "Shop"}, 9).Links), "[shoes=7 hats=2]")
		top, err := viewer.Top(t.Context(), "hour", 1)
		expect(t, "top links", []any{leaders(top.Links), err}, "[[shoes=7] <nil>]")
		expect(t, "the list", listByClicks(t, viewer, client.ListQuery{Limit: 9}), "[shoes=7 hats=2]")
		for _, path := range []string{"stats?team=shop", "top?team=shop", "links?sort=clicks&team=shop", "links/hats/visits", "unknown-slugs"} {
			node.Do(testcluster.Request{Path: "/api/v1/" + path, Token: tokens["staff"]}).Expect(t, http.StatusForbidden)
		}
	})
	t.Run("a link takes its clicks along, and names its earlier destinations", func(t *testing.T) {
		node.Do(testcluster.Request{
			Method: http.MethodPatch, Path: "/api/v1/links/jobs", Token: admin, Body: `{"tags":["spring"],"destination":"https://example.com/careers"}`,
		}).Expect(t, http.StatusOK)
		visitAs(node, "/jobs", 1)
		awaitOverview(t, node, client.OverviewQuery{Tags: []string{"spring"}}, 22)
		expect(t, "destinations", awaitClicks(t, "jobs", 11, node).Destinations, "[{https://example.com/jobs 10} {https://example.com/careers 1}]")
		must(t, api.Purge(t.Context(), "jobs"))
		awaitOverview(t, node, client.OverviewQuery{}, 11)
	})
}
