package rules_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
)

func TestHistoryKeepsRulesAndPasswordsButNotSpentVisits(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	const visitor = "192.0.2.1"
	create(n, `{"slug":"deal","url":"`+target+`","password":"first","maxVisits":3,"rules":`+fiveRules+`}`).Expect(t, http.StatusCreated)
	n.Do(guess("/deal", "first", visitor)).Expect(t, http.StatusSeeOther)
	edit(n, "deal", `{"password":"second","rules":null}`).Expect(t, http.StatusOK)

	var history client.History
	got := n.Do(request{Path: client.LinkPath("deal") + "/history", Token: admin})
	if got.Decode(t, &history); strings.Contains(got.Body, "argon") {
		t.Errorf("the history shows a hash: %s", got.Body)
	}
	if changed := history.Revisions[0].Changed; !slices.Equal(changed, []string{"password", "rules"}) {
		t.Errorf("the edit changed %q", changed)
	}
	if first := history.Revisions[1].Link; len(first.Rules) != 5 || !first.HasPassword {
		t.Errorf("the first revision is %+v", first)
	}

	restore := request{Method: http.MethodPost, Path: client.LinkPath("deal") + "/restore", Token: admin, Body: `{"revision":1}`}
	n.Do(restore).Expect(t, http.StatusOK, `"visitsLeft":2`)
	n.Do(guess("/deal", "second", visitor)).Expect(t, http.StatusUnauthorized)
	expectRedirect(t, n.Do(guess("/deal?src=qr", "first", visitor)), http.StatusSeeOther, "https://example.com/poster")

	must(t, n.Admin().Delete(t.Context(), "deal"))
	restore.Body = ""
	n.Do(restore).Expect(t, http.StatusOK, `"visitsLeft":1`, `"hasPassword":true`)
}

func TestABulkChangeSetsAPasswordAndALimit(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	slugs := []string{"one", "two"}
	for _, slug := range slugs {
		n.Create(admin, client.Create{Slug: slug, Destination: target})
	}
	result, err := n.Admin().Bulk(t.Context(), client.Bulk{Slugs: slugs, Set: client.Edit{Password: client.Some("x"), MaxVisits: client.Some(new(uint64(2)))}})
	if must(t, err); result.Changed != len(slugs) {
		t.Fatalf("got %+v", result)
	}
	n.Do(guess("/one", "x", "192.0.2.1")).Expect(t, http.StatusSeeOther)
	expectLeft(t, n, "one", 1)
	expectLeft(t, n, "two", 2)
}
