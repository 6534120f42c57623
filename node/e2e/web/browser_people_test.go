package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/e2e/internal/testprovider"
)

func (b *tab) signInAs(email, password string) {
	b.t.Helper()
	b.click("#sign-in")
	b.fill("#sign-in-email", email)
	b.fill("#sign-in-password", password)
	b.press(kb.Enter)
}

// person makes a user with roles in new or existing teams, and opens a page as them.
func (o office) person(t *testing.T, email, path string, teams ...client.Membership) (*tab, *proxy) {
	for _, team := range teams {
		o.node(0).Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/teams", Token: testcluster.AdminToken, Body: fmt.Sprintf(`{"name":%q}`, team.Name)})
	}
	o.node(0).NewUser(client.NewUser{Email: email}, teams...)
	b, front := newTab(t, o.browser), startProxy(t, o.node(0))
	b.open(front.URL + path)
	b.signInAs(email, testcluster.Password)
	b.see("#reader-name", email)
	return b, front
}

func (b *tab) choosePassword(password string) {
	b.t.Helper()
	b.fill(`main [name="password"][autocomplete="new-password"]`, password)
	b.fill(`[name="repeated"]`, password)
	b.press(kb.Enter)
}

// firstAdmin goes from a new installation to a colleague in a team. It needs a cluster with no user.
func (o office) firstAdmin(t *testing.T) {
	b, front := o.homePage(t)
	b.click("#sign-in")
	b.click("#setup-hint a")
	b.fill(`#setup [name="token"]`, "wrong")
	b.fill(`#setup [name="email"]`, "Root@Corp.test")
	b.press(kb.Enter)
	b.see("#setup .error", "That is not the admin token of this cluster.")
	b.checkLayout("setup")
	b.fill(`#setup [name="token"]`, testcluster.AdminToken)
	b.press(kb.Enter)
	b.see("#invitation h2", "root@corp.test")
	b.choosePassword("short")
	b.see("#invitation .error", "Use a password of at least 10 characters.")
	b.checkLayout("invitation")
	b.choosePassword(testcluster.Password)
	b.waitFor("location.pathname", "/app/links")

	b.click(`nav [href="/app/dashboard"]`)
	b.see(".state p", "Shorten a link, and its clicks appear here.")
	b.click(`nav [href="/app/users"]`)
	b.click("#users-invite-heading")
	b.fill(`#ask-dialog [name="email"]`, "colleague@corp.test")
	b.confirm()
	invitation, err := url.Parse(b.secret())
	if err != nil {
		t.Fatal(err)
	}
	b.click(`nav [href="/app/teams"]`)
	b.click("#teams-create-heading")
	b.fill(`#ask-dialog [name="name"]`, "Press")
	b.press(kb.Enter)
	b.click("#members-add-heading")
	b.fill(`#ask-dialog [name="email"]`, "stranger@corp.test")
	b.press(kb.Enter)
	b.see("#ask-dialog .error", "“stranger@corp.test” has no account yet. An admin can invite them.")
	b.fill(`#ask-dialog [name="email"]`, "colleague@corp.test")
	b.confirm()
	b.click("#members-addGroup-heading")
	b.fill(`[name="groups"]`, "writers")
	b.confirm()
	b.see("tbody :is(th, td[data-label])", "colleague@corp.test", "Editor", "writers", "Editor")
	b.checkLayout("team")

	colleague := newTab(t, o.browser)
	colleague.open(front.URL + "/app/invitation#" + invitation.Fragment)
	colleague.choosePassword(testcluster.Password)
	colleague.see("#team-switcher, #reader-name", "All teamsNo teampress", "colleague@corp.test")
	colleague.count(`nav :is([href="/app/users"], [href="/app/keys"], [href="/app/settings"])`, 0)

	b.click(`nav [href="/app/users"]`)
	b.do("list.manage", "colleague@corp.test")
	b.checkLayout("user-menu")
	b.do("users.disable", "colleague@corp.test")
	b.confirm()
	b.see("tbody .badge.bad", "Disabled")
	b.checkLayout("users")
	colleague.fill(`[name="q"]`, "anything")
	colleague.see(".state h2", "You were signed out")
	colleague.open(front.URL + "/app/invitation#" + invitation.Fragment)
	colleague.see(".state h2", "This invitation does not work")

	b.click(`nav [href="/app/audit"]`)
	b.fill("#tools input", "root@corp.test")
	b.choose("#tools select", "user")
	b.see(`[data-label="Action"]`, "Changed a user", "Invited a user")
	b.checkLayout("audit")
}

