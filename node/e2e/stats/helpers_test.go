package stats_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const (
	admin   = testcluster.AdminToken
	firefox = "Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
)

func create(node *testcluster.Node, slugs ...string) {
	for _, slug := range slugs {
		node.Create(admin, client.Create{Destination: "https://example.com/" + slug, Slug: slug})
	}
}

// click visits a slug as a browser, spread over the nodes, and fails the test unless each is redirected.
func click(t *testing.T, slug string, count int, nodes ...*testcluster.Node) {
	// One attempt each: a visit that was sent twice would rightly count twice.
	client := &fasthttp.Client{Name: firefox, MaxIdemponentCallAttempts: 1}
	defer client.CloseIdleConnections()
	var failed atomic.Bool
	testcluster.Parallel(count, 8, func(i int) {
		request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
		defer fasthttp.ReleaseRequest(request)
		defer fasthttp.ReleaseResponse(response)
		request.SetRequestURI(nodes[i%len(nodes)].URL + "/" + slug)
		if err := client.Do(request, response); (err != nil || response.StatusCode() != http.StatusFound) && !failed.Swap(true) {
			t.Errorf("a visit got %d, %v", response.StatusCode(), err)
		}
	})
}

func getStats(node *testcluster.Node, slug, query string) (stats client.Stats, err error) {
	err = node.Admin().Call(context.Background(), http.MethodGet, client.LinkPath(slug)+"/stats?"+query, nil, &stats)
	return stats, err
}

// awaitClicks waits until each node gives the count, and fails at once if one gives more.
func awaitClicks(t *testing.T, slug string, want uint64, nodes ...*testcluster.Node) (stats client.Stats) {
	t.Helper()
	for _, node := range nodes {
		testcluster.Eventually(t, func() (err error) {
			if stats, err = getStats(node, slug, ""); err != nil || stats.Clicks < want {
				return fmt.Errorf("%s counts %d of %d clicks, %w", node.Name, stats.Clicks, want, err)
			}
			return nil
		})
		if stats.Clicks > want {
			t.Fatalf("%s counts %d clicks, and there were %d", node.Name, stats.Clicks, want)
		}
	}
	return stats
}
