package web_test

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// linksLife is an anonymous visitor's: shorten, copy, scan, follow, count, edit, search and delete.
func (w world) linksLife(t *testing.T) {
	b, home := newTab(t, w.browser), w.node(0).URL
	b.open(home + "/app/links")
	b.see(".state h2", "No links yet")
	b.checkLayout("links-empty")
	b.click(".state .button")
	b.waitFor("document.readyState + location.pathname", "complete/")
	b.checkLayout("home")

	b.fill("#create-destination", w.site+"/first")
	b.press(kb.Enter)
	b.count("#recent .row", 1)
	shortURL := evaluate[string](b, `document.querySelector("#result-url").href`)
	slug := strings.TrimPrefix(shortURL, home+"/")
	b.waitFor("document.activeElement.id", "result-copy")
	b.press(kb.Enter)
	b.see("#toast", "Copied to the clipboard")
	if got := b.clipboard(); got != shortURL {
		t.Errorf("the clipboard holds %q, want %s", got, shortURL)
	}
	if got := b.scan("#result .qr img"); got != shortURL {
		t.Errorf("the QR code says %q, want %s", got, shortURL)
	}
	b.checkLayout("home-result")

	b.open(w.node(1).URL + "/app/preview/" + slug)
	b.see("#destination", w.site+"/first")
	b.checkLayout("preview")
	b.open(w.node(1).URL + "/" + slug + "?src=poster")
	b.see("h1", "Arrived at /first")

	b.open(home)
	b.click("#recent .row-name a")
	b.see(".figures dd", "1", "1", "0", "1")
	b.count(`.chart-bar[data-clicks="1"]`, 1)
	b.see("#sources li", "poster1")
	b.see("#devices li", "Desktop1")
	b.click(".chart-bars")
	b.press(kb.End + kb.ArrowLeft)
	b.waitFor("document.activeElement.ariaValueNow", "28")
	for value, bars := range map[string]int{"day": 24, "week": 7, "month": 30} {
		b.click(`#range [value="` + value + `"]`)
		b.count(".chart-bar", bars)
		b.count(`.chart-bar[data-clicks="1"]`, 1)
	}

	b.click(`[data-action="edit"]`)
	b.fill("#edit-destination", w.site+"/second")
	b.fill("#edit-title", "Spring catalogue")
	b.checkLayout("edit")
	b.press(kb.Enter)
	b.see(".link-title", "Spring catalogue")
	w.waitForVisit(t, slug, http.StatusFound, w.site+"/second")

	b.open(home + "/app/links")
	b.fill(`[name="q"]`, "autumn")
	b.see(".state h2", "No link matches")
	b.fill(`[name="q"]`, "CATALOGUE spring")
	b.see(".row-title", "Spring catalogue")

	b.click(`[data-action="delete"]`)
	b.see("#delete-heading", "Delete /"+slug+"?")
	b.checkLayout("delete")
	// The safe button has the focus.
	b.press(kb.Enter)
	b.count("dialog[open]", 0)
	w.waitForVisit(t, slug, http.StatusFound, w.site+"/second")
	b.click(`[data-action="delete"]`)
	b.click("#delete-dialog .danger")
	b.count(".row", 0)
	w.waitForVisit(t, slug, http.StatusGone, "")
	b.open(shortURL)
	b.see("h1", "This link was deleted")
	b.checkLayout("dead")
}

func (w world) waitForVisit(t *testing.T, slug string, status int, location string) {
	t.Helper()
	for _, node := range w.cluster.Nodes {
		testcluster.Eventually(t, func() error {
			if answer := node.Visit(slug); answer.Status != status || answer.Location() != location {
				return fmt.Errorf("%s answers %d %s", node.Name, answer.Status, answer.Location())
			}
			return nil
		})
	}
}

func (b *tab) clipboard() string {
	b.t.Helper()
	if _, err := chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
		BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	}); err != nil {
		b.t.Fatal(err)
	}
	return evaluate[string](b, "navigator.clipboard.readText()")
}

// scan decodes a QR code as the browser draws it.
func (b *tab) scan(selector string) string {
	b.t.Helper()
	drawn := evaluate[struct{ PNG []byte }](b, fmt.Sprintf(`(async () => {
		const image = document.querySelector(%q), canvas = document.createElement("canvas");
		await image.decode();
		canvas.width = canvas.height = 740;
		canvas.getContext("2d").drawImage(image, 0, 0, 740, 740);
		return {PNG: canvas.toDataURL().split(",")[1]};
	})()`, selector))
	picture, err := png.Decode(bytes.NewReader(drawn.PNG))
	if err != nil {
		b.t.Fatal(err)
	}
	bitmap, err := gozxing.NewBinaryBitmapFromImage(picture)
	if err != nil {
		b.t.Fatal(err)
	}
	decoded, err := qrcode.NewQRCodeReader().Decode(bitmap, map[gozxing.DecodeHintType]any{gozxing.DecodeHintType_PURE_BARCODE: true})
	if err != nil {
		b.t.Fatal(err)
	}
	return decoded.GetText()
}

