package deploy_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestComposeKeepsNodesApartAndOnLoopback(t *testing.T) {
	services := readCompose(t, "").Services
	var always []string
	volumes := map[string]bool{}
	for name, service := range services {
		if len(service.Profiles) == 0 {
			always = append(always, name)
		}
		if len(service.Ports) != 1 || service.Ports[0].HostIP != "127.0.0.1" || service.Ports[0].Target != 8080 {
			t.Errorf("%s must publish its HTTP port alone, on loopback: %+v", name, service.Ports)
		}
		if service.Restart != "unless-stopped" {
			t.Errorf("%s would not come back with the host: its restart policy is %q", name, service.Restart)
		}
		if name == "balancer" {
			continue
		}
		volume := service.Volumes[0]
		if volumes[volume.Source] || volume.Target != service.Environment["SLUGRING_DATA_DIR"] {
			t.Errorf("%s must keep its data on a volume of its own: %+v", name, volume)
		}
		volumes[volume.Source] = true
		if owner := fmt.Sprint("uid=", readImage(t).user); len(service.Tmpfs) != 1 || !strings.Contains(service.Tmpfs[0], owner) {
			t.Errorf("%s must have a /tmp with %s: %v", name, owner, service.Tmpfs)
		}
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

func TestComposeClusterRestartsGrowsAndShrinksWithoutAFailedRequest(t *testing.T) {
	s := newStack(t, "")
	nodes := []*container{s.container("node1"), s.container("node2"), s.container("node3")}
	balancer := s.up(nodes...)

	if shortURL, err := (user{}).shorten(balancer, "https://example.com/"); err != nil || !strings.HasPrefix(shortURL, "http://"+balancer+"/") {
		t.Errorf("a link made through the load balancer is %q, %v", shortURL, err)
	}
	admin := user{token: s.Services["node1"].Environment["SLUGRING_ADMIN_TOKEN"]}
	admin.checkLimits(t, balancer)
	user{}.underLoad(t, balancer, func() {
		for _, node := range nodes {
			node.stop()
			node.start()
			node.waitHealthy()
		}
		added := s.container("node4")
		added.start()
		added.waitHealthy()
		waitMembers(t, balancer, admin.token, "node1/ node2/ node3/ node4/")
		testcluster.Eventually(t, func() error {
			scrape, err := user{}.get(s.addr("node4:7948"), "/metrics")
			if err == nil && !strings.Contains(scrape, `code="302"`) {
				err = errors.New("the load balancer has sent node4 no visitor")
			}
			return err
		})

		run(t, nodes[0].exec("slugring", "cluster", "remove", "node4"))
		added.wait()
		added.start() // as its restart policy does
		added.wait()
		waitMembers(t, balancer, admin.token, "node1/ node2/ node3/")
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
