package deploy_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/slugring/slugring/node/internal/client"
	"github.com/slugring/slugring/node/internal/testcluster"
)

type service struct {
	Command, Profiles []string
	Environment       map[string]string
	Volumes           []struct{ Source, Target string }
	Ports             []struct {
		HostIP    string `json:"host_ip"`
		Published string
		Target    int
	}
}

func readCompose(t *testing.T) map[string]service {
	t.Helper()
	config := exec.Command(need(t, "docker-compose"), "-f", repository+"/cluster-compose.yml", "--profile", "*", "config", "--format", "json")
	config.Env = []string{"HOME=" + t.TempDir()}
	var project struct{ Services map[string]service }
	if err := json.Unmarshal([]byte(run(t, config)), &project); err != nil {
		t.Fatal(err)
	}
	return project.Services
}

func TestComposeKeepsNodesApartAndOnLoopback(t *testing.T) {
	services := readCompose(t)
	var always []string
	volumes := map[string]bool{}
	for name, service := range services {
		if len(service.Profiles) == 0 {
			always = append(always, name)
		}
		if len(service.Ports) != 1 || service.Ports[0].HostIP != "127.0.0.1" || service.Ports[0].Target != 8080 {
			t.Errorf("%s must publish its HTTP port alone, on loopback: %+v", name, service.Ports)
		}
		if name == "balancer" {
			continue
		}
		volume := service.Volumes[0]
		if volumes[volume.Source] || volume.Target != service.Environment["SLUGRING_DATA_DIR"] {
			t.Errorf("%s must keep its data on a volume of its own: %+v", name, volume)
		}
		volumes[volume.Source] = true
		renamed := maps.Clone(services["node1"].Environment)
		renamed["SLUGRING_NAME"] = name
		if !maps.Equal(service.Environment, renamed) {
			t.Errorf("%s differs from node1 by more than its name: %v", name, service.Environment)
		}
	}
	if slices.Sort(always); !slices.Equal(always, []string{"balancer", "node1", "node2", "node3"}) {
		t.Errorf("`up` starts %v", always)
	}
	if port := services["balancer"].Ports[0].Published; port != "8080" {
		t.Errorf("the load balancer is on port %s", port)
	}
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

// move rewrites the addresses in a text, as seen from the host self, which a bare :port is on.
func (l loopback) move(self, text string) string {
	return regexp.MustCompile(`(node\d|10\.\d+\.\d+\.\d+)?:(8080|794\d)\b`).ReplaceAllStringFunc(text, func(hostPort string) string {
		if hostPort[0] == ':' {
			hostPort = self + hostPort
		}
		return l.addr(hostPort)
	})
}

// container stands in for the container of one node.
type container struct {
	t           *testing.T
	image       image
	command     []string
	environment []string
	process     *exec.Cmd
}

func (c *container) exec(words []string) *exec.Cmd {
	if words[0] != c.image.entrypoint[0] {
		c.t.Fatalf("the image has no %s", words[0])
	}
	command := exec.Command(testcluster.Binary(c.t), words[1:]...)
	command.Env = c.environment
	return command
}

func (c *container) start() {
	c.process = start(c.t, c.exec(slices.Concat(c.image.entrypoint, c.command)))
}

func (c *container) waitHealthy() {
	testcluster.Eventually(c.t, func() error { return c.exec(c.image.healthCheck).Run() })
}

func (c *container) stop() {
	_ = c.process.Process.Signal(syscall.SIGTERM) // Wait reports a process that has ended
	if err := c.process.Wait(); err != nil {
		c.t.Errorf("stop: %v", err)
	}
}

func TestComposeClusterRestartsAndGrowsWithoutAFailedRequest(t *testing.T) {
	haproxy, services, image := need(t, "haproxy"), readCompose(t), readImage(t)
	t.Parallel()
	network := loopback{t, map[string]string{}}
	newContainer := func(name string) *container {
		c := &container{t: t, image: image, command: services[name].Command, environment: slices.Clone(image.environment)}
		for variable, value := range services[name].Environment {
			if value == services[name].Volumes[0].Target {
				value = t.TempDir()
			}
			c.environment = append(c.environment, variable+"="+network.move(name, value))
		}
		return c
	}
	nodes := []*container{newContainer("node1"), newContainer("node2"), newContainer("node3")}
	for _, node := range nodes {
		node.start()
	}
	for _, node := range nodes {
		node.waitHealthy()
	}

	config := network.move("balancer", read(t, services["balancer"].Volumes[0].Source))
	config = replace(t, config, "parse-resolv-conf", "nameserver unused "+testcluster.FreeAddr(t))
	start(t, exec.Command(haproxy, "-db", "-f", write(t, t.TempDir()+"/haproxy.cfg", config)))
	balancer := network.addr("balancer:8080")
	waitReady(t, balancer)

	if shortURL, err := (user{}).shorten(balancer, "https://example.com/"); err != nil || !strings.HasPrefix(shortURL, "http://"+balancer+"/") {
		t.Errorf("a link made through the load balancer is %q, %v", shortURL, err)
	}
	admin := user{services["node1"].Environment["SLUGRING_ADMIN_TOKEN"]}
	admin.checkLimits(t, balancer)
	user{}.underLoad(t, balancer, func() {
		for _, node := range nodes {
			node.stop()
			node.start()
			node.waitHealthy()
		}
		added := newContainer("node4")
		added.start()
		added.waitHealthy()
		waitMembers(t, balancer, admin.token, "node1/ node2/ node3/ node4/")
		testcluster.Eventually(t, func() error {
			scrape, err := user{}.get(network.addr("node4:7948"), "/metrics")
			if err == nil && !strings.Contains(scrape, `code="302"`) {
				err = errors.New("the load balancer has sent node4 no visitor")
			}
			return err
		})
	})
}

// waitMembers waits for a stable roster of these live members, each as name/zone.
func waitMembers(t *testing.T, addr, token, want string) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		status, err := client.New(addr, token).Cluster(context.Background())
		var alive []string
		for _, node := range status.Nodes {
			if node.Alive {
				alive = append(alive, node.Name+"/"+node.Zone)
			}
		}
		if slices.Sort(alive); err == nil && (!status.Stable || strings.Join(alive, " ") != want) {
			err = fmt.Errorf("the cluster is %+v, want %s", status, want)
		}
		return err
	})
}
