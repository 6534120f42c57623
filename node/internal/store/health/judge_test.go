package health

import (
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/internal/api"
)

func threeNodes() api.Cluster {
	cluster := api.Cluster{Stable: true, Replicas: 3, Partitions: 64}
	for _, name := range []string{"n1", "n2", "n3"} {
		cluster.Nodes = append(cluster.Nodes, api.Node{
			Name: name, Address: name + ":7946", State: "member", Alive: true, Share: 1, Links: 20_000,
			Settings: &api.NodeSettings{SlugLength: 7},
		})
	}
	return cluster
}

func TestJudge(t *testing.T) {
	for _, c := range []struct {
		name    string
		change  func(c *api.Cluster)
		verdict api.Severity
		codes   string
		says    string
	}{
		{"all is well", func(*api.Cluster) {}, api.Healthy, "", ""},
		{"alone", func(c *api.Cluster) { c.Nodes = c.Nodes[:1] }, api.Healthy, "single_node", "only copy"},
		{"two left", func(c *api.Cluster) { c.Nodes = c.Nodes[:2] }, api.Warning, "two_nodes", "loss of one stops writes"},
		{"one copy", func(c *api.Cluster) { c.Replicas = 1 }, api.Healthy, "few_replicas", "--replicas 1"},
		{"waiting", func(c *api.Cluster) { *c = api.Cluster{Waiting: "n2 to answer"} }, api.Warning, "not_member", "n2 to answer"},
		{"another cluster", func(c *api.Cluster) { c.OtherCluster = "n9 is in cluster 9ab2" }, api.Critical, "other_cluster", "9ab2"},
		{"one down", func(c *api.Cluster) { c.Nodes[2].Alive = false }, api.Warning, "node_down", "n3:7946"},
		{"two down", func(c *api.Cluster) {
			c.Nodes[1].Alive, c.Nodes[2].Alive, c.Nodes[0].CatchingUp = false, false, true
			c.UnavailablePartitions, c.UnwritablePartitions = 64, 64
		}, api.Critical, "no_majority node_down_needed node_down_needed", "64 of 64"},
		{"returned", func(c *api.Cluster) { c.Nodes[2].CatchingUp, c.Nodes[2].Links = true, 5000 }, api.Warning, "catching_up", "about 15,000 links"},
		{"one low", func(c *api.Cluster) { c.Nodes[0].DiskLow = true }, api.Warning, "disk_low", "n1 is low"},
		{"one down and one low, as a first-release node reports it", func(c *api.Cluster) {
			c.Nodes[0].DiskLow, c.Nodes[2].Alive = true, false
		}, api.Critical, "writes_refused disk_low node_down_needed", "space on n1, or start n3"},
		{"two of four low", func(c *api.Cluster) {
			c.Nodes = append(c.Nodes, api.Node{Name: "n4", State: "member", Alive: true, DiskLow: true})
			c.Nodes[0].DiskLow, c.UnwritablePartitions = true, 30
		}, api.Critical, "writes_refused disk_low disk_low", "30 of 64"},
		{"down during a change", func(c *api.Cluster) { c.Stable, c.Nodes[2].Alive = false, false }, api.Warning, "node_down_needed roster_changing", "once the roster is stable"},
		{"being written off", func(c *api.Cluster) {
			c.Stable, c.Nodes[2].Alive, c.Nodes[2].State = false, false, "leaving"
		}, api.Warning, "roster_changing leaver_down", "written off"},
		{"joiner down", func(c *api.Cluster) {
			c.Stable, c.Nodes[2].Alive, c.Nodes[2].State = false, false, "joining"
		}, api.Warning, "joiner_down roster_changing", "give the change up"},
		{"another base URL", func(c *api.Cluster) { c.Nodes[1].Settings.BaseURL = "https://s.example/%s" }, api.Warning, "setting_differs", "n1 has none, n2 has https://s.example/%s,"},
		{"a node that reports no settings", func(c *api.Cluster) { c.Nodes[1].Settings = nil }, api.Healthy, "", ""},
		{"anonymous", func(c *api.Cluster) { c.Nodes[1].Settings.AnonymousPublic = true }, api.Healthy, "anonymous_creates", "reach n2 can"},
	} {
		cluster := threeNodes()
		c.change(&cluster)
		judged := Judge(cluster)
		var codes []string
		var words string
		for _, finding := range judged.Findings {
			codes, words = append(codes, finding.Code), words+finding.Text+" "+finding.Advice+"\n"
		}
		if judged.Verdict != c.verdict || strings.Join(codes, " ") != c.codes || !strings.Contains(words, c.says) {
			t.Errorf("%s: got %s, %v:\n%swant %s, [%s], %q", c.name, judged.Verdict, codes, words, c.verdict, c.codes, c.says)
		}
		if strings.Contains(words, "cluster remove") != slices.Contains(codes, "node_down") {
			t.Errorf("%s: wrong advice on removal:\n%s", c.name, words)
		}
	}
}
