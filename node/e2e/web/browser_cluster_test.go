package web_test

import (
	"net/http"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// clusterFindings gives the page made-up statuses. The judge's own tests cover which status a cluster gets.
func (s scene) clusterFindings(t *testing.T) {
	b, front := s.homePage(t)
	b.signIn(testcluster.AdminToken)
	show := func(health string) {
		front.answer("GET /api/v1/cluster", http.StatusOK, "application/json", `{"replicas": 3, "partitions": 4096, "nodes": [
			{"name": "n1", "state": "member", "alive": true, "share": 1, "links": 20000, "diskLow": true, "self": true},
			{"name": "n2", "state": "member", "alive": true, "share": 1, "links": 5000, "catchingUp": true},
			{"name": "n3", "state": "member", "share": 1, "address": "10.0.0.3:7946"}], "health": `+health+"}")
		b.open(front.URL + "/app/cluster")
	}
	show(`{"verdict": "critical", "findings": [
		{"code": "writes_refused", "nodes": ["n1"], "count": 4096, "total": 4096},
		{"code": "node_down_needed", "nodes": ["n3"], "address": "10.0.0.3:7946"},
		{"code": "catching_up", "nodes": ["n2"], "count": 15000},
		{"code": "of_a_later_release", "text": "Something new.", "advice": "Do this."}]}`)
	b.see(".health.bad h2", "Writes are failing")
	b.see(".findings li:not(:first-child)",
		"n3 (10.0.0.3:7946) is down, and can be neither replaced nor safely removed now. Start it again with its data.",
		"n2 is still copying what it missed (links lacking: about 15,000). Do not stop another node yet.",
		"Something new. Do this.")
	b.see(".node .badge", "This node", "Disk low", "Catching up", "Down")
	b.checkLayout("cluster-findings")

	b.see(".backups p", "No node takes scheduled backups. Start the nodes with --backup-to and a folder or an S3 bucket.")

	show(`{"verdict": "warning", "findings": [{"code": "backup_failing", "nodes": ["n2"]}]}, "backups": {
		"to": "s3://backups/links", "everySeconds": 86400, "keep": 14, "failing": true,
		"last": {"file": "s3://backups/links/slugring-4f1c9ab24f1c9ab2-20300130T000004Z.backup", "node": "n1",
			"beganAt": "2030-01-30T00:00:04Z", "seconds": 2.5, "bytes": 1500000, "links": 20000},
		"lastFailure": {"node": "n2", "at": "2030-01-31T00:00:07Z", "error": "S3 answered <b>AccessDenied</b>: Access Denied."}}`)
	b.see(".health.warning h2", "Backups are failing")
	b.see(".backups .badge.bad", "Failing")
	b.see(".backups .reason", "S3 answered <b>AccessDenied</b>: Access Denied.")
	b.see(".backups .pair:nth-child(n+2):nth-child(-n+3) dd", "20,000", "1.5 MB")
	b.checkLayout("cluster-backups")

	show("null")
	b.see(".health.warning h2", "No verdict from this node")

	// The verdict goes with the node, and comes back with it.
	mend := front.answer("GET /api/v1/cluster", http.StatusBadGateway, "text/html", "")
	b.see(".health.bad h2", "The cluster’s state is unknown")
	mend()
	b.see(".health.good h2", "Running on one node")
	b.count(".stale", 0)
}
