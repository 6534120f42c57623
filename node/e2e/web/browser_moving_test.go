package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// inView waits until an element is wholly on the screen, with nothing over its middle.
func (b *tab) inView(selector string) {
	b.t.Helper()
	b.waitFor(visible(selector)+`.some(e => {
		const r = e.getBoundingClientRect();
		return r.top >= 0 && r.bottom <= innerHeight && e.contains(document.elementFromPoint(r.x + r.width/2, r.y + r.height/2));
	})`, "true")
}

func (s scene) phone(t *testing.T) {
	b, front := s.homePage(t)
	run(b, "resize", chromedp.EmulateViewport(360, 560))
	b.fill("#create-destination", s.site)
	b.click("#create summary")
	b.fill("#create-slug", "pocket")
	evaluate[chromedp.Void](b, `document.querySelector("#create-expiresAt").focus()`)
	b.press("123129990630P")
	b.holds("#create-expiresAt", "2999-12-31T18:30")
	b.fill("#create-tags", "mobile")
	b.press(kb.Enter)
	b.inView("#result-url")
	b.inView("#result-copy")

	for _, edge := range []string{"start", "end"} {
		evaluate[chromedp.Void](b, fmt.Sprintf(`{
			const copy = document.querySelector("#result-copy");
			document.querySelector("#toast").replaceChildren();
			copy.style.scrollMargin = "24px";
			copy.scrollIntoView({block: %q});
		}`, edge))
		b.press(kb.Enter)
		b.see("#toast", "Copied to the clipboard")
		b.waitFor(`(([a, b]) => a.bottom < b.top || b.bottom < a.top)(["#toast p", "#result-copy"].map(s => document.querySelector(s).getBoundingClientRect()))`, "true")
	}

	b.act("pocket", "edit")
	b.fill("#edit-destination", s.site+"/other")
	front.answer("PATCH", http.StatusBadGateway, "text/html", "")
	b.press(kb.Enter)
	b.inView("#edit-dialog .error")
}

func (s scene) back(t *testing.T) {
	slugs := make([]string, 60)
	for i := range slugs {
		slugs[i] = fmt.Sprint("place", i)
	}
	b, _ := s.listOf(t, slugs...)
	b.click("#more")
	b.count(".row", 50)
	b.click(`[data-slug="place20"] .row-name a`)
	b.waitVisible(".link-head")
	evaluate[chromedp.Void](b, "history.back()")
	b.count(".row", 50)
	b.inView(`[data-slug="place20"]`)
	run(b, "reload", chromedp.Reload())
	b.inView(`[data-slug="place20"]`)

	b, front := s.homePage(t)
	front.inject("GET /api/v1/top", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"links": [{"slug": "place0", "destination": "", "title": %q, "clicks": 1}]}`, r.FormValue("window"))
	})
	b.signIn(testcluster.AdminToken)
	b.open(front.URL + "/app/top")
	b.click(`#range [value="hour"]`)
	b.see(".leaders bdi", "hour")
	b.click(".leaders a")
	b.waitVisible(".link-head")
	evaluate[chromedp.Void](b, "history.back()")
	b.see("#range label:has(:checked), .leaders bdi", "Last hour", "hour")
}

func (s scene) focusStopsNoRefresh(t *testing.T) {
	s.node(0).Create("", client.Create{Destination: s.site, Slug: "watched"})
	visit := func() {
		s.node(0).Do(testcluster.Request{Path: "/watched", Header: map[string]string{"User-Agent": userAgent}})
	}
	visit()
	b, front := s.homePage(t)
	b.signIn(testcluster.AdminToken)
	testcluster.Eventually(t, func() error {
		if top := s.asAdmin(t, http.MethodGet, "/api/v1/top", "").Body; !strings.Contains(top, "watched") {
			return fmt.Errorf("the top links are %s", top)
		}
		return nil
	})
	b.open(front.URL + "/app/top")
	b.see(`[data-slug="watched"] .number`, "1 Clicks")
	b.press(kb.Tab)
	evaluate[chromedp.Void](b, `document.querySelector('[data-slug="watched"] a').focus()`)
	visit()
	b.see(`[data-slug="watched"] .number`, "2 Clicks")
	b.see(":focus-visible", "/watched")
}

// openTab opens a tab that, like one from the middle mouse button, gets no copy of sessionStorage.
func (b *tab) openTab(address string) *tab {
	b.t.Helper()
	created, err := chromedp.CallBrowser(b.ctx, target.CreateTarget, target.CreateTargetParams{
		URL: address, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	})
	if err != nil {
		b.t.Fatal(err)
	}
	ctx, cancel := chromedp.NewContext(b.ctx, chromedp.WithTargetID(created.TargetID))
	b.t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		b.t.Fatal(err)
	}
	return &tab{b.t, ctx}
}

func (s scene) newTabIsSignedIn(t *testing.T) {
	b, front := s.listOf(t, "tabbed")
	second := b.openTab(front.URL + "/app/links/tabbed")
	second.waitVisible(".link-head")
	b.waitFor(`JSON.stringify(localStorage).includes("srk_")`, "false")
	second.click("#sign-out")
	b.waitVisible("#sign-in")
	b.count(".row", 0)
}

func (s scene) reloadWithoutJavaScript(t *testing.T) {
	b := newTab(t, s.browser)
	command(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.open(s.node(0).URL)
	b.shorten(s.site+"/reloaded", "")
	b.waitVisible("#result-token")
	shown := evaluate[string](b, `document.querySelector("#result").textContent`)
	run(b, "reload", chromedp.Reload())
	b.waitFor(`document.querySelector("#result").textContent`, shown)
	s.wantLinks(t, "reloaded", 1)
}

func (s scene) bookmarklet(t *testing.T) {
	b, front := s.homePage(t)
	const destination = "https://example.com/marked?a=1&b=%2F#top"
	b.open(front.URL + "/?" + url.Values{"url": {destination}, "title": {`"Read" <me>`}}.Encode())
	b.holds("#create-destination", destination)
	b.holds("details[open] #create-title", `"Read" <me>`)
	s.wantLinks(t, "marked", 0)
	b.click(`#create [type="submit"]`)
	b.see("#result-destination", destination)
	b.waitFor("location.search", "")
}

func (s scene) unknownPath(t *testing.T) {
	b := newTab(t, s.browser)
	b.open(s.node(0).URL + "/app/links/no/such/page")
	b.see("h1", "There is no such page")
}
