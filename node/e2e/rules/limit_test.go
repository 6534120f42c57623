package rules_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestRacingVisitsGetExactlyTheLimit(t *testing.T) {
	testcluster.Slow(t)
	t.Parallel()
	c := testcluster.Start(t, 5)
	c.Nodes[0].Create(admin, client.Create{Slug: "tickets", Destination: target, MaxVisits: 500})
	var mu sync.Mutex
	statuses := map[int]int{}
	testcluster.Parallel(3000, 100, func(i int) {
		status := c.Nodes[i%5].Visit("tickets").Status
		mu.Lock()
		defer mu.Unlock()
		statuses[status]++
	})
	if statuses[http.StatusFound] != 500 || statuses[http.StatusGone] != 2500 {
		t.Errorf("the visits got %v", statuses)
	}

	edit(c.Nodes[1], "tickets", `{"maxVisits":505}`).Expect(t, http.StatusOK, `"visitsLeft":5`)
	testcluster.Eventually(t, func() error {
		for _, n := range c.Nodes[1:] {
			if link := n.Do(request{Method: http.MethodHead, Path: "/tickets"}); link.Status != http.StatusOK {
				return fmt.Errorf("%s answers %d", n.Name, link.Status)
			}
		}
		return nil
	})
	for _, n := range c.Nodes[1:] {
		must(t, n.Leads("tickets", target))
	}
	expectLeft(t, c.Nodes[0], "tickets", 1)

	// With no majority a visit is refused, although the link is in the cache.
	for _, n := range c.Nodes[:4] {
		n.Stop()
	}
	c.Nodes[4].Visit("tickets").Expect(t, http.StatusServiceUnavailable)
}

// With several links, each fault meets the primary of some counter.
func TestKillsAndFreezesNeverPassALimit(t *testing.T) {
	testcluster.Slow(t)
	t.Parallel()
	const links, limit = 6, 500
	c := testcluster.StartProcesses(t, 3)
	for i := range links {
		c.Nodes[0].Create(admin, client.Create{Slug: fmt.Sprint("link", i), Destination: target, MaxVisits: limit})
	}
	var granted [links]atomic.Int64
	var total, allowed atomic.Int64 // visitors wait while total is at allowed, so that each fault comes amid grants
	var visitors sync.WaitGroup
	// A visitor gives up on a frozen node, whose answer may have spent a visit.
	browser := &http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 10 * links}, CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
	defer browser.CloseIdleConnections()
	statusOf := func(url string) int {
		got, err := browser.Get(url)
		if err != nil {
			return 0
		}
		defer got.Body.Close()
		return got.StatusCode
	}
	for visitor := range 10 * links {
		visitors.Go(func() {
			for link, tries := visitor%links, visitor/links; t.Context().Err() == nil; tries++ {
				status := statusOf(fmt.Sprint(c.Nodes[tries%3].URL, "/link", link))
				if status == http.StatusGone {
					return
				}
				if status == http.StatusFound {
					granted[link].Add(1)
					total.Add(1)
				}
				for waits := status != http.StatusFound; waits || total.Load() >= allowed.Load() && t.Context().Err() == nil; waits = false {
					time.Sleep(10 * time.Millisecond) // the visitors' pace
				}
			}
		})
	}
	advance := func(visits int64, fault func()) {
		t.Helper()
		goal := total.Load() + visits
		allowed.Store(goal)
		fault()
		testcluster.Eventually(t, func() error {
			if total.Load() < goal {
				return fmt.Errorf("%d visits are granted, want %d", total.Load(), goal)
			}
			return nil
		})
	}
	advance(200, func() {})
	advance(300, c.Nodes[0].Kill)
	advance(200, c.Restart)
	advance(30, func() { must(t, c.Nodes[1].Process().Signal(syscall.SIGSTOP)) })
	advance(200, func() { must(t, c.Nodes[1].Process().Signal(syscall.SIGCONT)) })
	advance(300, func() {
		for _, n := range c.Nodes {
			n.Kill()
		}
		c.Restart()
	})
	allowed.Store(2 * links * limit)
	visitors.Wait()
	for i := range links {
		if got := granted[i].Load(); got > limit || got < limit/2 {
			t.Errorf("link %d gave %d redirects, and its limit is %d", i, got, limit)
		}
	}
	t.Logf("%d of %d visits were granted", total.Load(), links*limit)
}
