package upgrade_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/store"
)

const secretURL = "https://example.com/" + secret

func in(d time.Duration) string { return time.Now().Add(d).UTC().Format(time.RFC3339) }

func advance(c *testcluster.Cluster, by time.Duration) {
	for _, n := range c.Nodes {
		n.Clock.Advance(by)
	}
}

// importExpired makes links that expired long ago. There are enough for every node to be the primary of some.
func importExpired(t *testing.T, n *node, prefix string) (slugs []string) {
	t.Helper()
	batch := client.Batch{Import: true}
	for i := range 40 {
		slugs = append(slugs, fmt.Sprint(prefix, i))
		batch.Links = append(batch.Links, client.BatchLink{Create: client.Create{Slug: slugs[i], Destination: secretURL, ExpiresAt: "2020-01-01"}})
	}
	_, err := n.Admin().Batch(t.Context(), batch)
	must(t, err)
	return slugs
}

func TestExpiredLinksArePurged(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	n, away := c.Nodes[0], c.Nodes[2]
	key, err := n.Admin().CreateKey(t.Context(), "team")
	must(t, err)
	kept := map[string]string{}
	for slug, expiry := range map[string]string{"lasting": "", "later": in(48 * time.Hour), "extended": in(time.Hour)} {
		kept[slug] = n.Create(key.Token, client.Create{Slug: slug, Destination: "https://example.com/" + slug, ExpiresAt: expiry}).Destination
	}
	click(n, "lasting")
	slugs, ids := importExpired(t, n, "old"), []uint64(nil)
	for _, create := range []client.Create{{Slug: "custom"}, {}, {Reuse: true}, {Reuse: true, Title: "to edit"}} {
		create.Destination, create.ExpiresAt, create.Tags = secretURL, in(time.Hour), []string{secret}
		slug := n.Create(key.Token, create).Slug
		clickSecretly(t, away, slug)
		slugs, ids = append(slugs, slug), append(ids, stored(t, n, slug).ID)
	}
	_, err = n.Admin().Edit(t.Context(), slugs[len(slugs)-1], client.Edit{Title: client.Some(secret)})
	must(t, err)
	_, err = n.Server().Store().Create(t.Context(), store.ViralClaims.Key(fmt.Sprintf("%016x", ids[0])), []byte("claimed"))
	must(t, err)

	advance(c, time.Hour+time.Minute)
	if len(listed(t, n)) != len(kept)+len(slugs) {
		t.Fatal("by default an expired link stays")
	}
	_, err = n.Admin().Edit(t.Context(), "extended", client.Edit{ExpiresAt: client.Some(client.TimeText(in(48 * time.Hour)))})
	must(t, err)
	away.Stop()
	set(t, n, client.Settings{KeepExpired: "5s"})
	testcluster.Within(t, 2*time.Minute, func() error { return errors.Join(traces(inBackup(t, n), ids...), traces(inStore(t, n), ids...)) })

	// The replica that was away is now half of every majority.
	away.Start()
	c.WaitStable()
	n.Stop()
	must(t, traces(inBackup(t, away), ids...))
	if got := listed(t, away); !maps.Equal(got, kept) {
		t.Errorf("the list has %v, want %v", got, kept)
	}
	awaitClicks(t, away, "lasting", 1)
	for _, slug := range slugs {
		must(t, c.Each(func(n *node) error { return n.Answers(slug, http.StatusGone) }))
		expectSlugClosed(t, away, "", slug)
	}
	again := away.Create(key.Token, client.Create{Slug: "custom", Destination: "https://example.com/again"})
	testcluster.Eventually(t, func() error { return away.Leads(again.Slug, again.Destination) })
	click(away, again.Slug)
	awaitClicks(t, away, again.Slug, 1)
}

func TestAPurgeOnRequestLeavesNothingForTheNextBackup(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	slug := n.Create(admin, client.Create{Destination: secretURL, Reuse: true}).Slug
	id := stored(t, n, slug).ID
	clickSecretly(t, c.Nodes[1], slug)
	must(t, n.Admin().Purge(t.Context(), slug))
	must(t, traces(inBackup(t, c.Nodes[2]), id))

	// A link that takes over a deleted one's slug is all that knew its ID.
	n.Create(admin, client.Create{Slug: "retaken", Destination: secretURL})
	replaced := stored(t, n, "retaken").ID
	clickSecretly(t, n, "retaken")
	must(t, n.Admin().Delete(t.Context(), "retaken"))
	n.Create(admin, client.Create{Slug: "retaken", Destination: "https://example.com/"})
	n.Stop() // its jobs are for the others to finish
	testcluster.Eventually(t, func() error { return traces(inStore(t, c.Nodes[1]), id, replaced) })
	must(t, c.Nodes[1].Leads("retaken", "https://example.com/"))
}

