package scale_test

import (
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestGrowingAndShrinkingUnderLoad(t *testing.T) {
	cluster := testcluster.StartProcesses(t, 1)
	first := cluster.Nodes[0]
	users := startLoad(t, first)
	users.await(3000)

	const recordsPerLink = 2 // the link, and the idempotency key that the client sends
	// step makes a change, and holds the records that moved against the copies that had to.
	step := func(name string, copiesPerLink float64, change func() []*testcluster.Node) {
		before := received(t, first)
		users.aim(change()...)
		ideal := copiesPerLink * recordsPerLink * float64(len(users.made()))
		moved := 0.0
		for node, records := range received(t, first) {
			moved += float64(records - before[node])
		}
		t.Logf("%s: %.0f records moved, %.2f of the ideal for the %d links at its end", name, moved, moved/ideal, len(users.made()))
		if moved == 0 || moved > 1.2*ideal {
			t.Errorf("%s moved too much, or nothing", name)
		}
		users.await(300)
	}
	addTwo := func() []*testcluster.Node {
		cluster.NewNode()
		cluster.NewNode()
		cluster.Restart()
		return cluster.Nodes
	}
	step("1 to 3", 2, addTwo)
	step("3 to 5", 2*3.0/5, addTwo)
	step("5 to 4", 3.0/5, func() []*testcluster.Node {
		users.aim(cluster.Nodes[:4]...)
		leaver := cluster.Nodes[4]
		if err := cluster.Nodes[2].Admin().RemoveNode(t.Context(), leaver.Name); err != nil {
			t.Fatal(err)
		}
		if err := leaver.Wait(); err != nil {
			t.Fatalf("the drained node ended with: %v", err)
		}
		cluster.WaitStable()
		return cluster.Nodes[:4]
	})
	users.stop()

	links := users.made()
	status := awaitCopies(t, first.Admin(), len(links))
	for _, node := range status.Nodes {
		ratio := float64(node.Links) / (3 * float64(len(links)) / 4)
		if t.Logf("%s holds %.3f of the mean", node.Name, ratio); len(status.Nodes) != 4 || ratio > 1.15 {
			t.Errorf("uneven: %+v", status.Nodes)
		}
	}
	wantAll(t, links, cluster.Nodes[:4])
}

func TestWipingEachNodeInTurnLosesNothing(t *testing.T) {
	cluster := testcluster.StartProcesses(t, 3, "--partitions=256")
	nodes := cluster.Nodes
	users := startLoad(t, nodes...)
	for i, node := range nodes {
		users.await(200)
		users.aim(nodes[(i+1)%3], nodes[(i+2)%3])
		node.Kill()
		node.Wipe()
		node.Start() // no command, and no wait but for /readyz
		users.aim(nodes...)
	}
	users.stop()
	awaitCopies(t, nodes[0].Admin(), len(users.made()))
	wantAll(t, users.made(), nodes)
}

func received(t *testing.T, node *testcluster.Node) map[string]uint64 {
	status, err := node.Admin().Cluster(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	records := map[string]uint64{}
	for _, member := range status.Nodes {
		records[member.Name] = member.RecordsReceived
	}
	return records
}

// wantAll reads each link through a majority, past every cache.
func wantAll(t *testing.T, links []client.Link, nodes []*testcluster.Node) {
	testcluster.Parallel(len(links), 8, func(i int) {
		var stored client.Link
		nodes[i%len(nodes)].Do(testcluster.Request{Path: "/api/v1/links/" + links[i].Slug}).Decode(t, &stored)
		if stored.Destination != links[i].Destination {
			t.Errorf("%s leads to %q; want %s", links[i].Slug, stored.Destination, links[i].Destination)
		}
	})
}