func (o office) ownAccount(t *testing.T) {
	const email, next = "account@corp.test", "another good password"
	o.node(0).NewUser(client.NewUser{Email: email})
	b, front := o.homePage(t)
	b.shorten(o.site, "before-sign-in")
	b.count("#recent .row", 1)
	lent := o.node(0).Create("", client.Create{Destination: o.site, Slug: "lent"})
	b.open(front.URL + "/app/links/lent#" + lent.ManageToken)
	b.waitVisible(".link-head")

	b.open(front.URL + "/app/account")
	b.signInAs(email, "not the password")
	b.see("#password-form .error", "The e-mail address or the password is wrong.")
	b.checkLayout("sign-in-password")
	b.fill("#sign-in-password", testcluster.Password)
	b.press(kb.Enter)
	b.see("#toast", "The link that you made in this browser is now in your account")
	if own, other := o.stored(t, "before-sign-in"), o.stored(t, "lent"); own.Owner != "user:"+email || other.Owner != "" {
		t.Errorf("the browser's own link is now %q's, and one from a manage link %q's", own.Owner, other.Owner)
	}

	// Accepting the invitation began the other session.
	b.count("tbody tr", 2)
	b.checkLayout("account")
	b.click(`[data-do="account.end"]`)
	b.confirm()
	b.see("tbody th", "Chrome · Linux This browser")
	b.click("#account-password-heading")
	b.fill(`[name="current"]`, testcluster.Password)
	b.choosePassword(next)
	b.see("#toast", "Your password is changed")
	o.node(0).SignIn(email, next).Expect(t, http.StatusOK)

	// The cookie alone is enough.
	evaluate[chromedp.Void](b, "localStorage.clear()")
	b.open(front.URL + "/app/links")
	b.waitVisible(`[data-slug="before-sign-in"]`)

	mend := front.answer("DELETE /api/v1/session", http.StatusBadGateway, "text/html", "")
	b.click("#sign-out")
	b.see("#alerts p", "You are still signed in. The service cannot be reached right now.")
	mend()
	b.click("#alerts .button")
	b.waitVisible("#sign-in")
	b.waitFor(`document.querySelectorAll(".row").length`, "0")
	if kind := evaluate[string](b, `fetch("/api/v1/me").then(r => r.json()).then(me => me.kind)`); kind != "anonymous" {
		t.Errorf("after signing out, the browser is %s", kind)
	}
}

