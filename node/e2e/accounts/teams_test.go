package accounts_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestNothingOfOneTeamShowsToAnother(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	const secret = "classified" // in all that is the team's
	newTeams(t, n, secret+"-team", "sales")
	insider, outsider := member(n, secret+"@example.com", secret+"-team", client.Manager), member(n, "seller@example.com", "sales", client.Manager)
	var outsidersKey client.Key
	call(n, insider, "POST /keys", `{"name":"classified-key","team":"classified-team"}`).Expect(t, http.StatusCreated)
	call(n, outsider, "POST /keys", `{"name":"selling","team":"sales","role":"manager"}`).Expect(t, http.StatusCreated).Decode(t, &outsidersKey)
	for _, slug := range []string{"live", "trashed"} {
		call(n, insider, "POST /links", `{"destination":"`+target+`","slug":"`+slug+`","team":"classified-team","title":"classified","tags":["classified"]}`).
			Expect(t, http.StatusCreated)
	}
	call(n, insider, "POST /links", `{"destination":"`+target+`","reuse":true,"team":"classified-team"}`).Expect(t, http.StatusCreated)
	call(n, insider, "DELETE /links/trashed", "").Expect(t, http.StatusNoContent)
	n.Do(request{Path: "/live?src=classified", Header: map[string]string{"User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"}})

	reads := []string{
		"/links", "/links?q=example", "/links?q=" + n.URL + "/live", "/links?deleted=true", "/links?sort=clicks&withClicks=true", "/tags", "/tags?prefix=class",
		"/export", "/stats", "/stats?format=csv", "/teams", "/keys", "/me", "/links/live", "/links/live/stats", "/links/live/history", "/links/trashed/history",
	}
	for _, path := range reads { // or the outsider's answers would prove nothing
		testcluster.Eventually(t, func() error {
			if got := call(n, insider, "GET "+path, ""); !strings.Contains(got.Body, secret) && !strings.HasSuffix(path, "csv") {
				return fmt.Errorf("%s shows the team's manager nothing: %d %.300s", path, got.Status, got.Body)
			}
			return nil
		})
	}
	for _, who := range []string{outsider, outsidersKey.Token} {
		var answers []answer
		for _, path := range append(reads, "/links/trashed", "/links/live/visits", "/audit", "/users", "/top") {
			answers = append(answers, call(n, who, "GET "+path, ""))
		}
		for route, body := range map[string]string{
			"POST /links":                 `{"destination":"` + target + `","slug":"live"}`,
			"POST /batch":                 `{"links":[{"destination":"` + target + `","slug":"trashed"},{"destination":"` + target + `","reuse":true}]}`,
			"PATCH /links/live":           `{"team":"sales"}`,
			"POST /links/trashed/restore": "",
			"POST /bulk":                  `{"slugs":["live","trashed"],"addTags":["mine"]}`,
			"POST /import":                "slug,url\nlive," + target,
		} {
			answers = append(answers, call(n, who, route, body))
		}
		for _, got := range answers {
			if strings.Contains(got.Body, secret) {
				t.Errorf("another team sees %.500s", got.Body)
			}
		}
		// What names the team, or its tag, key or member, is answered as if there were none.
		for _, route := range []string{
			"GET /links?team=%s-team", "GET /links?tag=%s", "GET /links?q=%s", "GET /links?owner=user:%s@example.com", "GET /tags?team=%s-team", "GET /export?team=%s-team",
			"GET /teams/%s-team", "GET /keys?team=%s-team", "DELETE /keys/%s-key", "POST /keys/%s-key/rotate", "DELETE /teams/%s-team/members/seller@example.com",
		} {
			real, invented := call(n, who, fmt.Sprintf(route, secret), ""), call(n, who, fmt.Sprintf(route, "invented"), "")
			if real.Status != invented.Status || strings.ReplaceAll(real.Body, secret, "invented") != invented.Body {
				t.Errorf("%s tells the two apart: %s and %s", route, real.Body, invented.Body)
			}
		}
		call(n, who, "GET /stats?team=classified-team", "").Expect(t, http.StatusForbidden)
		call(n, who, "GET /stats?tag=classified", "").Expect(t, http.StatusOK, `"clicks":0`)
		call(n, who, "POST /bulk", `{"filter":{"tag":"classified"},"delete":true}`).Expect(t, http.StatusOK, `"matched":0`)
	}
}

