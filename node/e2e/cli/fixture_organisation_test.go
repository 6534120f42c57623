package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const (
	// organisationFolder, in a fixture from format 2 on, holds the kinds of record that came with level 2.
	organisationFolder = "organisation"

	brandHost     = "brand.test"
	adoptedToken  = "0a1b2c3d4e"
	staffPassword = "the fixture's password"
)

// organisation is what a node answered when the fixture was made. None of it depends on today's date.
type organisation struct {
	Answers     map[string]json.RawMessage // to the admin, by path under /api/v1
	ViewerToken string
}

func api(t *testing.T, node *testcluster.Node, method, path, body string) testcluster.Answer {
	t.Helper()
	answer := node.Do(testcluster.Request{Method: method, Path: "/api/v1" + path, Token: testcluster.AdminToken, Body: body})
	if answer.Status >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %d %s", method, path, answer.Status, answer.Body)
	}
	return answer
}

func onBrand(node *testcluster.Node, method, path, body string) testcluster.Answer {
	header := map[string]string{"Host": brandHost, "User-Agent": browser, "Accept-Language": "de", "Referer": "https://news.example/"}
	if body != "" {
		header["Content-Type"] = "application/x-www-form-urlencoded"
	}
	return node.Do(testcluster.Request{Method: method, Path: path, Body: body, Header: header})
}

func makeOrganisation(t *testing.T, folder string) {
	node := testcluster.Start(t, 1, fixtureBaseURL, "--partitions=4096").Nodes[0]
	var made organisation
	var invited client.User
	var viewer client.Key
	var webhook client.Webhook
	api(t, node, http.MethodPatch, "/settings", `{"keepDeleted": "forever", "keepAudit": "forever", "ssoDomains": "example.com"}`)
	api(t, node, http.MethodPost, "/teams", `{"name": "sales"}`)
	api(t, node, http.MethodPatch, "/teams/sales", `{"groups": {"sellers": "editor"}}`)
	api(t, node, http.MethodPost, "/users", `{"email": "staff@example.com"}`).Decode(t, &invited)
	api(t, node, http.MethodPost, "/invitations/accept", fmt.Sprintf(`{"token": %q, "password": %q}`, invited.InviteURL, staffPassword))
	api(t, node, http.MethodPut, "/teams/sales/members/staff@example.com", `{"role": "manager"}`)
	api(t, node, http.MethodPost, "/users", `{"email": "former@example.com"}`)
	api(t, node, http.MethodDelete, "/users/former@example.com", "")
	api(t, node, http.MethodPost, "/keys", `{"name": "reports", "team": "sales", "role": "viewer", "expiresAt": "2999-01-01"}`).Decode(t, &viewer)
	api(t, node, http.MethodPost, "/keys", `{"name": "plugin", "secret": "`+adoptedToken+`"}`)
	api(t, node, http.MethodPost, "/webhooks", `{"url": "http://127.0.0.1:9/hook", "events": ["link.deleted"]}`).Decode(t, &webhook)
	api(t, node, http.MethodPatch, "/webhooks/"+webhook.ID, `{"paused": true}`)
	api(t, node, http.MethodPost, "/domains", `{"host": "brand.test", "rootUrl": "https://example.com/home", "teams": ["sales"]}`)
	api(t, node, http.MethodPost, "/domains", `{"host": "www.brand.test", "aliasOf": "brand.test"}`)
	api(t, node, http.MethodPut, "/domains/brand.test/files/robots.txt", "Disallow: /private\n")
	for _, fields := range []string{
		`"slug": "Offer", "aliases": ["deal"], "tags": ["spring"], "card": {"title": "An offer"},
		 "rules": [{"if": {"language": ["de"]}, "destination": "https://example.com/angebot"}]`,
		`"slug": "ab", "split": [{"weight": 1, "destination": "https://example.com/a"}, {"weight": 3, "destination": "https://example.com/b"}]`,
		`"slug": "docs/v2", "forwardPath": true, "forwardQuery": true, "queryMode": "replace"`,
		`"slug": "twice", "maxVisits": 2, "fallbackUrl": "https://example.com/late"`,
		`"slug": "secret", "password": "open sesame"`,
		`"slug": "later", "startsAt": "2999-01-01"`,
		`"slug": "trashed"`,
		`"slug": "purged"`,
	} {
		api(t, node, http.MethodPost, "/links", `{"destination": "https://example.com/main", "domain": "brand.test", "team": "sales", `+fields+"}")
	}

	// A restart moves all that into a table, and leaves what follows in the write-ahead log.
	node.Stop()
	node.Start()
	api(t, node, http.MethodPatch, "/links/Offer?domain=brand.test", `{"title": "Edited"}`)
	api(t, node, http.MethodDelete, "/links/trashed?domain=brand.test", "")
	api(t, node, http.MethodDelete, "/links/purged?domain=brand.test&purge=true", "")
	onBrand(node, http.MethodPost, "/twice", "go=on").Expect(t, http.StatusSeeOther)
	onBrand(node, http.MethodGet, "/Offer?utm_campaign=spring&utm_medium=mail", "").Expect(t, http.StatusFound)
	day := func(later int) string { return time.Now().UTC().AddDate(0, 0, later).Format(time.DateOnly) }
	stats := fmt.Sprintf("/links/Offer/stats?domain=brand.test&interval=day&from=%s&to=%s", day(-1), day(1))
	testcluster.Eventually(t, func() error {
		return holds(json.RawMessage(api(t, node, http.MethodGet, stats, "").Body), json.RawMessage(`{"clicks": 1, "visitors": 1}`))
	})

	made.ViewerToken, made.Answers = viewer.Token, map[string]json.RawMessage{}
	for _, path := range []string{
		"/settings", "/teams/sales", "/users", "/keys", "/domains", "/audit?action=team", stats,
		"/links?domain=brand.test", "/links?domain=brand.test&deleted=true", "/links/Offer/history?domain=brand.test", "/links/twice?domain=brand.test",
	} {
		made.Answers[path] = json.RawMessage(api(t, node, http.MethodGet, path, "").Body)
	}
	made.Answers["/webhooks/"+webhook.ID] = json.RawMessage(`{"url": "http://127.0.0.1:9/hook", "events": ["link.deleted"], "paused": true}`)
	saveFixture(t, node, folder)
	saveContents(t, folder, made)
}

