// Package domains_test tests registered domains, aliases, forwarded paths and automatic certificates, on whole clusters.
package domains_test

import (
	"errors"
	"fmt"
	"net/http"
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
	admin   = testcluster.AdminToken
	target  = "https://example.com/target"
	other   = "https://example.com/other"
	firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	// plain is a host that is never registered.
	plain = "short.test"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func oneNode(t testing.TB, flags ...string) *node { return testcluster.Start(t, 1, flags...).Nodes[0] }

func register(t testing.TB, n *node, wanted client.NewDomain) client.Domain {
	t.Helper()
	domain, err := n.Admin().AddDomain(t.Context(), wanted)
	must(t, err)
	return domain
}

func newKey(t testing.TB, n *node, name string) string {
	t.Helper()
	key, err := n.Admin().CreateKey(t.Context(), name)
	must(t, err)
	return key.Token
}

func visit(n *node, host, path string) answer {
	return n.Do(request{Path: path, Header: header{"Host": host, "User-Agent": firefox}})
}

func leads(n *node, host, path, destination string) error {
	if got := visit(n, host, path); got.Status != http.StatusFound || got.Location() != destination {
		return fmt.Errorf("%s%s on %s: got %d %q %.200s, want a redirect to %s", host, path, n.Name, got.Status, got.Location(), got.Body, destination)
	}
	return nil
}

func expectLeads(t testing.TB, n *node, host, path, destination string) {
	t.Helper()
	if err := leads(n, host, path, destination); err != nil {
		t.Error(err)
	}
}

func expectRefusal(t testing.TB, err error, status int, want code.Code) client.Problem {
	t.Helper()
	why, ok := errors.AsType[*client.Problem](err)
	if !ok || why.Status != status || why.Code != want {
		t.Errorf("got %#v, want %d %s", err, status, want)
		return client.Problem{}
	}
	return *why
}

// errorOf drops a call's result.
func errorOf[T any](_ T, err error) error { return err }

func awaitClicks(t testing.TB, node *client.Client, slug string, want uint64) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		stats, err := node.Stats(t.Context(), slug, client.StatsQuery{})
		if err == nil && stats.TotalClicks != want {
			err = fmt.Errorf("%s has %d clicks, want %d", slug, stats.TotalClicks, want)
		}
		return err
	})
}
