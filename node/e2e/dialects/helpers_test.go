// Package dialects_test tests the APIs of YOURLS and Kutt on whole nodes, with their real clients too.
package dialects_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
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
	admin      = testcluster.AdminToken
	target     = "https://example.com/target"
	yourlsPath = "/yourls-api.php"
	formType   = "application/x-www-form-urlencoded"
	firefox    = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
)

func oneNode(t *testing.T, flags ...string) *node {
	t.Helper()
	testcluster.Slow(t)
	return testcluster.Start(t, 1, flags...).Nodes[0]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// newKey returns the token of a new key, which may be one that it adopts.
func newKey(t *testing.T, n *node, wanted client.NewKey) string {
	t.Helper()
	key, err := n.Admin().IssueKey(t.Context(), wanted)
	must(t, err)
	return cmp.Or(key.Token, wanted.Secret)
}

// encode takes names and values in turn.
func encode(pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values.Encode()
}

// yourls calls an action by GET, and asks for JSON unless the parameters name a format.
func yourls(n *node, token, action string, parameters ...string) answer {
	return n.Do(request{Path: yourlsPath + "?" + encode(append([]string{"signature", token, "action", action, "format", "json"}, parameters...)...)})
}

// kutt sends "METHOD PATH" under /api/v2.
func kutt(n *node, token, route, body string) answer {
	method, path, _ := strings.Cut(route, " ")
	return n.Do(request{Method: method, Path: "/api/v2" + path, Body: body, Header: map[string]string{"X-API-Key": token, "Content-Type": "application/json"}})
}

func decoded[T any](t *testing.T, a answer) (document T) {
	t.Helper()
	a.Decode(t, &document)
	return document
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // a string cannot fail
	return string(encoded)
}

// visit clicks a link, and waits until the clicks are counted.
func visit(t *testing.T, n *node, slug string, times int) {
	t.Helper()
	for range times {
		n.Do(request{Path: "/" + slug, Header: map[string]string{"User-Agent": firefox, "Referer": "https://news.example/item"}}).Expect(t, http.StatusFound)
	}
	testcluster.Eventually(t, func() error {
		if got := n.Do(request{Path: client.LinkPath(slug) + "/stats", Token: admin}); !strings.Contains(got.Body, fmt.Sprintf(`"totalClicks":%d,`, times)) {
			return fmt.Errorf("the clicks are not counted: %.300s", got.Body)
		}
		return nil
	})
}
