package deploy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestEveryQueryOfTheDashboardFindsDataInPrometheus(t *testing.T) {
	testcluster.Slow(t)
	t.Parallel()
	text := read(t, "dashboard.json")
	var dashboard struct {
		Panels []struct {
			Title, Type string
			Targets     []struct{ Expr, LegendFormat string }
		}
	}
	if err := json.Unmarshal([]byte(text), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels: %v", err)
	}

	metrics, addr, dir := testcluster.FreeAddr(t), testcluster.FreeAddr(t), t.TempDir()
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	node := testcluster.Start(t, 1, "--metrics-listen", metrics, "--backup-to", t.TempDir()).Nodes[0]
	if _, err := node.Admin().CreateWebhook(t.Context(), client.NewWebhook{URL: receiver.URL, Events: []client.EventType{client.LinkCreated}}); err != nil {
		t.Fatal(err)
	}
	use := func() error {
		web := strings.TrimPrefix(node.URL, "http://")
		return user{token: testcluster.AdminToken}.roundTrip("https://example.com/", web, web)
	}
	config := write(t, dir+"/prometheus.yml", fmt.Sprintf("scrape_configs: [{job_name: slugring, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", metrics))
	start(t, exec.Command(testcluster.Need(t, "prometheus"), "--config.file", config, "--storage.tsdb.path", dir+"/data", "--web.listen-address", addr))
	testcluster.Eventually(t, func() error {
		_, err := user{}.get(addr, "/-/ready")
		return err
	})

	variables := strings.NewReplacer("$job", "slugring", "$instance", ".*", "$__rate_interval", "5m")
	// labelsOf waits for a query's first value. One that does not parse ends the test.
	labelsOf := func(query string) (labels map[string]string) {
		testcluster.Eventually(t, func() error {
			var answer struct {
				Data struct {
					Result []struct {
						Metric map[string]string
						Value  [2]json.RawMessage
					}
				}
			}
			body, err := user{}.get(addr, "/api/v1/query?query="+url.QueryEscape(variables.Replace(query)))
			if err == nil {
				err = json.Unmarshal([]byte(body), &answer)
			}
			if err != nil {
				t.Fatalf("%s: %v", query, err)
			}
			if result := answer.Data.Result; len(result) > 0 && string(result[0].Value[1]) != `"NaN"` {
				labels = result[0].Metric
				return nil
			}
			return errors.Join(fmt.Errorf("%s gives %s", query, body), use())
		})
		return labels
	}
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 && panel.Type != "row" {
			t.Errorf("%s has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			labels := labelsOf(target.Expr)
			if label, ok := strings.CutPrefix(strings.TrimSuffix(target.LegendFormat, "}}"), "{{"); ok && labels[label] == "" {
				t.Errorf("the legend of %s needs the label %s, and the query gives %v", panel.Title, label, labels)
			}
		}
	}
	// A default such as "or vector(0)" could hide a wrong name.
	for _, name := range regexp.MustCompile(`\b(slugring|process|go)_\w+`).FindAllString(text, -1) {
		labelsOf(name)
	}
}
