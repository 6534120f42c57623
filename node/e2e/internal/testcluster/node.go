package testcluster

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/server"
	"github.com/slugring/slugring/node/internal/stats/report"
)

// Node is one node of a test cluster. It keeps its addresses and its data across restarts.
type Node struct {
	Name, URL, GossipAddr string
	// These may be changed before a start. Flags come last, so they override the helper's own.
	Dir   string
	Flags []string
	FS    vfs.FS // for a node in this process; nil is the real disk
	// ReportLimits is for a node in this process too.
	ReportLimits report.Limits
	// FirstRelease makes a node that is a process run that release, and not this tree.
	FirstRelease bool

	// Clock moves the time of day of a node in this process, at any time.
	Clock clock.Clock

	listen, peerAddr string
	cluster          *Cluster
	transport        *http.Transport
	log              logBuffer
	run              *run // the latest
}

// UseTLS has Try and Do speak HTTPS to the node, whatever certificate it has.
func (n *Node) UseTLS() {
	n.URL, n.transport.TLSClientConfig = "https://"+n.listen, &tls.Config{InsecureSkipVerify: true}
}

// Launch starts the node, and does not wait for it.
func (n *Node) Launch() {
	n.cluster.t.Helper()
	if n.run != nil && n.run.Server != nil {
		awaitRelease(n.cluster.t, n.listen, n.GossipAddr, n.peerAddr)
	}
	var seeds []string
	for _, other := range n.cluster.Nodes {
		seeds = append(seeds, other.GossipAddr)
	}
	noWaits := []string{"--bootstrap-wait=0s", "--replace-after=0s"}
	if n.FirstRelease {
		noWaits = nil
	}
	run, err := n.cluster.launch(n, slices.Concat([]string{
		"--name", n.Name, "--data-dir", n.Dir, "--listen", n.listen, "--min-free-disk=1MiB",
		"--gossip-listen", n.GossipAddr, "--peer-listen", n.peerAddr, "--advertise=127.0.0.1",
		"--cluster-secret", n.cluster.Secret, "--admin-token", AdminToken, "--join", strings.Join(seeds, ","),
	}, noWaits, n.Flags))
	if err != nil {
		n.cluster.t.Fatalf("start %s: %v", n.Name, err)
	}
	n.run = run
	n.transport.CloseIdleConnections()
}

// Start starts the node, for the first time or again, and waits until it is ready.
func (n *Node) Start() {
	n.cluster.t.Helper()
	n.Launch()
	n.WaitReady()
}

// WaitReady waits until /readyz answers 200.
func (n *Node) WaitReady() {
	n.cluster.t.Helper()
	Eventually(n.cluster.t, func() error {
		if !n.Running() {
			n.cluster.t.Fatalf("%s has ended: %v", n.Name, n.run.err)
		}
		answer, err := n.Try(Request{Path: "/readyz"})
		if err == nil && answer.Status != http.StatusOK {
			err = fmt.Errorf("%s is not ready: %s", n.Name, answer.Body)
		}
		return err
	})
}

// Running reports whether the node was started and has not ended.
func (n *Node) Running() bool {
	if n.run == nil {
		return false
	}
	select {
	case <-n.run.done:
		return false
	default:
		return true
	}
}

// Stop stops the node gracefully, and fails the test unless that goes well.
func (n *Node) Stop() {
	n.cluster.t.Helper()
	n.Terminate()
	if err := n.Wait(); err != nil {
		n.cluster.t.Errorf("stop %s: %v", n.Name, err)
	}
}

// Terminate begins a graceful stop, and does not wait for it.
func (n *Node) Terminate() {
	// A stop gives a connection that was opened, and never used, five seconds to speak.
	n.transport.CloseIdleConnections()
	n.run.terminate()
}

// Kill is kill -9, for a node that is a process.
func (n *Node) Kill() {
	n.cluster.t.Helper()
	if n.run.Process == nil {
		n.cluster.t.Fatal("only a node of StartProcesses can be killed")
	}
	_ = n.run.Process.Kill() // it may have ended by itself
	<-n.run.done
}

// Wait waits for the node to end, and returns nil if its exit status is 0.
func (n *Node) Wait() error {
	n.cluster.t.Helper()
	Eventually(n.cluster.t, func() error {
		if n.Running() {
			return fmt.Errorf("%s is running", n.Name)
		}
		return nil
	})
	return n.run.err
}

// Wipe gives a stopped node an empty data directory.
func (n *Node) Wipe() {
	// The directory's own cleanup would run before the node's.
	n.Dir = n.cluster.t.TempDir()
	n.cluster.t.Cleanup(n.halt)
}

// Server returns the running node, if it is in this process.
func (n *Node) Server() *server.Node { return n.run.Server }

// Process returns the running node, if it is a process.
func (n *Node) Process() *os.Process { return n.run.Process }

// Log returns what the node has logged, in all its runs.
func (n *Node) Log() string { return n.log.String() }

// WaitLog waits until Log, past its first skip bytes, contains want.
func (n *Node) WaitLog(skip int, want string) {
	n.cluster.t.Helper()
	Eventually(n.cluster.t, func() error {
		if !strings.Contains(n.Log()[skip:], want) {
			return fmt.Errorf("%s has not logged %q", n.Name, want)
		}
		return nil
	})
}

// Client returns a client of the node. token may be empty.
func (n *Node) Client(token string) *client.Client { return client.New(n.URL, token) }

// Admin returns a client with the admin token.
func (n *Node) Admin() *client.Client { return n.Client(n.adminToken()) }

func (n *Node) adminToken() string {
	if made, err := os.ReadFile(filepath.Join(n.Dir, server.AdminTokenFile)); err == nil {
		return string(made)
	}
	return AdminToken
}

func (n *Node) halt() {
	switch {
	case !n.Running():
	case n.run.Process != nil:
		n.Kill()
	default:
		n.Stop()
	}
}

func (n *Node) cleanUp() {
	n.halt()
	if log := n.Log(); n.cluster.t.Failed() {
		n.cluster.t.Logf("the end of %s's log:\n%s", n.Name, log[max(0, len(log)-3000):])
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
