package accounts_test

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/e2e/internal/testprovider"
	"github.com/slugring/slugring/node/internal/duration"
)

// signOn is a sign-in that the provider has sent back.
type signOn struct {
	cookie string
	query  url.Values
}

// authorize starts a sign-in on a node, and fills in the provider's forms.
func authorize(t *testing.T, n *node, login, next string) signOn {
	t.Helper()
	started := n.Do(request{Path: "/api/v1/sso/start?next=" + url.QueryEscape(next)}).Expect(t, http.StatusSeeOther)
	cookie, _, _ := strings.Cut(started.Header.Get("Set-Cookie"), ";")
	jar, _ := cookiejar.New(nil)
	browser := http.Client{Jar: jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if strings.HasPrefix(next.URL.Path, "/api/") {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	page, err := browser.Get(started.Location())
	for _, form := range []url.Values{{"prompt": {"login"}, "login": {login}, "password": {"x"}}, {"prompt": {"consent"}}} {
		must(t, err)
		must(t, page.Body.Close())
		page, err = browser.PostForm(page.Request.URL.String(), form)
	}
	must(t, err)
	must(t, page.Body.Close())
	back, err := page.Location()
	must(t, err)
	return signOn{cookie, back.Query()}
}

func (s signOn) finish(n *node) answer {
	return n.Do(request{Path: "/api/v1/sso/callback?" + s.query.Encode(), Header: map[string]string{"Cookie": s.cookie}})
}

func turnedAway(t *testing.T, got answer, why string) {
	t.Helper()
	if got.Location() != "/app/sign-in?error="+why || got.Session() != "" {
		t.Errorf("got %d to %q and the session %q, want %s", got.Status, got.Location(), got.Session(), why)
	}
}

func startWithProvider(t *testing.T, size int, claims testprovider.Place) (*testcluster.Cluster, []string) {
	c := testcluster.New(t, size)
	flags := testprovider.Start(t, c.Nodes[0].URL, claims)
	for _, n := range c.Nodes {
		n.Flags = append(n.Flags, flags...)
	}
	c.Restart()
	return c, flags
}

func TestSingleSignOnWithClaimsInUserInfo(t *testing.T) {
	t.Parallel()
	c, _ := startWithProvider(t, 2, testprovider.UserInfo)
	end, start := c.Nodes[0], c.Nodes[1]
	signIn := func(t *testing.T, login string) answer { return authorize(t, start, login, "").finish(end) }
	newTeams(t, start, "sales")
	call(start, admin, "PATCH /teams/sales", `{"groups":{"staff":"viewer","sellers":"editor"}}`).Expect(t, http.StatusOK)
	call(start, admin, "PATCH /settings", `{"ssoAdminGroup":"admins"}`).Expect(t, http.StatusOK)

	t.Run("groups give roles", func(t *testing.T) {
		got := authorize(t, start, "seller+staff+sellers", "/app/links?q=a").finish(end)
		if got.Location() != "/app/links?q=a" {
			t.Fatalf("it ends at %q", got.Location())
		}
		signedIn(t, start, got.Session(), `"name":"seller@example.com","admin":false,"teams":[{"name":"sales","role":"editor"}]`)
		call(start, admin, "DELETE /teams/sales/members/seller@example.com", "").Expect(t, http.StatusConflict, "through a group")
		call(start, admin, "PATCH /teams/sales", `{"groups":{"staff":"viewer"}}`).Expect(t, http.StatusOK, `"sso":true`)
		signedIn(t, start, got.Session(), `"role":"viewer"`)
		signedIn(t, start, signIn(t, "root+admins").Session(), `"admin":true`)
	})

	t.Run("an answer that is not this sign-in's", func(t *testing.T) {
		for name, spoil := range map[string]func(*signOn){
			"a wrong state":    func(s *signOn) { s.query.Set("state", "guessed") },
			"a foreign issuer": func(s *signOn) { s.query.Set("iss", "https://other.example") },
			"no cookie":        func(s *signOn) { s.cookie = "" },
			"another's code":   func(s *signOn) { s.query.Set("code", authorize(t, start, "other", "").query.Get("code")) },
			"a used code":      func(s *signOn) { signedIn(t, end, s.finish(start).Session()) },
		} {
			t.Log(name)
			attempt := authorize(t, start, "careful", "")
			spoil(&attempt)
			turnedAway(t, attempt.finish(end), "sso_failed")
		}
	})

	t.Run("it ends on no other site", func(t *testing.T) {
		for _, next := range []string{"https://other.example/app/", "//other.example", "/app/../slug", "/app/%2e%2e/slug", `/app/..\slug`, "/slug"} {
			if got := authorize(t, start, "careful", next).finish(end); got.Location() != "/" {
				t.Errorf("%s leads to %q", next, got.Location())
			}
		}
	})

	t.Run("whose account it is", func(t *testing.T) {
		start.NewUser(client.NewUser{Email: "owner@example.com", Admin: true})
		turnedAway(t, signIn(t, "owner+unverified"), "sso_unverified")
		turnedAway(t, signIn(t, "newcomer+unverified"), "sso_unverified")
		session := signIn(t, "owner").Session()
		signedIn(t, start, session, `"admin":true`, `"hasPassword":true`)
		turnedAway(t, signIn(t, "owner+successor"), "sso_refused") // the same address, and another subject
		call(start, admin, "PATCH /users/owner@example.com", `{"disabled":true}`).Expect(t, http.StatusOK)
		ended(t, start, session)
		turnedAway(t, signIn(t, "owner"), "sso_refused")
	})

	t.Run("allowed domains", func(t *testing.T) {
		call(start, admin, "PATCH /settings", `{"ssoDomains":"@Other.example; mail.example.com"}`).Expect(t, http.StatusOK, `"other.example, mail.example.com"`)
		turnedAway(t, signIn(t, "careful"), "sso_refused")
		call(start, admin, "PATCH /settings", `{"ssoDomains":"*.example.com"}`).Expect(t, http.StatusBadRequest, "ssoDomains")
		call(start, admin, "PATCH /settings", `{"ssoDomains":"other.example,example.com"}`).Expect(t, http.StatusOK)
		signedIn(t, start, signIn(t, "careful").Session())
	})
}

func TestSingleSignOnWithClaimsInTheIDToken(t *testing.T) {
	t.Parallel()
	c, flags := startWithProvider(t, 1, testprovider.IDToken)
	n := c.Nodes[0]
	restart := func(issuer string) {
		n.Stop()
		n.Flags = append(n.Flags, "--oidc-issuer", issuer)
		n.Start()
	}
	issuer := flags[3]
	restart(issuer + "/")
	call(n, admin, "PATCH /settings", `{"ssoAdminGroup":"admins"}`).Expect(t, http.StatusOK)
	signedIn(t, n, authorize(t, n, "root+admins", "").finish(n).Session(), `"admin":true`)
	n.NewUser(client.NewUser{Email: "both@example.com"})
	signedIn(t, n, authorize(t, n, "both+admins", "").finish(n).Session(), `"admin":true`)
	n.Clock.Advance(15 * duration.Day)
	signedIn(t, n, n.SignIn("both@example.com", password).Session(), `"admin":false`)
	turnedAway(t, authorize(t, n, "root+unverified", "").finish(n), "sso_unverified")

	restart("http://" + testcluster.FreeAddr(t))
	turnedAway(t, n.Do(request{Path: "/api/v1/sso/start"}), "sso_unavailable")
	n.WaitLog(0, "cannot reach the single sign-on provider")
}
