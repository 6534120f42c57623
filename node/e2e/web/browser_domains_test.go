package web_test

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func (o office) domains(t *testing.T) {
	visit := func(host, path string) testcluster.Answer {
		return o.node(0).Do(testcluster.Request{Path: path, Header: map[string]string{"Host": host}})
	}
	leads := func(host, path, want string) {
		t.Helper()
		if got := visit(host, path); got.Location() != want {
			t.Errorf("%s%s answers %d %s, want %s", host, path, got.Status, got.Location(), want)
		}
	}
	b, front := o.withToken(t, testcluster.AdminToken, "/app/domains")
	b.click("#domains-add-heading")
	b.fill(`[name="host"]`, "not a host")
	b.press(kb.Enter)
	b.waitVisible(`[data-error="host"]`)
	b.checkLayout("domain-new")
	b.fill(`[name="host"]`, "Brand.Example")
	b.press(kb.Enter)
	b.click("#domain-edit-heading")
	b.fill(`[name="rootUrl"]`, o.site+"/welcome")
	b.confirm()
	b.click("#domain-addAlias-heading")
	b.fill(`[name="host"]`, "www.brand.example")
	b.confirm()
	b.click("#domain-addFile")
	b.attach("assetlinks.json", "[]")
	b.confirm()
	b.do("domain.putFile", ".well-known/assetlinks.json")
	b.holds(`#ask-dialog[open] [name="text"]`, "[]")
	b.fill(`[name="text"]`, "[{}]")
	b.confirm()
	b.see(`[data-label="Bytes"]`, "4")
	b.checkLayout("domain")
	leads("www.brand.example", "/", o.site+"/welcome")
	visit("brand.example", "/.well-known/assetlinks.json").Expect(t, http.StatusOK, "[{}]")

	// The same slug on the default domain is another link throughout.
	o.node(0).Create(testcluster.AdminToken, client.Create{Destination: o.site + "/default", Slug: "de/katalog"})
	b.open(front.URL)
	b.choose("#create-domain", "brand.example")
	evaluate[bool](b, `document.querySelector("#create details").open = true`)
	b.fill("#create-aliases", "katalog, kat")
	b.click(`#create [name="forwardPath"]`)
	b.shorten(o.site+"/brand", "de/katalog")
	b.see("#result-url", "brand.example/de/katalog")
	leads("brand.example", "/kat/7", o.site+"/brand/7")

	b.open(front.URL + "/app/links?q=katalog")
	b.count(".row", 2)
	b.click(`[data-key="//brand.example/de/katalog"] [data-action="edit"]`)
	b.fill("#edit-aliases", "kat")
	b.fill("#edit-title", "Branded")
	b.checkLayout("edit-domain")
	b.press(kb.Enter)
	b.see(".row-title", "Branded")
	b.choose(`#filters [name="domain"]`, "brand.example")
	b.count(".row", 1)
	b.click(".row-name a")
	b.see("#aliases", "Also at /kat")
	b.click(`[data-action="link"]`)
	b.fill(`#ask-dialog [name="slug"]`, "catalogue")
	b.press(kb.Enter)
	b.see("h1", "brand.example/catalogue")
	b.waitVisible("#history table")
	if got := b.scan(".qr img"); got != o.storedOn(t, "brand.example", "catalogue").ShortURL {
		t.Errorf("the QR code says %s", got)
	}
	leads("brand.example", "/de/katalog", o.site+"/brand")
	b.click(`.link-head [href^="/app/preview"]`)
	b.see("#destination", o.site+"/brand")
	if got := o.stored(t, "de/katalog"); got.Title != "" {
		t.Errorf("the default domain's link is %+v", got)
	}

	b.open(front.URL + "/app/transfer")
	b.choose(`#import [name="domain"]`, "brand.example")
	b.attach("links.csv", "slug,url\nbrought,https://example.com/brought\n")
	b.see("#import-links tbody th", "brand.example/brought")

	b.open(front.URL + "/app/domains/brand.example")
	b.click("#domain-delete-submit")
	b.click("#ask-dialog .danger")
	b.waitVisible("#ask-dialog .error")
	leads("brand.example", "/catalogue", o.site+"/brand")
}

func (o office) storedOn(t *testing.T, domain, slug string) (link client.Link) {
	o.asAdmin(t, http.MethodGet, client.LinkPath(slug)+"?domain="+domain, "").Decode(t, &link)
	return link
}
