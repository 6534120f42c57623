package history_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/link/history"
)

var seed = flag.Uint64("seed", rand.Uint64(), "repeats the choices of the crash test")

// editors changes a few links from every node at once. Each edit sets a title that no other has.
type editors struct {
	t     *testing.T
	sent  atomic.Int64
	acked atomic.Int64

	mu      sync.Mutex                // guards answers
	answers map[string]map[string]int // status by slug and title; 0 if none came
}

// editorsPerNode and editsPerLink give each link rivals on all nodes, and keep all its revisions within the bound.
const editorsPerNode, editsPerLink = 3, history.MaxRevisions / 4

func (e *editors) edit(n *node) (answered bool) {
	number := e.sent.Add(1)
	slug, title := fmt.Sprint("link", number/editsPerLink), fmt.Sprint("edit", number)
	if _, err := n.Try(request{Method: http.MethodPost, Path: "/api/v1/links", Token: admin, Body: `{"destination":"example.com","slug":"` + slug + `"}`}); err != nil {
		return false
	}
	got, err := n.Try(request{Method: http.MethodPatch, Path: client.LinkPath(slug), Token: admin, Body: `{"title":"` + title + `"}`})
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.answers[slug] == nil {
		e.answers[slug] = map[string]int{}
	}
	if e.answers[slug][title] = got.Status; got.Status == http.StatusOK {
		e.acked.Add(1)
	}
	return err == nil
}

func (e *editors) waitFor(more int) {
	goal := e.acked.Load() + int64(more)
	testcluster.Eventually(e.t, func() error {
		if acked := e.acked.Load(); acked < goal {
			return fmt.Errorf("%d of %d edits are acknowledged", acked, goal)
		}
		return nil
	})
}

func TestNoAcknowledgedEditLacksItsEntry(t *testing.T) {
	t.Parallel()
	t.Logf("-seed=%d", *seed)
	random, c := rand.New(rand.NewPCG(*seed, 0)), testcluster.StartProcesses(t, 3)
	e := &editors{t: t, answers: map[string]map[string]int{}}
	for range 3 {
		var running sync.WaitGroup
		for i := range editorsPerNode * len(c.Nodes) {
			running.Go(func() {
				for e.edit(c.Nodes[i%len(c.Nodes)]) {
				}
			})
		}
		// Two nodes go on for a while, and then one alone has rounds that it cannot finish.
		order := random.Perm(len(c.Nodes))
		e.waitFor(1 + random.IntN(60))
		c.Nodes[order[0]].Kill()
		e.waitFor(1 + random.IntN(30))
		c.Nodes[order[1]].Kill()
		c.Nodes[order[2]].Kill()
		running.Wait()
		c.Restart()
	}

	statuses := map[int]int{}
	for slug, answers := range e.answers {
		var got client.History
		testcluster.Eventually(t, func() (err error) {
			if got, err = c.Nodes[0].Admin().History(t.Context(), slug); client.HasStatus(err, http.StatusNotFound) {
				return nil // its create was lost in a crash
			}
			return err
		})
		entries := map[string]int{}
		for i, revision := range got.Revisions {
			entries[revision.Link.Title]++
			expectEqual(t, revision.Revision, uint64(len(got.Revisions)-i))
		}
		for title, status := range answers {
			statuses[status]++
			unknown := status == 0 || status == http.StatusServiceUnavailable
			if count := entries[title]; count > 1 || !unknown && (count == 1) != (status == http.StatusOK) {
				t.Errorf("%s of %s was answered with %d, and has %d entries", title, slug, status, count)
			}
		}
	}
	t.Log("edits by status:", statuses)
}
