package accounts_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/store/collection"
)

func TestSessionsOnACluster(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3, "--trusted-proxies=127.0.0.1")
	first, second, third := c.Nodes[0], c.Nodes[1], c.Nodes[2]
	endedEverywhere := func(t *testing.T, session string) {
		t.Helper()
		for _, n := range c.Nodes {
			// A node that was too busy to hear of it learns within its lease.
			testcluster.Within(t, collection.Lease, func() error {
				if got := call(n, session, "GET /me", ""); got.Status != http.StatusUnauthorized {
					return fmt.Errorf("%s answers %d", n.Name, got.Status)
				}
				return nil
			})
		}
	}

	t.Run("the first admin", func(t *testing.T) {
		first.WaitLog(0, "/app/setup")
		call(second, "", "GET /sign-in", "").Expect(t, http.StatusOK, `{"available":true,"setup":true,"sso":false}`)
		user, err := first.Admin().InviteUser(t.Context(), client.NewUser{Email: " Root <Root@Example.COM> ", Admin: true})
		must(t, err)
		call(second, "", "POST /invitations/check", fmt.Sprintf(`{"token":%q}`, user.InviteURL)).Expect(t, http.StatusOK, `"root@example.com"`)
		refused(t, accept(second, user.InviteURL, "short"), http.StatusBadRequest, code.PasswordTooShort)
		refused(t, accept(second, user.InviteURL[:len(user.InviteURL)-1], password), http.StatusGone, code.InvitationInvalid)
		accepted := accept(second, user.InviteURL, password).Expect(t, http.StatusOK)
		if cookie := accepted.Header.Get("Set-Cookie"); !strings.Contains(cookie, "HttpOnly") || !strings.Contains(cookie, "SameSite=Lax") {
			t.Errorf("the cookie is %s", cookie)
		}
		refused(t, accept(third, user.InviteURL, "another password"), http.StatusGone, code.InvitationInvalid)
		signedIn(t, third, accepted.Session(), `"admin":true`)
		call(third, accepted.Session(), "GET /cluster", "").Expect(t, http.StatusOK)
		call(third, "", "GET /sign-in", "").Expect(t, http.StatusOK, `"setup":false`)
	})

	t.Run("each ends by itself", func(t *testing.T) {
		laptop := first.NewUser(client.NewUser{Email: "two@example.com"})
		phone, tablet := second.SignIn("TWO@example.com", password).Session(), third.SignIn("two@example.com", password).Session()
		var listed client.Sessions
		call(first, phone, "GET /me/sessions", "").Decode(t, &listed)
		if len(listed.Sessions) != 3 || !listed.Sessions[1].Current {
			t.Fatalf("the sessions are %+v", listed)
		}
		call(first, phone, "DELETE /me/sessions/"+listed.Sessions[0].ID, "").Expect(t, http.StatusNoContent)
		endedEverywhere(t, tablet)
		call(second, phone, "DELETE /session", "").Expect(t, http.StatusNoContent)
		endedEverywhere(t, phone)
		signedIn(t, third, laptop)
		must(t, first.Admin().SignOutUser(t.Context(), "two@example.com"))
		endedEverywhere(t, laptop)
	})

	t.Run("a new password", func(t *testing.T) {
		stolen := first.NewUser(client.NewUser{Email: "change@example.com"})
		own := first.SignIn("change@example.com", password).Session()
		refused(t, call(second, own, "PUT /me/password", `{"current":"a guess","password":"grüner Apfelbaum"}`), http.StatusForbidden, code.PasswordWrong)
		renewed := call(second, own, "PUT /me/password", `{"current":"`+password+`","password":"grüner Apfelbaum"}`).Expect(t, http.StatusNoContent).Session()
		endedEverywhere(t, stolen)
		signedIn(t, third, renewed)
		refused(t, third.SignIn("change@example.com", password), http.StatusUnauthorized, code.SignInFailed)

		reset, err := first.Admin().ResetUser(t.Context(), "change@example.com")
		must(t, err)
		endedEverywhere(t, renewed)
		refused(t, third.SignIn("change@example.com", "grüner Apfelbaum"), http.StatusUnauthorized, code.SignInFailed)
		signedIn(t, second, accept(third, reset.InviteURL, password).Session())
	})

	t.Run("guesses count on all nodes together", func(t *testing.T) {
		first.NewUser(client.NewUser{Email: "guessed@example.com"})
		guess := func(n *node, from, password string) answer {
			return n.Do(request{
				Method: http.MethodPost, Path: "/api/v1/session", Header: map[string]string{"X-Forwarded-For": from},
				Body: fmt.Sprintf(`{"email":"guessed@example.com","password":%q}`, password),
			})
		}
		var checked atomic.Int32
		began := time.Now()
		testcluster.Parallel(18, 3, func(i int) {
			if got := guess(c.Nodes[i%3], "192.0.2.1", "a wrong guess"); got.Status == http.StatusUnauthorized {
				checked.Add(1)
			} else if got.Status != http.StatusServiceUnavailable {
				refused(t, got, http.StatusTooManyRequests, code.SignInLimited)
			}
		})
		if allowed := 10 + int32(time.Since(began)/time.Minute); checked.Load() == 0 || checked.Load() > allowed {
			t.Errorf("%d guesses were checked", checked.Load())
		}
		guess(second, "192.0.2.2", password).Expect(t, http.StatusOK)
	})

	t.Run("a disabled user, on a node that was away", func(t *testing.T) {
		session := first.NewUser(client.NewUser{Email: "gone@example.com"})
		call(third, session, "POST /links", `{"destination":"`+target+`","slug":"stays"}`).Expect(t, http.StatusCreated, `"owner":"user:gone@example.com"`)
		third.Stop()
		_, err := first.Admin().EditUser(t.Context(), "gone@example.com", client.UserEdit{Disabled: new(true)})
		must(t, err)
		first.Stop()
		third.Start()
		ended(t, third, session)
		refused(t, third.SignIn("gone@example.com", password), http.StatusUnauthorized, code.SignInFailed)
		must(t, third.Leads("stays", target))
		_, err = second.Admin().EditUser(t.Context(), "gone@example.com", client.UserEdit{Disabled: new(false)})
		must(t, err)
		ended(t, second, session)
		signedIn(t, second, third.SignIn("gone@example.com", password).Session())
	})
}

