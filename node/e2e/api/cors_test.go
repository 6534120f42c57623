package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
)

func TestAnotherOriginReadsOnlyWhatARealTokenAsksFor(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	key, made := newKey(t, n, "app"), n.Create("", client.Create{Destination: target})
	one, create := client.LinkPath(made.Slug), `{"destination":"https://example.com/"}`
	foreign := map[string]string{"Origin": "https://app.example", "Sec-Fetch-Site": "cross-site"}
	for _, c := range []struct {
		method, path, token, body string
		status                    int
		shared                    bool
	}{
		{http.MethodPost, linksPath, key, create, http.StatusCreated, true},
		{http.MethodPost, linksPath, key, "{}", http.StatusBadRequest, true},
		{http.MethodGet, linksPath, "srk_unknown", "", http.StatusUnauthorized, true},
		{http.MethodGet, one, made.ManageToken, "", http.StatusOK, true},
		{http.MethodGet, one + "/stats", made.ManageToken, "", http.StatusOK, true},
		{http.MethodGet, one + "/qr.svg", key, "", http.StatusOK, true},
		{http.MethodPost, linksPath, "", create, http.StatusForbidden, false},
		{http.MethodPost, linksPath, "srm_invented", create, http.StatusForbidden, true},
		{http.MethodGet, one, "", "", http.StatusOK, false},
		{http.MethodGet, one, "srm_invented", "", http.StatusOK, false},
		{http.MethodGet, one + "/qr.svg", "invented", "", http.StatusOK, false},
	} {
		got := n.Do(request{Method: c.method, Path: c.path, Token: c.token, Body: c.body, Header: foreign}).Expect(t, c.status)
		if shared := got.Header.Get("Access-Control-Allow-Origin") == "*"; shared != c.shared {
			t.Errorf("%s %s with %q: shared is %v", c.method, c.path, c.token, shared)
		}
	}

	foreign["Access-Control-Request-Method"], foreign["Access-Control-Request-Headers"] = http.MethodPatch, "authorization,if-match"
	allowed := n.Do(request{Method: http.MethodOptions, Path: one, Header: foreign}).Expect(t, http.StatusNoContent).Header
	if allowed.Get("Access-Control-Allow-Origin") != "*" || allowed.Get("Access-Control-Allow-Credentials") != "" ||
		!strings.Contains(allowed.Get("Access-Control-Allow-Methods"), http.MethodPatch) || !strings.Contains(allowed.Get("Access-Control-Allow-Headers"), "Authorization") {
		t.Errorf("the preflight's answer has %v", allowed)
	}
	n.Do(request{Method: http.MethodOptions, Path: one}).Expect(t, http.StatusMethodNotAllowed)
}
