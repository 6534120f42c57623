package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/store/health"
)

type clusterCommands struct {
	Status clusterStatusCommand `cmd:"" help:"Show each node's state, and what to do if something is wrong."`
	Remove clusterRemoveCommand `cmd:"" help:"Drain live nodes, or write off dead ones."`
	Change clusterChangeCommand `cmd:"" help:"Move nodes to other zones, or change the number of replicas."`
}

func (*clusterCommands) Help() string {
	return `These commands need the admin token. Examples:

    slugring cluster status --token-file slugring-data/admin-token
    slugring cluster remove node4 --token-file slugring-data/admin-token
    slugring cluster change --replicas 5 --zone node4=eu --token-file slugring-data/admin-token`
}

type clusterRemoveCommand struct {
	Names []string `arg:"" name:"name" help:"The nodes' names, as cluster status shows them."`
	Force bool     `env:"-" help:"Write off dead nodes even where a majority is gone. Stop them first. Without it, the command says which writes may be lost."`
	Connection
}

// removalReport is what a removal prints with --json.
type removalReport struct {
	Removing string       `json:"removing"`
	Forced   bool         `json:"forced,omitempty"`
	Loss     *client.Loss `json:"loss,omitempty"`
}

func (r *clusterRemoveCommand) Run(c *console) (err error) {
	names := strings.FieldsFunc(strings.Join(r.Names, ","), func(c rune) bool { return c == ',' || c == ' ' })
	var removing client.Removing
	if len(names) == 1 && !r.Force {
		err = r.client().RemoveNode(c.ctx, names[0]) // the first release has only this route
	} else {
		removing, err = r.client().RemoveNodes(c.ctx, client.Removal{Names: names, Force: r.Force})
	}
	if err != nil {
		return err
	}
	listed := strings.Join(names, ", ")
	if r.JSON {
		return c.printJSON(removalReport{listed, removing.Forced, removing.Loss})
	}
	if removing.Loss == nil {
		_, err = fmt.Fprintf(c.stdout, "Removing %s. A node that is running exits once its links are copied. Follow it with `slugring cluster status`.\n", listed)
		return err
	}
	_, err = fmt.Fprintf(c.stdout, "Wrote off %s by force.\n\n%s\n\nKeep those nodes stopped: until one meets a member, it can acknowledge writes that are then lost. "+
		"If a disk turns up, `slugring restore DIR --merge` adds the links that are missing.\nFollow the copying with `slugring cluster status`.\n",
		strings.Join(removing.Loss.Names, ", "), removing.Loss.Text)
	return err
}

type clusterChangeCommand struct {
	Zone     map[string]string `env:"-" mapsep:"," placeholder:"NAME=ZONE" help:"Move a member to a zone, or with NAME= to none. May be repeated."`
	Replicas *int              `env:"-" placeholder:"N" help:"Copies of each link, 1 to 9."`
	Connection
}

func (cmd *clusterChangeCommand) Run(c *console) error {
	change := client.ClusterChange{Zones: cmd.Zone, Replicas: cmd.Replicas}
	if len(change.Zones) == 0 && change.Replicas == nil {
		return errors.New("nothing to change; give --zone NAME=ZONE or --replicas N")
	}
	if err := cmd.client().ChangeCluster(c.ctx, change); err != nil {
		return err
	}
	if cmd.JSON {
		return c.printJSON(change)
	}
	_, err := fmt.Fprintln(c.stdout, "Links are being copied for the change. Follow it with `slugring cluster status`.")
	return err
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
	c.printBackups(cluster.Backups)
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
