// Package api_test tests the HTTP API as its users meet it, on whole clusters.
package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

type (
	node    = testcluster.Node
	request = testcluster.Request
	answer  = testcluster.Answer
)

const (
	admin     = testcluster.AdminToken
	linksPath = "/api/v1/links"
	target    = "https://example.com/target"

	// beforeRevalidation is sooner than a cache or a mirror would notice a change by
	// itself, so what shows within it was pushed. It leaves room for a busy machine.
	beforeRevalidation = 5 * time.Second
)

func oneNode(t testing.TB, flags ...string) *node {
	t.Helper()
	return testcluster.Start(t, 1, flags...).Nodes[0]
}

func post(n *node, path, token, body string) answer {
	return n.Do(request{Method: http.MethodPost, Path: path, Token: token, Body: body})
}

func patch(n *node, slug, token, body string) answer {
	return n.Do(request{Method: http.MethodPatch, Path: client.LinkPath(slug), Token: token, Body: body})
}

func linkIn(t *testing.T, a answer) (link client.Link) {
	t.Helper()
	a.Decode(t, &link)
	return link
}

func newKey(t testing.TB, n *node, name string) string {
	t.Helper()
	key, err := n.Admin().CreateKey(t.Context(), name)
	must(t, err)
	return key.Token
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func leadsTo(slug, destination string) func(*node) error {
	return func(n *node) error { return n.Leads(slug, destination) }
}

func answers(slug string, status int) func(*node) error {
	return func(n *node) error { return n.Answers(slug, status) }
}

// soon waits for a change to be pushed to every running node.
func soon(t *testing.T, c *testcluster.Cluster, check func(*node) error) {
	t.Helper()
	testcluster.Within(t, beforeRevalidation, func() error { return c.Each(check) })
}
