package api_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// awaitMetric waits until a series of the node's metrics passes a check.
func awaitMetric(t *testing.T, n *node, series string, good func(float64) bool) {
	t.Helper()
	line := regexp.MustCompile(`(?m)^slugring_` + regexp.QuoteMeta(series) + ` (.+)$`)
	testcluster.Eventually(t, func() error {
		got, err := n.Try(request{Path: "/metrics", Token: admin})
		found := line.FindStringSubmatch(got.Body)
		if found == nil {
			return fmt.Errorf("no %s in the %d answer: %w", series, got.Status, err)
		}
		if value, err := strconv.ParseFloat(found[1], 64); err != nil || !good(value) {
			return fmt.Errorf("%s is %s", series, found[1])
		}
		return nil
	})
}

func is(want float64) func(float64) bool      { return func(got float64) bool { return got == want } }
func atLeast(want float64) func(float64) bool { return func(got float64) bool { return got >= want } }

func (c connection) send(text string) connection {
	c.t.Helper()
	_, err := io.WriteString(c, text)
	must(c.t, err)
	return c
}

func (c connection) expectClosed() {
	c.t.Helper()
	if rest, err := io.ReadAll(c.answers); len(rest) > 0 || err != nil {
		c.t.Errorf("got %q, %v; want a closed connection", rest, err)
	}
}

func batchHead(token string, bodyBytes int, headers string) string {
	return fmt.Sprintf("POST /api/v1/batch HTTP/1.1\r\nHost: short.test\r\nAuthorization: Bearer %s\r\n%sContent-Length: %d\r\n\r\n", token, headers, bodyBytes)
}

func TestAnIdleConnectionGivesItsPlaceToANewOne(t *testing.T) {
	t.Parallel()
	n := testcluster.New(t, 1, "--max-connections=1").Nodes[0]
	n.Launch()
	idle := dial(t, n)
	idle.ask(askHealth).Expect(t, http.StatusOK)
	testcluster.Eventually(t, func() error { return n.Answers("healthz", http.StatusOK) })
	idle.expectClosed()
}

func TestAnIdleConnectionIsClosedAfterTheIdleTimeout(t *testing.T) {
	t.Parallel()
	idle := dial(t, oneNode(t, "--idle-timeout=50ms"))
	idle.ask(askHealth).Expect(t, http.StatusOK)
	idle.expectClosed()
}

func TestStalledRequestsOfOneAddressLeaveOtherAddressesTheirPlaces(t *testing.T) {
	t.Parallel()
	const limit = 8
	n := oneNode(t, fmt.Sprint("--max-connections=", limit), "--read-timeout=1m")
	conn, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}).Dial("tcp", address(n))
	if err != nil {
		t.Skip("this system has one loopback address:", err)
	}
	defer conn.Close()
	const body = "destination=" + target
	slow := connection{t, conn, bufio.NewReader(conn)}.send(createHead(len(body), ""))
	awaitMetric(t, n, "connections_waiting_bytes", atLeast(1))

	first := dial(t, n).send(createHead(100, ""))
	awaitMetric(t, n, "connections_waiting_bytes", atLeast(2*192<<10))
	for range 4 * limit {
		_, _ = io.WriteString(dial(t, n), createHead(100, "")) // one that comes too soon after the others is refused
	}
	testcluster.Eventually(t, func() error {
		_, _ = io.WriteString(dial(t, n), createHead(100, ""))
		must(t, first.SetReadDeadline(time.Now().Add(10*time.Millisecond)))
		_, err := first.answers.Peek(1)
		return err
	})
	must(t, first.SetReadDeadline(time.Now().Add(time.Minute)))
	expectProblem(t, first.read(), http.StatusServiceUnavailable, "too many connections")
	testcluster.Eventually(t, func() error { return n.Answers("healthz", http.StatusOK) })
	slow.ask(body).Expect(t, http.StatusCreated)
}

