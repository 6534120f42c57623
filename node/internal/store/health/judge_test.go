package health

import (
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
)

func threeNodes() client.Cluster {
	cluster := client.Cluster{Stable: true, Replicas: 3, Partitions: 64}
	for _, name := range []string{"n1", "n2", "n3"} {
		cluster.Nodes = append(cluster.Nodes, client.Node{
			Name: name, Address: name + ":7946", State: "member", Alive: true, Share: 1, Links: 20_000,
			Settings: &client.NodeSettings{SlugLength: 7},
		})
	}
	return cluster
}

func TestJudge(t *testing.T) {
	for _, c := range []struct {
		name    string
		change  func(c *client.Cluster)
		verdict client.Severity
		codes   string
		says    string
	}{
		{"all is well", func(*client.Cluster) {}, client.Healthy, "", ""},
		{"a backup failed once", func(c *client.Cluster) {
			c.Backups = &client.Backups{Last: &client.ScheduledBackup{}, LastFailure: &client.BackupFailure{}}
		}, client.Healthy, "", ""},
		{"backups fail", func(c *client.Cluster) {
			c.Backups = &client.Backups{Failing: true, Overdue: true, LastFailure: &client.BackupFailure{Node: "n2", Error: "disk full"}}
		}, client.Warning, "backup_failing", "failed on n2: disk full."},
		{"backups have stopped", func(c *client.Cluster) {
			c.Backups = &client.Backups{Overdue: true, Last: &client.ScheduledBackup{}}
		}, client.Warning, "backup_overdue", "no scheduled backup since"},
		{"only one node takes backups", func(c *client.Cluster) { c.Nodes[0].Settings.BackupSchedule = "b every 1d keeping 14" }, client.Healthy, "", ""},
		{"alone", func(c *client.Cluster) { c.Nodes = c.Nodes[:1] }, client.Healthy, "single_node", "only copy"},
		{"two left", func(c *client.Cluster) { c.Nodes = c.Nodes[:2] }, client.Warning, "two_nodes", "loss of one stops writes"},
		{"one copy", func(c *client.Cluster) { c.Replicas = 1 }, client.Healthy, "few_replicas", "--replicas 1"},
		{"waiting", func(c *client.Cluster) { *c = client.Cluster{Waiting: "n2 to answer"} }, client.Warning, "not_member", "n2 to answer"},
		{"another cluster", func(c *client.Cluster) { c.OtherCluster = "n9 is in cluster 9ab2" }, client.Critical, "other_cluster", "9ab2"},
		{"one down", func(c *client.Cluster) { c.Nodes[2].Alive = false }, client.Warning, "node_down", "n3:7946"},
		{"two down", func(c *client.Cluster) {
			c.Nodes[1].Alive, c.Nodes[2].Alive, c.Nodes[0].CatchingUp = false, false, true
			c.UnavailablePartitions, c.UnwritablePartitions = 64, 64
		}, client.Critical, "no_majority node_down_needed node_down_needed", "64 of 64"},
		{"returned", func(c *client.Cluster) { c.Nodes[2].CatchingUp, c.Nodes[2].Links = true, 5000 }, client.Warning, "catching_up", "about 15,000 links"},
		{"one low", func(c *client.Cluster) { c.Nodes[0].DiskLow = true }, client.Warning, "disk_low", "n1 is low"},
		{"one down and one low, as a first-release node reports it", func(c *client.Cluster) {
			c.Nodes[0].DiskLow, c.Nodes[2].Alive = true, false
		}, client.Critical, "writes_refused disk_low node_down_needed", "space on n1, or start n3"},
		{"two of four low", func(c *client.Cluster) {
			c.Nodes = append(c.Nodes, client.Node{Name: "n4", State: "member", Alive: true, DiskLow: true})
			c.Nodes[0].DiskLow, c.UnwritablePartitions = true, 30
		}, client.Critical, "writes_refused disk_low disk_low", "30 of 64"},
		{"half upgraded", func(c *client.Cluster) {
			c.Level, c.Nodes[0].Level, c.Nodes[1].Level, c.Nodes[2].Level = 1, 2, 1, 1
		}, client.Healthy, "upgrade_unfinished", "older release runs on n2, n3"},
		{"held", func(c *client.Cluster) {
			c.Level, c.Nodes[0].Level, c.Nodes[1].Level, c.Nodes[2].Level, c.Nodes[1].HoldLevel = 1, 2, 2, 2, 1
		}, client.Healthy, "level_held", "--hold-level on n2"},
		{"held too late", func(c *client.Cluster) {
			c.Level, c.Nodes[0].Level, c.Nodes[1].Level, c.Nodes[2].Level, c.Nodes[1].HoldLevel = 2, 2, 2, 2, 1
		}, client.Healthy, "", ""},
		{"upgraded with one down", func(c *client.Cluster) {
			c.Level, c.Nodes[0].Level, c.Nodes[1].Level, c.Nodes[2].Alive = 1, 2, 2, false
		}, client.Warning, "node_down level_waits", "without an answer from n3"},
		{"down during a change", func(c *client.Cluster) { c.Stable, c.Nodes[2].Alive = false, false }, client.Warning, "node_down_needed roster_changing", "once the roster is stable"},
		{"being written off", func(c *client.Cluster) {
			c.Stable, c.Nodes[2].Alive, c.Nodes[2].State = false, false, "leaving"
		}, client.Warning, "roster_changing leaver_down", "written off"},
		{"joiner down", func(c *client.Cluster) {
			c.Stable, c.Nodes[2].Alive, c.Nodes[2].State = false, false, "joining"
		}, client.Warning, "joiner_down roster_changing", "give the change up"},
		{"another base URL", func(c *client.Cluster) { c.Nodes[1].Settings.BaseURL = "https://s.example/%s" }, client.Warning, "setting_differs", "n1 has none, n2 has https://s.example/%s,"},
		{"a node that reports no settings", func(c *client.Cluster) { c.Nodes[1].Settings = nil }, client.Healthy, "", ""},
		{"anonymous", func(c *client.Cluster) { c.Nodes[1].Settings.AnonymousPublic = true }, client.Healthy, "anonymous_creates", "reach n2 can"},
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
		if strings.Contains(words, "cluster remove") != (slices.Contains(codes, "node_down") || slices.Contains(codes, "no_majority")) {
			t.Errorf("%s: wrong advice on removal:\n%s", c.name, words)
		}
	}
}
