// Package testcluster runs clusters for tests, on real sockets and real Pebble:
// in the test's own process, or as processes of the real binary.
package testcluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"
)

// AdminToken is that of every test cluster, unless its flags give another.
const AdminToken = "test-admin-token"

// waitTimeout is how long a test waits for a condition, on however busy a machine.
const waitTimeout = 60 * time.Second

// Cluster is some nodes, which stop when the test ends.
type Cluster struct {
	Nodes  []*Node
	Secret string // random, so that no test meets another's nodes

	t      testing.TB
	flags  []string
	launch launcher
}

// Start founds a cluster in this process, and waits until each node is ready.
// flags are those of `slugring serve`.
func Start(t testing.TB, size int, flags ...string) *Cluster {
	t.Helper()
	c := New(t, size, flags...)
	c.Restart()
	return c
}

// New is Start that leaves the nodes to be started.
func New(t testing.TB, size int, flags ...string) *Cluster {
	t.Helper()
	return newCluster(t, launchInProcess, size, append([]string{"--partitions=64", "--cache-size=16MiB"}, flags...))
}

// StartProcesses is Start with a process of the real binary for each node.
func StartProcesses(t testing.TB, size int, flags ...string) *Cluster {
	t.Helper()
	c := NewProcesses(t, size, flags...)
	c.Restart()
	return c
}

// NewProcesses is StartProcesses that leaves the nodes to be started.
func NewProcesses(t testing.TB, size int, flags ...string) *Cluster {
	t.Helper()
	Slow(t)
	return newCluster(t, launchProcess, size, flags)
}

func newCluster(t testing.TB, launch launcher, size int, flags []string) *Cluster {
	t.Helper()
	if size > 1 {
		Slow(t)
	}
	c := &Cluster{Secret: rand.Text(), t: t, flags: flags, launch: launch}
	for range size {
		c.NewNode(fmt.Sprint("--bootstrap-expect=", size))
	}
	return c
}

// NewNode adds a node that is not started yet. It joins the nodes that the cluster has when it starts.
func (c *Cluster) NewNode(flags ...string) *Node {
	c.t.Helper()
	n := &Node{
		Name: fmt.Sprint("node", len(c.Nodes)+1), Dir: c.t.TempDir(), Flags: slices.Concat(c.flags, flags),
		listen: FreeAddr(c.t), GossipAddr: FreeAddr(c.t), peerAddr: FreeAddr(c.t), cluster: c,
		transport: &http.Transport{MaxIdleConnsPerHost: 64, ResponseHeaderTimeout: waitTimeout},
	}
	n.URL = "http://" + n.listen
	c.Nodes = append(c.Nodes, n)
	c.t.Cleanup(n.cleanUp)
	return n
}

// Add starts another node, and waits until it is ready and the roster is stable.
func (c *Cluster) Add(flags ...string) *Node {
	c.t.Helper()
	n := c.NewNode(flags...)
	n.Start()
	c.WaitStable()
	return n
}

// Restart starts every node that is not running, and waits until the cluster is whole.
func (c *Cluster) Restart() {
	c.t.Helper()
	for _, n := range c.Nodes {
		if !n.Running() {
			n.Launch()
		}
	}
	for _, n := range c.Nodes {
		n.WaitReady()
	}
	c.WaitStable()
}

// WaitStable waits until each running node has a stable roster and sees the running nodes alive.
func (c *Cluster) WaitStable() {
	c.t.Helper()
	Eventually(c.t, func() error {
		running := slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return !n.Running() })
		for _, n := range running {
			status, err := n.Admin().Cluster(context.Background())
			if err != nil {
				return fmt.Errorf("ask %s: %w", n.Name, err)
			}
			alive := 0
			for _, member := range status.Nodes {
				if member.Alive {
					alive++
				}
			}
			if !status.Stable || alive != len(running) {
				return fmt.Errorf("%s sees %+v", n.Name, status)
			}
		}
		return nil
	})
}

// Eventually fails the test unless check returns nil within a minute.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	Within(t, waitTimeout, check)
}

// Within fails the test unless check returns nil within limit.
func Within(t testing.TB, limit time.Duration, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(limit); ; time.Sleep(20 * time.Millisecond) {
		late := time.Now().After(deadline)
		err := check()
		if err == nil {
			return
		}
		if late {
			t.Fatalf("still, after %v: %v", limit, err)
		}
	}
}

// Parallel calls work with each number below count, on the given number of goroutines.
func Parallel(count, workers int, work func(i int)) {
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			for i := worker; i < count; i += workers {
				work(i)
			}
		})
	}
	running.Wait()
}
