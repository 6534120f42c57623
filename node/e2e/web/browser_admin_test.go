package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// office is an organisation's cluster. Its tests run in order, and each has a proxy of its own.
type office struct{ scene }

func TestInChromiumForAnOrganisation(t *testing.T) {
	t.Parallel()
	o := office{scene{world{startBrowser(t), testcluster.Start(t, 1, "--trusted-proxies=127.0.0.1", "--rate-limit=1000"), "https://example.com"}}}

	t.Run("first admin", o.firstAdmin)
	t.Run("keys", o.keys)
	t.Run("blocklist", o.blocklist)
	t.Run("dashboard", o.dashboard)
	t.Run("webhooks", o.webhooks)
	t.Run("import and export", o.importAndExport)
	t.Run("rule editor", o.ruleEditor)
	t.Run("rules in trouble", o.rulesInTrouble)
	t.Run("limits and UTM in a create", o.extrasInACreate)
	t.Run("QR options", o.qrOptions)
	t.Run("bulk changes", o.bulkChanges)
	t.Run("history", o.history)
	t.Run("settings", o.settings)
	t.Run("clicks in the list", o.clicksInTheList)
	t.Run("own account", o.ownAccount)
	t.Run("roles", o.roles)
	t.Run("handing over", o.handingOver)
	t.Run("a team's end", o.teamsEnd)
	t.Run("domains", o.domains)
	t.Run("single sign-on", o.singleSignOn)
	t.Run("level 1", o.atLevel1)
	t.Run("roster changes", o.rosterChanges)
	// Last, so that the pages have something to show.
	t.Run("every page", o.everyPage)
}

// withToken opens a page and signs in there.
func (o office) withToken(t *testing.T, token, path string) (*tab, *proxy) {
	b, front := newTab(t, o.browser), startProxy(t, o.node(0))
	b.open(front.URL + path)
	b.signIn(token)
	// The admin's teams arrive after the sign-in, and move the navigation.
	if token == testcluster.AdminToken && strings.Contains(o.asAdmin(t, http.MethodGet, "/api/v1/teams", "").Body, `"name"`) {
		b.waitVisible("#team-switcher")
	}
	b.count("#view[aria-busy]", 0)
	return b, front
}

// do presses a row's button.
func (b *tab) do(action, name string) {
	b.t.Helper()
	b.click(fmt.Sprintf("[data-do=%q][data-name=%q]", action, name))
}

// confirm sends the open dialog, and waits until it has closed and the page is redrawn.
func (b *tab) confirm() {
	b.t.Helper()
	b.click(`#ask-dialog [type="submit"]`)
	b.count("#ask-dialog, #view[aria-busy]", 0)
}

func (b *tab) choose(selector, value string) {
	b.t.Helper()
	b.waitFor(fmt.Sprintf(`%s.some(e => [...e.options].some(o => o.value === %q))`, visible(selector), value), "true")
	evaluate[chromedp.Void](b, fmt.Sprintf(`{
		const e = %s[0];
		e.value = %q;
		for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, {bubbles: true}));
	}`, visible(selector), value))
}

func (b *tab) attach(name, content string) {
	const selector = `[name="file"]`
	b.t.Helper()
	b.waitVisible(selector)
	evaluate[chromedp.Void](b, fmt.Sprintf(`{
		const e = %s[0], chosen = new DataTransfer();
		chosen.items.add(new File([%q], %q));
		e.files = chosen.files;
		e.dispatchEvent(new Event("change", {bubbles: true}));
	}`, visible(selector), content, name))
}

// secret returns what a dialog shows only once, and closes that.
func (b *tab) secret() string {
	b.t.Helper()
	b.waitVisible(".secret")
	secret := evaluate[string](b, `document.querySelector(".secret").textContent`)
	b.press(kb.Escape)
	b.count(".secret", 0)
	return secret
}

func (o office) keys(t *testing.T) {
	works := func(token string, want int) {
		t.Helper()
		o.node(0).Do(testcluster.Request{Path: "/api/v1/links", Token: token}).Expect(t, want)
	}
	b, front := o.withToken(t, testcluster.AdminToken, "/app/keys")
	b.see(".state h2", "No API keys yet")
	b.click("#keys-create-heading")
	b.press(kb.Enter)
	b.see("#ask-dialog .error", "Fill in this field.")
	b.fill(`#ask-dialog [name="name"]`, "shop")
	b.press(kb.Enter)
	b.waitVisible(".secret")
	b.checkLayout("key-token")
	first := b.secret()
	works(first, http.StatusOK)

	b.do("keys.rotate", "shop")
	b.confirm()
	second := b.secret()
	works(first, http.StatusUnauthorized)
	works(second, http.StatusOK)

	// The list shows what became of a change whose answer was lost.
	mend := front.loseAnswers("DELETE /api/v1/keys/shop")
	b.do("keys.revoke", "shop")
	b.click("#ask-dialog .danger")
	b.see("#ask-dialog .error", "The service cannot be reached right now. Your change may have been made all the same. It is safe to try again.")
	b.see("tbody .badge", "Revoked")
	mend()
	b.confirm()
	works(second, http.StatusUnauthorized)

	b.click("#keys-adopt-heading")
	b.fill(`#ask-dialog [name="name"]`, "blog")
	b.fill(`#ask-dialog [name="secret"]`, "1002a612")
	b.press(kb.Enter)
	b.see("#ask-dialog .error", "Enter another service’s token: 10 to 256 ASCII characters, with no spaces. One that slugring made cannot be adopted.")
	b.checkLayout("key-adopt")
	b.fill(`#ask-dialog [name="secret"]`, " 1002a612b4 ")
	b.sendSlowly(front, "POST /api/v1/keys")
	b.see("tbody .badge", "Active", "Adopted", "Stored in plain text", "Revoked")
	works("1002a612b4", http.StatusOK)
	b.checkLayout("keys")

	other, _ := o.withToken(t, o.newKey(t, "plain"), "/app/keys")
	other.see(".state h2", "Your role does not include this")
	other.count(`nav [href="/app/keys"], nav [href="/app/blocklist"], #actions button`, 0)
}

