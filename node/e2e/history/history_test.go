package history_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/link/history"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/transfer/backup"
)

func TestHistorySaysWhoChangedWhatAndWhen(t *testing.T) {
	n := oneNode(t)
	key := newKey(t, n, "news")
	made := add(n, key, "sale", "spring")
	n.Clock.Advance(time.Hour)
	call(n, key, "PATCH /links/sale", `{"destination":"https://example.com/second","title":"Sale"}`).Expect(t, http.StatusOK)
	call(n, key, "PATCH /links/sale", `{"destination":"no address"}`).Expect(t, http.StatusBadRequest)
	call(n, admin, "PATCH /links/sale", `{"tags":[]}`).Expect(t, http.StatusOK)
	expectEqual(t, ok[client.Link](t, call(n, key, "POST /links/sale/restore", `{"revision":1}`)), made)
	must(t, n.Leads("sale", target))

	expectEqual(t, story(t, n, key, "sale"), []string{
		"4 reverted key:news [destination tags title]", "3 edited admin [tags]", "2 edited key:news [destination title]", "1 created key:news []",
	})
	got, err := n.Client(key).History(t.Context(), "sale")
	must(t, err)
	first, second := got.Revisions[3], got.Revisions[2]
	expectEqual(t, first.Link, made)
	if second.At.Sub(first.At) < time.Hour || second.Link.Title != "Sale" {
		t.Errorf("the second revision is %+v", second)
	}

	call(n, key, "POST /links/sale/restore", `{"revision":9}`).Expect(t, http.StatusNotFound, "revision_not_found", "1 to 4")
	call(n, key, "POST /links/sale/restore", `{"version":1}`).Expect(t, http.StatusBadRequest, "version")
	call(n, key, "POST /links/sale/restore", "").Expect(t, http.StatusConflict, "link_not_deleted")
	n.Do(request{
		Method: http.MethodPost, Path: "/api/v1/links/sale/restore", Token: key, Body: `{"revision":2}`, Header: map[string]string{"If-Match": `"1"`},
	}).Expect(t, http.StatusPreconditionFailed)
	call(n, key, "PATCH /links/sale", `{"destination":"https://other.example/"}`).Expect(t, http.StatusOK)
	_, err = n.Admin().Block(t.Context(), "example.com")
	must(t, err)
	call(n, key, "POST /links/sale/restore", `{"revision":2}`).Expect(t, http.StatusBadRequest, "destination_blocked")
}

func TestHistoryShowsThatAPasswordChangedButNotToWhat(t *testing.T) {
	n := oneNode(t)
	n.Create(admin, client.Create{Destination: target, Slug: "sale", Password: "first secret"})
	call(n, admin, "PATCH /links/sale", `{"password":"second secret"}`).Expect(t, http.StatusOK)
	expectEqual(t, story(t, n, admin, "sale"), []string{"2 edited admin [password]", "1 created admin []"})
	if got := call(n, admin, "GET /links/sale/history", "").Body; strings.Contains(got, "secret") || strings.Contains(got, "argon") {
		t.Errorf("the history is %s", got)
	}
}

func TestTheNewestRevisionsAreKept(t *testing.T) {
	n := oneNode(t)
	add(n, admin, "short")
	add(n, admin, "long")
	const edits = history.MaxRevisions + 5
	for i := range edits {
		call(n, admin, "PATCH /links/short", fmt.Sprintf(`{"title":"%d"}`, i)).Expect(t, http.StatusOK)
		call(n, admin, "PATCH /links/long", fmt.Sprintf(`{"destination":"%s/%d/%s"}`, target, i, strings.Repeat("x", 8000))).Expect(t, http.StatusOK)
	}
	for slug, kept := range map[string]int{"short": history.MaxRevisions, "long": 256<<10/8100 + 1} {
		revisions := ok[client.History](t, call(n, admin, "GET /links/"+slug+"/history", "")).Revisions
		expectEqual(t, len(revisions), kept)
		for i, revision := range revisions {
			expectEqual(t, revision.Revision, uint64(edits+1-i))
		}
	}
}

func expectClicks(t *testing.T, n *node, slug string, want uint64) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		if got := ok[client.Stats](t, call(n, admin, "GET /links/"+slug+"/stats", "")).Clicks; got != want {
			return fmt.Errorf("%s has %d clicks, want %d", slug, got, want)
		}
		return nil
	})
}