// Past 512 connections, this also shows that those with no buffers of their own are served.
func TestStalledRequestsHoldBoundedMemory(t *testing.T) {
	t.Parallel()
	n := oneNode(t, "--read-timeout=1m")
	const stalled, bound = 600, 96 << 20
	var last connection
	for range stalled {
		last = dial(t, n).send(createHead(2, "Content-Type: application/json\r\n"))
	}
	awaitMetric(t, n, "connections_evicted_total", is(stalled-bound/(192<<10)))
	awaitMetric(t, n, "connections_waiting_bytes", is(bound))
	last.ask("{}").Expect(t, http.StatusBadRequest, "destination")
	last.ask(askHealth).Expect(t, http.StatusOK)
}

func TestAnnouncedBodiesAreBoundedForEachKey(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for room that never comes")
	}
	t.Parallel()
	n := oneNode(t)
	flood, other := newKey(t, n, "flood"), newKey(t, n, "other")
	holders := []connection{dial(t, n).send(batchHead(flood, client.MaxBatchBytes, "")), dial(t, n).send(batchHead(flood, client.MaxBatchBytes, ""))}
	const inUse = `pool_in_use_ratio{pool="uploads"}`
	awaitMetric(t, n, inUse, atLeast(0.66))

	body := `[{"destination":"https://example.com/"}` + strings.Repeat(" ", 1<<20) + "]"
	asking := dial(t, n).send(batchHead(flood, len(body), "Expect: 100-continue\r\n"))
	sending := n.Do(request{Method: http.MethodPost, Path: "/api/v1/batch", Token: flood, Body: body})
	for _, refused := range []answer{sending, asking.read()} {
		if expectProblem(t, refused, http.StatusTooManyRequests, "node_busy"); refused.Header.Get("Retry-After") == "" {
			t.Errorf("the refusal has only %v", refused.Header)
		}
	}
	n.Do(request{Method: http.MethodPost, Path: "/api/v1/batch", Token: other, Body: body}).Expect(t, http.StatusOK, `"status":201`)

	for _, holder := range holders {
		must(t, holder.Close())
	}
	awaitMetric(t, n, inUse, is(0))
	n.Do(request{Method: http.MethodPost, Path: "/api/v1/batch", Token: flood, Body: body}).Expect(t, http.StatusOK, `"status":201`)
}

func TestAFloodOfImagesIsRefusedAndEndsWithItsClients(t *testing.T) {
	n := oneNode(t)
	slug := n.Create("", client.Create{Destination: target}).Slug
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	var refused atomic.Int64
	testcluster.Parallel(400, 400, func(int) {
		ask, err := http.NewRequestWithContext(ctx, http.MethodGet, n.URL+client.LinkPath(slug)+"/qr.png?size=2047", nil)
		if err != nil {
			t.Error(err)
			return
		}
		if got, err := http.DefaultClient.Do(ask); err == nil {
			_ = got.Body.Close()
			if got.StatusCode == http.StatusTooManyRequests && refused.Add(1) == 1 {
				if err := n.Leads(slug, target); err != nil {
					t.Error(err)
				}
				leave()
			}
		}
	})
	if refused.Load() == 0 {
		t.Error("no request was refused")
	}
	awaitMetric(t, n, `pool_in_use_ratio{pool="images"}`, is(0))
	n.Do(request{Path: client.LinkPath(slug) + "/qr.png"}).Expect(t, http.StatusOK)
}

func TestEveryCostlyRouteHasAPool(t *testing.T) {
	n := oneNode(t)
	pooled := map[string]bool{}
	for _, r := range n.Server().Routes() {
		pooled[r.Method+" "+r.Path] = r.Pool != 0
	}
	for _, name := range []string{
		"POST /api/v1/batch", "GET /api/v1/export", "GET /api/v1/backup", "POST /api/v1/restore/{id}/records", "GET /api/v1/top",
		"GET /api/v1/links/{slug}/stats", "GET /api/v1/links/{slug}/qr.png", "GET /api/v1/links/{slug}/qr.svg", "GET /api/v1/blocklist",
	} {
		if !pooled[name] {
			t.Errorf("%s has no pool", name)
		}
	}
}
