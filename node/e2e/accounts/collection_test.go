package accounts_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

var seed = flag.Uint64("seed", rand.Uint64(), "of the order of changes and restarts")

// A visit reads only the node's own copy of the blocklist, so it shows whether that has every change.
func TestANodeThatReturnsHasEveryChangeBeforeItServes(t *testing.T) {
	t.Parallel()
	t.Log("-seed", *seed)
	random := rand.New(rand.NewPCG(*seed, 0))
	c := testcluster.Start(t, 3)
	var blocked [6]bool
	host := func(i int) string { return fmt.Sprintf("host%d.example", i) }
	for i := range blocked {
		c.Nodes[0].Create(admin, client.Create{Slug: host(i), Destination: "https://" + host(i)})
	}
	for round := range 5 {
		order := random.Perm(3)
		away, writer := c.Nodes[order[0]], c.Nodes[order[1]]
		away.Stop()
		for range 12 { // so that some are removed and added again
			i := random.IntN(len(blocked))
			if blocked[i] = !blocked[i]; blocked[i] {
				_, err := writer.Admin().Block(t.Context(), host(i))
				must(t, err)
			} else {
				must(t, writer.Admin().Unblock(t.Context(), host(i)))
			}
		}
		if round == 2 {
			away.Wipe()
		} else {
			writer.Stop()
		}
		away.Start()
		for i, isBlocked := range blocked {
			want := http.StatusFound
			if isBlocked {
				want = http.StatusGone
			}
			must(t, away.Answers(host(i), want))
		}
		c.Restart()
	}
}