func TestALinkReturnsFromTheTrashWithItsClicks(t *testing.T) {
	n := oneNode(t)
	key, stranger := newKey(t, n, "news"), newKey(t, n, "other")
	made := add(n, key, "sale", "spring")
	add(n, key, "menu")
	for range 3 {
		n.Do(request{Path: "/sale", Header: map[string]string{"User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"}})
	}
	expectClicks(t, n, "sale", 3)
	call(n, key, "DELETE /links/menu", "").Expect(t, http.StatusNoContent)
	call(n, admin, "DELETE /links/sale", "").Expect(t, http.StatusNoContent)
	must(t, n.Answers("sale", http.StatusGone))
	for query, want := range map[string]string{"": "", "deleted=true": "sale menu", "deleted=true&tag=spring": "sale", "deleted=true&q=men": "menu"} {
		expectEqual(t, listed(t, n, key, query), want)
		expectEqual(t, listed(t, n, admin, query), want)
		expectEqual(t, listed(t, n, stranger, query), "")
	}
	call(n, key, "GET /links?deleted=true", "").Expect(t, http.StatusOK, `"deletedAt"`)
	call(n, key, "GET /links?deleted=perhaps", "").Expect(t, http.StatusBadRequest, "true or false")
	call(n, key, "PATCH /links/sale", `{"title":"late"}`).Expect(t, http.StatusGone)
	call(n, stranger, "POST /links/sale/restore", "").Expect(t, http.StatusGone)
	call(n, stranger, "GET /links/sale/history", "").Expect(t, http.StatusGone)
	expectEqual(t, story(t, n, key, "sale"), []string{"2 deleted admin []", "1 created key:news []"})

	expectEqual(t, ok[client.Link](t, call(n, key, "POST /links/sale/restore", "")), made)
	expectClicks(t, n, "sale", 3)
	must(t, n.Leads("sale", target))
	expectEqual(t, story(t, n, key, "sale"), []string{"3 restored key:news []", "2 deleted admin []", "1 created key:news []"})
	call(n, key, "POST /links/menu/restore", `{"revision":1}`).Expect(t, http.StatusOK)
	expectEqual(t, listed(t, n, key, ""), "menu sale")
	expectEqual(t, listed(t, n, key, "deleted=true"), "")
}

func histories(t *testing.T, n *node) (count int) {
	must(t, n.Server().Store().Walk(t.Context(), kv.Visitor{Entry: func(entry kv.Entry) error {
		if store.KindOf(entry.Key) == store.Histories {
			count++
		}
		return nil
	}}))
	return count
}

func TestHistoryIsPurgedWithItsLink(t *testing.T) {
	n := oneNode(t)
	for _, slug := range []string{"live", "trashed", "retaken"} {
		add(n, admin, slug)
		call(n, admin, "PATCH /links/"+slug, `{"title":"secret"}`).Expect(t, http.StatusOK)
	}
	call(n, admin, "POST /bulk", `{"slugs":["trashed","retaken"],"delete":true}`).Expect(t, http.StatusOK)
	expectEqual(t, histories(t, n), 3)
	for _, slug := range []string{"live", "trashed"} {
		call(n, admin, "DELETE /links/"+slug+"?purge=true", "").Expect(t, http.StatusNoContent)
		call(n, admin, "GET /links/"+slug+"/history", "").Expect(t, http.StatusGone, "purged")
		call(n, admin, "POST /links/"+slug+"/restore", "").Expect(t, http.StatusGone, "purged")
	}
	expectEqual(t, histories(t, n), 1)
	add(n, admin, "retaken")
	expectEqual(t, story(t, n, admin, "retaken"), []string{"1 created admin []"})
	expectEqual(t, listed(t, n, admin, "deleted=true"), "")
}

func backUp(t *testing.T, from *node) (file string) {
	stream, err := from.Admin().Backup(t.Context())
	must(t, err)
	defer stream.Close()
	file = filepath.Join(t.TempDir(), "links.backup")
	_, err = backup.Save(file, stream)
	must(t, err)
	return file
}

func restore(t *testing.T, to *node, file string) {
	source, err := backup.Open(t.Context(), []string{file})
	must(t, err)
	defer source.Close()
	restorer := backup.Restorer{Client: to.Admin(), Merge: true, Retry: &client.Retry{}, Loaded: func(int, client.RestoredRecords) {}}
	must(t, restorer.Run(t.Context(), source))
}

func TestABackupKeepsHistoryAndTheTrash(t *testing.T) {
	old, restored := oneNode(t), testcluster.Start(t, 1).Nodes[0]
	add(old, admin, "sale")
	call(old, admin, "PATCH /links/sale", `{"destination":"https://example.com/second"}`).Expect(t, http.StatusOK)
	call(old, admin, "PATCH /links/sale", `{"title":"Sale"}`).Expect(t, http.StatusOK)
	call(old, admin, "DELETE /links/sale", "").Expect(t, http.StatusNoContent)
	restore(t, restored, backUp(t, old))

	expectEqual(t, listed(t, restored, admin, "deleted=true"), "sale")
	call(restored, admin, "POST /links/sale/restore", `{"revision":1}`).Expect(t, http.StatusOK)
	must(t, restored.Leads("sale", target))
	expectEqual(t, story(t, restored, admin, "sale"), append([]string{"5 reverted admin [destination title]"}, story(t, old, admin, "sale")...))
}

