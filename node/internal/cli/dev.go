package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/server"
	"github.com/slugring/slugring/node/internal/server/heap"
)

const (
	maxDevNodes = 16
	loopback    = "127.0.0.1"
)

type devCommand struct {
	Nodes   int    `default:"3" help:"How many nodes to run."`
	Port    int    `default:"8080" help:"HTTP port of the first node; the others count up from it."`
	DataDir string `placeholder:"DIR" help:"Keep the cluster here (default: a temporary directory, removed at the end)."`
	server.Settings
}

func (*devCommand) Help() string {
	return `Every port is on 127.0.0.1. Examples:

    slugring dev
    slugring dev --nodes 5 --port 9000 --data-dir ./dev-data`
}

func (d *devCommand) Run(c *console) (err error) {
	if d.Nodes < 1 || d.Nodes > maxDevNodes {
		return fmt.Errorf("--nodes is %d; use 1 to %d", d.Nodes, maxDevNodes)
	}
	if last := math.MaxUint16 - d.Nodes + 1; d.Port < 1 || d.Port > last {
		return fmt.Errorf("--port is %d; use 1 to %d", d.Port, last)
	}
	dir := d.DataDir
	if dir == "" {
		if dir, err = os.MkdirTemp("", "slugring-dev-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	}
	go heap.Pace(c.ctx)
	nodes, err := d.start(c, dir)
	defer func() { err = errors.Join(err, stopAll(nodes)) }()
	if err != nil {
		return err
	}
	if members := nodes[0].Store().Metrics().Members; members > d.Nodes {
		return fmt.Errorf("the cluster in %s has %d members; pass --nodes %[2]d, or another --data-dir", dir, members)
	}
	ended := watch(c, nodes)
	for _, node := range nodes {
		select {
		case <-node.Ready():
		case end := <-ended:
			return fmt.Errorf("%s: %w", filepath.Join(dir, devName(end.node)), end.why)
		case <-c.ctx.Done():
			return nil
		}
	}
	d.printWelcome(c, nodes, dir)
	for {
		select {
		case end := <-ended:
			if !errors.Is(end.why, kv.ErrRemoved) {
				return end.why
			}
			_ = nodes[end.node].Stop() // stopAll reports it
		case <-c.ctx.Done():
			return nil
		}
	}
}

func devName(node int) string { return fmt.Sprint("node", node+1) }

func (d *devCommand) start(c *console, dir string) (nodes []*server.Node, err error) {
	config := server.Config{Settings: d.Settings, Cluster: server.ClusterConfig{
		ClusterSecret: rand.Text(), BootstrapExpect: d.Nodes, Advertise: loopback,
		GossipListen: loopback + ":0", PeerListen: loopback + ":0",
	}}
	for i := range d.Nodes {
		config.Cluster.Name = devName(i)
		config.DataDir = filepath.Join(dir, config.Cluster.Name)
		config.Listen = net.JoinHostPort(loopback, strconv.Itoa(d.Port+i))
		node, err := server.Start(config, c.stderr)
		if failure, ok := errors.AsType[*net.OpError](err); ok && fmt.Sprint(failure.Addr) == config.Listen {
			return nodes, fmt.Errorf("%w. Stop what holds that address, or choose others with --port", failure)
		} else if err != nil {
			return nodes, err
		}
		nodes = append(nodes, node)
		config.MetricsListen = "" // only one node can hold the address
		config.Cluster.Join = append(config.Cluster.Join, node.Store().GossipAddr())
	}
	return nodes, nil
}

type ending struct {
	node int
	why  error
}

// watch yields each node that cannot go on.
func watch(c *console, nodes []*server.Node) <-chan ending {
	ended := make(chan ending, len(nodes))
	for i, node := range nodes {
		go func() {
			select {
			case why := <-node.Ended():
				ended <- ending{i, why}
			case <-c.ctx.Done():
			}
		}()
	}
	return ended
}

func stopAll(nodes []*server.Node) error {
	errs := make([]error, len(nodes))
	var stopping sync.WaitGroup
	for i, node := range nodes {
		stopping.Go(func() { errs[i] = node.Stop() })
	}
	stopping.Wait()
	return errors.Join(errs...)
}

func (d *devCommand) printWelcome(c *console, nodes []*server.Node, dir string) {
	fmt.Fprint(c.stdout, "\nThe cluster is ready:\n\n")
	for i, node := range nodes {
		fmt.Fprintf(c.stdout, "    %s  %s\n", devName(i), node.URL())
	}
	first, last := nodes[0].URL(), nodes[len(nodes)-1].URL()
	tokenFile := cmp.Or(d.AdminTokenFile, filepath.Join(dir, devName(0), server.AdminTokenFile))
	token := "--token-file " + tokenFile
	if _, err := os.Stat(tokenFile); err != nil || d.AdminToken != "" {
		token = "--token TOKEN"
	}
	fmt.Fprintf(c.stdout, `
Make a link on one node, and follow it on another:

    curl %[1]s/api/v1/links -d destination=https://example.com/ -d slug=hello
    curl -i %[2]s/hello
    slugring cluster status --url %[1]s %[3]s

Press Ctrl-C to stop.
`, first, last, token)
}
