package api_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

var crashSeed = flag.Uint64("seed", 0, "repeats the choices of the crash tests; 0 is random")

func seeded(t *testing.T) *rand.Rand {
	seed := *crashSeed
	if seed == 0 {
		seed = rand.Uint64()
	}
	t.Logf("-seed=%d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

// ledger is the links that a cluster has acknowledged, in all its lives.
type ledger struct {
	t       *testing.T
	cluster *testcluster.Cluster

	mu     sync.Mutex
	links  map[string]outcomes // by slug
	sent   int
	closed bool
}

// outcomes is where a link may lead. An empty destination means that it is deleted.
type outcomes struct {
	acknowledged string
	unanswered   string // the same, unless a change is in doubt
	changed      bool
}

func newLedger(t *testing.T, c *testcluster.Cluster) *ledger {
	return &ledger{t: t, cluster: c, links: map[string]outcomes{}}
}

// close ends the load. Answers that are still on their way count for nothing.
func (l *ledger) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
}

// crashUnderLoad calls crash once that many more links are acknowledged, with writes in flight on every node.
func (l *ledger) crashUnderLoad(links int, crash func()) {
	const callersPerNode = 8
	var callers sync.WaitGroup
	defer callers.Wait()
	defer l.close()
	goal := len(l.links) + links
	l.closed = false
	for _, n := range slices.Repeat(l.cluster.Nodes, callersPerNode) {
		callers.Go(func() {
			for l.create(n) {
			}
		})
	}
	testcluster.Eventually(l.t, func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if len(l.links) < goal && !l.t.Failed() {
			return fmt.Errorf("%d of %d links are acknowledged", len(l.links), goal)
		}
		return nil
	})
	crash()
}

// create makes a link in one of the three ways, edits or deletes some, and reports whether to go on.
func (l *ledger) create(n *node) bool {
	l.mu.Lock()
	l.sent++
	number := l.sent
	l.mu.Unlock()
	destination := fmt.Sprint("https://example.com/", number)
	options := []string{"", "", fmt.Sprintf(`,"slug":"custom-%d"`, number), `,"reuse":true`}[number%4]
	var slug string
	create := request{Method: http.MethodPost, Path: linksPath, Body: fmt.Sprintf(`{"destination":%q%s}`, destination, options)}
	more := l.send(n, create, func(got answer) {
		slug = linkIn(l.t, got.Expect(l.t, http.StatusCreated)).Slug
		if earlier, issued := l.links[slug]; issued {
			l.t.Errorf("%q was issued for %+v and again for %s", slug, earlier, destination)
		}
		l.links[slug] = outcomes{acknowledged: destination, unanswered: destination}
	})
	switch {
	case !more || slug == "":
		return more
	case number%5 == 0:
		edited := destination + "/edited"
		return l.change(n, slug, edited, request{Method: http.MethodPatch, Body: fmt.Sprintf(`{"destination":%q}`, edited)}, http.StatusOK)
	case number%5 == 1:
		return l.change(n, slug, "", request{Method: http.MethodDelete}, http.StatusNoContent)
	}
	return true
}

func (l *ledger) change(n *node, slug, destination string, change request, status int) bool {
	l.mu.Lock()
	l.links[slug] = outcomes{l.links[slug].acknowledged, destination, true}
	l.mu.Unlock()
	change.Path, change.Token = client.LinkPath(slug), testcluster.AdminToken
	return l.send(n, change, func(got answer) {
		got.Expect(l.t, status)
		l.links[slug] = outcomes{destination, destination, true}
	})
}

// send calls record, under the lock, if the write's outcome is known in time.
func (l *ledger) send(n *node, write request, record func(answer)) (more bool) {
	got, err := n.Try(write)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil || l.closed {
		return false
	}
	if got.Status != http.StatusServiceUnavailable {
		record(got)
	}
	return !l.t.Failed()
}

// check visits every link on every node. Only a change may take time to show.
func (l *ledger) check() {
	slugs := slices.Collect(maps.Keys(l.links))
	visit := func(changed bool) error {
		errs := make([]error, len(slugs))
		testcluster.Parallel(len(slugs), 16, func(i int) {
			if link := l.links[slugs[i]]; link.changed == changed {
				if errs[i] = l.shows(slugs[i], link.acknowledged); errs[i] != nil && link.unanswered != link.acknowledged {
					errs[i] = l.shows(slugs[i], link.unanswered)
				}
			}
		})
		return cmp.Or(errs...)
	}
	must(l.t, visit(false))
	testcluster.Within(l.t, 30*time.Second, func() error { return visit(true) })
	l.t.Logf("%d of %d creates were acknowledged", len(slugs), l.sent)
}

func (l *ledger) shows(slug, destination string) error {
	if destination == "" {
		return l.cluster.Each(answers(slug, http.StatusGone))
	}
	return l.cluster.Each(leadsTo(slug, destination))
}

const crashes = 5

func TestKillingEveryNodeLosesNoWrite(t *testing.T) {
	t.Parallel()
	random, c := seeded(t), testcluster.StartProcesses(t, 3)
	links := newLedger(t, c)
	for range crashes {
		links.crashUnderLoad(1+random.IntN(400), func() {
			for _, i := range random.Perm(len(c.Nodes)) {
				c.Nodes[i].Kill()
			}
		})
		c.Restart()
	}
	links.check()
}

func TestCuttingThePowerOfEveryNodeLosesNoWrite(t *testing.T) {
	t.Parallel()
	// A lone node has no replica to hide a write that it failed to sync.
	for _, size := range []int{1, 3} {
		t.Run(fmt.Sprint(size, " nodes"), func(t *testing.T) {
			t.Parallel()
			random, c := seeded(t), testcluster.New(t, size)
			// Every disk waits while the copies are taken. Otherwise a later copy could
			// hold the effects of a write that an earlier one lacks, as no power cut can.
			var cutting sync.RWMutex
			wait := errorfs.InjectorFunc(func(errorfs.Op) error {
				cutting.RLock()
				defer cutting.RUnlock()
				return nil
			})
			disks := make([]*vfs.MemFS, size)
			for i := range disks {
				disks[i] = vfs.NewCrashableMem()
			}
			powerOn := func() {
				for i, n := range c.Nodes {
					n.FS = errorfs.Wrap(disks[i], wait)
				}
				c.Restart()
			}
			powerOn()
			links := newLedger(t, c)
			for range crashes {
				links.crashUnderLoad(1+random.IntN(400), func() {
					cutting.Lock()
					defer cutting.Unlock()
					links.close()
					for i, disk := range disks {
						// The copy draws a varying amount, which must not shift the later choices.
						own := rand.New(rand.NewPCG(random.Uint64(), 0))
						disks[i] = disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * random.IntN(2), RNG: own})
					}
				})
				// What they write as they stop goes to the disks that are left behind.
				for _, n := range c.Nodes {
					n.Terminate()
				}
				for _, n := range c.Nodes {
					must(t, n.Wait())
				}
				powerOn()
			}
			links.check()
		})
	}
}
