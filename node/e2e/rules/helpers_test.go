// Package rules_test tests links that choose, wait, lock and run out, and requests that are repeated, on whole clusters.
package rules_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

type (
	node    = testcluster.Node
	request = testcluster.Request
	answer  = testcluster.Answer
	header  = map[string]string
)

const (
	admin  = testcluster.AdminToken
	target = "https://example.com/target"

	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
	firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	slack   = "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"
	scanner = "Barracuda Sentinel (EE)"
)

// behindProxy starts a node that believes a request's X-Forwarded-For and X-Country.
func behindProxy(t testing.TB) *node {
	t.Helper()
	return testcluster.Start(t, 1, "--trusted-proxies=127.0.0.1", "--country-header=X-Country").Nodes[0]
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(n *node, body string) answer {
	return n.Do(request{Method: http.MethodPost, Path: "/api/v1/links", Token: admin, Body: body})
}

func edit(n *node, slug, body string) answer {
	return n.Do(request{Method: http.MethodPatch, Path: client.LinkPath(slug), Token: admin, Body: body})
}

func guess(path, password, address string) request {
	return request{Method: http.MethodPost, Path: path, Body: "password=" + url.QueryEscape(password), Header: header{
		"Content-Type": "application/x-www-form-urlencoded", "X-Forwarded-For": address,
	}}
}

func expectRedirect(t *testing.T, got answer, status int, destination string) {
	t.Helper()
	if got.Status != status || got.Location() != destination || got.Header.Get("Cache-Control") != "no-store" {
		t.Errorf("got %d to %q, %q %.200s; want %d to %q, no-store", got.Status, got.Location(), got.Header.Get("Cache-Control"), got.Body, status, destination)
	}
}

func expectCode(t *testing.T, got answer, status int, want code.Code) (why client.Problem) {
	t.Helper()
	if got.Expect(t, status).Decode(t, &why); why.Code != want {
		t.Errorf("got %.300s, want the code %s", got.Body, want)
	}
	return why
}

func expectLeft(t *testing.T, n *node, slug string, want uint64) {
	t.Helper()
	link, err := n.Admin().Link(t.Context(), slug)
	if must(t, err); link.VisitsLeft == nil || *link.VisitsLeft != want {
		t.Errorf("%s reads %+v, want %d visits left", slug, link.Behaviour, want)
	}
}
