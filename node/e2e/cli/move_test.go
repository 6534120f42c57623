package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/cli"
)

// operator runs commands against one address with one token.
type operator struct {
	t          rapid.TB
	url, token string
}

type transcript struct {
	t              rapid.TB
	status         int
	stdout, stderr string
}

func adminOf(t testing.TB, node *testcluster.Node) operator {
	return operator{t, node.URL, testcluster.AdminToken}
}

func (o operator) run(args ...string) transcript { return o.pipe("", args...) }

func (o operator) pipe(stdin string, args ...string) transcript {
	return execute(context.Background(), o.t, stdin, append(args, "--url", o.url, "--token", o.token)...)
}

func execute(ctx context.Context, t rapid.TB, stdin string, args ...string) transcript {
	var stdout, stderr bytes.Buffer
	status := cli.Run(ctx, args, strings.NewReader(stdin), &stdout, &stderr)
	return transcript{t, status, stdout.String(), stderr.String()}
}

// expect checks the exit status, and that each text was printed.
func (r transcript) expect(status int, texts ...string) transcript {
	r.t.Helper()
	lacks := func(text string) bool { return !strings.Contains(r.stdout+r.stderr, text) }
	if r.status != status || slices.ContainsFunc(texts, lacks) {
		r.t.Fatalf("want status %d and %q, got status %d and\n%.2000s%.2000s", status, texts, r.status, r.stdout, r.stderr)
	}
	return r
}

// links returns an export by slug, without the short URLs, which differ between clusters.
func (o operator) links() map[string]client.BatchLink {
	o.t.Helper()
	links := map[string]client.BatchLink{}
	for line := range strings.Lines(o.run("export", "--format=jsonl").expect(0).stdout) {
		var link client.BatchLink
		if err := json.Unmarshal([]byte(line), &link); err != nil || links[link.Slug].Slug != "" {
			o.t.Fatalf("the export has a bad or repeated line %q: %v", line, err)
		}
		links[link.Slug] = link
	}
	return links
}

// through returns an operator whose requests all arrive, but whose answers are lost when lose says so.
func (o operator) through(t *testing.T, lose func(request int64, body string) bool) operator {
	target, err := url.Parse(o.url)
	if err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int64
	proxy := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a client that has gone needs no answer
		r.Body = io.NopCloser(bytes.NewReader(body))
		if lose(requests.Add(1), string(body)) {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return operator{t, front.URL, o.token}
}

func numberedRows(count int) string {
	var table strings.Builder
	table.WriteString("slug,destination,clicks\n")
	for i := range count {
		fmt.Fprintf(&table, "s%d,https://example.com/%d,%d\n", i, i, i%3)
	}
	return table.String()
}

func savedAs(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
