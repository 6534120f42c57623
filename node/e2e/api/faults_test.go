package api_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/httpapi/route"
)

// connection sends what no HTTP client would: broken requests, and parts of requests.
type connection struct {
	t testing.TB
	net.Conn
	answers *bufio.Reader
}

func address(n *node) string { return strings.TrimPrefix(n.URL, "http://") }

func dial(t testing.TB, n *node) connection {
	t.Helper()
	conn, err := net.Dial("tcp", address(n))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return connection{t, conn, bufio.NewReader(conn)}
}

func (c connection) ask(text string) answer {
	c.t.Helper()
	_, err := io.WriteString(c, text)
	must(c.t, err)
	return c.read()
}

func (c connection) read() answer {
	c.t.Helper()
	response, err := http.ReadResponse(c.answers, nil)
	must(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(c.t, err)
	return answer{Status: response.StatusCode, Header: response.Header, Body: string(body)}
}

func createHead(bodyBytes int, headers string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: short.test\r\n%sContent-Length: %d\r\n\r\n", linksPath, headers, bodyBytes)
}

func expectProblem(t *testing.T, got answer, status int, cause string) {
	t.Helper()
	if kind := got.Expect(t, status, cause).Header.Get("Content-Type"); kind != problem.ContentType {
		t.Errorf("the %d answer is %q, not a problem document", got.Status, kind)
	}
}

func TestBrokenRequestsAreToldWhyAndCostNothingElse(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	kept := n.Create("", client.Create{Destination: target})
	withBody := func(body string) string { return createHead(len(body), "") + body }
	for name, c := range map[string]struct {
		text   string
		status int
		cause  string
	}{
		"cut JSON":       {withBody(`{"destination":"https://exa`), 400, "ends too soon"},
		"bad JSON":       {withBody(`{"destination":https://example.com}`), 400, "not valid JSON"},
		"deep JSON":      {withBody(`{"tags":` + strings.Repeat("[", 100_000)), 400, "not valid JSON"},
		"not HTTP":       {"\x16\x03\x01 hello\r\n\r\n", 400, "not valid HTTP"},
		"bad length":     {createHead(-1, ""), 400, "not valid HTTP"},
		"large body":     {createHead(128<<10+1, ""), 413, "128 KiB"},
		"large chunk":    {"POST /shorten HTTP/1.1\r\nHost: short.test\r\nTransfer-Encoding: chunked\r\n\r\n20001\r\n", 413, "128 KiB"},
		"large batch":    {"POST /api/v1/batch HTTP/1.1\r\nHost: short.test\r\nAuthorization: Bearer " + admin + "\r\nContent-Length: 16777217\r\n\r\n", 413, "16 MiB"},
		"nobody's batch": {"POST /api/v1/batch HTTP/1.1\r\nHost: short.test\r\nContent-Length: 131073\r\n\r\n", 413, "valid token"},
	} {
		t.Run(name, func(t *testing.T) {
			expectProblem(t, dial(t, n).ask(c.text), c.status, c.cause)
			must(t, n.Leads(kept.Slug, target))
		})
	}

	// These clients send all before they read, and must still get to read why.
	cookie := func(size int) request {
		return request{Path: "/" + kept.Slug, Header: map[string]string{"Cookie": strings.Repeat("c", size)}}
	}
	n.Do(cookie(63<<10)).Expect(t, http.StatusFound)
	expectProblem(t, n.Do(cookie(65<<10)), http.StatusRequestHeaderFieldsTooLarge, "64 KiB")
	for _, size := range []int{129 << 10, 20 << 20} {
		expectProblem(t, dial(t, n).ask(withBody(strings.Repeat(" ", size))), http.StatusRequestEntityTooLarge, "128 KiB")
	}

	if status, err := n.Admin().Cluster(t.Context()); err != nil || status.Nodes[0].Links != 1 {
		t.Errorf("got %+v, %v; want only the first link", status, err)
	}
}

func TestSlowAndSilentClientsAreCutOff(t *testing.T) {
	t.Parallel()
	n := oneNode(t, "--read-timeout=1s")
	silent, inHeaders, inBody, dripping := dial(t, n), dial(t, n), dial(t, n), dial(t, n)
	_, err := io.WriteString(inHeaders, "GET /healthz HTTP/1.1\r\nHo")
	must(t, err)
	_, err = io.WriteString(inBody, createHead(100, "")+"{")
	must(t, err)
	// The limit is on the whole request, so a byte now and then must not put it off.
	go func() {
		for text := createHead(100_000, ""); ; text = " " {
			if _, err := io.WriteString(dripping, text); err != nil {
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
	}()
	must(t, n.Leads(n.Create("", client.Create{Destination: target}).Slug, target))

	for _, slow := range []connection{inHeaders, inBody, dripping} {
		expectProblem(t, slow.read(), http.StatusRequestTimeout, "within 1s")
	}
	for _, cut := range []connection{silent, inHeaders, inBody} {
		if rest, err := io.ReadAll(cut.answers); err != nil || len(rest) > 0 {
			t.Errorf("want the connection closed with no more said; got %q, %v", rest, err)
		}
	}
}

func TestAPanicCostsOneRequest(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	routes := n.Server().Routes()
	robots := routes[slices.IndexFunc(routes, func(r *route.Route) bool { return r.Path == "/robots.txt" })]
	robots.Handle = func(r *route.Request) error {
		r.HTTP.SetBodyString("half an answer")
		panic("a private cause")
	}
	link, conn := n.Create("", client.Create{Destination: target}), dial(t, n)

	got := conn.ask("GET /robots.txt HTTP/1.1\r\nHost: short.test\r\n\r\n")
	expectProblem(t, got, http.StatusInternalServerError, "the node's log has the cause")
	if strings.Contains(got.Body, "half an answer") || strings.Contains(got.Body, "a private cause") || !strings.Contains(n.Log(), "a private cause") {
		t.Errorf("the cause belongs in the log alone; the answer is %s", got.Body)
	}
	conn.ask("GET /"+link.Slug+" HTTP/1.1\r\nHost: short.test\r\n\r\n").Expect(t, http.StatusFound)
}

func TestAStopFinishesRequestsInFlight(t *testing.T) {
	t.Parallel()
	n := testcluster.StartProcesses(t, 1).Nodes[0]
	const body = `{"destination":"` + target + `"}`
	dial(t, n).ask("GET /healthz HTTP/1.1\r\nHost: short.test\r\n\r\n").Expect(t, http.StatusOK) // left idle
	conn := dial(t, n)
	conn.ask(createHead(len(body), "Expect: 100-continue\r\n")).Expect(t, http.StatusContinue)

	n.Terminate()
	testcluster.Eventually(t, func() error {
		if late, err := net.Dial("tcp", address(n)); err == nil {
			return errors.Join(errors.New("the node still takes connections"), late.Close())
		}
		return nil
	})
	link := linkIn(t, conn.ask(body).Expect(t, http.StatusCreated))
	must(t, n.Wait())
	if strings.Contains(n.Log(), "unfinished") {
		t.Error("the stop gave up on a connection")
	}
	n.Start()
	must(t, n.Leads(link.Slug, target))
}

func TestBelowTheDiskFloorWritesAreRefusedAndRedirectsGoOn(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1, 3} {
		t.Run(fmt.Sprint(size, " nodes"), func(t *testing.T) {
			t.Parallel()
			c := testcluster.Start(t, size)
			n := c.Nodes[0]
			link := n.Create(admin, client.Create{Destination: target})
			restartWith := func(floor string) {
				for _, n := range c.Nodes {
					n.Terminate()
				}
				for _, n := range c.Nodes {
					must(t, n.Wait())
					n.Flags = append(n.Flags, "--min-free-disk="+floor)
				}
				c.Restart()
			}
			restartWith("1EiB")
			for _, refused := range []answer{
				post(n, linksPath, "", `{"destination":"https://example.com/new"}`),
				post(n, linksPath, "", `{"destination":"https://example.com/new","slug":"new"}`),
				post(n, linksPath, "", `{"destination":"https://example.com/new","reuse":true}`),
				patch(n, link.Slug, admin, `{"destination":"https://example.com/new"}`),
			} {
				expectProblem(t, refused, http.StatusInsufficientStorage, "--min-free-disk")
			}
			must(t, c.Each(leadsTo(link.Slug, target)))
			must(t, c.Each(answers("new", http.StatusNotFound)))
			n.Do(request{Path: "/api/v1/cluster", Token: admin}).Expect(t, http.StatusOK, `"diskLow":true`)

			restartWith("1MiB")
			n.Create("", client.Create{Destination: target, Slug: "new"})
			must(t, c.Each(leadsTo(link.Slug, target)))
		})
	}
}

func TestANodeWithTheWrongSecretSaysSoAndStaysOut(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 1)
	member := c.Nodes[0]
	link := member.Create("", client.Create{Destination: target})
	stranger := c.NewNode("--cluster-secret=another")
	stranger.Launch()
	stranger.WaitLog(0, "different --cluster-secret")
	stranger.Do(request{Path: "/readyz"}).Expect(t, http.StatusServiceUnavailable, "has not joined")
	must(t, stranger.Answers(link.Slug, http.StatusServiceUnavailable))
	must(t, member.Leads(link.Slug, target))
	if status, err := member.Admin().Cluster(t.Context()); err != nil || len(status.Nodes) != 1 {
		t.Errorf("got %+v, %v; want one member", status, err)
	}
}

func TestABusyNodePassesOverTheSlugsOfTwoDeadReplicas(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 5)
	create := func(count int) {
		testcluster.Parallel(count, 32, func(int) {
			if !t.Failed() {
				post(c.Nodes[0], linksPath, "", `{"destination":"https://example.com/"}`).Expect(t, http.StatusCreated)
			}
		})
	}
	create(1100) // the node now draws a thousand ahead
	c.Nodes[3].Stop()
	c.Nodes[4].Stop()
	c.WaitStable()
	create(1000)
}
