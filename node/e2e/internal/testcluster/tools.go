package testcluster

import (
	"os"
	"os/exec"
	"testing"
)

// Need returns a program's path, or ends the test as Missing does.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program+" on PATH")
	}
	return path
}

// Missing skips a test for want of a tool. Under CI, which installs every tool, it fails the test.
func Missing(t testing.TB, tool string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal("this test needs " + tool)
	}
	t.Skip("this test needs " + tool + "; .ci/run installs it")
}

// Slow skips a test under -short. Clusters of several nodes and the real binary call it themselves.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}
