package api_test

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/link"
)

// pipelined is how many visits are sent at once, so that system calls are not all that is measured.
const pipelined = 16

// visitor returns a function that has a node in this process redirect a browser
// pipelined times, over a socket, and that itself allocates nothing.
func visitor(t testing.TB, n *node, path string) func() {
	visits := bytes.Repeat([]byte("GET "+path+" HTTP/1.1\r\nHost: short.test\r\nReferer: https://news.example/item?id=1\r\n"+
		"User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0\r\n\r\n"), pipelined)
	conn := dial(t, n)
	must(t, conn.SetDeadline(time.Time{}))
	return func() {
		if _, err := conn.Write(visits); err != nil {
			t.Fatal(err)
		}
		for answered := 0; answered < pipelined; {
			line, err := conn.answers.ReadSlice('\n')
			switch {
			case err != nil || bytes.HasPrefix(line, []byte("HTTP/")) && !bytes.HasPrefix(line, []byte("HTTP/1.1 30")):
				t.Fatalf("got %q, %v; want a redirect", line, err)
			case string(line) == "\r\n":
				answered++
			}
		}
	}
}

// It is not parallel, since allocations are counted for the whole process.
func TestACachedRedirectAllocatesNothing(t *testing.T) {
	n := oneNode(t)
	_, err := n.Admin().Block(t.Context(), "blocked.example")
	must(t, err)
	for query, create := range map[string]client.Create{
		"":                 {Slug: "plain"},
		"?utm_source=mail": {Slug: "options", RedirectStatus: 301, ForwardQuery: true, ExpiresAt: "2999-01-01"},
		"?src=qr":          {Slug: "메뉴"},
	} {
		create.Destination = target
		visit, visits := visitor(t, n, link.Name{Slug: n.Create(admin, create).Slug}.ShortURL("")+query), uint64(0)
		// The node's background work can spoil a count, but cannot make one too low.
		testcluster.Within(t, 10*time.Second, func() error {
			if allocations := testing.AllocsPerRun(200, func() { visit(); visits += pipelined }); allocations > 0 {
				return fmt.Errorf("%d visits to /%s allocate %v times", pipelined, create.Slug, allocations)
			}
			return nil
		})
		defer testcluster.Eventually(t, func() error {
			var stats client.Stats
			n.Do(request{Path: client.LinkPath(create.Slug) + "/stats", Token: admin}).Decode(t, &stats)
			if stats.Clicks != visits {
				return fmt.Errorf("%d of the %d visits to /%s were counted", stats.Clicks, visits, create.Slug)
			}
			return nil
		})
	}
}

// BenchmarkCachedRedirect includes parsing, routing, metrics and click counting.
func BenchmarkCachedRedirect(b *testing.B) {
	n := oneNode(b)
	visit := visitor(b, n, "/"+n.Create("", client.Create{Destination: target}).Slug)
	visit()
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i%pipelined == 0 {
			visit()
		}
	}
}

var (
	listLinks = flag.Int("list-links", 1_000_000, "the larger size of BenchmarkFirstPage")
	listNodes = flag.Int("list-nodes", 3, "the nodes of BenchmarkFirstPage")
)

// BenchmarkFirstPage asks for 50 links at a tenth of -list-links, and again at all of
// them. Filling the nodes, which are processes, takes minutes: pass -timeout 30m.
func BenchmarkFirstPage(b *testing.B) {
	c := testcluster.StartProcesses(b, *listNodes)
	key, filled := newKey(b, c.Nodes[0], "team"), 0
	for _, size := range []int{*listLinks / 10, *listLinks} {
		fill(b, c, key, filled, size)
		filled = size
		for _, query := range []struct {
			name, token, parameters string
			links                   int
		}{
			{"list", admin, "", 50},
			{"list of a key", key, "", 50},
			{"tag", admin, "tag=tag7", 50},
			{"common word", admin, "q=newsletter", 50},
			// The most work that one call does: it stops at its bound, with a cursor.
			{"absent word", admin, "q=nowhere", 0},
		} {
			b.Run(fmt.Sprint(size, " links/", query.name), func(b *testing.B) {
				var got answer
				for b.Loop() {
					got = c.Nodes[0].Do(request{Path: linksPath + "?" + query.parameters, Token: query.token}).Expect(b, http.StatusOK)
				}
				if links := strings.Count(got.Body, `"shortUrl"`); links != query.links {
					b.Fatalf("the page has %d links, want %d", links, query.links)
				}
				b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/op")
			})
		}
	}
}

// fill makes the links numbered from first up to end, each with a title and one of ten tags.
func fill(b *testing.B, c *testcluster.Cluster, token string, first, end int) {
	testcluster.Parallel((end-first+client.MaxBatchLinks-1)/client.MaxBatchLinks, len(c.Nodes), func(part int) {
		var batch client.Batch
		for i := first + part*client.MaxBatchLinks; i < end && len(batch.Links) < client.MaxBatchLinks; i++ {
			batch.Links = append(batch.Links, client.BatchLink{Create: client.Create{
				Destination: fmt.Sprintf("https://example.com/articles/%d/a-title-of-usual-length?utm_source=newsletter", i),
				Title:       fmt.Sprint("Article ", i), Tags: []string{fmt.Sprint("tag", i%10)},
			}})
		}
		// A busy machine may time a write out, and the count must not fall short.
		for len(batch.Links) > 0 && !b.Failed() {
			var done client.BatchResults
			if err := c.Nodes[part%len(c.Nodes)].Client(token).Call(b.Context(), http.MethodPost, "/api/v1/batch", batch, &done); err != nil {
				b.Error(err)
			}
			var again []client.BatchLink
			for i, result := range done.Results {
				if result.Status == http.StatusServiceUnavailable {
					again = append(again, batch.Links[i])
				} else if result.Status != http.StatusCreated {
					b.Errorf("a link was refused: %+v", result)
					return
				}
			}
			batch.Links = again
		}
	})
	if b.Failed() {
		b.FailNow()
	}
}
