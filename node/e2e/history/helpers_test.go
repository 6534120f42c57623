// Package history_test tests teams' links, history, the trash, bulk changes and tags on whole nodes.
package history_test

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

type (
	node    = testcluster.Node
	request = testcluster.Request
	answer  = testcluster.Answer
)

const (
	admin  = testcluster.AdminToken
	target = "https://example.com/target"
)

func oneNode(t *testing.T, flags ...string) *node {
	t.Parallel()
	return testcluster.Start(t, 1, flags...).Nodes[0]
}

// call sends "METHOD path" to the API, under /api/v1.
func call(n *node, token, route, body string) answer {
	method, path, _ := strings.Cut(route, " ")
	return n.Do(request{Method: method, Path: "/api/v1" + path, Token: token, Body: body})
}

// ok returns the document of an answer that must be a 200.
func ok[T any](t testing.TB, got answer) (document T) {
	t.Helper()
	if got.Status != http.StatusOK {
		t.Fatalf("got %d %s, want 200", got.Status, got.Body)
	}
	got.Decode(t, &document)
	return document
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectEqual[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func newKey(t testing.TB, n *node, name string) string {
	t.Helper()
	key, err := n.Admin().CreateKey(t.Context(), name)
	must(t, err)
	return key.Token
}

func add(n *node, token, slug string, tags ...string) client.Link {
	return n.Create(token, client.Create{Destination: target, Slug: slug, Tags: tags})
}

// listed returns the slugs of a list's first page, with spaces between them.
func listed(t *testing.T, n *node, token, query string) string {
	t.Helper()
	var slugs []string
	for _, link := range ok[client.LinkPage](t, call(n, token, "GET /links?"+query, "")).Links {
		slugs = append(slugs, link.Slug)
	}
	return strings.Join(slugs, " ")
}

// story returns a line for each revision, newest first.
func story(t *testing.T, n *node, token, slug string) (lines []string) {
	t.Helper()
	for _, r := range ok[client.History](t, call(n, token, "GET /links/"+slug+"/history", "")).Revisions {
		lines = append(lines, fmt.Sprint(r.Revision, " ", r.Action, " ", r.By, " ", r.Changed))
	}
	return lines
}

// counts is a bulk call's changed, unchanged and failed links.
func counts(t *testing.T, got answer) [3]int {
	t.Helper()
	result := ok[client.BulkResult](t, got)
	expectEqual(t, result.Matched, result.Changed+result.Unchanged+result.Failed)
	return [3]int{result.Changed, result.Unchanged, result.Failed}
}