func TestSessionsOnOneNode(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	session := n.NewUser(client.NewUser{Email: "user@example.com"})

	t.Run("another site cannot sign in", func(t *testing.T) {
		body := `{"email":"user@example.com","password":"` + password + `"}`
		from := func(origin string) answer {
			return n.Do(request{Method: http.MethodPost, Path: "/api/v1/session", Body: body, Header: map[string]string{"Origin": origin}})
		}
		refused(t, from("https://other.example"), http.StatusForbidden, code.AnotherSite)
		refused(t, from("null"), http.StatusForbidden, code.AnotherSite)
		secure := from("https://"+strings.TrimPrefix(n.URL, "http://")).Expect(t, http.StatusOK)
		if cookie := secure.Header.Get("Set-Cookie"); !strings.Contains(cookie, "secure") {
			t.Errorf("a page on HTTPS gets the cookie %s", cookie)
		}
	})

	t.Run("a cookie takes a large upload", func(t *testing.T) {
		rows := "slug,url,title\n"
		for i := range 400 {
			rows += fmt.Sprintf("row%d,%s,%s\n", i, target, strings.Repeat("t", 400))
		}
		call(n, session, "POST /import", rows).Expect(t, http.StatusOK)
		call(n, session, "GET /links/row399", "").Expect(t, http.StatusOK, "user:user@example.com")
	})

	t.Run("a cookie that is no session's makes no anonymous link", func(t *testing.T) {
		for _, forged := range []string{"srs_", "srs__", "srs_%%%_x", session + "x", "srs_" + strings.Repeat("A", 3000) + "_x"} {
			got := call(n, forged, "POST /links", `{"destination":"`+target+`"}`)
			if refused(t, got, http.StatusUnauthorized, code.SessionEnded); !strings.Contains(got.Header.Get("Set-Cookie"), "slugring_session=;") {
				t.Errorf("the cookie is not removed: %v", got.Header)
			}
		}
	})

	t.Run("invitations, keys and sessions expire", func(t *testing.T) {
		invited, err := n.Admin().InviteUser(t.Context(), client.NewUser{Email: "late@example.com"})
		must(t, err)
		key, err := n.Admin().IssueKey(t.Context(), client.NewKey{Name: "weekly", ExpiresAt: "7d"})
		must(t, err)
		call(n, key.Token, "GET /me", "").Expect(t, http.StatusOK, `"kind":"key","name":"weekly"`)
		n.Clock.Advance(8 * duration.Day)
		refused(t, accept(n, invited.InviteURL, password), http.StatusGone, code.InvitationInvalid)
		refused(t, call(n, key.Token, "GET /me", ""), http.StatusUnauthorized, code.TokenExpired)
		call(n, admin, "POST /keys/weekly/rotate", "").Expect(t, http.StatusConflict, "expiresAt")
		key, err = n.Admin().RenewKey(t.Context(), "weekly", "never")
		must(t, err)
		signedIn(t, n, session)
		n.Clock.Advance(7 * duration.Day)
		ended(t, n, session)
		call(n, key.Token, "GET /me", "").Expect(t, http.StatusOK)
	})
}
