package deploy_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// user reuses no connection, since Go would hide the failure of a reused one by sending the request again.
type user struct {
	token string
	from  net.IP // a loopback address to connect from, if not the usual one
}

func (u user) dialer() *net.Dialer { return &net.Dialer{LocalAddr: &net.TCPAddr{IP: u.from}} }

type answer struct {
	status         int
	location, body string
}

func (u user) send(method, addr, target, body string, header http.Header) (answer, error) {
	request, err := http.NewRequest(method, "http://"+addr+target, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	if header != nil {
		request.Header = header
	}
	if u.token != "" {
		request.Header.Set("Authorization", "Bearer "+u.token)
	}
	response, err := (&http.Transport{DialContext: u.dialer().DialContext, DisableKeepAlives: true, ResponseHeaderTimeout: time.Minute}).RoundTrip(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header.Get("Location"), string(text)}, err
}

func (u user) get(addr, target string) (string, error) {
	got, err := u.send(http.MethodGet, addr, target, "", nil)
	if err == nil && got.status != http.StatusOK {
		err = fmt.Errorf("GET %s: %d %s", target, got.status, got.body)
	}
	return got.body, err
}

func (u user) shorten(addr, destination string) (shortURL string, err error) {
	got, err := u.send(http.MethodPost, addr, "/api/v1/links", fmt.Sprintf(`{"destination": %q}`, destination), http.Header{"Accept": {"text/plain"}})
	if err == nil && got.status != http.StatusCreated {
		err = fmt.Errorf("create: %d %s", got.status, got.body)
	}
	return strings.TrimSpace(got.body), err
}

func visit(addr, shortURL, destination string, header http.Header) error {
	got, err := user{}.send(http.MethodGet, addr, "/"+path.Base(shortURL), "", header)
	if err == nil && (got.status != http.StatusFound || got.location != destination) {
		err = fmt.Errorf("visit %s: %d to %.80q %s", shortURL, got.status, got.location, got.body)
	}
	return err
}

// roundTrip makes a link at one address and follows it at the others.
func (u user) roundTrip(destination, createAt string, visitAt ...string) error {
	shortURL, err := u.shorten(createAt, destination)
	for _, addr := range visitAt {
		if err == nil {
			err = visit(addr, shortURL, destination, nil)
		}
	}
	return err
}

// checkLimits sends the longest destination, and nearly the largest headers, through a proxy.
func (u user) checkLimits(t *testing.T, proxy string) {
	t.Helper()
	const prefix = "https://example.com/"
	destination := prefix + strings.Repeat("a", 32_000-len(prefix))
	shortURL, err := u.shorten(proxy, destination)
	if err == nil {
		err = visit(proxy, shortURL, destination, http.Header{"Cookie": {"c=" + strings.Repeat("a", 63<<10)}})
	}
	if err != nil {
		t.Error(err)
	}
}

func waitReady(t *testing.T, addr string) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		_, err := user{}.get(addr, "/readyz")
		return err
	})
}

// underLoad creates and follows links for as long as disturb runs, and fails the test if any request fails.
func (u user) underLoad(t *testing.T, addr string, disturb func()) {
	t.Helper()
	var stopped atomic.Bool
	var links atomic.Int64
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			// The pace keeps closed connections from using up the ports.
			for pace := time.Tick(20 * time.Millisecond); !stopped.Load(); <-pace {
				if err := u.roundTrip(fmt.Sprint("https://example.com/", links.Add(1)), addr, addr, addr); err != nil {
					t.Errorf("at %s: %v", time.Now().Format(time.StampMilli), err)
					return
				}
			}
		})
	}
	defer func() {
		stopped.Store(true)
		workers.Wait()
		t.Logf("%d links were made and followed twice", links.Load())
	}()
	disturb()
}
