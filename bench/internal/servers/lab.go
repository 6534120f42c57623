// Package servers runs slugring and its baselines as real processes on
// loopback, and reads what they use. It knows slugring only by its command line
// and its HTTP API, and imports nothing of it.
package servers

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Lab is where servers are started. One goroutine uses it at a time.
type Lab struct {
	// Scratch is for this run's files. Kept is for loaded data sets, which a
	// later run may use again.
	Scratch, Kept string
	// Binary is slugring. If empty, it is built when first needed.
	Binary string
	// FirstRelease is that release's binary, which is likewise built.
	FirstRelease string
	// Flags are added to every `slugring serve`.
	Flags []string
	// Progress is told what takes time.
	Progress func(format string, args ...any)

	usedPorts map[int]bool
}

func (l *Lab) binary(ctx context.Context) (string, error) {
	if l.Binary != "" {
		return l.Binary, nil
	}
	l.Progress("building slugring")
	path := filepath.Join(l.Scratch, "slugring")
	build := exec.CommandContext(ctx, "go", "build", "-o", path, "github.com/slugring/slugring/node/cmd/slugring")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build slugring: %w\n%sRun this in the repository, or pass --binary", err, output)
	}
	l.Binary = path
	return path, nil
}

func (l *Lab) scratchDir(name string) (string, error) { return os.MkdirTemp(l.Scratch, name+"-") }

// freeAddresses returns loopback addresses that this lab never gave out before.
// Their ports lie below the ephemeral range, or an outgoing connection could
// take one while its server restarts.
func (l *Lab) freeAddresses(count int) ([]string, error) {
	const lowest, span = 20_000, 12_000
	if l.usedPorts == nil {
		l.usedPorts = map[int]bool{}
	}
	var addresses []string
	for _, offset := range rand.Perm(span) {
		address := fmt.Sprintf("127.0.0.1:%d", lowest+offset)
		if l.usedPorts[offset] || !isFree(address) {
			continue
		}
		l.usedPorts[offset] = true
		if addresses = append(addresses, address); len(addresses) == count {
			return addresses, nil
		}
	}
	return nil, errors.New("no free port on 127.0.0.1")
}

func isFree(address string) bool {
	tcp, err := net.Listen("tcp", address)
	if err != nil {
		return false
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", address)
	return err == nil && udp.Close() == nil
}

// Sleep waits for the duration, or returns ctx's error sooner.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Retry calls try until it succeeds, and returns its last error after limit.
func Retry(ctx context.Context, limit, pause time.Duration, try func() error) error {
	deadline := time.Now().Add(limit)
	for {
		err := try()
		if err == nil || errors.Is(err, errExited) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", limit, err)
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
