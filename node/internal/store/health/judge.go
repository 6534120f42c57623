// Package health gathers the state of a cluster and judges it, for the API, the
// command line and the log alike. It imports only api and kv.
package health

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slugring/slugring/node/client"
)

// Judge returns what is wrong with a cluster, each finding with its next step.
func Judge(cluster client.Cluster) client.Health {
	found := slices.Concat(admissionFindings(cluster), outageFindings(cluster), nodeFindings(cluster), rosterFindings(cluster),
		levelFindings(cluster), backupFindings(cluster.Backups), settingFindings(cluster.Nodes))
	judged := client.Health{Verdict: client.Healthy, Findings: append([]client.Finding{}, found...)}
	worstFirst := []client.Severity{client.Critical, client.Warning, client.Notice}
	slices.SortStableFunc(judged.Findings, func(a, b client.Finding) int {
		return slices.Index(worstFirst, a.Severity) - slices.Index(worstFirst, b.Severity)
	})
	if len(found) > 0 && judged.Findings[0].Severity != client.Notice {
		judged.Verdict = judged.Findings[0].Severity
	}
	return judged
}

func admissionFindings(cluster client.Cluster) []client.Finding {
	if cluster.Waiting == "" {
		return nil
	}
	return []client.Finding{{
		Code: "not_member", Severity: client.Warning, Reason: cluster.Waiting,
		Text:   fmt.Sprintf("This node is not a member yet: %s.", strings.TrimSuffix(cluster.Waiting, ".")),
		Advice: "Check its --join, --bootstrap-expect and --cluster-secret.",
	}}
}

// outageFindings reports the requests that fail now.
func outageFindings(cluster client.Cluster) (found []client.Finding) {
	if other := cluster.OtherCluster; other != "" {
		found = append(found, client.Finding{Code: "other_cluster", Severity: client.Critical, Reason: other, Text: other})
	}
	down := names(cluster.Nodes, func(node client.Node) bool { return !node.Alive })
	if count := cluster.UnavailablePartitions; count > 0 {
		found = append(found, client.Finding{
			Code: "no_majority", Severity: client.Critical, Nodes: down, Count: count, Total: cluster.Partitions,
			Text: fmt.Sprintf("%d of %d partitions have no majority, so their links cannot be created or changed, and some may not redirect.",
				count, cluster.Partitions),
			Advice: "Start the nodes that are down. If their disks are lost, `slugring cluster remove " + strings.Join(down, " ") + "` says what writing them off would cost.",
		})
	}
	if count := unwritable(cluster); count > cluster.UnavailablePartitions {
		low := names(cluster.Nodes, isLow)
		advice := "Free some space on " + list(low)
		if len(down) > 0 {
			advice += ", or start " + list(down)
		}
		found = append(found, client.Finding{
			Code: "writes_refused", Severity: client.Critical, Nodes: low, Count: count, Total: cluster.Partitions,
			Text: fmt.Sprintf("Writes fail in %d of %d partitions: too few of their replicas are up and have free disk. Redirects go on.",
				count, cluster.Partitions),
			Advice: advice + ".",
		})
	}
	return found
}

// unwritable counts the partitions that take no writes. A first-release node does
// not report them, but where every node holds everything, the nodes' states tell.
func unwritable(cluster client.Cluster) int {
	writers := names(cluster.Nodes, func(node client.Node) bool { return node.Alive && !node.DiskLow })
	if cluster.Stable && len(cluster.Nodes) <= cluster.Replicas && 2*len(writers) <= len(cluster.Nodes) {
		return cluster.Partitions
	}
	return cluster.UnwritablePartitions
}

// rosterFindings reports a change that is running, or a roster too small to survive a failure.
func rosterFindings(cluster client.Cluster) []client.Finding {
	const addNodes = "Add nodes with `slugring serve --cluster-secret-file FILE --join ADDR`."
	switch size := len(cluster.Nodes); {
	case size == 0:
	case !cluster.Stable:
		return []client.Finding{{
			Code: "roster_changing", Severity: client.Warning,
			Text: "Links are being copied for a change of the roster.", Advice: "Keep the nodes running until it is stable.",
		}}
	case size == 1:
		return []client.Finding{{
			Code: "single_node", Severity: client.Notice,
			Text: "One node holds the only copy of each link. With fewer than three nodes, the loss of one stops writes.", Advice: addNodes,
		}}
	case cluster.Replicas < 3:
		return []client.Finding{{
			Code: "few_replicas", Severity: client.Notice, Count: cluster.Replicas,
			Text:   fmt.Sprintf("The cluster has --replicas %d, so the loss of one node stops the writes of its links.", cluster.Replicas),
			Advice: "To change that: slugring cluster change --replicas 3",
		}}
	case size == 2:
		return []client.Finding{{
			Code: "two_nodes", Severity: client.Warning,
			Text: "With fewer than three nodes, the loss of one stops writes.", Advice: addNodes,
		}}
	}
	return nil
}

func names(nodes []client.Node, matches func(client.Node) bool) (matching []string) {
	for _, node := range nodes {
		if matches(node) {
			matching = append(matching, node.Name)
		}
	}
	return matching
}

func list(names []string) string { return strings.Join(names, ", ") }
