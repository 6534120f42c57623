package stats_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/server"
	"github.com/slugring/slugring/node/internal/stats/viral"
)

// receiver is a webhook that checks signatures.
type receiver struct {
	t      *testing.T
	mu     sync.Mutex
	alerts []viral.Alert
}

func (r *receiver) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	signature := hmac.New(sha256.New, []byte("hush"))
	signature.Write(body)
	var alert viral.Alert
	if err := json.Unmarshal(body, &alert); err != nil || request.Header.Get("Slugring-Signature") != fmt.Sprintf("sha256=%x", signature.Sum(nil)) {
		r.t.Errorf("a bad alert: %s %v", body, request.Header)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.alerts = append(r.alerts, alert)
}

func (r *receiver) await(slug string) (alerts []viral.Alert) {
	testcluster.Eventually(r.t, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if alerts = slices.Clone(r.alerts); !slices.ContainsFunc(alerts, func(a viral.Alert) bool { return a.Slug == slug }) {
			return errors.New("no alert for " + slug)
		}
		return nil
	})
	return alerts
}

func TestOneAlertGoesOutWhenTheClusterTogetherPassesTheRate(t *testing.T) {
	hook := &receiver{t: t}
	webhook := httptest.NewServer(hook)
	t.Cleanup(webhook.Close)
	cluster := testcluster.Start(t, 3, "--viral-webhook="+webhook.URL, "--viral-secret=hush", "--viral-rate=90", "--base-url=https://s.example")
	visit := func(slug string, count int) {
		for i := range count {
			cluster.Nodes[i%3].Visit(slug)
		}
	}
	for _, slug := range []string{"hit", "nearly", "later"} {
		cluster.Nodes[0].Create("", client.Create{Destination: "https://example.com/" + slug, Slug: slug})
	}
	visit("nearly", 89)
	visit("hit", 90)
	first := hook.await("hit")[0]
	if first.VisitsPerMinute != 90 || first.ShortURL != "https://s.example/hit" || first.Destination != "https://example.com/hit" {
		t.Errorf("the alert is %+v", first)
	}

	// The quiet period outlives the nodes. An alert for a later link shows that they have looked again.
	for _, node := range cluster.Nodes {
		node.Stop()
	}
	cluster.Restart()
	visit("hit", 300)
	visit("later", 90)
	if alerts := hook.await("later"); len(alerts) != 2 {
		t.Errorf("the alerts are %+v", alerts)
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	webhook := httptest.NewServer(http.NotFoundHandler())
	defer webhook.Close()
	for flag, want := range map[string]string{
		"--viral-secret=": "needs --viral-secret", "--viral-webhook=no-url": "http or https", "--viral-rate=0": "--viral-rate", "--viral-quiet=5s": "--viral-quiet",
	} {
		config, err := server.ParseConfig("--data-dir="+t.TempDir(), "--listen=127.0.0.1:0", "--viral-webhook="+webhook.URL, "--viral-secret=hush", flag)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := server.Start(config, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flag, err, want)
		}
	}
}

func TestEachLinkOfABurstRaisesItsAlertOrIsCountedAsLost(t *testing.T) {
	if testing.Short() {
		t.Skip("sends 500 alerts")
	}
	t.Parallel()
	hook := &receiver{t: t}
	var refusing atomic.Bool
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if refusing.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		hook.ServeHTTP(w, request)
	}))
	t.Cleanup(webhook.Close)
	node := testcluster.Start(t, 1, "--viral-webhook="+webhook.URL, "--viral-secret=hush", "--viral-rate=1").Nodes[0]
	awaitMetric := func(line string) {
		testcluster.Eventually(t, func() error {
			if !strings.Contains(node.Do(testcluster.Request{Path: "/metrics", Token: testcluster.AdminToken}).Body, line+"\n") {
				return errors.New("the metrics lack " + line)
			}
			return nil
		})
	}
	const burst = 500
	testcluster.Parallel(burst+1, 16, func(i int) {
		node.Create(testcluster.AdminToken, client.Create{Destination: "https://example.com/", Slug: fmt.Sprint("link", i)})
	})
	testcluster.Parallel(burst, 16, func(i int) { node.Visit(fmt.Sprint("link", i)) })
	awaitMetric("slugring_viral_alerts_sent_total 500")
	slugs := map[string]bool{}
	for _, alert := range hook.await("link0") {
		slugs[alert.Slug] = true
	}
	if len(slugs) != burst {
		t.Errorf("%d of %d links raised an alert", len(slugs), burst)
	}

	refusing.Store(true)
	node.Visit(fmt.Sprint("link", burst))
	awaitMetric("slugring_viral_alerts_lost_total 1")
	node.WaitLog(0, "a viral alert was not delivered")
}
