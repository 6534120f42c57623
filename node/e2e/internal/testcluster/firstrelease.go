package testcluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

const firstReleaseCommit = "32db773bf7b4c6c4343d2f7eab56340e3c658df5"

var errNoHistory = errors.New("a git checkout with its history (git fetch --unshallow)")

// builtFirstRelease keeps the binary for later runs, since the commit cannot change.
var builtFirstRelease = sync.OnceValues(func() (string, error) {
	if exec.Command("git", "cat-file", "-e", firstReleaseCommit).Run() != nil {
		return "", errNoHistory
	}
	path := filepath.Join(binariesDir(), firstReleaseCommit, "slugring")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	source, err := os.MkdirTemp(filepath.Dir(path), "source")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(source)
	build := exec.Command("sh", "-c", `git -C "$(git rev-parse --show-toplevel)" archive "$1" | tar -x -C "$2" &&
		go build -C "$2" -buildvcs=false -o slugring ./node/cmd/slugring`, "sh", firstReleaseCommit, source)
	if messages, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, messages)
	}
	return path, os.Rename(filepath.Join(source, "slugring"), path)
})

// FirstRelease returns the path of the first release's binary, built from the repository's history.
// A checkout without that skips the test, except under CI.
func FirstRelease(t testing.TB) string {
	t.Helper()
	Slow(t)
	path, err := builtFirstRelease()
	if errors.Is(err, errNoHistory) && os.Getenv("CI") == "" {
		t.Skip("this test needs ", err)
	} else if err != nil {
		t.Fatalf("build the first release: %v", err)
	}
	return path
}
