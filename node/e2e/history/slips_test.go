package history_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link"
)

func TestNoWriteIgnoresADryRunInItsQuery(t *testing.T) {
	n := oneNode(t)
	add(n, admin, "sale")
	const batch = `{"links": [{"destination": "example.com", "slug": "new"}]}`
	for route, body := range map[string]string{
		"POST /batch?dryRun=true":                   batch,
		"POST /batch?other=1&DRYRUN":                batch,
		"POST /links?dryrun=1":                      `{"destination": "example.com"}`,
		"DELETE /links/sale?purge=true&dryRun=true": "",
	} {
		call(n, admin, route, body).Expect(t, http.StatusBadRequest, "unknown query parameter", "in its body")
	}
	expectEqual(t, listed(t, n, admin, "dryRun=true"), "sale")
	call(n, admin, "POST /batch?other=1&dryRun=False", batch).Expect(t, http.StatusOK)
	expectEqual(t, listed(t, n, admin, ""), "new sale")
}

func TestAnAdminsFilterNamesATeamThatDoesNotExist(t *testing.T) {
	n := oneNode(t)
	key := newTeam(t, n, "sales")
	// A create that races with the deletion of its team leaves such a link.
	name := link.Name{Slug: add(n, admin, "orphan").Slug}
	_, err := n.Server().Store().Update(t.Context(), name.Key(), func(value kv.Value) ([]byte, error) {
		l, err := link.Decode(name, value)
		l.Team = "gone"
		return l.Encode(), err
	})
	must(t, err)
	for _, route := range []string{"/links?", "/links?sort=clicks&", "/links?deleted=true&", "/tags?", "/export?", "/stats?", "/top?"} {
		call(n, admin, "GET "+route+"team=sails", "").Expect(t, http.StatusNotFound, "team_unknown", "sails", `"field":"team"`)
		call(n, key, "GET "+route+"team=sails", "").Expect(t, http.StatusForbidden)
		for _, team := range []string{"Sales", "gone", "-"} {
			call(n, admin, "GET "+route+"team="+team, "").Expect(t, http.StatusOK)
		}
	}
	expectEqual(t, listed(t, n, admin, "team=gone"), "orphan")
	const move = `{"filter": {"team": %q}, "set": {"team": null}}`
	call(n, admin, "POST /bulk", fmt.Sprintf(move, "sails")).Expect(t, http.StatusNotFound, "team_unknown")
	call(n, admin, "POST /tags/rename", `{"from": "a", "to": "b", "team": "sails"}`).Expect(t, http.StatusNotFound, "team_unknown")
	expectEqual(t, counts(t, call(n, admin, "POST /bulk", fmt.Sprintf(move, "gone"))), [3]int{1, 0, 0})

	newKey(t, n, "plain")
	call(n, admin, "GET /keys?team=sails", "").Expect(t, http.StatusNotFound, "team_unknown")
	call(n, admin, "DELETE /teams/sales", "").Expect(t, http.StatusNoContent)
	for team, want := range map[string]string{"sales": "sales", "-": "plain"} {
		if keys := ok[client.Keys](t, call(n, admin, "GET /keys?team="+team, "")).Keys; len(keys) != 1 || keys[0].Name != want {
			t.Errorf("the keys of %s are %+v", team, keys)
		}
	}
}

func TestABulkDeleteTakesNoMoreThanWasMeant(t *testing.T) {
	n := oneNode(t)
	n.Create(admin, client.Create{Destination: target, Slug: "first", Aliases: []string{"offer"}})
	_, err := n.Admin().Rename(t.Context(), "first", "sale")
	must(t, err)
	for _, filter := range []string{`{"domain": " "}`, `{"q": "\u200b"}`, `{"q": "\u0301 \u00ad"}`} {
		call(n, admin, "POST /bulk", `{"delete": true, "filter": `+filter+`}`).Expect(t, http.StatusBadRequest, "the filter is empty")
	}
	byAlias := call(n, admin, "POST /bulk", `{"delete": true, "slugs": ["offer", "first"]}`).Expect(t, http.StatusOK, "is an alias of")
	expectEqual(t, counts(t, byAlias), [3]int{0, 0, 2})
	must(t, n.Leads("sale", target))

	call(n, admin, "POST /bulk", `{"filter": {"all": true}, "set": {"redirectStatus": 200}}`).Expect(t, http.StatusOK, `"slug":"sale"`)
	expectEqual(t, counts(t, call(n, admin, "POST /bulk", `{"delete": true, "slugs": ["sale"]}`)), [3]int{1, 0, 0})
	for range 2 { // after a 503 a purge is sent again
		call(n, admin, "DELETE /links/sale?purge=true", "").Expect(t, http.StatusNoContent)
	}
}

func TestARouteWithNoFieldsRefusesOneByName(t *testing.T) {
	n := oneNode(t)
	hook, err := n.Admin().CreateWebhook(t.Context(), client.NewWebhook{URL: n.URL + "/healthz", Events: []client.EventType{client.LinkViral}})
	must(t, err)
	call(n, admin, "POST /users", `{"email": "ada@example.com"}`).Expect(t, http.StatusCreated)
	for _, path := range []string{"/webhooks/" + hook.ID + "/rotate", "/webhooks/" + hook.ID + "/test", "/users/ada@example.com/invitation"} {
		call(n, admin, "POST "+path, `{"secret": "my own"}`).Expect(t, http.StatusBadRequest, "unknown field", "secret")
		call(n, admin, "POST "+path, `{}`).Expect(t, http.StatusOK)
	}
	call(n, admin, "POST /links", `{"destination": "example.com", "maxVisits": -1}`).Expect(t, http.StatusBadRequest, "not negative")
}
