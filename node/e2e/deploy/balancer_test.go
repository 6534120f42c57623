package deploy_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// In these tests the compose network is 127.0.0.1, and the operator's own proxy is 127.0.0.2.
const behindAProxy = "SLUGRING_SUBNET=127.0.0.1/32\nSLUGRING_TRUSTED_PROXIES=198.51.100.0/24, 127.0.0.2\n"

var outerProxy, stranger = user{from: net.IPv4(127, 0, 0, 2)}, user{from: net.IPv4(127, 0, 0, 3)}

func TestOnlyATrustedProxysHeadersAreBelieved(t *testing.T) {
	accessLog := t.TempDir() + "/access.log"
	s := newStack(t, oneNode+behindAProxy+"SLUGRING_COUNTRY_HEADER=CF-IPCountry\nSLUGRING_ACCESS_LOG="+accessLog)
	node := s.container("node1")
	balancer := s.up(node)
	for _, c := range []struct {
		caller         user
		origin, client string
	}{
		{outerProxy, "https://go.example.com/", "203.0.113.9"},
		{stranger, "http://" + balancer + "/", "127.0.0.3"},
		{user{}, "http://" + balancer + "/", "127.0.0.1"}, // the gateway
	} {
		header := http.Header{
			"Accept": {"text/plain"}, "User-Agent": {"Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"},
			// The visitor wrote the first address, and the last is a CDN's.
			"X-Forwarded-For": {"192.0.2.66, 203.0.113.9, 198.51.100.7"}, "X-Forwarded-Proto": {"https"},
			"X-Forwarded-Host": {"go.example.com"}, "Cf-Ipcountry": {"NZ"},
		}
		made, err := c.caller.send(http.MethodPost, balancer, "/api/v1/links", `{"destination": "https://example.com/"}`, header)
		if err != nil || !strings.HasPrefix(made.body, c.origin) {
			t.Fatalf("%s made %+v, %v; want a link at %s", c.client, made, err, c.origin)
		}
		slug := path.Base(strings.TrimSpace(made.body))
		if _, err := c.caller.send(http.MethodGet, balancer, "/"+slug, "", header); err != nil {
			t.Fatal(err)
		}
		testcluster.Eventually(t, func() error {
			if log := read(t, accessLog); !strings.Contains(log, fmt.Sprintf(`"client":%q,"method":"GET","path":"/%s"`, c.client, slug)) {
				return fmt.Errorf("no visit from %s is in:\n%s", c.client, log)
			}
			stats := run(t, node.exec("slugring", "stats", slug, "--json"))
			if !strings.Contains(stats, "Firefox") || strings.Contains(stats, `"NZ"`) != c.caller.from.Equal(outerProxy.from) {
				return fmt.Errorf("the visit from %s counts as:\n%s", c.client, stats)
			}
			return nil
		})
	}
	if log := read(t, accessLog); strings.Contains(log, "/readyz") {
		t.Errorf("health checks are in the access log:\n%s", tail(log))
	}
}

func TestTheBalancerReachesNodesThatServeHTTPS(t *testing.T) {
	files := t.TempDir()
	makeCertificate(t, files+"/tls.pem")
	s := newStack(t, oneNode+"SLUGRING_FILES="+files+"\nSLUGRING_TLS_CERT=/etc/slugring/tls.pem\nSLUGRING_TLS_KEY=/etc/slugring/tls.pem\n")
	balancer := s.up(s.container("node1"))
	if err := (user{}).roundTrip("https://example.com/", balancer, balancer); err != nil {
		t.Error(err)
	}
}

