// Package deploy_test runs the deployment files of node/deploy, the Helm chart, the compose file and the
// Terraform templates as processes on loopback. .ci/deploy installs the programs that it needs.
package deploy_test

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const repository = "../.."

// TestMain lets the tests name files as the deployment files name each other.
func TestMain(m *testing.M) {
	if err := os.Chdir("../../deploy"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// write makes an executable file and its directory, and returns its path.
func write(t *testing.T, path, text string) string {
	t.Helper()
	// A process forked while the file is open would make running it fail as busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

// replace is strings.ReplaceAll that fails if there is nothing to replace.
func replace(t *testing.T, text, old, replacement string) string {
	t.Helper()
	if !strings.Contains(text, old) {
		t.Fatalf("there is no %q in:\n%s", old, text)
	}
	return strings.ReplaceAll(text, old, replacement)
}

// run returns what a command prints on its standard output, or ends the test.
func run(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var messages strings.Builder
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", command.Args, err, tail(string(output)), &messages)
	}
	return string(output)
}

func tail(log string) string { return log[max(0, len(log)-3000):] }

// start runs a command until the test ends, and shows the end of its output if the test fails.
func start(t *testing.T, command *exec.Cmd) *exec.Cmd {
	t.Helper()
	launch(t, command, func() { _ = command.Wait() })
	return command
}

// launch is start for a caller that has its own way to wait for the command.
func launch(t *testing.T, command *exec.Cmd, wait func()) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Process.Kill() // it may have been stopped already
		wait()
		if t.Failed() {
			t.Logf("the end of the output of %v:\n%s", command.Args, tail(read(t, log.Name())))
		}
	})
}
