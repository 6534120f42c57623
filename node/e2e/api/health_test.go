package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// awaitHealth waits until a node finds exactly these codes, in order.
func awaitHealth(t *testing.T, n *node, verdict client.Severity, codes ...string) (findings []client.Finding) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		cluster, err := n.Admin().Cluster(t.Context())
		if err != nil {
			return err
		}
		findings = cluster.Health.Findings
		if cluster.Health.Verdict != verdict || !slices.EqualFunc(findings, codes, func(f client.Finding, code string) bool { return f.Code == code }) {
			return fmt.Errorf("%s finds %+v, want %s and %v", n.Name, *cluster.Health, verdict, codes)
		}
		return nil
	})
	return findings
}

func TestHealthFollowsTheCluster(t *testing.T) {
	parallelUnlessShort(t)
	c := testcluster.Start(t, 3)
	asked, odd, lost := c.Nodes[0], c.Nodes[1], c.Nodes[2]
	awaitHealth(t, asked, client.Healthy)

	flags := odd.Flags
	logStart := restartWith(odd, "--base-url=s.example.com", "--slug-length=9")
	found := awaitHealth(t, asked, client.Warning, "setting_differs", "setting_differs", "anonymous_creates")
	if got := strings.Join(slices.Concat(found[0].Values, found[1].Values, found[2].Nodes), " "); got != " https://s.example.com  7 9 7 node2" {
		t.Errorf("the findings hold %q", got)
	}
	for _, warning := range []string{"differ in --base-url", "differ in --slug-length", "--no-anonymous"} {
		odd.WaitLog(logStart, warning)
	}

	// A full node cannot fetch what it has missed. Without this link, only the nodes' own writes would decide whether it has.
	odd.Stop()
	asked.Create(testcluster.AdminToken, client.Create{Destination: "https://example.com/missed"})
	odd.Flags = slices.Concat(flags, []string{"--min-free-disk=1EiB"})
	odd.Start()
	lost.Stop()
	found = awaitHealth(t, asked, client.Critical, "writes_refused", "disk_low", "catching_up", "node_down_needed")
	if found[3].Address != lost.GossipAddr {
		t.Errorf("the node that is down has the address %q, want %s", found[3].Address, lost.GossipAddr)
	}
}
