package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// neutralPages shows that a registered domain's pages work with no asset of the app. Chromium takes any name under localhost for loopback.
func (w world) neutralPages(t *testing.T) {
	const host = "neutral.localhost"
	n := w.node(1)
	if _, err := n.Admin().AddDomain(t.Context(), client.NewDomain{Host: host}); err != nil {
		t.Fatal(err)
	}
	n.Create(testcluster.AdminToken, client.Create{Domain: host, Slug: "app", Destination: w.site + "/locked", Password: "secret"})
	n.Create(testcluster.AdminToken, client.Create{Domain: host, Slug: "sale", Destination: w.site + "/sale"})
	b, origin := newTab(t, w.browser), strings.Replace(n.URL, "127.0.0.1", host, 1)

	b.open(origin + "/typo")
	b.see("h1", "There is no such link")
	b.count("a, img", 0)
	if margin := evaluate[string](b, "getComputedStyle(document.body).margin"); margin != "0px" {
		t.Errorf("the page's own style is not applied: the margin is %s", margin)
	}
	b.checkWidths("neutral-unknown")
	b.open(origin + "/sale+")
	b.see("#destination", w.site+"/sale")
	b.checkWidths("neutral-preview")
	b.open(origin + "/app")
	b.checkWidths("neutral-password")
	b.fill(`[name="password"]`, "secret")
	b.press(kb.Enter)
	b.see("h1", "Arrived at /locked")
}
