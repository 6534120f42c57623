package deploy_test

import (
	"fmt"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// startNginx runs nginx.conf in front of three nodes, and returns its address.
func startNginx(t *testing.T, nodeURLs ...string) string {
	t.Helper()
	nginx := testcluster.Need(t, "nginx")
	network := loopback{t, map[string]string{}}
	for i, url := range nodeURLs {
		network.addrs[fmt.Sprintf("node%d:8080", i+1)] = strings.TrimPrefix(url, "http://")
	}
	dir := t.TempDir()
	config := "daemon off; master_process off; pid nginx.pid; events {}\nhttp {\naccess_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += fmt.Sprintf("%s_temp_path %s;\n", kind, dir)
	}
	config += network.move("proxy", replace(t, read(t, "nginx.conf"), "listen 8080", "listen :8080")) + "}\n"
	start(t, exec.Command(nginx, "-p", dir, "-e", "stderr", "-c", write(t, dir+"/nginx.conf", config)))
	waitReady(t, network.addr("proxy:8080"))
	return network.addr("proxy:8080")
}

func TestNginxPassesTheLongestLinkAndHeaders(t *testing.T) {
	t.Parallel()
	nodes := testcluster.Start(t, 3).Nodes
	user{}.checkLimits(t, startNginx(t, nodes[0].URL, nodes[1].URL, nodes[2].URL))
}

func TestNginxWaitsForExportsButNotForAFrozenNodesVisits(t *testing.T) {
	if testing.Short() {
		t.Skip("this waits for time-outs")
	}
	t.Parallel()
	var received atomic.Int32
	slow := httptest.NewServer(slowNode(&received))
	defer slow.Close()
	var exports sync.WaitGroup
	defer exports.Wait()
	proxy := startNginx(t, slow.URL, slow.URL, slow.URL)
	exports.Go(func() { checkSlowRequests(t, proxy, &received) })

	frozen := httptest.NewServer(slowNode(new(atomic.Int32)))
	defer frozen.Close()
	node := testcluster.Start(t, 1).Nodes[0]
	link := node.Create("", client.Create{Destination: "https://example.com/"})
	checkVisits(t, startNginx(t, frozen.URL, node.URL, node.URL), link.ShortURL, link.Destination)
}
