package upgrade_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const (
	users       = 4
	longestLoad = 5 * time.Minute // bounds a load whose test has gone wrong
	hotSlug     = "hot"
)

// load is users who create, edit, delete and visit links with an API key, and fail the test at any error.
type load struct {
	t     *testing.T
	token string
	stop  func()

	inUse sync.RWMutex // read-held during each round of requests
	nodes []*node      // guarded by inUse

	rounds, clicks atomic.Uint64
	mu             sync.Mutex
	destinations   map[string]string // by slug, and empty for a deleted link; guarded by mu
}

func startLoad(t *testing.T, token string, nodes ...*node) *load {
	ctx, cancel := context.WithTimeout(context.Background(), longestLoad)
	var running sync.WaitGroup
	l := &load{t: t, token: token, nodes: nodes, destinations: map[string]string{}, stop: func() { cancel(); running.Wait() }}
	t.Cleanup(l.stop)
	for user := range users {
		running.Go(func() {
			for i := 0; ctx.Err() == nil && !t.Failed(); i++ {
				if err := l.round(user, i); err != nil {
					t.Errorf("round %d of user %d: %v", i, user, err)
				}
				l.rounds.Add(1)
				time.Sleep(50 * time.Millisecond) // a steady pace, that leaves the machine to the cluster
			}
		})
	}
	return l
}

func (l *load) round(user, i int) error {
	l.inUse.RLock()
	defer l.inUse.RUnlock()
	ctx, anyNode := context.Background(), func() *node { return l.nodes[rand.IntN(len(l.nodes))] }
	create := client.Create{Destination: fmt.Sprintf("https://example.com/%d/%d", user, i), Tags: []string{"load"}, Reuse: user == 1}
	if user == 0 {
		create.Slug = fmt.Sprint("custom-", i)
	}
	made := anyNode().Do(request{Method: http.MethodPost, Path: "/api/v1/links", Token: l.token, Body: jsonOf(create)})
	if made.Status != http.StatusCreated {
		return fmt.Errorf("create: %d %s", made.Status, made.Body)
	}
	var link client.Link
	made.Decode(l.t, &link)
	if err := anyNode().Leads(link.Slug, link.Destination); err != nil {
		return err
	}
	if visit := click(anyNode(), hotSlug); visit.Status != http.StatusFound {
		return fmt.Errorf("visit: %d %s", visit.Status, visit.Body)
	}
	l.clicks.Add(1)
	switch path := client.LinkPath(link.Slug); i % 4 {
	case 1:
		link.Destination += "/edited"
		anyNode().Do(request{Method: http.MethodPatch, Path: path, Token: l.token, Body: fmt.Sprintf(`{"destination":%q}`, link.Destination)}).Expect(l.t, http.StatusOK)
	case 2:
		link.Destination = ""
		anyNode().Do(request{Method: http.MethodDelete, Path: path, Token: l.token}).Expect(l.t, http.StatusNoContent)
	case 3:
		if _, err := anyNode().Client(l.token).List(ctx, client.ListQuery{Tags: []string{"load"}, Limit: 5}); err != nil {
			return err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.destinations[link.Slug] = link.Destination
	return nil
}

// aim sends all further requests to the nodes, as a load balancer would.
func (l *load) aim(nodes ...*node) {
	l.inUse.Lock()
	defer l.inUse.Unlock()
	l.nodes = nodes
}

// await returns once the users have made that many more rounds.
func (l *load) await(more uint64) {
	l.t.Helper()
	want := l.rounds.Load() + more
	testcluster.Eventually(l.t, func() error {
		if l.t.Failed() {
			l.t.FailNow()
		}
		if rounds := l.rounds.Load(); rounds < want {
			return fmt.Errorf("%d rounds of %d", rounds, want)
		}
		return nil
	})
}

// check finds on a node all that was acknowledged so far.
func (l *load) check(n *node) {
	l.t.Helper()
	l.mu.Lock()
	want := maps.Clone(l.destinations)
	l.mu.Unlock()
	got := listed(l.t, n)
	for slug, destination := range want {
		if got[slug] != destination {
			l.t.Fatalf("%s lists %s as %q, want %q", n.Name, slug, got[slug], destination)
		}
		testcluster.Eventually(l.t, func() error { // an edit takes a moment to reach the caches
			if destination == "" {
				return n.Answers(slug, http.StatusGone)
			}
			return n.Leads(slug, destination)
		})
	}
}
