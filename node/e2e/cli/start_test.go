package cli_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/cli"
)

// failedStart runs a node that should refuse to start, and stops it if it does start.
func failedStart(t *testing.T, listen, dir string) transcript {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	return execute(ctx, t, "", "serve", "--listen", listen, "--data-dir", dir)
}

func TestServeNamesWhatIsInItsWayAndHarmsNothing(t *testing.T) {
	t.Parallel()
	// A process, since a lock within one process is not the system's.
	running := testcluster.StartProcesses(t, 1).Nodes[0]
	link := running.Create("", client.Create{Destination: "https://example.com/"})
	untouched, newer := filepath.Join(t.TempDir(), "data"), filepath.Dir(savedAs(t, "FORMAT", []byte("slugring data format 999\n")))
	free, busy := testcluster.FreeAddr(t), strings.TrimPrefix(running.URL, "http://")
	for _, c := range []struct{ listen, dir, cause, nextStep string }{
		{busy, untouched, busy, "another with --listen"},
		{"8080", untouched, "missing port", "such as 127.0.0.1:8080"},
		{free, running.Dir, "in use by another slugring", "another --data-dir"},
		{free, newer, "newer format 999", "Run a newer slugring"},
		{free, savedAs(t, "file", nil), "not a directory", "data directory"},
	} {
		expectEqual(t, failedStart(t, c.listen, c.dir).expect(1, c.cause, c.nextStep).stdout, "")
	}
	if _, err := os.Stat(untouched); err == nil {
		t.Error("a node that could not listen made a data directory")
	}
	if files, err := os.ReadDir(newer); len(files) != 1 {
		t.Errorf("the newer directory was changed: %v, %v", files, err)
	}
	running.Stop()
	running.Start()
	must(t, running.Leads(link.Slug, link.Destination))
}

func TestTheLinesThatDevPrintsWork(t *testing.T) {
	t.Parallel()
	testcluster.Need(t, "curl")
	binary, temporary := testcluster.Binary(t), t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	dev := exec.CommandContext(ctx, binary, "dev", fmt.Sprint("--port=", testcluster.FreePorts(t, 3)))
	dev.Env, dev.Stderr = append(os.Environ(), "TMPDIR="+temporary), t.Output()
	welcome, err := dev.StdoutPipe()
	must(t, err)
	must(t, dev.Start())

	var output []byte
	for lines := bufio.NewScanner(welcome); lines.Scan() && !strings.Contains(lines.Text(), "Ctrl-C"); {
		if line := strings.TrimSpace(lines.Text()); strings.HasPrefix(line, "curl ") || strings.HasPrefix(line, "slugring ") {
			shell := exec.CommandContext(ctx, "sh", "-c", line)
			shell.Env = []string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")}
			printed, err := shell.Output()
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
			output = append(output, printed...)
		}
	}
	for _, want := range []string{`"slug":"hello"`, "302 Found", "Location: https://example.com/\r\n", "Copies of each link: 3."} {
		if !strings.Contains(string(output), want) {
			t.Errorf("the lines printed no %q:\n%s", want, output)
		}
	}
	must(t, errors.Join(dev.Process.Signal(syscall.SIGINT), dev.Wait()))
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("dev left %v behind: %v", left, err)
	}
}

// Not parallel, since a program that another test starts could hold its ports between runs.
func TestDevSaysWhyItCannotRunAKeptCluster(t *testing.T) {
	port, dir := testcluster.FreePorts(t, 3), t.TempDir()
	dev := func(ctx context.Context, flags ...string) transcript {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		var stdout, stderr strings.Builder
		args := []string{"dev", fmt.Sprint("--port=", port), "--data-dir", dir, "--admin-token=admin", "--log-level=error"}
		status := cli.Run(ctx, append(args, flags...), nil, &stdout, &stderr)
		return transcript{t, status, stdout.String(), stderr.String()}
	}
	dev(t.Context(), "--port=0").expect(1, "--port is 0")

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	first, metrics := make(chan transcript, 1), testcluster.FreeAddr(t)
	go func() { first <- dev(ctx, "--metrics-listen", metrics) }()
	awaitHealth := func(node, want int) {
		testcluster.Eventually(t, func() error {
			var output strings.Builder
			if status := cli.Run(ctx, []string{"health", fmt.Sprint("--listen=:", port+node)}, nil, &output, &output); status != want {
				return errors.New(output.String())
			}
			return nil
		})
	}
	for node := range 3 {
		awaitHealth(node, 0)
	}
	operator{t, fmt.Sprint(":", port), "admin"}.run("cluster", "remove", "node3").expect(0)
	awaitHealth(2, 1)
	stop()
	(<-first).expect(0, "The cluster is ready")

	dev(t.Context(), "--nodes=1").expect(1, "has 2 members; pass --nodes 2")
	dev(t.Context()).expect(1, filepath.Join(dir, "node3"), "was removed")
}
