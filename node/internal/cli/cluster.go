package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/store/health"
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
	if cluster.Health == nil {
		cluster.Health = new(health.Judge(cluster)) // a first-release node gives only the facts
	}
	if s.JSON {
		return c.printJSON(cluster)
	}
	if len(cluster.Nodes) > 0 {
		phase := "changing"
		if cluster.Stable {
			phase = "stable"
		}
		fmt.Fprintf(c.stdout, "Cluster %s, level %d, roster %d, %s. Copies of each link: %d.\n\n",
			cluster.ID, max(1, cluster.Level), cluster.Roster, phase, min(cluster.Replicas, len(cluster.Nodes)))
		if err := c.printTable(nodeRows(cluster.Nodes)); err != nil {
			return err
		}
	}
	c.printHealth(*cluster.Health)
	return nil
}

func nodeRows(nodes []client.Node) [][]string {
	rows := [][]string{{"NAME", "STATE", "ZONE", "ADDRESS", "SHARE", "LINKS", "FREE DISK", "TRANSFER", "LEVEL", "VERSION"}}
	for _, node := range nodes {
		state, links, free, transfer := node.State+", down", "?", "?", "-"
		if node.Alive {
			state, links, free = node.State+", up", humanize.Comma(int64(node.Links)), humanize.IBytes(node.FreeBytes)
		}
		if node.CatchingUp {
			transfer = "catching up"
		}
		if t := node.Transfer; t != nil {
			transfer = fmt.Sprintf("%d%% (%d of %d partitions)", 100*t.Copied/max(1, t.Total), t.Copied, t.Total)
		}
		rows = append(rows, []string{
			node.Name, state, cmp.Or(node.Zone, "-"), cmp.Or(node.Address, "-"),
			fmt.Sprintf("%.0f%%", 100*node.Share), links, free, transfer, levelOf(node), versionOf(node),
		})
	}
	return rows
}

func levelOf(node client.Node) string {
	switch {
	case node.Level == 0:
		return "?"
	case node.HoldLevel > 0:
		return fmt.Sprintf("%d, holds %d", node.Level, node.HoldLevel)
	}
	return fmt.Sprint(node.Level)
}

func versionOf(node client.Node) string {
	if node.Level == 1 {
		return cmp.Or(node.Version, "first release")
	}
	return cmp.Or(node.Version, "?")
}

func (c *console) printHealth(judged client.Health) {
	fmt.Fprintf(c.stdout, "\nHealth: %s.\n", judged.Verdict)
	for _, finding := range judged.Findings {
		fmt.Fprintf(c.stdout, "\n%s\n", strings.TrimSpace(finding.Text+"\n"+finding.Advice))
	}
}