func TestOneWrongClockPurgesNothing(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	n, wrong := c.Nodes[0], c.Nodes[1]
	set(t, n, client.Settings{KeepExpired: "1d"})
	var live, trashed []string
	wrong.Clock.Advance(-365 * duration.Day)
	for range 30 {
		live = append(live, n.Create(admin, client.Create{Destination: secretURL, ExpiresAt: in(time.Hour)}).Slug)
		trashed = append(trashed, n.Create(admin, client.Create{Destination: secretURL}).Slug)
		must(t, wrong.Admin().Delete(t.Context(), trashed[len(trashed)-1]))
	}
	wrong.Clock.Advance(2 * 365 * duration.Day)
	// Once two rounds of links that are due have gone, each node has swept with the clock wrong.
	awaitPurged(t, n, importExpired(t, n, "first")...)
	awaitPurged(t, n, importExpired(t, n, "second")...)
	for i := range live {
		if kept, deleted := stored(t, n, live[i]), stored(t, n, trashed[i]); kept.Deleted || !deleted.Trashed() {
			t.Fatalf("one clock has left %+v and %+v", kept, deleted)
		}
	}
	n.Clock.Advance(31 * duration.Day) // a majority has now passed both limits
	awaitPurged(t, n, append(live, trashed...)...)
}

func TestOneWrongClockShortensNoRecordsLife(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	n, wrong := c.Nodes[0], c.Nodes[1]
	set(t, n, client.Settings{KeepAudit: "30d"})
	wrong.Clock.Advance(-365 * duration.Day)
	_, err := wrong.Admin().CreateKey(t.Context(), "made-by-a-slow-clock")
	must(t, err)
	testcluster.Eventually(t, func() error {
		page, err := n.Server().Store().Scan(t.Context(), kv.Query{Prefix: store.AuditEntries.ListPrefix(""), Limit: 100, Level: 2})
		must(t, err)
		for _, entry := range page.Entries {
			if expiry, data := store.CutExpiry(entry.Data); strings.Contains(string(data), "made-by-a-slow-clock") && time.Until(expiry) > 29*duration.Day {
				return nil
			}
		}
		return errors.New("no audit entry of the key lasts 30 days")
	})

	once := client.Create{Destination: secretURL, IdempotencyKey: "order-1"}
	first, err := wrong.Admin().Create(t.Context(), once)
	must(t, err)
	wrong.Clock.Advance(2 * 365 * duration.Day)
	for _, other := range []*testcluster.Node{n, wrong} {
		if repeated, err := other.Admin().Create(t.Context(), once); err != nil || repeated.Slug != first.Slug {
			t.Errorf("a repeat on %s gives %q and %v, want %q", other.Name, repeated.Slug, err, first.Slug)
		}
	}
}

func TestNothingIsPurgedWhileARestoreIsUnfinished(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	n := testcluster.Start(t, 1).Nodes[0]
	_, err := n.Admin().BeginRestore(t.Context(), "interrupted", false)
	must(t, err)
	slugs := importExpired(t, n, "old")
	set(t, n, client.Settings{KeepExpired: "0s"})
	n.WaitLog(0, "purging waits for an unfinished restore")
	if len(listed(t, n)) != len(slugs) {
		t.Fatal("links were purged during a restore")
	}
	must(t, n.Admin().FinishRestore(t.Context(), "interrupted"))
	awaitPurged(t, n, slugs...)
}

func TestExpiringRecordsLeaveTheStore(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	n.Do(request{
		Method: http.MethodPost, Path: "/api/v1/links", Token: admin, Header: map[string]string{"Idempotency-Key": "once"},
		Body: jsonOf(client.Create{Destination: "https://example.com/"}),
	}).Expect(t, http.StatusCreated)
	none := func() error {
		return inStore(t, n)(kv.Visitor{Entry: func(entry kv.Entry) error {
			if kind := store.KindOf(entry.Key); kind.Expiring {
				return fmt.Errorf("the store has the %s %q", kind.Name, entry.Key)
			}
			return nil
		}})
	}
	if none() == nil {
		t.Fatal("the create stored no record that expires")
	}
	advance(c, 400*duration.Day)
	testcluster.Eventually(t, none)
}