func checkOrganisation(t *testing.T, folder string) {
	want := loadContents[organisation](t, folder)
	t.Run("directory", func(t *testing.T) {
		node := testcluster.New(t, 1, fixtureBaseURL).Nodes[0]
		node.Dir = unzipped(t, folder)
		node.Clock.Advance(1000 * 24 * time.Hour)
		node.Start()
		defer node.Stop()
		want.check(t, node)
	})
	for name, source := range map[string]string{"backup": filepath.Join(folder, fixtureBackup), "directory restored": unzipped(t, folder)} {
		t.Run(name, func(t *testing.T) {
			node := testcluster.Start(t, 1, fixtureBaseURL).Nodes[0]
			adminOf(t, node).run("restore", source).expect(0, "Restored.")
			want.check(t, node)
		})
	}
}

func (o organisation) check(t *testing.T, node *testcluster.Node) {
	for path, want := range o.Answers {
		if err := holds(json.RawMessage(api(t, node, http.MethodGet, path, "").Body), want); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	node.SignIn("staff@example.com", staffPassword).Expect(t, http.StatusOK, `{"name":"sales","role":"manager"}`)
	operator{t, node.URL, o.ViewerToken}.run("whoami").expect(0, "sales", "viewer")
	operator{t, node.URL, adoptedToken}.run("whoami").expect(0, "plugin")
	onBrand(node, http.MethodGet, "/robots.txt", "").Expect(t, http.StatusOK, "Disallow: /private")
	onBrand(node, http.MethodGet, "/secret", "").Expect(t, http.StatusUnauthorized)
	onBrand(node, http.MethodGet, "/later", "").Expect(t, http.StatusNotFound)
	onBrand(node, http.MethodGet, "/trashed", "").Expect(t, http.StatusGone)
	onBrand(node, http.MethodGet, "/purged", "").Expect(t, http.StatusGone)
	for _, visit := range []struct{ method, path, form, destination string }{
		{http.MethodGet, "/", "", "home"},
		{http.MethodGet, "/OFFER", "", "angebot"},
		{http.MethodGet, "/deal", "", "angebot"},
		{http.MethodGet, "/docs/v2/keys?a=1", "", "main/keys?a=1"},
		{http.MethodPost, "/secret", "password=open+sesame", "main"},
		{http.MethodPost, "/twice", "go=on", "main"},
		{http.MethodPost, "/twice", "go=on", "late"},
	} {
		if got := onBrand(node, visit.method, visit.path, visit.form); got.Location() != "https://example.com/"+visit.destination {
			t.Errorf("%+v: got %d %s", visit, got.Status, got.Location())
		}
	}
}

// holds checks that a JSON value has all of another. A later release may add fields to an object, and nothing else.
func holds(got, want json.RawMessage) error {
	var gotFields, wantFields map[string]json.RawMessage
	var gotItems, wantItems []json.RawMessage
	switch {
	case json.Unmarshal(want, &wantFields) == nil && json.Unmarshal(got, &gotFields) == nil && wantFields != nil:
		for name, field := range wantFields {
			if err := holds(gotFields[name], field); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	case json.Unmarshal(want, &wantItems) == nil && json.Unmarshal(got, &gotItems) == nil && len(gotItems) == len(wantItems):
		for i, item := range wantItems {
			if err := holds(gotItems[i], item); err != nil {
				return fmt.Errorf("%d: %w", i, err)
			}
		}
	case string(got) != string(want):
		return fmt.Errorf("got %s, want %s", got, want)
	}
	return nil
}
