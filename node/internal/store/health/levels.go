package health

import (
	"fmt"

	"github.com/slugring/slugring/node/client"
)

// levelFindings reports who keeps the cluster below the highest level that one of its nodes supports.
// An upgrade is meant to pass through these states, so they are notices.
func levelFindings(cluster client.Cluster) (found []client.Finding) {
	highest := 0
	for _, node := range cluster.Nodes {
		highest = max(highest, node.Level)
	}
	if cluster.Level >= highest {
		return nil
	}
	report := func(holdsBack func(client.Node) bool, f client.Finding) {
		if f.Nodes = names(cluster.Nodes, holdsBack); f.Nodes != nil {
			f.Severity, f.Count, f.Total = client.Notice, cluster.Level, highest
			f.Text = fmt.Sprintf("The cluster is at level %d of %d. ", cluster.Level, highest) + fmt.Sprintf(f.Text, list(f.Nodes))
			found = append(found, f)
		}
	}
	report(func(node client.Node) bool { return node.Alive && node.Level < highest }, client.Finding{
		Code: "upgrade_unfinished", Text: "An older release runs on %s.",
		Advice: "Upgrade one node at a time. Until the last is upgraded, any node can go back.",
	})
	report(func(node client.Node) bool { return node.HoldLevel > 0 && node.HoldLevel < highest }, client.Finding{
		Code: "level_held", Text: "It is held there by --hold-level on %s.",
		Advice: "Restart without that flag once no node will need to go back.",
	})
	report(func(node client.Node) bool { return !node.Alive }, client.Finding{
		Code: "level_waits", Text: "It cannot rise without an answer from %s.",
		Advice: "Start each node that is down with the new release, or remove it.",
	})
	return found
}
