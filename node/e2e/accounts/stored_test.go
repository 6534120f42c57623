package accounts_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/mirror"
	"github.com/slugring/slugring/node/internal/transfer/backup"
)

func saveBackup(t *testing.T, n *node) string {
	stream, err := n.Admin().Backup(t.Context())
	must(t, err)
	defer stream.Close()
	file := filepath.Join(t.TempDir(), "cluster.backup")
	_, err = backup.Save(file, stream)
	must(t, err)
	return file
}

func restored(t *testing.T, path string) *node {
	source, err := backup.Open(t.Context(), []string{path})
	must(t, err)
	defer source.Close()
	n := oneNode(t)
	restorer := backup.Restorer{Client: n.Admin(), Retry: &client.Retry{Limit: time.Minute}, Loaded: func(int, client.RestoredRecords) {}}
	must(t, restorer.Run(t.Context(), source))
	return n
}

func TestARestoreKeepsUsersTeamsAndHistoryAndNoSession(t *testing.T) {
	t.Parallel()
	old := oneNode(t)
	newTeams(t, old, "sales")
	session := member(old, "seller@example.com", "sales", client.Editor)
	call(old, session, "POST /links", `{"destination":"`+target+`","slug":"offer","team":"sales"}`).Expect(t, http.StatusCreated)
	call(old, session, "PATCH /links/offer", `{"title":"edited"}`).Expect(t, http.StatusOK)
	call(old, admin, "PATCH /settings", `{"keepDeleted":"2 weeks"}`).Expect(t, http.StatusOK, `"keepDeleted":"14d"`)
	key, err := old.Admin().IssueKey(t.Context(), client.NewKey{Name: "dashboard", Team: "sales", Role: client.Viewer})
	must(t, err)
	file := saveBackup(t, old)
	old.Stop()

	for _, path := range []string{file, old.Dir} {
		n := restored(t, path)
		ended(t, n, session)
		again := n.SignIn("seller@example.com", password).Expect(t, http.StatusOK, `{"name":"sales","role":"editor"}`).Session()
		call(n, again, "GET /links/offer/history", "").Expect(t, http.StatusOK, `"by":"user:seller@example.com","action":"edited"`, `"action":"created"`)
		call(n, key.Token, "GET /me", "").Expect(t, http.StatusOK, `{"name":"sales","role":"viewer"}`)
		call(n, admin, "GET /teams", "").Expect(t, http.StatusOK, `"memberCount":1`)
		call(n, admin, "GET /settings", "").Expect(t, http.StatusOK, `"keepDeleted":"14d"`)
		call(n, admin, "GET /audit?action=team", "").Expect(t, http.StatusOK, "team.create")
	}
}

func TestKeysAndBlockedHostsMoveWhenTheLevelRises(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3, "--hold-level=1")
	n := c.Nodes[0]
	for route, body := range map[string]string{
		"POST /users": `{"email":"a@example.com"}`, "POST /teams": `{"name":"a"}`, "POST /keys": `{"name":"a","expiresAt":"1d"}`,
		"PATCH /settings": `{"keepDeleted":"1d"}`, "GET /audit": "",
	} {
		refused(t, call(n, admin, route, body), http.StatusConflict, code.LevelTooLow)
	}
	kept, err := n.Admin().CreateKey(t.Context(), "kept")
	must(t, err)
	revoked, err := n.Admin().CreateKey(t.Context(), "revoked")
	must(t, err)
	must(t, n.Admin().RevokeKey(t.Context(), "revoked"))
	n.Create(admin, client.Create{Slug: "bad", Destination: "https://spam.example/"})
	_, err = n.Admin().Block(t.Context(), "spam.example", "pardoned.example")
	must(t, err)
	atLevel1 := saveBackup(t, n)
	holds := func(n *node) {
		t.Helper()
		call(n, kept.Token, "GET /me", "").Expect(t, http.StatusOK)
		refused(t, call(n, revoked.Token, "GET /me", ""), http.StatusUnauthorized, code.TokenRevoked)
		must(t, n.Answers("bad", http.StatusGone))
	}

	for _, each := range c.Nodes {
		each.Stop()
		each.Flags = slices.Concat(each.Flags, []string{"--hold-level=2"})
		each.Start()
	}
	testcluster.Eventually(t, func() error { // through every stage of the move
		return c.Each(func(each *node) error {
			holds(each)
			if value, err := each.Server().Store().Read(t.Context(), store.KeyRing.Prefix); mirror.StageOf(value.Data) != mirror.Emptied {
				return fmt.Errorf("the one register is %q (%w)", value.Data, err)
			}
			return nil
		})
	})
	must(t, n.Admin().Unblock(t.Context(), "pardoned.example"))
	holds(c.Add("--hold-level=2"))
	holds(restored(t, atLevel1))
	later := restored(t, saveBackup(t, n))
	holds(later)
	call(later, admin, "GET /blocklist", "").Expect(t, http.StatusOK, `{"hosts":["spam.example"]}`)
}
