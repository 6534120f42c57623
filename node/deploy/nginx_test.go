package deploy_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/internal/testcluster"
)

func TestNginxPassesTheLongestLinkAndHeaders(t *testing.T) {
	nginx := need(t, "nginx")
	t.Parallel()
	network := loopback{t, map[string]string{}}
	for _, node := range testcluster.Start(t, 3).Nodes {
		network.addrs[node.Name+":8080"] = strings.TrimPrefix(node.URL, "http://")
	}
	dir := t.TempDir()
	config := "daemon off; master_process off; pid nginx.pid; events {}\nhttp {\naccess_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += fmt.Sprintf("%s_temp_path %s;\n", kind, dir)
	}
	config += network.move("proxy", replace(t, read(t, "nginx.conf"), "listen 8080", "listen :8080")) + "}\n"
	start(t, exec.Command(nginx, "-p", dir, "-e", "stderr", "-c", write(t, dir+"/nginx.conf", config)))
	waitReady(t, network.addr("proxy:8080"))
	user{}.checkLimits(t, network.addr("proxy:8080"))
}
