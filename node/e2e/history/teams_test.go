package history_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// newTeam returns the token of a key that is an editor of a new team, and is named after it.
func newTeam(t testing.TB, n *node, name string) string {
	t.Helper()
	_, err := n.Admin().CreateTeam(t.Context(), name)
	must(t, err)
	key, err := n.Admin().IssueKey(t.Context(), client.NewKey{Name: name, Team: name})
	must(t, err)
	return key.Token
}

func TestNothingOfOneTeamShowsToAnother(t *testing.T) {
	n := oneNode(t)
	const secret = "confidential"
	red, blue := newTeam(t, n, "red"), newTeam(t, n, secret)
	add(n, red, "own", "shared")
	for _, slug := range []string{"live", "trashed"} {
		n.Create(blue, client.Create{Destination: target, Slug: slug, Title: secret, Tags: []string{"shared", secret}})
	}
	found := n.Create(blue, client.Create{Destination: target, Reuse: true})
	call(n, blue, "DELETE /links/trashed", "").Expect(t, http.StatusNoContent)
	before := call(n, blue, "GET /export", "").Body
	cursor := *ok[client.LinkPage](t, call(n, blue, "GET /links?limit=1", "")).NextCursor

	for _, test := range []struct {
		route, body string
		status      int
		want        string
	}{
		{"GET /links", "", 200, `"own"`},
		{"GET /links?q=" + secret, "", 200, `"links":[]`},
		{"GET /links?q=" + n.URL + "/live", "", 200, `"links":[]`},
		{"GET /links?tag=" + secret, "", 200, `"links":[]`},
		{"GET /links?owner=key:" + secret, "", 200, `"links":[]`},
		{"GET /links?team=-", "", 200, `"links":[]`},
		{"GET /links?deleted=true", "", 200, `"links":[]`},
		{"GET /links?cursor=" + cursor, "", 400, "cursor_invalid"},
		{"GET /tags", "", 200, `[{"tag":"shared","links":1}]`},
		{"GET /tags?prefix=c&counts=false", "", 200, `"tags":[]`},
		{"GET /export?format=csv", "", 200, "own,"},
		{"GET /links/live", "", 200, target},
		{"GET /links/live/stats", "", 403, "not_owner"},
		{"GET /links/live/history", "", 403, "not_owner"},
		{"GET /links/trashed/history", "", 410, "link_deleted"},
		{"POST /links/trashed/restore", "", 410, "link_deleted"},
		{"DELETE /links/trashed?purge=true", "", 410, "link_deleted"},
		{"PATCH /links/live", `{"team":"red"}`, 403, "not_owner"},
		{"POST /links", `{"destination":"example.com","slug":"trashed"}`, 409, "slug_deleted"},
		{"POST /import", "slug,destination\nlive," + target, 200, "another owner"},
		{"POST /bulk", `{"slugs":["live","trashed"],"delete":true}`, 200, `"failed":2`},
		{"POST /bulk", `{"filter":{"all":true},"restore":true}`, 200, `"matched":0`},
		{"POST /tags/rename", `{"from":"shared","to":"ours"}`, 200, `"matched":1`},
		{"POST /links", `{"destination":"` + target + `","reuse":true}`, 201, `"team":"red"`},
	} {
		if got := call(n, red, test.route, test.body).Expect(t, test.status, test.want); strings.Contains(got.Body, secret) || strings.Contains(got.Body, found.Slug) {
			t.Errorf("%s shows the other team: %s", test.route, got.Body)
		}
	}
	// The answer does not say whether a team exists.
	for route, body := range map[string]string{
		"GET /links?team=TEAM": "", "GET /tags?team=TEAM": "", "GET /export?team=TEAM": "", "PATCH /links/own": `{"team":"TEAM"}`,
		"POST /links": `{"destination":"example.com","team":"TEAM"}`, "POST /bulk": `{"filter":{"team":"TEAM"},"delete":true}`,
	} {
		ask := func(team string) string {
			got := call(n, red, strings.ReplaceAll(route, "TEAM", team), strings.ReplaceAll(body, "TEAM", team))
			return strings.ReplaceAll(got.Expect(t, http.StatusForbidden).Body, team, "TEAM")
		}
		expectEqual(t, ask(secret), ask("nobody"))
	}
	expectEqual(t, call(n, blue, "GET /export", "").Body, before)
}

