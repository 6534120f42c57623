// Package scale_test changes and cuts clusters of real processes while users use them.
package scale_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/link"
)

// mostLinks and longestLoad bound a load whose test has gone wrong.
const (
	mostLinks   = 200_000
	longestLoad = 5 * time.Minute
)

// load is users who create and visit links, and fail the test at any error.
type load struct {
	t    *testing.T
	stop func()

	inUse sync.RWMutex // read-held during each request
	urls  []string     // guarded by inUse

	mu    sync.Mutex
	links []client.Link // guarded by mu
}

func startLoad(t *testing.T, nodes ...*testcluster.Node) *load {
	ctx, cancel := context.WithTimeout(context.Background(), longestLoad)
	var users sync.WaitGroup
	l := &load{t: t, stop: func() { cancel(); users.Wait() }}
	l.aim(nodes...)
	t.Cleanup(l.stop)
	for user := range 6 {
		users.Go(func() {
			clients := map[string]*client.Client{}
			for i := 0; ctx.Err() == nil && len(l.made()) < mostLinks && !t.Failed(); i++ {
				l.use(clients, user, i)
				time.Sleep(2 * time.Millisecond) // a steady pace, that leaves the machine to the cluster
			}
		})
	}
	return l
}

// aim sends all further requests to the nodes, as a load balancer would.
func (l *load) aim(nodes ...*testcluster.Node) {
	l.inUse.Lock()
	defer l.inUse.Unlock()
	l.urls = nil
	for _, node := range nodes {
		l.urls = append(l.urls, node.URL)
	}
}

func (l *load) use(clients map[string]*client.Client, user, i int) {
	l.inUse.RLock()
	defer l.inUse.RUnlock()
	anyURL := func() string { return l.urls[rand.IntN(len(l.urls))] }
	create := client.Create{Destination: fmt.Sprintf("https://example.com/%d/%d", user, i)}
	if user == 0 {
		create.Slug = fmt.Sprint("custom-", i)
	}
	url := anyURL()
	if clients[url] == nil {
		clients[url] = client.New(url, testcluster.AdminToken)
	}
	link, err := clients[url].Create(context.Background(), create)
	if err != nil {
		l.t.Errorf("create on %s: %v", url, err)
		return
	}
	l.mu.Lock()
	l.links = append(l.links, link)
	earlier := l.links[rand.IntN(len(l.links))]
	l.mu.Unlock()
	wantRedirect(l.t, anyURL(), link)
	wantRedirect(l.t, anyURL(), earlier)
}

func (l *load) made() []client.Link {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.links)
}

// await returns once the users have made that many more links.
func (l *load) await(more int) {
	l.t.Helper()
	want := len(l.made()) + more
	testcluster.Eventually(l.t, func() error {
		if made := len(l.made()); made < want && !l.t.Failed() {
			return fmt.Errorf("%d links of %d", made, want)
		}
		return nil
	})
}

func visit(url, slug string) (status int, location string, err error) {
	return visitBy(http.MethodHead, url, slug)
}

func visitBy(method, url, slug string) (status int, location string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, link.Name{Slug: slug}.ShortURL(url), nil)
	if err != nil {
		return 0, "", err
	}
	response, err := http.DefaultTransport.RoundTrip(request) // which follows no redirect
	if err != nil {
		return 0, "", err
	}
	return response.StatusCode, response.Header.Get("Location"), response.Body.Close()
}

func wantRedirect(t *testing.T, url string, link client.Link) {
	if status, location, err := visit(url, link.Slug); status != http.StatusFound || location != link.Destination {
		t.Errorf("%s/%s: %d to %q, %v; want %s", url, link.Slug, status, location, err, link.Destination)
	}
}

// awaitCopies waits until the cluster holds three copies of each link, and returns its status.
func awaitCopies(t *testing.T, admin *client.Client, links int) (status client.Cluster) {
	t.Helper()
	testcluster.Eventually(t, func() (err error) {
		status, err = admin.Cluster(context.Background())
		copies := 0
		for _, node := range status.Nodes {
			copies += int(node.Links)
		}
		if err == nil && copies != 3*links {
			err = fmt.Errorf("%d copies of %d links", copies, links)
		}
		return err
	})
	return status
}
