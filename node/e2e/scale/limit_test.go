package scale_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const visitLimit = 40

// limitedLinks are enough for some to have their counter's majority on each side of a cut.
type limitedLinks struct{ granted [12]atomic.Int64 }

func newLimitedLinks(t *testing.T, admin *client.Client) *limitedLinks {
	links := &limitedLinks{}
	for i := range links.granted {
		if _, err := admin.Create(t.Context(), client.Create{Slug: fmt.Sprint("limited", i), Destination: "https://example.com/", MaxVisits: visitLimit}); err != nil {
			t.Fatal(err)
		}
	}
	return links
}

// visit has each of the five nodes visit each link some times, and returns how many redirects the links have given so far.
func (l *limitedLinks) visit(t *testing.T, times int) (total int64) {
	pairs := 5 * len(l.granted)
	testcluster.Parallel(times*pairs, 3*pairs, func(i int) {
		link := i / 5 % len(l.granted)
		if status, _, _ := visitBy(http.MethodGet, urlOf(i%5), fmt.Sprint("limited", link)); status == http.StatusFound && l.granted[link].Add(1) > visitLimit {
			t.Errorf("link %d has passed its limit", link)
		}
	})
	for i := range l.granted {
		total += l.granted[i].Load()
	}
	return total
}
