package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const askHealth = "GET /healthz HTTP/1.1\r\nHost: short.test\r\n\r\n"

// The low disk only holds the joiner in a state that every joiner passes through.
func TestANodeThatAwaitsAdmissionServesNoVisit(t *testing.T) {
	c := testcluster.Start(t, 1)
	c.Nodes[0].Create(admin, client.Create{Slug: "bad", Destination: "https://spam.example/"})
	c.Nodes[0].Create(admin, client.Create{Slug: "good", Destination: target})
	_, err := c.Nodes[0].Admin().Block(t.Context(), "spam.example")
	must(t, err)
	joiner := c.NewNode("--min-free-disk=1EiB")
	joiner.Launch()
	joiner.WaitLog(0, "free disk above")
	for _, slug := range []string{"bad", "good", "unknown"} {
		joiner.Visit(slug).Expect(t, http.StatusServiceUnavailable, "has not joined")
	}
}

func TestALargeBodyIsReadOnlyForItsRouteAndItsCaller(t *testing.T) {
	n := oneNode(t)
	key := newKey(t, n, "team")
	body := `{"destination":"https://example.com/"` + strings.Repeat(" ", 1<<20) + "}"
	for _, sent := range []struct{ path, token string }{
		{linksPath, admin}, {"/api/v1/restore/..%2Flinks#/records", admin}, {"/api/v1/restore/x/records", key},
	} {
		const text = "POST %s HTTP/1.1\r\nHost: short.test\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s"
		if got := dial(t, n).ask(fmt.Sprintf(text, sent.path, sent.token, len(body), body)); got.Status != http.StatusRequestEntityTooLarge {
			t.Errorf("%s: 1 MiB was read, and answered %d", sent.path, got.Status)
		}
	}
}

func TestAConnectionPastTheLimitIsRefusedUntilAnotherCloses(t *testing.T) {
	t.Parallel()
	n := testcluster.New(t, 1, "--max-connections=2").Nodes[0]
	n.Launch()
	n.WaitLog(0, "msg=ready")
	// A connection whose request is being handled keeps its place.
	const profile = "GET /debug/pprof/goroutine?seconds=3 HTTP/1.1\r\nHost: short.test\r\nConnection: close\r\nAuthorization: Bearer " + admin + "\r\n\r\n"
	first := dial(t, n).send(profile)
	dial(t, n).send(profile)

	refused := dial(t, n).read()
	expectProblem(t, refused, http.StatusServiceUnavailable, "too many connections")
	if refused.Header.Get("Retry-After") == "" || !strings.Contains(n.Log(), "--max-connections") {
		t.Errorf("got %v, and the log %s", refused.Header, n.Log())
	}
	testcluster.Eventually(t, func() error {
		if date := dial(t, n).read().Header.Get("Date"); date == refused.Header.Get("Date") {
			return fmt.Errorf("every refusal is dated %s", date)
		}
		return nil
	})
	first.read().Expect(t, http.StatusOK)
	if _, err := first.answers.ReadByte(); err == nil {
		t.Fatal("the connection stayed open")
	}
	dial(t, n).ask(askHealth).Expect(t, http.StatusOK)
}

func TestAnEncodedPathIsAuthorisedAsItIsRouted(t *testing.T) {
	n := oneNode(t)
	for _, path := range []string{"/x/%2e%2e/api/v1/cluster", "//api/v1/cluster", "/%61pi/v1/cluster", "http://short.test/api/v1/cluster"} {
		dial(t, n).ask("GET "+path+" HTTP/1.1\r\nHost: short.test\r\n\r\n").Expect(t, http.StatusUnauthorized)
	}
	// An encoded slash is part of a segment, so this is no route, for anybody.
	for _, token := range []string{"", "Authorization: Bearer " + admin + "\r\n"} {
		dial(t, n).ask("GET /api%2Fv1/cluster HTTP/1.1\r\nHost: short.test\r\n"+token+"\r\n").Expect(t, http.StatusNotFound)
	}
}

func TestTheLongestDestinationRedirects(t *testing.T) {
	n := oneNode(t)
	long := "https://example.com/" + strings.Repeat("x", 31_980)
	must(t, n.Leads(n.Create("", client.Create{Destination: long}).Slug, long))
}
