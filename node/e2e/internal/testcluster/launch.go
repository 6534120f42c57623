package testcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/server"
)

// run is one life of a node.
type run struct {
	Server    *server.Node // one of these two is set
	Process   *os.Process
	terminate func()
	done      chan struct{}
	err       error // set before done is closed
}

type launcher func(n *Node, flags []string) (*run, error)

func launchInProcess(n *Node, flags []string) (*run, error) {
	config, err := server.ParseConfig(flags...)
	if err != nil {
		return nil, err
	}
	config.FS, config.Clock, config.ReportLimits = n.FS, &n.Clock, n.ReportLimits
	node, err := server.Start(config, &n.log)
	if err != nil {
		return nil, err
	}
	ctx, terminate := context.WithCancel(context.Background())
	r := &run{Server: node, terminate: terminate, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		select {
		case <-ctx.Done():
		case err := <-node.Ended():
			if !errors.Is(err, kv.ErrRemoved) {
				r.err = err
			}
		}
		r.err = errors.Join(r.err, node.Stop())
	}()
	return r, nil
}

func launchProcess(n *Node, flags []string) (*run, error) {
	binary := Binary
	if n.FirstRelease {
		binary = FirstRelease
	}
	command := exec.Command(binary(n.cluster.t), append([]string{"serve"}, flags...)...)
	command.Stdout, command.Stderr = &n.log, &n.log
	if err := command.Start(); err != nil {
		return nil, err
	}
	r := &run{Process: command.Process, done: make(chan struct{})}
	r.terminate = func() { _ = command.Process.Signal(syscall.SIGTERM) } // it may have ended by itself
	go func() {
		defer close(r.done)
		r.err = command.Wait()
	}()
	return r, nil
}

func binariesDir() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	return filepath.Join(cache, "slugring-tests")
}

// built builds into one place for each checkout, so that test packages and later
// runs share the binary: the go command leaves one that is up to date alone.
var built = sync.OnceValues(func() (string, error) {
	checkout, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	path := filepath.Join(binariesDir(), fmt.Sprintf("%x", xxhash.Sum64(checkout)), "slugring")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "github.com/slugring/slugring/node/cmd/slugring")
	if messages, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, messages)
	}
	return path, nil
})

// Binary returns the path of slugring, built from this tree.
func Binary(t testing.TB) string {
	t.Helper()
	Slow(t)
	path, err := built()
	if err != nil {
		t.Fatalf("build slugring: %v", err)
	}
	return path
}
