package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// savedBy presses a button, and returns the file that it would save.
func (b *tab) savedBy(selector string) string {
	b.t.Helper()
	evaluate[chromedp.Void](b, `{
		window.saved = null;
		URL.createObjectURL = (blob) => { blob.text().then((text) => { window.saved = text; }); return "#"; };
		HTMLAnchorElement.prototype.click = () => {};
	}`)
	b.click(selector)
	b.waitFor("window.saved !== null", "true")
	return evaluate[string](b, "window.saved")
}

func (o office) dashboard(t *testing.T) {
	node := o.node(0)
	visit := func(path, referrer string, times int) {
		for range times {
			node.Do(testcluster.Request{Path: path, Header: map[string]string{
				"Referer": referrer, "User-Agent": "Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
			}})
		}
	}
	for _, slug := range []string{"boots", "scarves"} {
		node.Create(testcluster.AdminToken, client.Create{Destination: "https://example.com/" + slug, Slug: slug, Title: "Winter " + slug, Tags: []string{"winter"}})
	}
	visit("/boots?utm_campaign=frost&utm_medium=mail", "https://news.example/", 60)
	visit("/boots?utm_campaign=%3Cb%3E"+strings.Repeat("long", 20), "", 2)
	visit("/scarves?utm_campaign==1%2B1", "https://news.example/", 3)
	visit("/bootz", "", 4)
	testcluster.Eventually(t, func() error {
		if got, err := node.Admin().Overview(t.Context(), client.OverviewQuery{Tags: []string{"winter"}}); got.Clicks != 65 {
			return fmt.Errorf("%d clicks, %w", got.Clicks, err)
		}
		return nil
	})

	b, front := o.withToken(t, testcluster.AdminToken, "/app/dashboard")
	b.fill("#tag", "winter")
	b.see("#subject, .figures dd", "2 links", "65", "1", "0", "65")
	b.see(".leaders a", "/boots", "/scarves")
	b.checkLayout("dashboard")
	b.click(`[id="referrers:news.example"]`)
	b.see(".condition:focus, #campaigns li", "Referrer: news.example", "frost60", "=1+13")
	if saved := b.savedBy("#save-csv"); !strings.Contains(saved, "campaign,'=1+1,3") || strings.Contains(saved, "long") {
		t.Errorf("the file is %q", saved)
	}
	b.click(`#range [value="dates"]`)
	tomorrow := time.Now().AddDate(0, 0, 2)
	for id, day := range map[string]time.Time{"from": tomorrow.AddDate(0, 0, 5), "to": tomorrow} { // in the wrong order
		evaluate[chromedp.Void](b, fmt.Sprintf(`{ const e = document.getElementById(%q); e.value = %q; e.dispatchEvent(new Event("change")); }`, id, day.Format(time.DateOnly)))
	}
	run(b, "reload", chromedp.Reload())
	b.see(".comparison", "-100% against the period before (63 clicks)")
	b.count(".chart-bar b", 1)
	b.checkLayout("dashboard-filtered")

	release := front.hold("GET /api/v1/stats")
	b.click(".condition")
	b.waitVisible("#view .skeleton")
	release()
	b.see(".comparison", "-100% against the period before (65 clicks)")
	front.answer("GET /api/v1/stats", http.StatusBadRequest, "application/problem+json", `{"code":"bad_request","detail":"narrow the range"}`)
	b.click(`#range [value="day"]`)
	b.see("#view .state.bad p", "The service cannot use this input. Check what you entered. (narrow the range)")
	mend := front.answer("GET /api/v1/stats", http.StatusServiceUnavailable, "application/problem+json", `{"code":"node_busy"}`)
	b.click(`#range [value="week"]`)
	b.see("#view .state.bad p", "The service is overloaded. Try again in a moment.")
	mend()
	b.click("#view .state.bad button")
	b.click(".leaders a")

	b.waitVisible("#figures #referrers") // which moves the button
	b.click("#more-visits")
	b.count("#visits tbody tr", 50)
	b.click("#more-visits")
	b.count("#visits tbody tr", 62)
	b.click(`[id="referrers:(direct)"]`)
	b.count("#visits tbody tr", 2)
	b.checkLayout("visits")
	if saved := b.savedBy("#save-visits"); strings.Count(saved, "\n") != 3 {
		t.Errorf("the file is %q", saved)
	}

	b.click("#delete-visits")
	b.checkLayout("visits-delete")
	b.confirm()
	b.count("#visits tbody tr", 0)
	if stats, err := node.Admin().Stats(t.Context(), "boots", client.StatsQuery{}); err != nil || stats.TotalClicks != 0 {
		t.Errorf("%d clicks are left: %v", stats.TotalClicks, err)
	}

	b.open(front.URL + "/app/unknown-slugs")
	b.waitFor(`[...document.querySelectorAll("tbody tr")].some((row) => row.textContent === "/bootz4")`, "true")
	b.checkLayout("unknown-slugs")
	b.click("#misses-delete-submit")
	b.confirm()
	b.see(".state h2", "Nobody got lost")
}

func (o office) webhooks(t *testing.T) {
	var status atomic.Int64
	status.Store(http.StatusBadGateway)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	defer receiver.Close()

	b, _ := o.withToken(t, testcluster.AdminToken, "/app/webhooks")
	b.see(".state h2", "No webhooks yet")
	b.click("#webhooks-create-heading")
	b.fill(`[name="url"]`, "crm.example")
	b.press(kb.Enter)
	b.see(`[data-error="url"]`, "Enter an address that starts with https:// or http://.")
	b.fill(`[name="url"]`, receiver.URL)
	b.fill(`[name="description"]`, "CRM")
	b.press(kb.Enter)
	b.see(`#ask-dialog [data-error=""]`, "Choose at least one event.")
	b.click(`[name="link.created"]`)
	b.checkLayout("webhook-new")
	b.confirm()
	if secret := b.secret(); !strings.HasPrefix(secret, "whsec_") {
		t.Errorf("the secret is %q", secret)
	}

	o.node(0).Create(testcluster.AdminToken, client.Create{Destination: "https://example.com/"})
	b.do("webhooks.test", "CRM")
	b.see("tbody .badge, .trial, .backlog", "Failing", "The test failed: the receiver answered 502", "1")
	b.checkLayout("webhooks")
	status.Store(http.StatusOK)
	b.do("webhooks.test", "CRM")
	b.see("tbody .badge, .backlog", "Active", "0")

	b.do("webhooks.edit", "CRM")
	b.click(`[name="paused"]`)
	b.confirm()
	b.see("tbody .badge", "Paused")
	b.do("webhooks.delete", "CRM")
	b.confirm()
	b.see(".state h2", "No webhooks yet")
}
