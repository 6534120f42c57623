package deploy_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// project is what Compose makes of cluster-compose.yml.
type project struct {
	Services map[string]service
	Networks map[string]struct {
		IPAM struct{ Config []struct{ Subnet string } }
	}
}

type service struct {
	Command, Profiles, Tmpfs []string
	Restart                  string
	Build                    struct{ Args map[string]string }
	MemoryLimit              json.Number `json:"mem_limit"`
	Healthcheck              struct{ Test []string }
	Environment              variables
	Volumes                  []struct{ Type, Source, Target string }
	Ports                    []struct {
		HostIP    string `json:"host_ip"`
		Published string
		Target    int
	}
}

// variables holds those that a container gets. Compose lists the unset ones too, as null.
type variables map[string]string

func (v *variables) UnmarshalJSON(text []byte) error {
	var listed map[string]*string
	err := json.Unmarshal(text, &listed)
	*v = variables{}
	for name, value := range listed {
		if value != nil {
			(*v)[name] = *value
		}
	}
	return err
}

// readCompose reads a copy of the compose file that has this .env beside it, in a shell with these variables.
func readCompose(t *testing.T, dotEnv string, shell ...string) (p project) {
	t.Helper()
	dir := t.TempDir()
	for _, file := range []string{"/cluster-compose.yml", "/node/deploy/haproxy.cfg"} {
		write(t, dir+file, read(t, repository+file))
	}
	if dotEnv != "" {
		write(t, dir+"/.env", dotEnv)
	}
	config := exec.Command(testcluster.Need(t, "docker-compose"), "-f", dir+"/cluster-compose.yml", "--profile", "*", "config", "--format", "json")
	config.Env = append(shell, "HOME="+dir)
	if err := json.Unmarshal([]byte(run(t, config)), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

// loopback gives each host:port of a deployment a free address on this machine.
type loopback struct {
	t     *testing.T
	addrs map[string]string
}

func (l loopback) addr(hostPort string) string {
	if l.addrs[hostPort] == "" {
		l.addrs[hostPort] = testcluster.FreeAddr(l.t)
	}
	return l.addrs[hostPort]
}

// move rewrites the addresses in a text, as seen from the host self, which a bare :port and 127.0.0.1 are on.
func (l loopback) move(self, text string) string {
	return regexp.MustCompile(`(node\d|10\.\d+\.\d+\.\d+|127\.0\.0\.1)?:(8079|8080|794\d)\b`).ReplaceAllStringFunc(text, func(hostPort string) string {
		if hostPort = strings.TrimPrefix(hostPort, "127.0.0.1"); hostPort[0] == ':' {
			hostPort = self + hostPort
		}
		return l.addr(hostPort)
	})
}

// stack runs the compose file's services as processes, with a DNS server in place of the engine's.
type stack struct {
	loopback
	project
	image image
	dns   *nameServer
}

// oneNode is a .env for tests that need no more.
const oneNode = "SLUGRING_JOIN=node1:7946\nSLUGRING_BOOTSTRAP_EXPECT=1\nSLUGRING_BOOTSTRAP_WAIT=0s\nSLUGRING_SHUTDOWN_DELAY=0s\n"

// newStack skips under -short, and makes the test parallel.
func newStack(t *testing.T, dotEnv string) *stack {
	t.Helper()
	if testing.Short() {
		t.Skip("this starts nodes as processes")
	}
	testcluster.Need(t, "haproxy")
	t.Parallel()
	return &stack{loopback{t, map[string]string{}}, readCompose(t, dotEnv), readImage(t), startNameServer(t)}
}

// up starts nodes and then the load balancer, as `up --wait` does, and returns the load balancer's address.
func (s *stack) up(nodes ...*container) string {
	for _, node := range nodes {
		node.start()
	}
	for _, node := range nodes {
		node.waitHealthy()
	}
	s.startBalancer()
	return s.addr("balancer:8080")
}

func (s *stack) startBalancer() {
	t, balancer := s.t, s.Services["balancer"]
	// The nodes keep their names, for HAProxy to look up, and differ by port.
	config := regexp.MustCompile(`\S*:80(79|80)\b`).ReplaceAllStringFunc(read(t, balancer.Volumes[0].Source), func(hostPort string) string {
		host, _, _ := strings.Cut(hostPort, ":")
		if strings.HasPrefix(host, "node") {
			server := strings.Replace(s.addr(hostPort), "127.0.0.1", host, 1)
			if s.dns.has(host) {
				// In a container libc finds the running nodes before the first check, which would otherwise mark them down.
				server += " init-addr 127.0.0.1"
			}
			return server
		}
		return s.move("balancer", hostPort)
	})
	config = replace(t, config, "parse-resolv-conf", "nameserver test "+s.dns.addr)
	config = replace(t, config, "init-addr libc,none", "init-addr none") // or it would ask this machine's resolver
	path := write(t, t.TempDir()+"/haproxy.cfg", config)

	script := replace(t, strings.ReplaceAll(balancer.Command[2], "$$", "$"), balancer.Volumes[0].Target, path)
	// Without -W it is one process, which the end of the test can kill.
	command := exec.Command(balancer.Command[0], balancer.Command[1], replace(t, script, " -W ", " "))
	command.Env = []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range balancer.Environment {
		command.Env = append(command.Env, name+"="+value)
	}
	// The image's wget is BusyBox's.
	busybox, check := testcluster.Need(t, "busybox"), strings.Fields(s.move("balancer", strings.Join(balancer.Healthcheck.Test[1:], " ")))
	if exec.Command(busybox, check...).Run() == nil {
		t.Fatal("the load balancer is healthy before it has started")
	}
	start(t, command)
	testcluster.Eventually(t, func() error { return exec.Command(busybox, check...).Run() })
}

// container stands in for the container of one node.
type container struct {
	*stack
	name        string
	environment []string
	process     *exec.Cmd
}

// container makes a node with an empty volume.
func (s *stack) container(name string) *container {
	c := &container{stack: s, name: name, environment: slices.Clone(s.image.environment)}
	c.environment = append(c.environment, "SLUGRING_URL=http://"+s.addr(name+":8080"))
	for variable, value := range s.Services[name].Environment {
		for _, volume := range s.Services[name].Volumes {
			switch inside, found := strings.CutPrefix(value, volume.Target); {
			case found && volume.Type == "bind":
				value = filepath.Join(volume.Source, inside)
			case found:
				value = filepath.Join(s.t.TempDir(), inside)
			}
		}
		c.environment = append(c.environment, variable+"="+s.move(name, value))
	}
	return c
}

func (c *container) exec(words ...string) *exec.Cmd {
	if words[0] != c.image.entrypoint[0] && words[0] != "slugring" {
		c.t.Fatalf("the image has no %s", words[0])
	}
	command := exec.Command(testcluster.Binary(c.t), words[1:]...)
	command.Env = c.environment
	return command
}

func (c *container) start() {
	c.process = start(c.t, c.exec(slices.Concat(c.image.entrypoint, c.Services[c.name].Command)...))
	c.dns.set(c.name, true)
}

func (c *container) waitHealthy() {
	testcluster.Eventually(c.t, func() error { return c.exec(c.image.healthCheck...).Run() })
}

func (c *container) signal(signal syscall.Signal) {
	if err := c.process.Process.Signal(signal); err != nil {
		c.t.Errorf("%v to %s: %v", signal, c.name, err)
	}
}

func (c *container) stop() {
	c.signal(syscall.SIGTERM)
	c.wait()
}

// wait expects the node to exit with 0.
func (c *container) wait() {
	if err := c.process.Wait(); err != nil {
		c.t.Errorf("%s: %v", c.name, err)
	}
	c.dns.set(c.name, false)
}