func (o office) blocklist(t *testing.T) {
	o.node(0).Create(testcluster.AdminToken, client.Create{Destination: "https://www.spam007.example/", Slug: "spam"})
	var hosts strings.Builder
	for i := range 120 {
		fmt.Fprintf(&hosts, "spam%03d.example\n\n", i)
	}
	b, front := o.withToken(t, testcluster.AdminToken, "/app/blocklist")
	b.click("#blocklist-add-heading")
	b.fill(`[name="hosts"]`, "# from the mail filter\n"+hosts.String())
	b.confirm()
	b.see("#count", "100 of 120")
	b.click("#list-more")
	b.see("#count", "120 of 120")
	o.waitForVisit(t, "spam", http.StatusGone, "")

	b.fill(`#tools input`, "SPAM007")
	b.see("tbody th", "spam007.example")
	b.checkLayout("blocklist")
	mend := front.answer("GET /api/v1/blocklist", http.StatusBadGateway, "text/html", "")
	b.do("blocklist.remove", "spam007.example")
	b.confirm()
	b.see(".state p", "The service cannot be reached right now.")
	mend()
	b.click(".state button")
	b.see(".state h2", "Nothing matches")
	o.waitForVisit(t, "spam", http.StatusFound, "https://www.spam007.example/")
}

func (o office) importAndExport(t *testing.T) {
	const rows = client.MaxBatchLinks + 1
	file := "slug;url;title\napi;https://example.com/;\n"
	for i := range rows {
		file += fmt.Sprintf("moved%d;https://example.com/%d;Größe\n", i, i)
	}
	b, front := o.withToken(t, o.newKey(t, "mover"), "/app/transfer")
	b.attach("empty.csv", "")
	b.waitVisible(`#import [data-error="file"]`)
	b.attach("links.csv", file)
	b.see(".counts dd", "1,001", "0", "1")
	b.see("#import-problems tbody tr > *", "2", "api", "The slug “api” is reserved. Choose another.")
	b.checkLayout("import-preview")
	o.waitForVisit(t, "moved7", http.StatusNotFound, "")
	b.click(`#import [type="submit"]`)
	b.see("#import h3", "The import has finished")
	o.waitForVisit(t, "moved7", http.StatusFound, "https://example.com/7")
	b.attach("edited.csv", "slug;url\nmoved7;https://example.com/seven\nmoved8;https://example.com/8\n")
	b.see(".counts dd", "0", "1", "1")
	b.click(`#import [name="update"]`)
	b.see(".counts dd", "0", "1", "1", "0")
	b.checkLayout("import-update")
	release := front.hold("POST /api/v1/import")
	b.click(`#import [type="submit"]`)
	b.see(`#import [role="status"]`, "Importing. A large file can take two minutes.")
	b.count("#import input:enabled", 0)
	release()
	o.waitForVisit(t, "moved7", http.StatusFound, "https://example.com/seven")
	b.see("#import h3", "The import has finished")

	evaluate[chromedp.Void](b, `void (URL.createObjectURL = (blob) => (window.saved = blob, "#"), HTMLAnchorElement.prototype.click = () => {})`)
	mend := front.inject("GET /api/v1/export", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("cursor") == "" {
			front.forward.ServeHTTP(w, r)
		} else {
			http.Error(w, "a login page", http.StatusOK)
		}
	})
	b.click(`#export [type="submit"]`)
	b.see(`#export [role="status"]`, "No file was saved.")
	b.waitFor("window.saved", "undefined")
	mend()
	b.click(`#export [type="submit"]`)
	b.waitFor("window.saved?.type", "text/csv")
	if saved := evaluate[string](b, "saved.text()"); strings.Count(saved, "\n") != rows+1 || strings.Count(saved, "Größe") != rows {
		t.Errorf("the export has %d lines: %.200s", strings.Count(saved, "\n"), saved)
	}
}
