package stats_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

// setClocks returns once the nodes go by the new time.
func setClocks(t *testing.T, text string, nodes ...*testcluster.Node) {
	t.Helper()
	to, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	for _, node := range nodes {
		node.Clock.Advance(to.Sub(node.Clock.Now()))
	}
	for _, node := range nodes {
		testcluster.Eventually(t, func() error {
			if top, _ := getTop(t, node, "hour"); !top.Since.Equal(to.Add(-time.Hour).Truncate(clicks.Resolution)) {
				return fmt.Errorf("%s begins the last hour at %v", node.Name, top.Since)
			}
			return nil
		})
	}
}

func TestDaysAndTopLinksFollowAChangeOfClocks(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for several flushes")
	}
	t.Parallel()
	cluster := testcluster.Start(t, 3)
	nodes, first := cluster.Nodes, cluster.Nodes[0]
	create(first, "sale")
	// Berlin's clocks go back from 03:00 to 02:00 on 26 October 2031, a day of 25 hours.
	for i, at := range []string{
		"2031-10-25T23:50:00+02:00", "2031-10-26T02:20:00+02:00", "2031-10-26T02:20:00+01:00", "2031-10-26T23:50:00+01:00", "2031-10-27T00:01:00+01:00",
	} {
		setClocks(t, at, nodes...)
		click(t, "sale", 1<<i, nodes...)
	}
	for query, want := range map[string]string{
		"from=2031-10-25&to=2031-10-27&tz=Europe/Berlin":                           "10-25T00:00+02:00=1 10-26T00:00+02:00=14 10-27T00:00+01:00=16",
		"from=2031-10-25&to=2031-10-27":                                            "10-25T00:00Z=1 10-26T00:00Z=30 10-27T00:00Z=0",
		"from=2031-10-26T01:00&to=2031-10-26T04:00&tz=Europe/Berlin&interval=hour": "10-26T01:00+02:00=0 10-26T02:00+02:00=2 10-26T02:00+01:00=4 10-26T03:00+01:00=0",
	} {
		testcluster.Eventually(t, func() error {
			stats, err := getStats(first, "sale", query)
			var points []string
			for _, point := range stats.Series {
				points = append(points, fmt.Sprintf("%s=%d", point.Start.Format("01-02T15:04Z07:00"), point.Clicks))
			}
			if got := strings.Join(points, " "); got != want {
				return fmt.Errorf("%s: got %s, want %s; %w", query, got, want, err)
			}
			return nil
		})
	}

	t.Log("a day is 24 hours whatever the clocks do, stretched back to a quarter hour")
	for _, step := range [][2]string{
		{"2031-10-27T01:28:00+01:00", "sale=30"}, {"2031-10-27T01:30:00+01:00", "sale=28"},
		{"2031-10-28T00:13:00+01:00", "sale=16"}, {"2031-10-28T00:15:00+01:00", ""},
	} {
		setClocks(t, step[0], nodes...)
		if _, got := getTop(t, first, "day"); got != step[1] {
			t.Errorf("at %s the top links are %q, want %q", step[0], got, step[1])
		}
	}
}

func TestANodeWhoseClockIsAYearAheadCountsByTheMajoritys(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for several flushes")
	}
	t.Parallel()
	cluster := testcluster.New(t, 3)
	right, wrong := cluster.Nodes[0], cluster.Nodes[1]
	wrong.Clock.Advance(365 * 24 * time.Hour)
	cluster.Restart()
	wrong.WaitLog(0, "this node's clock differs from the majority's")
	wrong.Do(testcluster.Request{Path: "/metrics", Token: admin}).Expect(t, http.StatusOK, "slugring_clock_error_seconds 3.153")
	right.Do(testcluster.Request{Path: "/metrics", Token: admin}).Expect(t, http.StatusOK, "slugring_clock_error_seconds 0\n")

	create(right, "sale")
	click(t, "sale", 40, wrong)
	awaitClicks(t, "sale", 40, cluster.Nodes...)
	for _, node := range cluster.Nodes {
		if _, got := getTop(t, node, "hour"); got != "sale=40" {
			t.Errorf("%s has the top links %q", node.Name, got)
		}
	}
}

func getTop(t *testing.T, node *testcluster.Node, window string) (top client.Top, links string) {
	t.Helper()
	node.Do(testcluster.Request{Path: "/api/v1/top?window=" + window, Token: admin}).Expect(t, http.StatusOK).Decode(t, &top)
	for _, link := range top.Links {
		links += fmt.Sprintf(" %s=%d", link.Slug, link.Clicks)
	}
	return top, strings.TrimSpace(links)
}