func (w world) searchAndPages(t *testing.T) {
	token := w.newKey(t, "marketing")
	testcluster.Parallel(30, 6, func(i int) {
		w.node(i%3).Create(token, client.Create{Destination: w.site, Title: fmt.Sprintf("Report no%02d", i), Tags: []string{[]string{"even", "odd"}[i%2]}})
	})
	b := newTab(t, w.browser)
	b.open(w.node(1).URL + "/app/links")
	b.click("#sign-in")
	b.fill("#sign-in-token", "wrong")
	b.press(kb.Enter)
	b.see("#sign-in-token-error", "That is neither the admin token nor an API key of this cluster.")
	b.checkLayout("sign-in")
	b.press(kb.Escape)
	b.signIn(" " + token + " ")

	b.see("#count", "25 links so far")
	b.count(`nav [data-for="admin"]`, 0)
	b.click("#more")
	b.see("#count", "30 links")
	b.click(`.tag[href$="odd"]`)
	b.see("#count", "15 links")
	b.fill(`[name="q"]`, "no17")
	b.see(".row-title", "Report no17")
	run(b, "reload", chromedp.Reload())
	b.see(".row-title", "Report no17")

	w.node(1).Do(testcluster.Request{Method: http.MethodDelete, Path: "/api/v1/keys/marketing", Token: testcluster.AdminToken})
	b.fill(`[name="q"]`, "no19")
	b.waitVisible("#sign-in")
	b.count(".row", 0)
}

func (w world) errorsBesideFields(t *testing.T) {
	b := newTab(t, w.browser)
	command(b, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kathmandu"})
	b.open(w.node(0).URL)
	refused := func(field, start string) {
		t.Helper()
		b.click(`#create [type="submit"]`)
		b.waitFor(fmt.Sprintf(`document.querySelector("#create-%s-error").textContent.slice(0, %d)`, field, len(start)), start)
		b.waitFor(`document.activeElement.name + document.activeElement.ariaInvalid`, field+"true")
		b.count("#create .error", 1)
	}
	setExpiry := func(value string) {
		evaluate[string](b, fmt.Sprintf(`document.querySelector("#create-expiresAt").value = %q`, value))
	}

	refused("destination", "Enter the address")
	b.fill("#create-destination", "javascript:1")
	refused("destination", "The scheme")
	b.fill("#create-destination", w.site)
	b.click("#create summary")
	b.fill("#create-slug", "api")
	refused("slug", "The slug")
	b.checkLayout("home-error")
	b.fill("#create-slug", "größe🎉")
	b.fill("#create-tags", "One, two")
	evaluate[chromedp.Void](b, `document.querySelector("#create-expiresAt").focus()`)
	b.press("12")
	refused("expiresAt", "Give both a date and a time")
	setExpiry("2001-01-01T00:00")
	refused("expiresAt", "That time has passed")

	setExpiry("2999-01-01T05:45")
	b.click(`#create [type="submit"]`)
	b.see("#recent .tag", "one", "two")
	if got := w.read(t, "größe🎉").ExpiresAt; got == nil || !got.Equal(time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("05:45 in Kathmandu became %v", got)
	}
	b.click("#result-stats")
	b.see("h1", strings.TrimPrefix(w.node(0).URL, "http://")+"/größe🎉")
	b.see(".chart-empty", "No clicks in this period")
	b.checkLayout("link-empty")
}

func (w world) rivalEdit(t *testing.T) {
	link := w.node(0).Create("", client.Create{Destination: w.site, Slug: "rival", ExpiresAt: "2999-01-01T00:00:42Z"})
	b := newTab(t, w.browser)
	b.open(w.node(0).URL + "/app/links/rival#" + link.ManageToken)
	b.click(`[data-action="edit"]`)
	b.fill("#edit-title", "Mine")
	w.node(1).Do(testcluster.Request{Method: http.MethodPatch, Path: client.LinkPath("rival"), Token: testcluster.AdminToken, Body: `{"tags":["theirs"]}`})
	b.press(kb.Enter)
	b.see("#edit-dialog .error", "Someone else has just changed this link. The form shows what they saved. Check it, then save again.")
	b.click(`#edit-dialog [type="submit"]`)
	b.see(".link-title, .tag", "Mine", "theirs")
	if got := w.read(t, "rival").ExpiresAt; got == nil || !got.Equal(*link.ExpiresAt) {
		t.Errorf("an edit of the title moved the expiry to %v", got)
	}
}

// manageLink carries a link to a browser that did not make it.
func (w world) manageLink(t *testing.T) {
	link := w.node(0).Create("", client.Create{Destination: w.site, Slug: "carried", Title: "Private"})
	b, page := newTab(t, w.browser), w.node(2).URL+"/app/links/carried"
	b.open(page + "#srm_wrong")
	b.see(".state h2", "Only its owner sees this link")
	evaluate[string](b, fmt.Sprintf("location.hash = %q", link.ManageToken))
	b.see(".link-title", "Private")
	b.waitFor("location.href", page)
	b.click(`[data-action="key"]`)
	b.waitVisible("#toast p")
	if got := b.clipboard(); got != page+"#"+link.ManageToken {
		t.Errorf("the manage link is %q", got)
	}
}
