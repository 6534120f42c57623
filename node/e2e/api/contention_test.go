package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// These tests are not parallel: rivals for one register need processor time, which the other tests' nodes would take.

func TestConcurrentKeyCreatesAllSucceed(t *testing.T) {
	const keys, callers = 384, 64
	c := testcluster.Start(t, 4)
	var contested atomic.Int32
	testcluster.Parallel(keys, callers, func(i int) {
		n, next := c.Nodes[i%4], c.Nodes[(i+1)%4]
		if key, err := n.Admin().CreateKey(t.Context(), fmt.Sprint("key", i)); err != nil {
			t.Errorf("create key %d: %v", i, err)
		} else if got := useToken(next, key.Token); got.Status != http.StatusBadRequest {
			t.Errorf("the next node answers %d to key %d", got.Status, i)
		}
		if i >= callers {
			return
		}
		if _, err := n.Admin().CreateKey(t.Context(), "contested"); err == nil {
			contested.Add(1)
		} else if !client.HasStatus(err, http.StatusConflict) {
			t.Errorf("create the contested key: %v", err)
		}
	})
	listed, err := c.Nodes[0].Admin().Keys(t.Context())
	must(t, err)
	if len(listed.Keys) != keys+1 || contested.Load() != 1 {
		t.Errorf("%d keys exist, want %d; %d callers got the contested name", len(listed.Keys), keys+1, contested.Load())
	}
}

func TestConcurrentUnblocksOfAFullListAllSucceed(t *testing.T) {
	testcluster.Slow(t)
	for _, level := range []string{"1", "2"} {
		t.Run("level "+level, func(t *testing.T) { unblockConcurrently(t, "--hold-level="+level) })
	}
}

func unblockConcurrently(t *testing.T, hold string) {
	const unblocks, callers = 48, 16
	c := testcluster.Start(t, 3, hold)
	full := c.Nodes[0].Server().Store().Level() == 1 // above it, the list's length costs an unblock nothing
	hosts := make([]string, 1000)
	if full {
		hosts = make([]string, 40_000)
	}
	for i := range hosts {
		hosts[i] = fmt.Sprintf("host-%05d.example", i)
	}
	_, err := c.Nodes[0].Admin().Block(t.Context(), hosts...)
	must(t, err)
	tooMany := make([]string, 10_000)
	for i := range tooMany {
		tooMany[i] = fmt.Sprintf("more-%05d.example", i)
	}
	testcluster.Parallel(unblocks, callers, func(i int) {
		n := c.Nodes[i%3]
		if full && i == callers { // fails alone, though it shares a round
			if _, err := n.Admin().Block(t.Context(), tooMany...); !client.HasStatus(err, http.StatusRequestEntityTooLarge) {
				t.Errorf("block past the limit: %v", err)
			}
		}
		if err := n.Admin().Unblock(t.Context(), hosts[i]); err != nil {
			t.Errorf("unblock %s: %v", hosts[i], err)
		}
	})
	left, err := c.Nodes[1].Admin().Blocked(t.Context())
	must(t, err)
	if !slices.Equal(left.Hosts, hosts[unblocks:]) {
		t.Errorf("%d hosts are left, want %d", len(left.Hosts), len(hosts)-unblocks)
	}
}
