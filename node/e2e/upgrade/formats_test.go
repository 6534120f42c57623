package upgrade_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/record"
)

func TestARecordOfAHigherLevelIsNeverRedirectedOrRewritten(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	n, key := c.Nodes[0], link.Name{Slug: "later"}.Key()
	n.Create(admin, client.Create{Slug: "later", Destination: secretURL})
	must(t, c.Each(func(n *node) error { return n.Leads("later", secretURL) })) // now it is in every cache
	data, err := (&record.Link{Level: kv.MaxLevel + 1, Id: 1, Destination: secretURL, ExpiresAt: 1, Owner: "admin"}).MarshalVT()
	must(t, err)
	written, err := n.Server().Store().Update(t.Context(), key, func(kv.Value) ([]byte, error) { return append([]byte{2, 0}, data...), nil })
	must(t, err)

	testcluster.Eventually(t, func() error {
		return c.Each(func(n *node) error { return n.Answers("later", http.StatusInternalServerError) })
	})
	path := client.LinkPath("later")
	for _, r := range []request{
		{Path: "/later"}, {Path: "/later+"}, {Path: path}, {Path: path + "/stats"},
		{Method: http.MethodPatch, Path: path, Body: `{"title":"new"}`},
		{Method: http.MethodDelete, Path: path}, {Method: http.MethodDelete, Path: path + "?purge=true"},
		{Method: http.MethodPost, Path: "/api/v1/links", Body: jsonOf(client.Create{Slug: "later", Destination: "https://example.com/"})},
	} {
		r.Token, r.Header = admin, map[string]string{"Accept": "application/json"}
		if answer := n.Do(r).Expect(t, http.StatusInternalServerError, "link_too_new", "upgrade this node"); strings.Contains(answer.Body, secret) {
			t.Errorf("%s %s shows the destination", r.Method, r.Path)
		}
	}
	set(t, n, client.Settings{KeepExpired: "0s"})
	awaitPurged(t, n, importExpired(t, n, "old")...)
	if now, err := n.Server().Store().Read(t.Context(), key); err != nil || now.Version != written.Version || !bytes.Equal(now.Data, written.Data) {
		t.Errorf("the record is now %+v, %v", now, err)
	}

	empty := testcluster.Start(t, 1).Nodes[0]
	if err := restore(t, empty, saveBackup(t, n)); err == nil || !strings.Contains(err.Error(), "a later release wrote") {
		t.Errorf("its restore gave %v", err)
	}
}

func TestAPlainLinkIsStoredAndIndexedAsAtLevel1(t *testing.T) {
	t.Parallel()
	n := testcluster.Start(t, 1).Nodes[0]
	key, err := n.Admin().CreateKey(t.Context(), "team")
	must(t, err)
	for _, token := range []string{"", admin, key.Token} {
		l := stored(t, n, n.Create(token, client.Create{Destination: "https://example.com/"}).Slug)
		before, _ := link.Schema{}.Index(l.Key(), l.Encode())
		after, _ := link.Schema{}.IndexAt(kv.MaxLevel, l.Key(), l.Encode())
		if l.Level() != 1 || !slices.Equal(before, after) {
			t.Errorf("%+v has level %d, and the terms %q in place of %q", l, l.Level(), after, before)
		}
	}
}

func TestBothFormatsAreRestoredFromBackupsAndDirectories(t *testing.T) {
	t.Parallel()
	old := testcluster.Start(t, 3, "--hold-level=1")
	n := old.Nodes[0]
	n.Create(admin, client.Create{Slug: "plain", Destination: "https://example.com/plain"})
	shared := n.Create(admin, client.Create{Destination: "https://example.com/shared", Reuse: true})
	gone := n.Create(admin, client.Create{Destination: secretURL, Reuse: true}).Slug
	n.Create(admin, client.Create{Slug: "retaken", Destination: secretURL})
	clickSecretly(t, n, "retaken")
	must(t, n.Admin().Delete(t.Context(), gone))
	must(t, n.Admin().Delete(t.Context(), "retaken"))
	n.Create(admin, client.Create{Slug: "retaken", Destination: "https://example.com/again"})
	click(n, "plain")
	awaitClicks(t, n, "plain", 1)
	level1 := saveBackup(t, n)

	// One directory stays at format 1: a copy from before the rise.
	before := t.TempDir()
	for i, n := range old.Nodes {
		if n.Stop(); i == 2 {
			must(t, os.CopyFS(before, os.DirFS(n.Dir)))
		}
		n.Flags = append(n.Flags, "--hold-level=0")
		n.Start()
		old.WaitStable()
	}
	awaitLevel(t, old, 2)
	n.Create(admin, client.Create{Slug: "trashed", Destination: "https://example.com/trashed"})
	must(t, n.Admin().Delete(t.Context(), "trashed"))
	trashed := stored(t, n, "trashed")
	testcluster.Eventually(t, func() error { return traces(inStore(t, n)) })
	level2 := saveBackup(t, n)
	for _, n := range old.Nodes {
		n.Stop()
	}

	restored := func(t *testing.T, paths ...string) *node {
		n := testcluster.Start(t, 1).Nodes[0]
		must(t, restore(t, n, paths...))
		must(t, n.Leads("plain", "https://example.com/plain"))
		awaitClicks(t, n, "plain", 1)
		expectSlugClosed(t, n, "", gone)
		if found := n.Create(admin, client.Create{Destination: shared.Destination, Reuse: true}); found.Slug != shared.Slug {
			t.Errorf("find-or-create gave %s, want %s", found.Slug, shared.Slug)
		}
		return n
	}
	for name, paths := range map[string][]string{"a backup": {level2}, "directories": {old.Nodes[0].Dir, old.Nodes[1].Dir, before}} {
		t.Run(name+" of level 2", func(t *testing.T) {
			n := restored(t, paths...)
			if got := stored(t, n, "trashed"); !bytes.Equal(got.Encode(), trashed.Encode()) {
				t.Errorf("the link in the trash is %+v, want %+v", got, trashed)
			}
			held := testcluster.Start(t, 1, "--hold-level=1").Nodes[0]
			if err := restore(t, held, paths...); err == nil || !strings.Contains(err.Error(), "need level 2") || len(listed(t, held)) > 0 {
				t.Errorf("a restore at level 1 gave %v", err)
			}
		})
	}
	t.Run("a backup of level 1 is cleaned up", func(t *testing.T) {
		n := restored(t, level1)
		awaitPurged(t, n, gone)
		testcluster.Eventually(t, func() error {
			if found := traces(inStore(t, n)); found == nil {
				t.Fatal("clicks with no link were erased before a second restore could bring the link")
			} else if strings.Contains(found.Error(), secretURL) {
				return fmt.Errorf("find-or-create's record is left: %w", found)
			}
			return nil
		})
		testcluster.Eventually(t, func() error {
			// The day counts from when the node noticed the restore.
			if n.Clock.Advance(duration.Day); n.Leads("plain", "https://example.com/plain") != nil {
				t.Fatal("a live link is gone")
			}
			time.Sleep(200 * time.Millisecond)
			return traces(inStore(t, n))
		})
		awaitClicks(t, n, "plain", 1)
	})
}
