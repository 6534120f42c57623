package web_test

import (
	"net/http"
	"path"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// everyPage opens each page of the navigation, with what the other tests left there, in the language and colours that they do not use.
func (o office) everyPage(t *testing.T) {
	const email = "tour@corp.test"
	o.node(0).NewUser(client.NewUser{Email: email, Admin: true})
	b := newTab(t, o.browser)
	b.speak("de")
	b.open(o.node(0).URL + "/app/sign-in?error=sso_refused")
	b.waitVisible("#sso-error")
	b.checkLayout("de-sign-in")
	b.fill("#sign-in-email", email)
	b.fill("#sign-in-password", testcluster.Password)
	b.press(kb.Enter)
	b.waitFor("location.pathname + document.readyState", "/app/linkscomplete")

	// The API page has a test of its own, and is by far the longest.
	for _, address := range evaluate[[]string](b, visible(`#navigation a:not([href="/app/docs"]), #reader-name`)+".map(a => a.href)") {
		b.open(address)
		b.waitFor(`document.querySelectorAll(".skeleton, .state.bad").length`, "0")
		b.waitFor(`/undefined|\[object|NaN|\bnull\b|\{\w+\}/.exec(document.querySelector("main").innerText)`, "null")
		name := "de-" + path.Base(evaluate[string](b, `location.pathname.replace(/\/$/, "/home")`))
		b.checkWidths(name)
		b.prefer("dark")
		b.checkWithAxe(name)
	}

	run(b, "resize", chromedp.EmulateViewport(360, 640))
	b.count("#navigation, #sign-out", 0)
	evaluate[chromedp.Void](b, `document.querySelector("#menu").focus()`)
	b.press(kb.Enter)
	b.count("#navigation, #sign-out", 2)
	b.checkWithAxe("de-menu")
	b.checkWidths("de-menu")

	// The last page of the navigation is in sight, although the window is too low for them all.
	run(b, "resize", chromedp.EmulateViewport(1200, 600))
	b.open(o.node(0).URL + "/app/cluster")
	b.waitFor(`document.querySelector("nav [aria-current]").getBoundingClientRect().bottom <= document.querySelector("nav").getBoundingClientRect().bottom`, "true")
}

// atLevel1 is a cluster in the middle of an upgrade, which is offered nothing that it would refuse.
func (o office) atLevel1(t *testing.T) {
	node := testcluster.Start(t, 1, "--hold-level=1").Nodes[0]
	b := newTab(t, o.browser)
	b.open(node.URL)
	b.signIn(testcluster.AdminToken)
	b.count(`nav :is([href="/app/users"], [href="/app/teams"], [href="/app/domains"], [href="/app/trash"])`, 0)
	b.shorten(o.site, "held")
	b.count("#recent .row", 1)
	b.act("held", "edit")
	b.count("#edit-title, #edit-aliases, #edit-team", 1)
	b.press(kb.Escape)
	b.act("held", "delete")
	b.see("#delete-warning", "The link stops working for everyone, and so do its printed QR codes. This cannot be undone.")

	b.open(node.URL + "/app/keys")
	b.click("#keys-create-heading")
	b.count("#ask-dialog :is(input, select)", 1)
	b.fill(`#ask-dialog [name="name"]`, "old")
	b.confirm()
	node.Do(testcluster.Request{Path: "/api/v1/links", Token: b.secret()}).Expect(t, http.StatusOK)

	b.click(`nav [href="/app/cluster"]`)
	b.see(".figures div:last-child", "Level1")
	b.waitFor(`/Version\S+.*Highest level2, holds at 1/.test(document.querySelector(".node").textContent)`, "true")
}