func (o office) roles(t *testing.T) {
	b, front := o.person(t, "roles@corp.test", "/", client.Membership{Name: "sales", Role: client.Manager}, client.Membership{Name: "legal", Role: client.Viewer})
	o.node(0).Create(testcluster.AdminToken, client.Create{Destination: o.site, Slug: "terms", Team: "legal"})
	o.asAdmin(t, http.MethodPatch, client.LinkPath("terms"), `{"title": "Terms"}`)

	b.choose("#team-switcher", "sales")
	b.see("#create-team", "No teamsales")
	b.shorten(o.site, "offer")
	b.see("#recent .team", "sales")
	b.checkLayout("home-team")

	b.click(`nav [href="/app/links"]`)
	b.see(".row .team", "sales")
	b.choose("#team-switcher", "")
	b.see(".row .team", "sales", "legal")
	b.count(`[data-slug="terms"] :is(input, [data-action="edit"], [data-action="delete"])`, 0)
	b.act("offer", "edit")
	b.choose("#edit-team", "")
	b.click(`#edit-dialog [type="submit"]`)
	b.see(".row .team", "legal")
	b.click(`[data-slug="offer"] .pick`)
	b.click("#selection-move")
	b.click(bulkSubmit)
	b.counted(1, 0)
	b.click(bulkSubmit)
	b.see(".row .team", "sales", "legal")

	b.click(`[data-slug="terms"] .row-name a`)
	b.count("#history tbody tr", 2)
	b.count(`[data-action="edit"], [data-action="delete"], [data-action="link"], #history button`, 0)
	b.open(front.URL + "/app/teams/legal")
	b.see("tbody th", "roles@corp.test")
	b.count("#view button, #actions button", 0)

	b.click(`nav [href="/app/keys"]`)
	b.click("#keys-create-heading")
	b.see(`#ask-dialog [name="team"]`, "sales")
	b.fill(`#ask-dialog [name="name"]`, "sales-report")
	b.choose(`#ask-dialog [name="role"]`, "viewer")
	b.checkLayout("key-new")
	b.confirm()
	reader, _ := o.withToken(t, b.secret(), "/")
	reader.see("#recent .team", "sales")
	reader.count(`#create, nav [href="/"], [data-action="edit"]`, 0)

	// A session that ends keeps what was typed, through signing in again.
	b.open(front.URL + "/app/links")
	b.act("offer", "edit")
	b.fill("#edit-title", "Typed with care")
	o.asAdmin(t, http.MethodDelete, "/api/v1/users/roles@corp.test/sessions", "")
	b.press(kb.Enter)
	b.click("#edit-dialog [data-sign-in]")
	b.fill("#sign-in-email", "roles@corp.test")
	b.fill("#sign-in-password", testcluster.Password)
	b.press(kb.Enter)
	b.count("#sign-in-dialog", 0)
	b.click(`#edit-dialog [type="submit"]`)
	b.see(`[data-slug="offer"] .row-title`, "Typed with care")
}

// singleSignOn starts on one node, and the provider returns the browser to the other.
func (o office) singleSignOn(t *testing.T) {
	cluster := testcluster.New(t, 2)
	end, start := cluster.Nodes[0], cluster.Nodes[1]
	flags := testprovider.Start(t, end.URL, testprovider.UserInfo)
	for _, node := range cluster.Nodes {
		node.Flags = append(node.Flags, flags...)
	}
	cluster.Restart()
	start.Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/teams", Token: testcluster.AdminToken, Body: `{"name":"sales"}`}).Expect(t, http.StatusCreated)
	start.Do(testcluster.Request{Method: http.MethodPatch, Path: "/api/v1/teams/sales", Token: testcluster.AdminToken, Body: `{"groups":{"staff":"editor"}}`}).Expect(t, http.StatusOK)
	signOn := func(login string) *tab {
		b := newTab(t, o.browser)
		b.open(start.URL + "/app/account")
		b.click("#sign-in")
		b.click("#sso")
		b.fill(`[name="login"]`, login)
		b.fill(`[name="password"]`, "any")
		b.press(kb.Enter)
		b.click(`form:has([value="consent"]) [type="submit"]`)
		return b
	}

	refused := signOn("eve+unverified")
	refused.see("#sso-error", "Your sign-in service has not verified your e-mail address. Verify it there, or ask an admin.")
	refused.count("#sign-out", 0)

	b := signOn("ada+staff")
	b.waitFor("location.href", end.URL+"/app/account")
	b.see("section:nth-of-type(2) tbody tr > *", "sales", "Editor: also changes links")
	b.count("#account-password-heading", 0)
	b.open(start.URL)
	b.see("#reader-name", "ada@example.com")

	// The browser sends the cookie to any port of the host, so only the node's check of the origin stops this.
	other := startProxy(t, end)
	other.answer("GET /", http.StatusOK, "text/html", "<h1>Another app</h1>")
	b.open(other.URL)
	evaluate[chromedp.Void](b, fmt.Sprintf(`fetch("%s/api/v1/links", {
		method: "POST", mode: "no-cors", credentials: "include", body: '{"destination": "https://example.com", "slug": "foreign", "team": "sales"}',
	}).catch(() => {})`, end.URL))
	if err := end.Answers("foreign", http.StatusNotFound); err != nil {
		t.Error(err)
	}
}
