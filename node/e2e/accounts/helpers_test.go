// Package accounts_test tests users, sessions, teams, keys, settings and the audit list on whole clusters.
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

type (
	node    = testcluster.Node
	request = testcluster.Request
	answer  = testcluster.Answer
)

const (
	admin    = testcluster.AdminToken
	password = testcluster.Password
	target   = "https://example.com/target"
)

func oneNode(t testing.TB) *node {
	t.Helper()
	testcluster.Slow(t)
	return testcluster.Start(t, 1).Nodes[0]
}

// call sends "METHOD PATH" under /api/v1, with a session or a token.
func call(n *node, credential, route, body string) answer {
	method, path, _ := strings.Cut(route, " ")
	r := request{Method: method, Path: "/api/v1" + path, Body: body, Token: credential}
	if strings.HasPrefix(credential, "srs_") {
		r.Token, r.Session = "", credential
	}
	return n.Do(r)
}

func refused(t testing.TB, a answer, status int, cause code.Code) {
	t.Helper()
	a.Expect(t, status, fmt.Sprintf(`"code":%q`, cause))
}

func ended(t testing.TB, n *node, session string) {
	t.Helper()
	refused(t, call(n, session, "GET /me", ""), http.StatusUnauthorized, code.SessionEnded)
}

func signedIn(t testing.TB, n *node, session string, texts ...string) {
	t.Helper()
	call(n, session, "GET /me", "").Expect(t, http.StatusOK, append(texts, `"kind":"user"`)...)
}

func accept(n *node, url, password string) answer {
	return call(n, "", "POST /invitations/accept", fmt.Sprintf(`{"token":%q,"password":%q}`, url, password))
}

func newTeams(t testing.TB, n *node, names ...string) {
	t.Helper()
	for _, name := range names {
		_, err := n.Admin().CreateTeam(t.Context(), name)
		must(t, err)
	}
}

func member(n *node, email, team string, role client.Role) string {
	return n.NewUser(client.NewUser{Email: email}, client.Membership{Name: team, Role: role})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
