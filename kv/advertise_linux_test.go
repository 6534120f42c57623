package kv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// onTwoNetworks reports whether the test runs on a host of its own, at 10.1.0.1 and 172.30.0.1, whose hosts file
// is returned. Otherwise it has run the test again in new namespaces, which no packet leaves.
func onTwoNetworks(t *testing.T) (hosts string, inside bool) {
	const variable = "SLUGRING_TEST_HOSTS"
	if hosts = os.Getenv(variable); hosts != "" {
		return hosts, true
	}
	if _, err := exec.LookPath("ip"); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil || os.Getuid() != 0 {
		t.Skip("needs root and ip")
	}
	hosts = filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(hosts, []byte("10.1.0.1 self\n10.1.0.9 front\n172.30.0.9 back\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.Command("sh", "-ec", `mount --bind "$`+variable+`" /etc/hosts
		ip link add front type veth peer name back
		ip addr add 10.1.0.1/24 dev front; ip addr add 172.30.0.1/24 dev back
		for link in lo front back; do ip link set $link up; done
		exec "$@"`, "sh", os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), variable+"="+hosts)
	command.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS}
	if output, err := command.CombinedOutput(); os.IsPermission(err) {
		t.Skip("may not make namespaces")
	} else if err != nil {
		t.Errorf("%v: %s", err, output)
	}
	return "", false
}

func TestANodeOnTwoNetworksAdvertisesTheOneWithItsPeers(t *testing.T) {
	slowInParallel(t)
	hosts, inside := onTwoNetworks(t)
	if !inside {
		return
	}
	for peer, want := range map[string]string{"front": "10.1.0.1", "back:7946": "172.30.0.1", "late": "172.30.0.1"} {
		store, err := openDisk(Config{Dir: t.TempDir()}.withDefaults())
		if err != nil {
			t.Fatal(err)
		}
		config := Config{Join: []string{"self", peer}}.withDefaults()
		if peer == "late" {
			lookUp(t.Context(), peer) // Go now remembers for 5 s that the hosts file lacks it
			if err := os.WriteFile(hosts, []byte("10.1.0.1 self\n10.1.0.9 front\n172.30.0.9 back late\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := store.chooseAdvertise(config); got != want {
			t.Errorf("with --join %s it chose %q; want %s", peer, got, want)
		}
		store.Close()
	}
	var log logBuffer
	for advertise, want := range map[string]string{"": "172.30.0.1:", "10.1.0.1": "10.1.0.1:"} {
		store := mustOpen(t, Config{
			Dir: t.TempDir(), Secrets: []string{"secret"}, Join: []string{"back"}, Advertise: advertise,
			GossipListen: ":0", PeerListen: ":0", Logger: log.logger(),
		})
		if addr := store.GossipAddr(); !strings.HasPrefix(addr, want) || !strings.Contains(log.String(), addr) {
			t.Errorf("with --advertise=%s it is at %s, and logged:\n%s", advertise, addr, &log)
		}
	}
}
