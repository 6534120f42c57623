package deploy_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// isolated runs a script as process 1 of new PID and mount namespaces, as an engine would. "$0" is slugring.
func isolated(t *testing.T, script string) *exec.Cmd {
	t.Helper()
	if testing.Short() {
		t.Skip("this starts nodes as processes")
	}
	unshare := testcluster.Need(t, "unshare")
	if output, err := exec.Command(unshare, "--pid", "--fork", "--mount-proc", "true").CombinedOutput(); err != nil {
		t.Skipf("this needs root, to make namespaces: %s", output)
	}
	command := exec.Command(unshare, "--pid", "--kill-child", "--mount-proc", "sh", "-ec", script, testcluster.Binary(t))
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "SLUGRING_DATA_DIR=" + t.TempDir()}
	return command
}

// logOf returns what a started command has printed.
func logOf(t *testing.T, command *exec.Cmd) string { return read(t, command.Stderr.(*os.File).Name()) }

func waitLog(t *testing.T, command *exec.Cmd, want string) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		if !strings.Contains(logOf(t, command), want) {
			return fmt.Errorf("the log lacks %s", want)
		}
		return nil
	})
}

func TestTheHealthCheckFollowsTheNodesFlags(t *testing.T) {
	t.Parallel()
	certificate, unused := t.TempDir()+"/tls.pem", testcluster.FreeAddr(t)
	makeCertificate(t, certificate)
	for _, script := range []string{
		`exec "$0" serve --listen ` + testcluster.FreeAddr(t),
		// timeout stands in for the init of `docker run --init`.
		fmt.Sprintf(`exec timeout 600 "$0" serve --tls-cert=%s --tls-key %[1]s --listen=%s`, certificate, testcluster.FreeAddr(t)),
	} {
		node := start(t, isolated(t, script))
		waitLog(t, node, "msg=ready")
		health := func(flags ...string) *exec.Cmd {
			namespaces := fmt.Sprint("/proc/", node.Process.Pid, "/ns/")
			enter := []string{"--pid=" + namespaces + "pid_for_children", "--mount=" + namespaces + "mnt", testcluster.Binary(t), "health"}
			command := exec.Command(testcluster.Need(t, "nsenter"), append(enter, flags...)...)
			command.Env = []string{"SLUGRING_LISTEN=" + unused}
			return command
		}
		run(t, health())
		if output, err := health("--listen", unused).CombinedOutput(); err == nil || !strings.Contains(string(output), unused) {
			t.Errorf("with a --listen of its own, the check gave %v: %s", err, output)
		}
	}
}

func TestANodeSizesItselfFromItsCgroup(t *testing.T) {
	t.Parallel()
	// Plain files stand in for the kernel's, so the node reads a limit that nothing enforces.
	const limited = `mount -t tmpfs none /proc; mkdir /proc/self /proc/cgroup
		echo 0::/ >/proc/self/cgroup
		echo '1 1 0:1 / /proc/cgroup rw - cgroup2 cgroup2 rw' >/proc/self/mountinfo
		echo 134217728 >/proc/cgroup/memory.max
		exec "$0" serve --listen 127.0.0.1:0 `
	for flags, want := range map[string]string{
		"":                    `limit="128 MiB" cacheSize="16 MiB" goSoftLimit="96 MiB"`,
		"--cache-size=256MiB": "--cache-size does not fit",
	} {
		node := start(t, isolated(t, limited+flags))
		waitLog(t, node, "msg=ready")
		if log := logOf(t, node); !strings.Contains(log, want) || flags == "" && strings.Contains(log, "does not fit") {
			t.Errorf("with %q, want %s in:\n%s", flags, want, log)
		}
	}
}

func TestADataDirectoryThatRootOwnsNamesTheOwnerItNeeds(t *testing.T) {
	if testing.Short() || os.Geteuid() != 0 {
		t.Skip("this builds the binary, and needs root to change user")
	}
	t.Parallel()
	user, dir := readImage(t).user, t.TempDir()
	run(t, exec.Command("chmod", "755", dir, dir+"/.."))
	node := exec.Command(write(t, dir+"/slugring", read(t, testcluster.Binary(t))), "serve", "--listen=127.0.0.1:0", "--data-dir", dir)
	node.Dir, node.SysProcAttr = dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	if output, err := node.CombinedOutput(); err == nil || !strings.Contains(string(output), "chown -R "+strconv.Itoa(int(user))) {
		t.Errorf("%v: %s", err, output)
	}
}
