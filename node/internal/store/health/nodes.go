package health

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/slugring/slugring/node/client"
)

func isLow(node client.Node) bool { return node.DiskLow }

func nodeFindings(cluster client.Cluster) (found []client.Finding) {
	for _, node := range cluster.Nodes {
		if !node.Alive {
			found = append(found, down(cluster, node))
		}
		if node.DiskLow {
			found = append(found, client.Finding{
				Code: "disk_low", Severity: client.Warning, Nodes: []string{node.Name},
				Text:   node.Name + " is low on disk and refuses writes.",
				Advice: "Free some space, or add a node with `slugring serve --join`.",
			})
		}
		// Without a majority no node can catch up, and a joiner's progress is that of the roster change.
		if node.CatchingUp && node.State == "member" && cluster.UnavailablePartitions == 0 {
			found = append(found, catchingUp(cluster, node))
		}
	}
	return found
}

func down(cluster client.Cluster, node client.Node) client.Finding {
	f := client.Finding{Severity: client.Warning, Nodes: []string{node.Name}, Address: node.Address, Text: node.Name + " is down."}
	if node.Address != "" {
		f.Text += " Its address was " + node.Address + "."
	}
	switch {
	case node.State == "joining":
		f.Code, f.Advice = "joiner_down", "It was joining. Start it again, or wait for the cluster to give the change up."
	case cluster.UnavailablePartitions > 0:
		f.Code, f.Advice = "node_down_needed", "Start it again with its data directory: without a majority it cannot be replaced, and only --force removes it."
	case node.State == "leaving":
		f.Code, f.Severity, f.Advice = "leaver_down", client.Notice, "It is being written off, and its links are copied from their other replicas."
	case !cluster.Stable:
		f.Code, f.Advice = "node_down_needed", "Start it again. It can be replaced or removed only once the roster is stable."
	case slices.ContainsFunc(cluster.Nodes, isLow):
		f.Code, f.Advice = "node_down_needed", "Start it again. Before you replace or remove it, free some space on the nodes that are low on disk."
	default:
		f.Code = "node_down"
		f.Advice = "Start it again; with an empty data directory it replaces itself.\nIf it is gone for good: slugring cluster remove " + node.Name
	}
	return f
}

func catchingUp(cluster client.Cluster, node client.Node) client.Finding {
	f := client.Finding{
		Code: "catching_up", Severity: client.Warning, Nodes: []string{node.Name}, Count: lacking(cluster, node),
		Text:   node.Name + " is catching up on the writes that it missed.",
		Advice: "Wait for that before you stop another node.",
	}
	if f.Count > 0 {
		f.Text += fmt.Sprintf(" It lacks about %s links.", humanize.Comma(int64(f.Count)))
	}
	return f
}

// lacking estimates how many links a node has yet to copy, from the links and shares of those that are up to date.
func lacking(cluster client.Cluster, behind client.Node) int {
	var links, shares float64
	for _, node := range cluster.Nodes {
		if node.Alive && !node.CatchingUp {
			links, shares = links+float64(node.Links), shares+node.Share
		}
	}
	if shares == 0 || !cluster.Stable { // during a change, a share is that of the roster to come
		return 0
	}
	return max(0, int(math.Round(links/shares*behind.Share))-int(behind.Links))
}