// makeCertificate writes a self-signed certificate and its key to one file.
func makeCertificate(t *testing.T, path string) {
	t.Helper()
	write(t, path, run(t, exec.Command(testcluster.Need(t, "openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
		"-nodes", "-subj", "/CN=go.example.com", "-keyout", "-")))
}

func TestANodeGetsNoRequestBeforeItIsReady(t *testing.T) {
	s := newStack(t, oneNode)
	balancer := s.up(s.container("node1"))
	// A node that is not ready and is slow to say so, as one is that has just started.
	var checks atomic.Int32
	s.standIn("node4", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/readyz" {
			time.Sleep(300 * time.Millisecond)
			checks.Add(1)
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	user{}.underLoad(t, balancer, func() {
		testcluster.Eventually(t, func() error {
			if checks.Load() < 2 {
				return errors.New("the load balancer has not checked node4 twice")
			}
			return nil
		})
	})
}

// standIn serves in a node's place.
func (s *stack) standIn(name string, handler http.HandlerFunc) {
	listener, err := net.Listen("tcp", s.addr(name+":8080"))
	if err != nil {
		s.t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	s.t.Cleanup(server.Close)
	s.dns.set(name, true)
}

func TestAVisitToAFrozenNodeIsAnsweredByAnother(t *testing.T) {
	s := newStack(t, "SLUGRING_BOOTSTRAP_WAIT=0s\n")
	nodes := []*container{s.container("node1"), s.container("node2"), s.container("node3")}
	balancer := s.up(nodes...)
	const destination = "https://example.com/"
	shortURL, err := user{}.shorten(balancer, destination)
	if err != nil {
		t.Fatal(err)
	}
	testcluster.Eventually(t, func() error {
		scrape, err := user{}.get(s.addr("node3:7948"), "/metrics")
		if err = errors.Join(err, visit(balancer, shortURL, destination, nil)); err == nil && !strings.Contains(scrape, `code="302"`) {
			err = errors.New("the load balancer has sent node3 no visitor")
		}
		return err
	})
	nodes[2].signal(syscall.SIGSTOP)
	checkVisits(t, balancer, shortURL, destination)
}

// checkVisits makes enough visits at once for each of three nodes to get some.
func checkVisits(t *testing.T, proxy, shortURL, destination string) {
	var visits sync.WaitGroup
	for range 6 {
		visits.Go(func() {
			if err := visit(proxy, shortURL, destination, nil); err != nil {
				t.Error(err)
			}
		})
	}
	visits.Wait()
}

// slowNode pauses, for longer than a visit may take, before or in the midst of every answer but a health check's.
func slowNode(requests *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/readyz" {
			return
		}
		requests.Add(1)
		if r.URL.Query().Has("midway") {
			_ = http.NewResponseController(w).Flush() // a failure shows in the answer
		}
		time.Sleep(5 * time.Second)
		_, _ = io.WriteString(w, "the end")
	}
}

// checkSlowRequests expects a proxy to wait for slowNode, and to send it nothing twice.
func checkSlowRequests(t *testing.T, proxy string, received *atomic.Int32) {
	requests := []string{
		"GET /api/v1/export", "GET /api/v1/export?midway", "GET /api/v1/backup?midway", "GET /debug/pprof/profile",
		"POST /api/v1/batch", "POST /api/v1/links", "POST /shorten", "POST /",
	}
	var callers sync.WaitGroup
	for _, request := range requests {
		callers.Go(func() {
			method, target, _ := strings.Cut(request, " ")
			if got, err := (user{}).send(method, proxy, target, "", nil); err != nil || got.body != "the end" {
				t.Errorf("%s: %+v, %v", request, got, err)
			}
		})
	}
	if callers.Wait(); int(received.Load()) != len(requests) {
		t.Errorf("%d requests arrived as %d", len(requests), received.Load())
	}
}

func TestTheBalancerWaitsForExportsAndCreates(t *testing.T) {
	s := newStack(t, "")
	var received atomic.Int32
	s.standIn("node1", slowNode(&received))
	checkSlowRequests(t, s.up(), &received)
}

func TestTheBalancerNeverSendsACreateTwice(t *testing.T) {
	s := newStack(t, "")
	var creates atomic.Int32
	s.standIn("node1", func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			creates.Add(1)
			panic(http.ErrAbortHandler)
		}
	})
	if _, err := (user{}).shorten(s.up(), "https://example.com/"); err == nil || creates.Load() != 1 {
		t.Errorf("a create that got no answer arrived %d times, and gave %v", creates.Load(), err)
	}
}

func TestOneVisitorCannotHoldAllOfTheBalancersConnections(t *testing.T) {
	s := newStack(t, behindAProxy)
	s.standIn("node1", func(http.ResponseWriter, *http.Request) {})
	balancer := s.up()
	limit, _ := strconv.Atoi(regexp.MustCompile(`sc0_conn_cur gt (\d+)`).FindStringSubmatch(read(t, "haproxy.cfg"))[1])
	for _, caller := range []user{stranger, outerProxy, {}} {
		hold := func() {
			connection, err := caller.dialer().Dial("tcp", balancer)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { connection.Close() })
		}
		for range limit {
			hold()
		}
		testcluster.Eventually(t, func() error {
			if _, err := caller.get(balancer, "/readyz"); (err != nil) != caller.from.Equal(stranger.from) {
				// HAProxy's threads may have counted this request before a held connection, and refused that one instead.
				hold()
				return errors.Join(fmt.Errorf("with %d connections open from %v, another was refused: %t", limit, caller.from, err != nil), err)
			}
			return nil
		})
	}
}