func TestAViewerReadsAndAnEditorMoves(t *testing.T) {
	n := oneNode(t)
	red, blue := newTeam(t, n, "red"), newTeam(t, n, "blue")
	viewer, err := n.Admin().IssueKey(t.Context(), client.NewKey{Name: "analyst", Team: "red", Role: client.Viewer})
	must(t, err)
	expectEqual(t, add(n, red, "sale", "spring").Team, "red")
	for _, route := range []string{"GET /links", "GET /links/sale", "GET /links/sale/history", "GET /export", "GET /tags"} {
		call(n, viewer.Token, route, "").Expect(t, http.StatusOK, "spring")
	}
	call(n, viewer.Token, "GET /links/sale/stats", "").Expect(t, http.StatusOK)
	for route, body := range map[string]string{
		"POST /links": `{"destination":"example.com"}`, "PATCH /links/sale": `{"title":"a"}`, "DELETE /links/sale": "", "POST /links/sale/restore": `{"revision":1}`,
	} {
		call(n, viewer.Token, route, body).Expect(t, http.StatusForbidden, "role_needed")
	}
	expectEqual(t, counts(t, call(n, viewer.Token, "POST /bulk", `{"filter":{"all":true},"delete":true,"dryRun":true}`)), [3]int{0, 0, 1})
	call(n, red, "PATCH /links/sale", `{"team":null}`).Expect(t, http.StatusForbidden, "role_needed")

	session := n.NewUser(client.NewUser{Email: "both@corp.test"}, client.Membership{Name: "red", Role: client.Editor}, client.Membership{Name: "blue", Role: client.Editor})
	asUser := func(method, path, body string) answer {
		return n.Do(request{Method: method, Path: "/api/v1" + path, Body: body, Session: session})
	}
	asUser(http.MethodPatch, "/links/sale", `{"team":" Blue "}`).Expect(t, http.StatusOK, `"team":"blue"`)
	expectEqual(t, listed(t, n, red, "")+"|"+listed(t, n, blue, "tag=spring"), "|sale")
	call(n, red, "GET /links/sale/history", "").Expect(t, http.StatusForbidden)
	call(n, blue, "POST /links/sale/restore", `{"revision":1}`).Expect(t, http.StatusOK, `"team":"blue"`)
	expectEqual(t, story(t, n, blue, "sale")[1], "2 moved user:both@corp.test [team]")

	// The links that a user made before signing in follow them.
	claim := func(slug, team string) {
		body := fmt.Sprintf(`{"links":[{"slug":%q,"manageToken":%q}],"team":%q}`, slug, add(n, "", slug).ManageToken, team)
		expectEqual(t, counts(t, asUser(http.MethodPost, "/claim", body)), [3]int{1, 0, 0})
	}
	claim("personal", "")
	claim("given", "red")
	expectEqual(t, listed(t, n, red, ""), "given")
	expectEqual(t, len(ok[client.LinkPage](t, asUser(http.MethodGet, "/links", "")).Links), 3)
	asUser(http.MethodGet, "/links?team=-", "").Expect(t, http.StatusOK, `"slug":"personal"`, `"owner":"user:both@corp.test"`)
}

func TestAKeysLinksAreHandedToATeam(t *testing.T) {
	n := oneNode(t)
	red, key := newTeam(t, n, "red"), newKey(t, n, "news")
	add(n, key, "one")
	add(n, key, "two")
	add(n, admin, "other")
	const handOver = `{"filter":{"owner":"key:news","team":"-"},"set":{"team":"%s"}}`
	expectEqual(t, counts(t, call(n, key, "POST /bulk", fmt.Sprintf(handOver, "red"))), [3]int{0, 0, 2})
	expectEqual(t, counts(t, call(n, admin, "POST /bulk", fmt.Sprintf(handOver, "rde")).Expect(t, http.StatusOK, "team_unknown")), [3]int{0, 0, 2})
	expectEqual(t, counts(t, call(n, admin, "POST /bulk", fmt.Sprintf(handOver, "red"))), [3]int{2, 0, 0})
	expectEqual(t, listed(t, n, red, ""), "two one")
	expectEqual(t, listed(t, n, key, ""), "two one")
	call(n, key, "PATCH /links/one", `{"title":"still mine"}`).Expect(t, http.StatusOK)
	call(n, red, "DELETE /links/two", "").Expect(t, http.StatusNoContent)

	call(n, admin, "PATCH /links/one", `{"team":null}`).Expect(t, http.StatusOK, `"owner":"key:news"`)
	call(n, admin, "DELETE /teams/red", "").Expect(t, http.StatusConflict) // its trash is not empty
	call(n, admin, "POST /links", `{"destination":"example.com","team":"rde"}`).Expect(t, http.StatusNotFound, "team_unknown", `"field":"team"`)
}

func TestExportsAndBackupsKeepALinksTeam(t *testing.T) {
	old := oneNode(t)
	red := newTeam(t, old, "red")
	add(old, red, "sale")
	add(old, admin, "plain")
	table := call(old, admin, "GET /export?format=csv", "").Body
	if part := call(old, admin, "GET /export?format=csv&team=red", "").Body; !strings.Contains(part, "sale") || strings.Contains(part, "plain") {
		t.Errorf("the team's export is %s", part)
	}

	restored := testcluster.Start(t, 1).Nodes[0]
	restore(t, restored, backUp(t, old))
	testcluster.Eventually(t, func() error {
		_, err := restored.Client(red).History(t.Context(), "sale")
		return err
	})
	expectEqual(t, listed(t, restored, red, ""), "sale")

	imported := testcluster.Start(t, 1).Nodes[0]
	call(imported, admin, "POST /import?dryRun=true", table).Expect(t, http.StatusOK, `"leftOut":1`, "team_unknown")
	call(imported, admin, "POST /import?dryRun=true&team=-", table).Expect(t, http.StatusOK, `"leftOut":0`)
	red, blue := newTeam(t, imported, "red"), newTeam(t, imported, "blue")
	call(imported, admin, "POST /import", table).Expect(t, http.StatusOK)
	call(imported, admin, "POST /import?team=Blue", "slug,url,team\nforeign,example.com,Sales").Expect(t, http.StatusOK)
	call(imported, blue, "POST /import", "slug,url,team\nown,example.com,Sales").Expect(t, http.StatusOK)
	expectEqual(t, listed(t, imported, red, "")+"|"+listed(t, imported, blue, ""), "sale|own foreign")
}

func TestAnOwnersAddressMatchesInAnyCase(t *testing.T) {
	n := oneNode(t)
	session := n.NewUser(client.NewUser{Email: "maker@example.com"})
	n.Do(request{Method: http.MethodPost, Path: "/api/v1/links", Session: session, Body: `{"url": "example.com", "slug": "own"}`}).Expect(t, http.StatusCreated)
	call(n, admin, "GET /links?owner=user:Maker@Example.com", "").Expect(t, http.StatusOK, `"slug":"own"`)
}