func TestAKeyIssuesNoTokenThatOutlivesIt(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	newTeams(t, n, "sales")
	var agency client.Key
	call(n, admin, "POST /keys", `{"name":"agency","team":"sales","role":"manager","expiresAt":"30d"}`).Expect(t, http.StatusCreated).Decode(t, &agency)
	call(n, admin, "POST /keys", `{"name":"lasting","team":"sales"}`).Expect(t, http.StatusCreated)
	for _, attempt := range [][2]string{
		{"POST /keys", `{"name":"heir","team":"sales"}`},
		{"POST /keys", `{"name":"heir","team":"sales","expiresAt":"31d"}`},
		{"POST /keys/agency/rotate", `{"expiresAt":null}`},
		{"POST /keys/agency/rotate", `{"expiresAt":"31d"}`},
		{"POST /keys/lasting/rotate", ""},
	} {
		call(n, agency.Token, attempt[0], attempt[1]).Expect(t, http.StatusForbidden, `"field":"expiresAt"`)
	}
	call(n, agency.Token, "POST /keys", `{"name":"heir","team":"sales","expiresAt":"29d"}`).Expect(t, http.StatusCreated)
	call(n, agency.Token, "POST /keys/agency/rotate", "").Expect(t, http.StatusOK)
}

func TestATeamFromStartToEnd(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	call(n, admin, "POST /teams", `{"name":" Vertrieb-Süd "}`).Expect(t, http.StatusCreated, `"name":"vertrieb-süd"`)
	refused(t, call(n, admin, "POST /teams", `{"name":"VERTRIEB-SU\u0308D"}`), http.StatusConflict, code.NameTaken)
	for _, name := range []string{"", "-", "..", "two words", "a/b", strings.Repeat("a", 65)} {
		call(n, admin, "POST /teams", fmt.Sprintf(`{"name":%q}`, name)).Expect(t, http.StatusBadRequest, `"field":"name"`)
	}
	newTeams(t, n, "sales")
	manager, colleague := member(n, "manager@example.com", "sales", client.Manager), n.NewUser(client.NewUser{Email: "colleague@example.com"})
	const membership = " /teams/Sales/members/Colleague@example.com"
	refused(t, call(n, manager, "PUT /teams/sales/members/nobody@example.com", `{"role":"viewer"}`), http.StatusNotFound, code.UserUnknown)
	call(n, manager, "PUT"+membership, `{"role":"owner"}`).Expect(t, http.StatusBadRequest, "viewer, editor or manager")
	call(n, manager, "PUT"+membership, `{"role":"Editor"}`).Expect(t, http.StatusOK, `"role":"editor"`)
	call(n, colleague, "POST /links", `{"destination":"`+target+`","slug":"offer","team":"sales"}`).Expect(t, http.StatusCreated)
	call(n, manager, "DELETE"+membership, "").Expect(t, http.StatusNoContent)
	refused(t, call(n, colleague, "PATCH /links/offer", `{"title":"mine"}`), http.StatusForbidden, code.NotOwner)

	refused(t, call(n, manager, "POST /keys", `{"name":"everything"}`), http.StatusForbidden, code.AdminOnly)
	refused(t, call(n, admin, "POST /keys", `{"name":"typo","team":"sails"}`), http.StatusNotFound, code.TeamUnknown)
	refused(t, call(n, admin, "POST /keys", `{"name":"late","expiresAt":"2001-01-01"}`), http.StatusBadRequest, code.ExpiryPast)
	var key client.Key
	call(n, manager, "POST /keys", `{"name":"dashboard","team":"sales","role":"viewer"}`).Expect(t, http.StatusCreated).Decode(t, &key)
	call(n, key.Token, "GET /links", "").Expect(t, http.StatusOK, "offer")
	refused(t, call(n, key.Token, "POST /links", `{"destination":"`+target+`"}`), http.StatusForbidden, code.RoleNeeded)

	call(n, admin, "DELETE /teams/sales", "").Expect(t, http.StatusConflict, "has links")
	must(t, n.Admin().Purge(t.Context(), "offer"))
	must(t, n.Admin().DeleteTeam(t.Context(), "sales"))
	newTeams(t, n, "sales")
	signedIn(t, n, manager, `"teams":[]`)
	refused(t, call(n, key.Token, "GET /links", ""), http.StatusUnauthorized, code.TokenRevoked)

	var actions []string
	for query, more := (client.AuditQuery{By: "Manager@example.com", Limit: 3}), true; more; more = query.Cursor != "" {
		page, err := n.Admin().Audit(t.Context(), query)
		must(t, err)
		for _, entry := range page.Entries {
			actions = append(actions, entry.Action+" "+entry.Target)
		}
		query.Cursor = page.NextCursor
	}
	const want = "key.create dashboard, member.remove sales colleague@example.com, member.set sales colleague@example.com, session.start manager@example.com"
	if got := strings.Join(actions, ", "); got != want {
		t.Errorf("the audit list has %s, want %s", got, want)
	}
	call(n, admin, "GET /audit?action=team&limit=2", "").Expect(t, http.StatusOK, `"by":"admin","action":"team.delete","target":"sales","address":"127.0.0.1"`)
	refused(t, call(n, admin, "GET /audit?cursor=AAAA", ""), http.StatusBadRequest, code.CursorInvalid)
}
