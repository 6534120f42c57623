package deploy_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestPrometheusScrapesAClusterAndAlertsOnItsFaults(t *testing.T) {
	prometheus, promtool := testcluster.Need(t, "prometheus"), testcluster.Need(t, "promtool")
	t.Parallel()
	network := loopback{t, map[string]string{}}
	cluster := testcluster.Start(t, 3)
	for _, node := range cluster.Nodes {
		node.Stop()
		node.Flags = append(node.Flags, "--metrics-listen", network.addr(node.Name+":7948"), "--backup-to", t.TempDir())
	}
	cluster.Restart()
	first := strings.TrimPrefix(cluster.Nodes[0].URL, "http://")
	if err := (user{}).roundTrip("https://example.com/", first, first, first); err != nil {
		t.Fatal(err)
	}

	scrape, err := user{}.get(network.addr("node1:7948"), "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	lint := exec.Command(promtool, "check", "metrics")
	lint.Stdin = strings.NewReader(scrape)
	run(t, lint)
	rules := read(t, "alerts.yml")
	for _, name := range regexp.MustCompile(`slugring_\w+|route!?="[^"]+"`).FindAllString(rules, -1) {
		// These nodes have no certificate and no webhook; the tests of those look for their figures.
		if name = strings.Replace(name, "!=", "=", 1); !strings.Contains(scrape, name) && !strings.HasPrefix(name, "slugring_tls_") && !strings.HasPrefix(name, "slugring_webhook_") {
			t.Errorf("the rules use %s, which no scrape holds", name)
		}
	}

	dir, addr := t.TempDir(), testcluster.FreeAddr(t)
	write(t, dir+"/alerts.yml", rules)
	config := write(t, dir+"/prometheus.yml", replace(t, network.move("", read(t, "prometheus.yml")), "15s", "1s"))
	start(t, exec.Command(prometheus, "--config.file", config, "--storage.tsdb.path", dir+"/data", "--web.listen-address", addr))
	expect := func(query, want string) {
		t.Helper()
		testcluster.Eventually(t, func() error {
			body, err := user{}.get(addr, "/api/v1/query?query="+url.QueryEscape(query))
			var answer struct {
				Data struct {
					Result []struct{ Value [2]json.Number }
				}
			}
			if err == nil {
				err = json.Unmarshal([]byte(body), &answer)
			}
			if result := answer.Data.Result; err == nil && (len(result) != 1 || string(result[0].Value[1]) != want) {
				err = fmt.Errorf("%s is %s, want %s", query, body, want)
			}
			return err
		})
	}
	expect(`sum(slugring_http_requests_total{route="GET /{slug}", code="302"})`, "2")
	expect(`sum(slugring_links)`, "3")
	expect(`count(time() - slugring_backup_last_success_timestamp_seconds < 600)`, "3")
	expect(`count(ALERTS) or vector(0)`, "0")

	cluster.Nodes[2].Stop()
	expect(`count(ALERTS{alertname="SlugringNodeDown"})`, "1")
	expect(`count(ALERTS{alertname="SlugringMemberUnreachable"})`, "2")
	loaded, err := user{}.get(addr, "/api/v1/rules")
	if healthy, want := strings.Count(loaded, `"health":"ok"`), strings.Count(rules, "- alert:"); err != nil || healthy != want {
		t.Errorf("%d of %d rules evaluate, %v: %s", healthy, want, err, loaded)
	}
}

func TestEachAlertFiresOnItsFault(t *testing.T) {
	run(t, exec.Command(testcluster.Need(t, "promtool"), "test", "rules", "testdata/alerts_test.yml"))
}
