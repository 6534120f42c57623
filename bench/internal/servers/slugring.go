package servers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/bench/internal/cpus"
	"github.com/slugring/slugring/bench/internal/links"
)

// changeLimit is how long a change of the roster may take.
const changeLimit = 10 * time.Minute

// Cluster is slugring nodes on this machine.
type Cluster struct {
	*System
	lab    *Lab
	binary string
	env    []string
	dir    string
	cpus   cpus.Set
	flags  []string
	seeds  []string // the founders' gossip addresses; none for a node that runs alone
	named  int      // nodes so far, the removed too
}

// ClusterSpec says which cluster to start.
type ClusterSpec struct {
	Nodes, Links int
	CPUs         cpus.Set
	// ReadOnly promises to leave links and roster as they are, so that the data
	// set can be loaded once and used again.
	ReadOnly bool
	Flags    []string // for its nodes, before the user's
	Env      []string // for its nodes
	// FirstRelease runs that release in place of the lab's Binary. Its nodes do not get the user's flags.
	FirstRelease bool
	HTTPS        bool
}

// ClusterName is what reports call a cluster of that size.
func ClusterName(nodes int) string {
	if nodes == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", nodes)
}

// Cluster returns a running cluster that holds spec.Links links.
func (l *Lab) Cluster(ctx context.Context, spec ClusterSpec) (_ *Cluster, err error) {
	c := &Cluster{System: &System{Name: ClusterName(spec.Nodes)}, lab: l, cpus: spec.CPUs, env: spec.Env}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	dataSet := fmt.Sprintf("slugring-%d-nodes-%d-links", spec.Nodes, spec.Links)
	if spec.FirstRelease {
		c.Name, c.flags, dataSet = FirstRelease, spec.Flags, "first-release-"+dataSet
		c.binary, err = l.firstRelease(ctx)
	} else {
		c.flags = slices.Concat([]string{"--bootstrap-wait=0s"}, spec.Flags, l.Flags)
		c.binary, err = l.binary(ctx)
	}
	if err != nil {
		return nil, err
	}
	if c.scratch, err = l.scratchDir("slugring"); err != nil {
		return nil, err
	}
	if spec.HTTPS {
		if err := c.secure(); err != nil {
			return nil, err
		}
		c.flags = append(c.flags, "--tls-cert="+filepath.Join(c.scratch, certificateFile), "--tls-key="+filepath.Join(c.scratch, keyFile))
	}
	c.dir = filepath.Join(c.scratch, "data")
	if spec.ReadOnly {
		c.dir = filepath.Join(l.Kept, dataSet)
	}
	loaded, err := c.openDataSet(spec.Links)
	if err != nil {
		return nil, err
	}
	if spec.ReadOnly && !loaded {
		c.cpus = nil // load on every processor
	}
	if err := c.found(ctx, spec.Nodes); err != nil || loaded {
		return c, err
	}
	// An interrupted load is saved too, so that the next run goes on with it.
	if err := errors.Join(l.createMissing(ctx, c.System), c.Links.Save(filepath.Join(c.dir, "slugs"))); err != nil {
		return nil, err
	}
	c.AwaitQuiet(ctx, time.Duration(spec.Links)*100*time.Microsecond)
	if spec.ReadOnly {
		// Restarting makes the first use of a data set like every later one.
		c.Stop()
		for _, p := range c.Processes {
			p.cpus = spec.CPUs
		}
		err = c.restart(ctx)
	}
	return c, err
}

// openDataSet reads a data set and reports whether it was loaded to the end, or makes room for a new one.
func (c *Cluster) openDataSet(count int) (loaded bool, err error) {
	tokenPath := filepath.Join(c.dir, "token")
	if c.Links, err = links.Open(filepath.Join(c.dir, "slugs")); !errors.Is(err, fs.ErrNotExist) {
		token, tokenErr := os.ReadFile(tokenPath)
		c.Token = string(token)
		return c.Links.Complete(), errors.Join(err, tokenErr)
	}
	c.Links, c.Token = links.New(count), rand.Text()
	return false, errors.Join(os.RemoveAll(c.dir), os.MkdirAll(c.dir, 0o700), os.WriteFile(tokenPath, []byte(c.Token), 0o600))
}

