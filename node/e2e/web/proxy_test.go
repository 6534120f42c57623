package web_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// proxy is a reverse proxy in front of a node. A test can make it slow, lossy or broken for chosen requests.
type proxy struct {
	*httptest.Server
	t       *testing.T
	forward http.Handler

	mu     sync.Mutex
	faults map[string]http.HandlerFunc // by the start of "METHOD /path"
}

// newProxy returns a proxy that is not started yet.
func newProxy(t *testing.T, node *testcluster.Node) *proxy {
	target, err := url.Parse(node.URL)
	if err != nil {
		t.Fatal(err)
	}
	p := &proxy{t: t, faults: map[string]http.HandlerFunc{}, forward: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.SetXForwarded()
		},
		Transport:    &http.Transport{DisableKeepAlives: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}}
	p.Server = httptest.NewUnstartedServer(p)
	t.Cleanup(p.Close)
	return p
}

func startProxy(t *testing.T, node *testcluster.Node) *proxy {
	p := newProxy(t, node)
	p.Start()
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) { p.handlerFor(r).ServeHTTP(w, r) }

func (p *proxy) handlerFor(r *http.Request) http.Handler {
	p.mu.Lock()
	defer p.mu.Unlock()
	for start, fault := range p.faults {
		if strings.HasPrefix(r.Method+" "+r.URL.Path, start) {
			return fault
		}
	}
	return p.forward
}

// inject handles the matching requests with fault, until mend is called.
func (p *proxy) inject(request string, fault http.HandlerFunc) (mend func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults[request] = fault
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.faults, request)
	}
}

// hold keeps the matching requests waiting until release is called.
func (p *proxy) hold(request string) (release func()) {
	gate := make(chan struct{})
	mend := p.inject(request, func(w http.ResponseWriter, r *http.Request) {
		<-gate
		p.ServeHTTP(w, r)
	})
	release = sync.OnceFunc(func() { mend(); close(gate) })
	p.t.Cleanup(release)
	return release
}

// answer answers the matching requests in the node's place.
func (p *proxy) answer(request string, status int, contentType, body string) (mend func()) {
	return p.inject(request, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// loseAnswers lets the matching requests take effect, and reports a timeout.
func (p *proxy) loseAnswers(request string) (mend func()) {
	return p.inject(request, func(w http.ResponseWriter, r *http.Request) {
		p.forward.ServeHTTP(httptest.NewRecorder(), r)
		http.Error(w, "upstream timed out", http.StatusGatewayTimeout)
	})
}
