package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/slugring/slugring/node/internal/api"
)

type clusterCommands struct {
	Status clusterStatusCommand `cmd:"" help:"Show each node's state, and what to do if something is wrong."`
	Remove clusterRemoveCommand `cmd:"" help:"Drain a live node, or write off a dead one."`
}

func (*clusterCommands) Help() string {
	return `These commands need the admin token. Examples:

    slugring cluster status --token-file slugring-data/admin-token
    slugring cluster remove node4 --token-file slugring-data/admin-token`
}

type clusterRemoveCommand struct {
	Name string `arg:"" help:"The node's name, as cluster status shows it."`
	Connection
}

func (r *clusterRemoveCommand) Run(c *console) error {
	if err := r.client().RemoveNode(c.ctx, r.Name); err != nil {
		return err
	}
	return c.printDone(r.JSON, map[string]string{"removing": r.Name}, fmt.Sprintf(
		"Removing %s. If it is running, it exits once its links are copied. Follow it with `slugring cluster status`.", r.Name))
}

type clusterStatusCommand struct{ Connection }

func (s *clusterStatusCommand) Run(c *console) error {
	cluster, err := s.client().Cluster(c.ctx)
	if err != nil {
		return err
	}
	if s.JSON {
		return c.printJSON(cluster)
	}
	if len(cluster.Nodes) > 0 {
		phase := "changing"
		if cluster.Stable {
			phase = "stable"
		}
		fmt.Fprintf(c.stdout, "Cluster %s, roster %d, %s. Copies of each link: %d.\n\n",
			cluster.ID, cluster.Roster, phase, min(cluster.Replicas, len(cluster.Nodes)))
		if err := c.printTable(nodeRows(cluster.Nodes)); err != nil {
			return err
		}
	}
	for _, line := range advice(cluster) {
		fmt.Fprintf(c.stdout, "\n%s\n", line)
	}
	return nil
}

func nodeRows(nodes []api.Node) [][]string {
	rows := [][]string{{"NAME", "STATE", "ZONE", "ADDRESS", "SHARE", "LINKS", "FREE DISK", "TRANSFER"}}
	for _, node := range nodes {
		state, links, free, transfer := node.State+", down", "?", "?", "-"
		if node.Alive {
			state, links, free = node.State+", up", humanize.Comma(int64(node.Links)), humanize.IBytes(node.FreeBytes)
		}
		if t := node.Transfer; t != nil {
			transfer = fmt.Sprintf("%d%% (%d of %d partitions)", 100*t.Copied/max(1, t.Total), t.Copied, t.Total)
		}
		rows = append(rows, []string{
			node.Name, state, cmp.Or(node.Zone, "-"), cmp.Or(node.Address, "-"),
			fmt.Sprintf("%.0f%%", 100*node.Share), links, free, transfer,
		})
	}
	return rows
}

// advice says what is wrong, the worst first, each with its next step.
func advice(cluster api.Cluster) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if cluster.Waiting != "" {
		add("This node is not a member yet: %s.\nCheck its --join, --bootstrap-expect and --cluster-secret.", strings.TrimSuffix(cluster.Waiting, "."))
	}
	if cluster.UnavailablePartitions > 0 {
		add("%d of %d partitions have no majority, so their links cannot be created or changed.\n"+
			"Start the nodes that are down. If their disks are lost, start a new cluster and fill it with `slugring restore`.",
			cluster.UnavailablePartitions, cluster.Partitions)
	}
	for _, node := range cluster.Nodes {
		switch {
		case !node.Alive && node.State == "member" && cluster.UnavailablePartitions == 0:
			add("%[1]s is down. Start it again; with an empty data directory it replaces itself.\n"+
				"If it is gone for good: slugring cluster remove %[1]s", node.Name)
		case !node.Alive && node.State == "joining":
			add("%s went down while joining. Start it again, or wait for the cluster to give the change up.", node.Name)
		case node.DiskLow:
			add("%s is low on disk and refuses writes. Free some space, or add a node with `slugring serve --join`.", node.Name)
		}
	}
	switch {
	case len(cluster.Nodes) == 0:
	case !cluster.Stable:
		add("Links are being copied for a change of the roster. Keep the nodes running until it is stable.")
	case len(cluster.Nodes) < 3:
		add("With fewer than three nodes, the loss of one stops writes. Add nodes with `slugring serve --cluster-secret-file FILE --join ADDR`.")
	}
	return lines
}