func (c *Cluster) found(ctx context.Context, nodes int) error {
	gossip, err := c.lab.freeAddresses(nodes)
	if err != nil {
		return err
	}
	if nodes > 1 {
		c.seeds = gossip
	}
	for _, address := range gossip {
		if _, err := c.addNode(address, fmt.Sprintf("--bootstrap-expect=%d", nodes)); err != nil {
			return err
		}
	}
	return c.restart(ctx)
}

func (c *Cluster) restart(ctx context.Context) error {
	if err := c.Start(ctx); err != nil {
		return err
	}
	return c.AwaitWhole(ctx)
}

// Stop ends every node cleanly.
func (c *Cluster) Stop() {
	for _, p := range c.Processes {
		p.Stop()
	}
}

func (c *Cluster) addNode(gossip string, clusterFlags ...string) (*Process, error) {
	addresses, err := c.lab.freeAddresses(2)
	if err != nil {
		return nil, err
	}
	c.named++
	name := fmt.Sprintf("node%d", c.named)
	p := &Process{
		Name: name, URL: c.urlOf(addresses[0]), transport: c.transport, Dir: filepath.Join(c.dir, name), cpus: c.cpus,
		logPath: filepath.Join(c.scratch, name+".log"), readyPath: "/readyz",
		env: append([]string{"SLUGRING_ADMIN_TOKEN=" + c.Token}, c.env...),
	}
	p.command = []string{c.binary, "serve", "--name=" + name, "--data-dir=" + p.Dir, "--listen=" + addresses[0]}
	if c.seeds != nil {
		p.env = append(p.env, "SLUGRING_CLUSTER_SECRET="+c.Token)
		p.command = slices.Concat(p.command, clusterFlags, []string{
			"--gossip-listen=" + gossip, "--peer-listen=" + addresses[1], "--advertise=127.0.0.1",
			"--join=" + strings.Join(c.seeds, ","),
		})
	}
	p.command = slices.Concat(p.command, c.flags)
	c.Processes = append(c.Processes, p)
	return p, nil
}

// AwaitWhole waits until every node sees all the others, alive, in a stable roster.
func (c *Cluster) AwaitWhole(ctx context.Context) error {
	for _, p := range c.Processes {
		err := Retry(ctx, changeLimit, 100*time.Millisecond, func() error {
			return cmp.Or(c.Err(), c.clientOf(p.URL).whole(ctx, len(c.Processes)))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Join starts another node and waits until it has its share of the links.
func (c *Cluster) Join(ctx context.Context) error {
	gossip, err := c.lab.freeAddresses(1)
	if err != nil {
		return err
	}
	p, err := c.addNode(gossip[0])
	if err != nil {
		return err
	}
	if err := p.Start(); err != nil {
		return err
	}
	if err := c.AwaitWhole(ctx); err != nil {
		return err
	}
	return p.AwaitReady(ctx)
}

// Remove takes a node other than the first out of the roster, and deletes its data.
func (c *Cluster) Remove(ctx context.Context, node *Process) error {
	defer os.RemoveAll(node.Dir)
	defer node.Stop()
	c.Processes = slices.DeleteFunc(slices.Clone(c.Processes), func(p *Process) bool { return p == node })
	if _, err := c.Client().call(ctx, callLimit, http.MethodDelete, "/api/v1/cluster/nodes/"+node.Name, nil); err != nil {
		return err
	}
	return c.AwaitWhole(ctx)
}

// Backup runs `slugring backup` and throws the file away.
func (c *Cluster) Backup(ctx context.Context) error {
	path := filepath.Join(c.scratch, "backup")
	defer os.Remove(path)
	return c.Command(ctx, io.Discard, "backup", path)
}

// Command runs a command of slugring as the cluster's admin.
func (c *Cluster) Command(ctx context.Context, stdout io.Writer, args ...string) error {
	var stderr strings.Builder
	command := exec.CommandContext(ctx, c.binary, append(args, "--url="+c.Client().URL.String())...)
	command.Env, command.Stdout, command.Stderr = append(cleanEnvironment(), "SLUGRING_TOKEN="+c.Token), stdout, &stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("slugring %s: %w\n%s", args[0], err, &stderr)
	}
	return nil
}

// Remote returns a cluster that someone else runs, after adding count links to it.
func (l *Lab) Remote(ctx context.Context, urls []*url.URL, token string, count int) (*System, error) {
	system := &System{Name: "target", Token: token, remote: urls}
	return system, l.Fill(ctx, system, count)
}