func TestAMergedBackupBringsBackNoPurgedHistory(t *testing.T) {
	n := oneNode(t)
	for _, slug := range []string{"kept", "purged", "retaken"} {
		add(n, admin, slug)
		call(n, admin, "PATCH /links/"+slug, `{"title":"secret"}`).Expect(t, http.StatusOK)
	}
	file := backUp(t, n)
	call(n, admin, "DELETE /links/purged?purge=true", "").Expect(t, http.StatusNoContent)
	call(n, admin, "DELETE /links/retaken?purge=true", "").Expect(t, http.StatusNoContent)
	add(n, admin, "retaken")
	restore(t, n, file)
	testcluster.Eventually(t, func() error {
		if count := histories(t, n); count != 1 {
			return fmt.Errorf("there are %d histories", count)
		}
		return nil
	})
	expectEqual(t, story(t, n, admin, "kept"), []string{"2 edited admin [title]", "1 created admin []"})
}

func TestAnonymousLinksAreClaimedByTheirTokens(t *testing.T) {
	n := oneNode(t)
	key, mine, other := newKey(t, n, "mine"), add(n, "", "mine"), add(n, "", "other")
	call(n, mine.ManageToken, "PATCH /links/mine", `{"title":"Mine"}`).Expect(t, http.StatusOK)
	claims := fmt.Sprintf(`{"links":[{"slug":"mine","manageToken":" %s "},{"slug":"other","manageToken":%[1]q},{"slug":"none","manageToken":%[1]q}]}`, mine.ManageToken)
	expectEqual(t, counts(t, call(n, key, "POST /claim", claims).Expect(t, http.StatusOK, "not_owner", "link_not_found")), [3]int{1, 0, 2})
	expectEqual(t, counts(t, call(n, key, "POST /claim", claims)), [3]int{0, 1, 2})
	expectEqual(t, counts(t, call(n, admin, "POST /claim", claims)), [3]int{0, 1, 2})
	expectEqual(t, counts(t, call(n, newKey(t, n, "late"), "POST /claim", claims)), [3]int{0, 0, 3})

	expectEqual(t, listed(t, n, key, ""), "mine")
	expectEqual(t, story(t, n, key, "mine"), []string{"3 claimed key:mine [owner]", "2 edited anonymous [title]", "1 created anonymous []"})
	call(n, key, "POST /links/mine/restore", `{"revision":1}`).Expect(t, http.StatusOK, `"owner":"key:mine"`)
	call(n, mine.ManageToken, "DELETE /links/mine", "").Expect(t, http.StatusForbidden)
	call(n, other.ManageToken, "DELETE /links/other", "").Expect(t, http.StatusNoContent)
	call(n, key, "POST /claim", `{"links":[{}`+strings.Repeat(`,{}`, 1000)+`]}`).Expect(t, http.StatusRequestEntityTooLarge, "1000")
}

func TestBelowLevel2NothingNewIsWritten(t *testing.T) {
	n := oneNode(t, "--hold-level=1")
	made := add(n, "", "sale", "old")
	add(n, admin, "gone")
	for route, body := range map[string]string{
		"GET /links/sale/history": "", "POST /links/sale/restore": `{"revision":1}`, "GET /links?deleted=true": "", "GET /links?team=red": "",
		"PATCH /links/sale": `{"team":"red"}`, "POST /links": `{"destination":"example.com","team":"red"}`,
		"POST /claim": `{"links":[{"slug":"sale","manageToken":"` + made.ManageToken + `"}]}`, "POST /bulk": `{"slugs":["sale"],"restore":true}`,
	} {
		call(n, admin, route, body).Expect(t, http.StatusConflict, "level")
	}
	expectEqual(t, counts(t, call(n, admin, "POST /tags/rename", `{"from":"old","to":"new"}`)), [3]int{1, 0, 0})
	expectEqual(t, counts(t, call(n, admin, "POST /bulk", `{"slugs":["gone"],"delete":true}`)), [3]int{1, 0, 0})
	must(t, n.Server().Store().Walk(t.Context(), kv.Visitor{Entry: func(entry kv.Entry) error {
		if kind := store.KindOf(entry.Key); kind.Level > 1 || kind == store.Links && entry.Data[0] != 1 {
			t.Errorf("%q holds %q", entry.Key, entry.Data)
		}
		return nil
	}}))

	n.Stop()
	n.Flags = []string{"--hold-level=2"}
	n.Start()
	testcluster.Eventually(t, func() error {
		_, err := n.Admin().List(t.Context(), client.ListQuery{Deleted: true, Limit: 1})
		return err
	})
	call(n, admin, "PATCH /links/sale", `{"title":"Sale"}`).Expect(t, http.StatusOK)
	expectEqual(t, story(t, n, admin, "sale"), []string{"2 edited admin [title]", "1 created anonymous []"})
}
