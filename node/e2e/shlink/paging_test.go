package shlink_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/stats/report"
)

func TestPagingGivesEveryLinkOnce(t *testing.T) {
	t.Parallel()
	const count, size, clicked = 1100, 170, 275
	c := testcluster.New(t, 3)
	// Only this node has too many links to read their clicks for each page.
	surveying := c.Nodes[2]
	surveying.ReportLimits = report.Limits{Summed: 100, Ranked: 100}
	c.Restart()

	// Every order has long runs of ties.
	var rows, all []string
	for i := range count {
		all = append(all, fmt.Sprintf("s%04d", i))
		rows = append(rows, fmt.Sprintf(`{"slug":%q,"destination":"%s/%d","title":"t%d","tags":["tag%d"],"createdAt":"2020-01-0%d","clicks":%d}`,
			all[i], target, i%7, i%3, i%2, 1+i%5, max(0, clicked-i+9)/10))
	}
	for batch := range slices.Chunk(rows, 1000) {
		body := `{"import":true,"links":[` + strings.Join(batch, ",") + `]}`
		c.Nodes[0].Do(request{Method: http.MethodPost, Path: "/api/v1/batch", Token: admin, Body: body}).Expect(t, http.StatusOK)
	}

	walk := func(query string, nodes ...*node) (walked []string) {
		for page := range count/size + 2 {
			codes, total := list(t, nodes[page%len(nodes)], admin, fmt.Sprintf("%s&itemsPerPage=%d&page=%d", query, size, page+1))
			if total != count || len(codes) != min(size, max(0, count-page*size)) {
				t.Errorf("%s: page %d has %d links of %d", query, page+1, len(codes), total)
			}
			walked = append(walked, codes...)
		}
		if !slices.Equal(slices.Sorted(slices.Values(walked)), all) {
			t.Fatalf("%s does not give every link once", query)
		}
		return walked
	}
	for _, direction := range []string{"-ASC", "-DESC"} {
		for _, field := range []string{"dateCreated", "shortCode", "longUrl", "title"} {
			walk("orderBy="+field+direction, c.Nodes...)
		}
		for _, n := range []*node{c.Nodes[0], surveying} {
			walked := walk("orderBy=visits"+direction, n)
			if direction == "-ASC" {
				slices.Reverse(walked)
			}
			if top := slices.Sorted(slices.Values(walked[:clicked])); !slices.Equal(top, all[:clicked]) || walked[0] > all[9] {
				t.Errorf("by visits%s on %s, the most clicked are %v", direction, n.Name, walked[:clicked])
			}
		}
	}
	if whole, _ := list(t, c.Nodes[1], admin, "itemsPerPage=-1&orderBy=shortCode-ASC"); !slices.Equal(whole, all) {
		t.Errorf("the whole list has %d links", len(whole))
	}

	read := call(c.Nodes[0], admin, "GET /tags/stats?orderBy=tag-DESC").Expect(t, http.StatusOK, `[{"tag":"tag1","shortUrlsCount":550,"visitsSummary":{"total":1946,`)
	call(surveying, admin, "GET /tags/stats?orderBy=tag-DESC").Expect(t, http.StatusOK, read.Body)
	call(surveying, admin, "GET /tags?searchTerm=G1").Expect(t, http.StatusOK, `"data":["tag1"]`)
	call(surveying, admin, "GET /visits").Expect(t, http.StatusOK, call(c.Nodes[0], admin, "GET /visits").Body)
	call(surveying, admin, "GET /visits/non-orphan").Expect(t, http.StatusBadRequest, "at most 100 links")
}
