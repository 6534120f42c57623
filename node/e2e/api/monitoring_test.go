package api_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/server"
)

func TestMetricsCountByRouteAndNeverByLink(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	link := node.Create("", client.Create{Destination: "https://example.com/"})
	for range 3 {
		node.Visit(link.Slug)
	}
	node.Visit("chosen-by-a-visitor")
	node.Do(testcluster.Request{Method: "CHOSEN", Path: "/api/chosen"})
	node.Do(testcluster.Request{Path: "/api/v1/links/" + link.Slug})

	scrape := node.Do(testcluster.Request{Path: "/metrics", Token: testcluster.AdminToken}).Body
	for _, want := range []string{
		`slugring_http_requests_total{code="302",route="GET /{slug}"} 3`,
		`slugring_http_requests_total{code="404",route="GET /{slug}"} 1`,
		`slugring_http_requests_total{code="201",route="POST /api/v1/links"} 1`,
		`slugring_http_requests_total{code="200",route="GET /api/v1/links/{slug}"} 1`,
		`slugring_http_request_duration_seconds_count{route="GET /{slug}"} 4`,
		"slugring_fast_rounds_total 1", "slugring_members 1", "slugring_roster_stable 1",
	} {
		if !strings.Contains(scrape, want+"\n") {
			t.Errorf("the scrape lacks %s", want)
		}
	}
	if strings.Contains(scrape, "slugring_cache_hits_total 0") || strings.Contains(scrape, link.Slug) || strings.Contains(strings.ToLower(scrape), "chosen") {
		t.Errorf("no cache hit, or a label from a request:\n%s", scrape)
	}
}

func TestMetricsAndProfilesAreTheAdmins(t *testing.T) {
	t.Parallel()
	private := testcluster.FreeAddr(t)
	node := testcluster.Start(t, 1, "--metrics-listen", private).Nodes[0]
	other := node.Create("", client.Create{Destination: "https://example.com/"}).ManageToken
	const gzipMagic = "\x1f\x8b"
	for path, content := range map[string]string{
		"/metrics":                       "go_goroutines",
		"/debug/pprof/":                  "goroutine",
		"/debug/pprof/goroutine?debug=1": "goroutine profile",
		"/debug/pprof/mutex?seconds=1":   gzipMagic,
		"/debug/pprof/heap":              gzipMagic,
		"/debug/pprof/profile?seconds=1": gzipMagic,
		"/debug/pprof/trace?seconds=0.1": "trace",
	} {
		for token, want := range map[string]int{"": 401, other: 403, testcluster.AdminToken: 200} {
			answer := node.Do(testcluster.Request{Path: path, Token: token})
			if answer.Status != want || strings.Contains(answer.Body, content) != (want == 200) {
				t.Errorf("%s with the token %q: %d %.100q", path, token, answer.Status, answer.Body)
			}
		}
	}
	if answer := node.Do(testcluster.Request{Path: "/debug/pprof/cmdline", Token: testcluster.AdminToken}); answer.Status != 404 {
		t.Errorf("the command line, which can hold secrets, is served: %d", answer.Status)
	}
	if answer := node.Do(testcluster.Request{Path: "/debug/pprof/trace?seconds=31", Token: testcluster.AdminToken}); answer.Status != 400 || !strings.Contains(answer.Body, "30 seconds") {
		t.Errorf("a trace past the limit: %d %.100q", answer.Status, answer.Body)
	}

	for path, want := range map[string]int{"/metrics": 200, "/debug/pprof/heap": 404, "/api/v1/cluster": 404} {
		response, err := http.Get("http://" + private + path)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("%s on the private listener: %s", path, response.Status)
		}
	}
}

func TestANodeThatWaitsForItsClusterCanBeScraped(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 0).NewNode("--bootstrap-expect=3")
	node.Launch()
	if answer := node.Do(testcluster.Request{Path: "/metrics", Token: testcluster.AdminToken}); !strings.Contains(answer.Body, "slugring_members 0\n") {
		t.Errorf("%d %s", answer.Status, answer.Body)
	}
}

func TestJSONLogsAndTheAccessLog(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "access.log")
	cluster := testcluster.Start(t, 1, "--log-format=json", "--log-level=DEBUG", "--access-log", path, "--trusted-proxies=127.0.0.1")
	node := cluster.Nodes[0]
	link := node.Create(testcluster.AdminToken, client.Create{Destination: "https://example.com/"})
	node.Do(testcluster.Request{Path: "/" + link.Slug + "?private", Header: map[string]string{"X-Forwarded-For": "192.0.2.7"}})
	node.Stop()
	node.Start()
	node.Stop()

	for line := range strings.Lines(node.Log()) {
		var entry struct{ Level, Msg string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Level == "" || entry.Msg == "" {
			t.Errorf("not a JSON log line: %s", line)
		}
	}
	requests, err := os.ReadFile(path)
	want := fmt.Sprintf(`"client":"192.0.2.7","method":"GET","path":"/%s","route":"GET /{slug}","status":302`, link.Slug)
	if err != nil || strings.Count(string(requests), want) != 1 {
		t.Errorf("the access log lacks %s: %v\n%s", want, err, requests)
	}
	for _, secret := range []string{testcluster.AdminToken, cluster.Secret, "?private"} {
		if strings.Contains(node.Log()+string(requests), secret) {
			t.Errorf("%s was logged", secret)
		}
	}
}

// Not parallel, since a program that another test starts could hold its port between cases.
func TestAMistakeInTheseFlagsFoundsNoCluster(t *testing.T) {
	dir, busy := t.TempDir(), testcluster.FreeAddr(t)
	cert, key := filepath.Join(dir, "cert"), filepath.Join(dir, "key")
	writeCertificate(t, cert, filepath.Join(dir, "lost"))
	writeCertificate(t, filepath.Join(dir, "lost"), key)
	for want, flags := range map[string][]string{
		"both --tls-cert and --tls-key": {"--tls-cert", cert},
		"read --tls-key":                {"--tls-cert", cert, "--tls-key", key + "-missing"},
		"does not match":                {"--tls-cert", cert, "--tls-key", key},
		"may have been switched":        {"--tls-cert", key, "--tls-key", cert},
		"--metrics-listen":              {"--metrics-listen", busy},
		"--access-log":                  {"--access-log", dir},
		"--country-db":                  {"--country-db", cert},
		"needs --viral-secret":          {"--viral-webhook", "http://" + busy},
	} {
		data := filepath.Join(dir, "data")
		config, err := server.ParseConfig(append(flags, "--data-dir", data, "--listen", busy)...)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := server.Start(config, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("%v gave %v, want %q", flags, err, want)
		}
		if _, err := os.Stat(data); err == nil {
			t.Fatalf("%v made a data directory", flags)
		}
	}
}
