package history_test

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

var (
	benchLinks = flag.Int("links", 1_000_000, "the links of BenchmarkTeamPage")
	benchNodes = flag.Int("nodes", 3, "the nodes of each benchmark")
)

// fill makes links of a usual size in parallel batches.
func fill(b *testing.B, c *testcluster.Cluster, links int, team, tag func(i int) string) {
	const size = client.MaxBatchLinks
	testcluster.Parallel((links+size-1)/size, 3, func(part int) {
		addMany(b, c.Nodes[part%len(c.Nodes)], admin, min(size, links-part*size), func(i int) client.Create {
			i += part * size
			return client.Create{
				Destination: fmt.Sprintf("https://example.com/articles/%d/a-title-of-usual-length?utm_source=newsletter", i),
				Title:       fmt.Sprint("Article ", i), Tags: []string{tag(i)}, Team: team(i),
			}
		})
	})
	if b.Failed() {
		b.FailNow()
	}
}

// BenchmarkTeamPage asks for the first 50 links of teams that each have a hundredth of all links, and of one that has the oldest 100.
func BenchmarkTeamPage(b *testing.B) {
	const teams = 100
	c := testcluster.StartProcesses(b, *benchNodes)
	n, keys := c.Nodes[0], make([]string, teams)
	var memberships []client.Membership
	for i := range keys {
		keys[i] = newTeam(b, n, fmt.Sprint("team", i))
		memberships = append(memberships, client.Membership{Name: fmt.Sprint("team", i), Role: client.Viewer})
	}
	small, session := newTeam(b, n, "small"), n.NewUser(client.NewUser{Email: "analyst@corp.test"}, memberships[:10]...)
	fill(b, c, *benchLinks, func(i int) string {
		if i < 100 {
			return "small"
		}
		return fmt.Sprint("team", i%teams)
	}, func(i int) string { return fmt.Sprint("tag", i/teams%10) })

	for _, query := range []struct {
		name string
		ask  request
		item string
		want int
	}{
		{"all links", request{Path: "/api/v1/links", Token: admin}, `"shortUrl"`, 50},
		{"a team", request{Path: "/api/v1/links", Token: keys[7]}, `"shortUrl"`, 50},
		{"a team of old links", request{Path: "/api/v1/links", Token: small}, `"shortUrl"`, 50},
		{"a team's tag", request{Path: "/api/v1/links?tag=tag3", Token: keys[7]}, `"shortUrl"`, 50},
		{"a user in ten teams", request{Path: "/api/v1/links", Session: session}, `"shortUrl"`, 50},
		{"a team's tags, completed", request{Path: "/api/v1/tags?prefix=t&counts=false", Token: keys[7]}, `"tag"`, 10},
		{"a team's tags, counted", request{Path: "/api/v1/tags", Token: keys[7]}, `"tag"`, 10},
	} {
		b.Run(query.name, func(b *testing.B) {
			var got answer
			for b.Loop() {
				got = n.Do(query.ask).Expect(b, http.StatusOK)
			}
			expectEqual(b, strings.Count(got.Body, query.item), query.want)
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/op")
		})
	}
}

// BenchmarkRetag gives 10,000 links of a team another tag in one call. Each run adds a revision to their histories.
func BenchmarkRetag(b *testing.B) {
	const links = 10_000
	c := testcluster.StartProcesses(b, *benchNodes)
	key := c.Nodes[0].Client(newTeam(b, c.Nodes[0], "red"))
	fill(b, c, links, func(int) string { return "red" }, func(int) string { return "tag0" })
	for run := 0; b.Loop(); run++ {
		from, to := fmt.Sprint("tag", run), fmt.Sprint("tag", run+1)
		result, err := key.Bulk(b.Context(), client.Bulk{Filter: &client.BulkFilter{Tag: from}, RemoveTags: []string{from}, AddTags: []string{to}})
		must(b, err)
		expectEqual(b, result.Changed, links)
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/op")
}
