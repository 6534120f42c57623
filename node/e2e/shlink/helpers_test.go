// Package shlink_test tests Shlink's API on whole nodes, with Shlink's own clients too.
package shlink_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

type (
	node    = testcluster.Node
	request = testcluster.Request
	answer  = testcluster.Answer
	header  = map[string]string
)

const (
	admin   = testcluster.AdminToken
	target  = "https://example.com/target"
	firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func oneNode(t testing.TB, flags ...string) *node { return testcluster.Start(t, 1, flags...).Nodes[0] }

// needClients returns the path of a file among Shlink's clients, which .ci/run installs and builds.
func needClients(t *testing.T, name string) string {
	testcluster.Slow(t)
	const folder = "../../../.ci/shlink.d"
	if _, err := os.Stat(filepath.Join(folder, "dist")); err != nil {
		testcluster.Missing(t, "Shlink's clients (in .ci/shlink.d: npm ci && npx vite build)")
	}
	return filepath.Join(folder, name)
}

// call takes a method, a path below /rest/v3 and perhaps a body, with a space between them.
func call(n *node, key, line string) answer {
	parts := append(strings.SplitN(line, " ", 3), "")
	return n.Do(request{Method: parts[0], Path: "/rest/v3" + parts[1], Body: parts[2], Header: header{"X-Api-Key": key}})
}

func newKey(t *testing.T, n *node, wanted client.NewKey) string {
	t.Helper()
	key, err := n.Admin().IssueKey(t.Context(), wanted)
	must(t, err)
	return key.Token
}

func visit(n *node, path string) answer {
	return n.Do(request{Path: path, Header: header{"User-Agent": firefox}})
}

func list(t *testing.T, n *node, key, query string) (codes []string, total int) {
	t.Helper()
	var page struct {
		ShortURLs struct {
			Data       []struct{ ShortCode string }
			Pagination struct{ TotalItems int }
		}
	}
	call(n, key, "GET /short-urls?"+query).Expect(t, http.StatusOK).Decode(t, &page)
	for _, l := range page.ShortURLs.Data {
		codes = append(codes, l.ShortCode)
	}
	return codes, page.ShortURLs.Pagination.TotalItems
}

// await waits until the admin's answer to a call has a text.
func await(t *testing.T, n *node, line, text string) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		if got := call(n, admin, line); !strings.Contains(got.Body, text) {
			return fmt.Errorf("%s: %d %.500s lacks %s", line, got.Status, got.Body, text)
		}
		return nil
	})
}
