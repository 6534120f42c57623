package rules_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// messages returns a batch of links to one destination, as for the recipients of one message.
func messages(count int, key string) client.Batch {
	return client.Batch{IdempotencyKey: key, Links: slices.Repeat([]client.BatchLink{{Create: client.Create{Destination: target}}}, count)}
}

// slugsOf sends a batch until every link has a result, as a careful client does, and returns their slugs.
func slugsOf(t *testing.T, c *testcluster.Cluster, first int, batch client.Batch) (slugs []string) {
	for tries, deadline := first, time.Now().Add(time.Minute); len(slugs) < len(batch.Links); tries++ {
		results, err := c.Nodes[tries%len(c.Nodes)].Admin().Batch(t.Context(), batch)
		if slugs = nil; time.Now().After(deadline) {
			t.Errorf("the batch is still not whole: %v", err)
			return nil
		}
		for _, result := range results {
			if result.Link != nil {
				slugs = append(slugs, result.Link.Slug)
			}
		}
	}
	return slugs
}

func countLinks(t *testing.T, n *node) (count int) {
	for cursor := new(""); cursor != nil; {
		page, err := n.Admin().List(t.Context(), client.ListQuery{Limit: 1000, Cursor: *cursor})
		must(t, err)
		count, cursor = count+len(page.Links), page.NextCursor
	}
	return count
}

func TestABatchSentSixTimesMakesItsLinksOnce(t *testing.T) {
	testcluster.Slow(t)
	t.Parallel()
	c := testcluster.StartProcesses(t, 3)
	const size = client.MaxBatchLinks
	for round, kills := range []bool{false, true} {
		batch := messages(size, fmt.Sprint("mailing-", round))
		batch.Links[7].Slug = fmt.Sprint("custom", round)
		var sent [6][]string
		var senders sync.WaitGroup
		for i := range sent {
			senders.Go(func() { sent[i] = slugsOf(t, c, i, batch) })
			// The first sender's node is to draw the slugs, and to die once it has stored some.
			for kills && i == 0 && c.Nodes[1].Answers("custom1", http.StatusFound) != nil {
			}
		}
		if kills {
			c.Nodes[0].Kill()
		}
		senders.Wait()
		c.Restart()
		for i := range sent {
			if !slices.Equal(sent[i], sent[0]) {
				t.Fatalf("senders 0 and %d got different links", i)
			}
		}
		if distinct, stored := len(slices.Compact(slices.Sorted(slices.Values(sent[0])))), countLinks(t, c.Nodes[0]); distinct != size || stored != (round+1)*size {
			t.Fatalf("in round %d the senders got %d links, and %d are stored", round, distinct, stored)
		}
	}
}

func TestAKeyHoldsForOneBodyAndOneCaller(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	batch := messages(3, "order-7")
	batch.Links[0].Password, batch.Links[0].MaxVisits = "secret", 2
	batch.Links[1].Destination = "not a URL"
	batch.Links[2].ExpiresAt = time.Now().Add(time.Hour).Format(time.RFC3339)
	first, err := n.Admin().Batch(t.Context(), batch)
	must(t, err)
	n.Do(guess("/"+first[0].Link.Slug, "secret", "192.0.2.1")).Expect(t, http.StatusSeeOther)

	n.Clock.Advance(2 * time.Hour)
	again, err := n.Admin().Batch(t.Context(), batch)
	must(t, err)
	for i, want := range []int{http.StatusOK, http.StatusBadRequest, http.StatusOK} {
		if again[i].Status != want || want == http.StatusOK && again[i].Link.Slug != first[i].Link.Slug {
			t.Errorf("link %d was %+v, and is %+v", i, first[i], again[i])
		}
	}
	if left := again[0].Link.VisitsLeft; left == nil || *left != 1 {
		t.Errorf("the repeat reads %+v", again[0].Link)
	}

	for _, other := range []request{{Path: "/api/v1/batch", Body: `[{"url":"example.com"}]`}, {Path: "/api/v1/links", Body: "url=example.com"}} {
		other.Method, other.Token, other.Header = http.MethodPost, admin, header{"Idempotency-Key": "order-7"}
		expectCode(t, n.Do(other), http.StatusUnprocessableEntity, code.IdempotencyKeyReused)
	}
	key, err := n.Admin().CreateKey(t.Context(), "other")
	must(t, err)
	if theirs, err := n.Client(key.Token).Batch(t.Context(), batch); err != nil || theirs[0].Status != http.StatusCreated {
		t.Errorf("another caller got %+v, %v", theirs, err)
	}

	many := messages(client.MaxBatchPasswords+1, "")
	for i := range many.Links {
		many.Links[i].Password = fmt.Sprint("password", i)
	}
	if _, err := n.Admin().Batch(t.Context(), many); !client.HasStatus(err, http.StatusRequestEntityTooLarge) {
		t.Errorf("too many passwords: %v", err)
	}
}
