package backups_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/cli"
	"github.com/slugring/slugring/node/internal/transfer/backup"
	"github.com/slugring/slugring/node/internal/transfer/storage"
)

// TestMain leaves no way to a cloud: none of the caller's AWS settings, no instance role, and a loopback endpoint.
func TestMain(m *testing.M) {
	var failed error
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			failed = errors.Join(failed, os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": "http://127.0.0.1:0", "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_CONFIG_FILE": os.DevNull,
	} {
		failed = errors.Join(failed, os.Setenv(name, value))
	}
	if failed != nil {
		panic(failed)
	}
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// slugring runs a command, and returns all that it printed.
func slugring(t *testing.T, wantStatus int, args ...string) string {
	t.Helper()
	var output bytes.Buffer
	if status := cli.Run(t.Context(), args, strings.NewReader(""), &output, &output); status != wantStatus {
		t.Fatalf("%v ended with %d, want %d: %s", args, status, wantStatus, &output)
	}
	return output.String()
}

func asAdmin(node *testcluster.Node, args ...string) []string {
	return append(args, "--url", node.URL, "--token", testcluster.AdminToken)
}

func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in: %s", part, text)
		}
	}
}

func destination(i int) string { return fmt.Sprint("https://example.com/", i) }

func slug(i int) string { return fmt.Sprint("link-", i) }

func addLinks(node *testcluster.Node, from, to int) {
	for i := from; i < to; i++ {
		node.Create(testcluster.AdminToken, client.Create{Destination: destination(i), Slug: slug(i)})
	}
}

// await returns the first status of the backups that passes the check.
func await(t *testing.T, node *testcluster.Node, check func(client.Backups) bool) (backups client.Backups) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		cluster, err := node.Admin().Cluster(t.Context())
		if err != nil || cluster.Backups == nil {
			return errors.Join(err, errors.New("no node reports on backups"))
		}
		if backups = *cluster.Backups; !check(backups) {
			return fmt.Errorf("the backups are %+v, the last %+v, the last failure %+v", backups, backups.Last, backups.LastFailure)
		}
		return nil
	})
	return backups
}

func holds(links int) func(client.Backups) bool {
	return func(b client.Backups) bool { return b.Last != nil && b.Last.Links == links && !b.Failing }
}

func failsWith(text string) func(client.Backups) bool {
	return func(b client.Backups) bool { return b.Failing && strings.Contains(b.LastFailure.Error, text) }
}

// stored returns the scheduled backups at a location, as restore takes them, the newest first.
func stored(t *testing.T, to string) (files []string) {
	t.Helper()
	location, err := storage.Parse(to)
	must(t, err)
	found, err := backup.List(t.Context(), location, "")
	must(t, err)
	for _, name := range found {
		files = append(files, name.In(location))
	}
	return files
}

// expectRestored restores a backup into a new node, which must then have the links.
func expectRestored(t *testing.T, file string, links int) {
	t.Helper()
	node := testcluster.Start(t, 1).Nodes[0]
	expect(t, slugring(t, 0, asAdmin(node, "restore", file)...), "Restored.")
	for i := range links {
		must(t, node.Leads(slug(i), destination(i)))
	}
}

func background(t *testing.T, command *exec.Cmd) {
	t.Helper()
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	must(t, command.Start())
	t.Cleanup(func() {
		_, _ = command.Process.Kill(), command.Wait() // it ends no other way
		if t.Failed() {
			t.Logf("%s printed: %s", command.Path, &output)
		}
	})
}

// smallDisk is a file system of its own, in the mount namespace of one process.
type smallDisk struct {
	inside  string // its path for that process
	outside string // and for all others; empty where it could not be mounted
}

// onSmallDisk starts a command with a small disk at "$0", or without root with a plain folder.
func onSmallDisk(t *testing.T, size, script string, env ...string) smallDisk {
	t.Helper()
	disk := smallDisk{inside: t.TempDir()}
	command := exec.Command("sh", "-ec", script, disk.inside)
	canMount := exec.Command("unshare", "--mount", "mount", "-t", "tmpfs", "none", disk.inside).Run() == nil
	if canMount {
		command = exec.Command("unshare", "--mount", "sh", "-ec", `mount -t tmpfs -o size=`+size+` none "$0"; touch "$0/.mounted"; `+script, disk.inside)
	}
	command.Env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir())
	background(t, command)
	if canMount {
		disk.outside = fmt.Sprintf("/proc/%d/root%s", command.Process.Pid, disk.inside)
		testcluster.Eventually(t, func() error { return os.Remove(filepath.Join(disk.outside, ".mounted")) })
	}
	return disk
}

func (d smallDisk) need(t *testing.T) {
	t.Helper()
	if d.outside == "" {
		t.Skip("this needs root, to mount a small disk")
	}
}

// fill keeps the disk full until free is called, even as others delete their files.
func (d smallDisk) fill(t *testing.T) (free func()) {
	t.Helper()
	filler, err := os.Create(filepath.Join(d.outside, ".filler"))
	must(t, err)
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		for block := make([]byte, 1<<20); ; {
			select {
			case <-stop:
				stopped <- nil
				return
			default:
			}
			if _, err := filler.Write(block); errors.Is(err, syscall.ENOSPC) {
				time.Sleep(10 * time.Millisecond)
			}
		}
	}()
	free = sync.OnceFunc(func() {
		close(stop)
		must(t, errors.Join(<-stopped, filler.Close(), os.Remove(filler.Name())))
	})
	t.Cleanup(free)
	return free
}

// expectNothingLost waits for the failure and for one more, and checks that the backups of before are still there and sound.
func expectNothingLost(t *testing.T, node *testcluster.Node, to, failure string) {
	t.Helper()
	first := await(t, node, failsWith(failure))
	before := stored(t, to)
	await(t, node, func(b client.Backups) bool {
		return failsWith(failure)(b) && b.LastFailure.At.After(first.LastFailure.At)
	})
	after := stored(t, to)
	if len(before) < first.Keep || !slices.Contains(after, first.Last.File) {
		t.Errorf("the failure left %v, then %v; want %d with %s", before, after, first.Keep, first.Last.File)
	}
	for _, file := range before[max(0, len(before)-first.Keep):] {
		expect(t, slugring(t, 0, "restore", "--dry-run", file), "It is sound.")
	}
	expect(t, slugring(t, 0, asAdmin(node, "cluster", "status")...), "Last failure: ", failure, "Health: warning", "The last scheduled backup failed on "+node.Name)
	node.Do(testcluster.Request{Path: "/metrics", Token: testcluster.AdminToken}).Expect(t, http.StatusOK, "slugring_backup_failing 1")
}

// awaitKept waits until a location has exactly count backups, none of an empty cluster.
func awaitKept(t *testing.T, to string, count int) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		if files := stored(t, to); len(files) != count || strings.Contains(strings.Join(files, " "), "-empty") {
			return fmt.Errorf("%s holds %v, want %d with links", to, files, count)
		}
		return nil
	})
}
