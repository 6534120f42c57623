package stats_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestAHundredThousandClicksAreCountedExactlyThroughRestartsAndRosterChanges(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Start(t, 3)
	a, b, c := cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
	create(a, "sale")
	click(t, "sale", 20_000, a, b, c)
	awaitClicks(t, "sale", 20_000, a, b, c)

	t.Log("all stop; the last has clicks and no majority to deliver them to")
	click(t, "sale", 19_000, a, b, c)
	a.Stop()
	b.Stop()
	click(t, "sale", 1000, c)
	c.Stop()
	cluster.Restart()
	awaitClicks(t, "sale", 40_000, a, b, c)

	t.Log("a node joins under load")
	var load sync.WaitGroup
	defer load.Wait()
	load.Go(func() { click(t, "sale", 30_000, a, b, c) })
	d := cluster.Add()
	load.Wait()
	awaitClicks(t, "sale", 70_000, a, b, c, d)

	t.Log("a node leaves under load, with clicks of its own still in memory")
	load.Go(func() { click(t, "sale", 29_000, b, c, d) })
	click(t, "sale", 1000, a)
	if err := b.Admin().RemoveNode(context.Background(), a.Name); err != nil {
		t.Fatal(err)
	}
	if err := a.Wait(); err != nil {
		t.Fatal(err)
	}
	load.Wait()
	awaitClicks(t, "sale", 100_000, b, c, d)

	var top client.Top
	err := d.Admin().Call(context.Background(), http.MethodGet, "/api/v1/top?window=hour", nil, &top)
	if err != nil || len(top.Links) != 1 || top.Links[0].Clicks != 100_000 {
		t.Errorf("the top links are %+v, %v", top, err)
	}
}

func TestAKillNeverMakesTheCountTooHigh(t *testing.T) {
	t.Parallel()
	cluster := testcluster.StartProcesses(t, 3, "--partitions=64")
	first := cluster.Nodes[0]
	create(first, "sale")
	var sent atomic.Uint64
	var counted uint64
	for range 2 {
		// The load runs until its nodes are dead, so the kills land in the middle of it.
		var load sync.WaitGroup
		for _, node := range cluster.Nodes {
			load.Go(func() {
				for range 100_000 {
					sent.Add(1)
					if _, err := node.Try(testcluster.Request{Path: "/sale", Header: map[string]string{"User-Agent": firefox}}); err != nil {
						return
					}
				}
			})
		}
		testcluster.Eventually(t, func() error {
			stats, err := getStats(first, "sale", "")
			if stats.Clicks <= counted {
				return fmt.Errorf("no new clicks are counted: %w", err)
			}
			return nil
		})
		for _, node := range cluster.Nodes {
			node.Kill()
		}
		load.Wait()
		cluster.Restart()
		for _, node := range cluster.Nodes {
			stats, err := getStats(node, "sale", "")
			if err != nil || stats.Clicks == 0 || stats.Clicks > sent.Load() {
				t.Fatalf("%s counts %d clicks of %d visits, %v", node.Name, stats.Clicks, sent.Load(), err)
			}
			counted = max(counted, stats.Clicks)
		}
	}
}

func TestTopLinksOutliveTheNodeThatServedThem(t *testing.T) {
	if testing.Short() {
		t.Skip("starts processes")
	}
	t.Parallel()
	cluster := testcluster.StartProcesses(t, 3, "--partitions=64")
	first, served := cluster.Nodes[0], cluster.Nodes[1]
	create(first, "sale")
	click(t, "sale", 40, served)
	awaitClicks(t, "sale", 40, first)
	served.Kill()
	if top, got := getTop(t, first, "day"); got != "sale=40" || !top.Partial {
		t.Errorf("with the node dead, the top links are %+v", top)
	}
	cluster.Restart()
	testcluster.Eventually(t, func() error {
		if top, got := getTop(t, served, "day"); got != "sale=40" || top.Partial {
			return fmt.Errorf("the top links are %+v", top)
		}
		return nil
	})
}
