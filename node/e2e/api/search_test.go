package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestOneCallFindsTheOldestLinksThroughFaults(t *testing.T) {
	testcluster.Slow(t)
	t.Parallel()
	c := testcluster.StartProcesses(t, 3)
	a, b, away := c.Nodes[0], c.Nodes[1], c.Nodes[2]
	key := newKey(t, a, "own")
	for _, slug := range []string{"kept", "edited", "deleted"} {
		a.Create(admin, client.Create{Slug: slug, Destination: target, Title: "Haystack's needle"})
	}
	a.Create(key, client.Create{Slug: "later", Destination: target})
	newer := make([]client.BatchLink, 1000) // far more than a search reads from the index
	for i := range newer {
		newer[i].Destination = fmt.Sprint(target, i)
	}
	_, err := a.Admin().Batch(t.Context(), client.Batch{Links: newer})
	must(t, err)
	finds := func(n *node, token string, want ...string) {
		t.Helper()
		page, err := n.Client(token).List(t.Context(), client.ListQuery{Text: "EEDL", Limit: 50})
		must(t, err)
		var got []string
		for _, l := range page.Links {
			got = append(got, l.Slug)
		}
		if !slices.Equal(got, want) || page.NextCursor != nil {
			t.Fatalf("found %v, and the next cursor is %v; want %v", got, page.NextCursor, want)
		}
	}
	finds(away, admin, "deleted", "edited", "kept")
	finds(b, key)

	must(t, away.Process().Signal(syscall.SIGSTOP))
	defer func() { _ = away.Process().Signal(syscall.SIGCONT) }() // a frozen process cannot be stopped
	patch(a, "edited", admin, `{"title": "Only hay"}`).Expect(t, http.StatusOK)
	patch(a, "later", admin, `{"title": "Needles"}`).Expect(t, http.StatusOK)
	finds(b, admin, "later", "deleted", "kept")
	finds(b, key, "later")

	away.Kill()
	a.Do(request{Method: http.MethodDelete, Path: client.LinkPath("deleted"), Token: admin}).Expect(t, http.StatusNoContent)
	finds(b, admin, "later", "kept")
	away.Start()
	c.WaitStable()
	finds(away, admin, "later", "kept")
}
