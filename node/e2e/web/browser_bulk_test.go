package web_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const bulkSubmit = `#bulk-dialog [type="submit"]`

// counted waits for a bulk dialog's counts of the links that change and that fail, with none that stays as it is.
func (b *tab) counted(changed, failed int) {
	b.t.Helper()
	b.see("#bulk-dialog form:not([aria-busy]) .counts dd", fmt.Sprint(changed), "0", fmt.Sprint(failed))
}

func (o office) wantTagged(t *testing.T, token, tag string, want int) {
	t.Helper()
	if page, err := o.node(0).Client(token).List(t.Context(), client.ListQuery{Tags: []string{tag}, Limit: 1000}); err != nil || len(page.Links) != want {
		t.Errorf("%d links have the tag %s, want %d (%v)", len(page.Links), tag, want, err)
	}
}

func (o office) bulkChanges(t *testing.T) {
	const links = 300 // more than one step of the dialog
	token := o.newKey(t, "campaigns")
	testcluster.Parallel(links-2, 8, func(i int) {
		o.node(0).Create(token, client.Create{Destination: o.site, Slug: fmt.Sprint("spring", i), Tags: []string{"spring"}})
	})
	o.node(0).Create(token, client.Create{Destination: o.site, Slug: "full", Tags: []string{"spring,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t"}})
	o.node(0).Create(token, client.Create{Destination: o.site, Slug: "roomy", Tags: []string{"spring"}})
	o.node(0).Create(token, client.Create{Destination: o.site, Slug: "untagged"})
	b, front := o.withToken(t, token, "/app/links?tag=spring")

	b.click(`[data-slug="full"] .pick`)
	b.click(`[data-slug="roomy"] .pick`)
	b.see(`#selection [role="status"]`, "2 links are selected")
	b.count("#selection-move", 0)
	b.checkLayout("links-selected")
	b.click("#selection-tags")
	b.fill(`[name="addTags"]`, "print, SPR")
	b.holds("#tag-suggestions option", "print, spring")
	b.fill(`[name="addTags"]`, "print")
	b.press(kb.Enter)
	b.counted(1, 1)
	b.see(".failures li", "/full Use at most 20 tags.")
	b.checkLayout("bulk-preview")
	o.wantTagged(t, token, "print", 0)
	b.click(bulkSubmit)
	b.see(`[data-slug="roomy"] .tag`, "spring", "print")
	b.press(kb.Escape)

	// A run that is stopped says how far it got, and a second one does the rest.
	b.click("#selection-all")
	b.click("#selection-widen")
	b.click("#selection-delete")
	b.counted(links, 0)
	release := front.hold("POST /api/v1/bulk")
	b.click(bulkSubmit)
	b.see("#bulk-dialog [data-close]", "Stop")
	b.click("#bulk-dialog [data-close]")
	release()
	b.see("#alerts p", "Delete links: 250 links were changed. The rest was stopped.")
	o.wantTagged(t, token, "spring", links-250)
	b.click("#alerts .button")
	b.counted(links-250, 0)
	b.click(bulkSubmit)
	b.see(".state h2", "No link matches")
	o.waitForVisit(t, "untagged", http.StatusFound, o.site)

	b.click(`nav [href="/app/trash"]`)
	b.see("#count", "100 so far")
	b.fill("#tools input", "roomy")
	b.count("tbody tr", 1)
	b.checkLayout("trash")
	b.do("trash.erase", "/roomy")
	b.confirm()
	b.see(".state h2", "Nothing matches")
	b.fill("#tools input", "spring")
	b.click("#trash-restoreAll-action")
	b.counted(links-1, 0)
	b.click(bulkSubmit)
	b.see("#toast", "299 links were changed.")

	b.click(`nav [href="/app/tags"]`)
	b.fill("#tools input", "sp")
	b.see("tbody :is(th, td[data-label])", "spring", "299")
	b.checkLayout("tags")
	b.do("tags.rename", "spring")
	b.fill(`[name="to"]`, "Spring 2030")
	b.press(kb.Enter)
	b.counted(links-1, 0)
	b.press(kb.Enter)
	b.see("tbody :is(th, td[data-label])", "spring 2030", "299")
}

func (o office) history(t *testing.T) {
	token := o.newKey(t, "historian")
	o.node(0).Create(token, client.Create{Destination: o.site + "/right", Slug: "revised"})
	o.asAdmin(t, http.MethodPatch, client.LinkPath("revised"), `{"destination": "https://example.com/wrong", "forwardQuery": true, "maxVisits": 5000, "password": "open sesame"}`)
	b, _ := o.withToken(t, token, "/app/links/revised")
	b.see(`#history [data-label="Who"]`, "Admin token", "Key historian")
	b.see("#history li", "Destination: https://example.com/right → https://example.com/wrong", "Pass the query on: off → on",
		"Password: off → on", "Limit on visits: (blank) → 5,000", "https://example.com/right")
	b.checkLayout("history")
	b.do("history.revert", "1")
	b.confirm()
	b.see(".link-destination", o.site+"/right")
	b.see("#history tbody th", "3", "2", "1")
	o.waitForVisit(t, "revised", http.StatusFound, o.site+"/right")

	b.click(`[data-action="delete"]`)
	b.click("#delete-dialog .danger")
	b.see("#view h2", "This link is in the trash")
	o.waitForVisit(t, "revised", http.StatusGone, "")
	b.click(`[data-action="restore"]`)
	b.confirm()
	b.waitVisible("#statistics")
	o.waitForVisit(t, "revised", http.StatusFound, o.site+"/right")
}

func (o office) settings(t *testing.T) {
	b, _ := o.withToken(t, testcluster.AdminToken, "/app/settings")
	b.do("settings.change", "Keep links in the trash")
	b.fill(`[name="keepDeleted"]`, "soon")
	b.press(kb.Enter)
	b.see("#ask-dialog .error", "“soon” is not a duration. Write one such as 90s, 5m, 12h or 30d.")
	b.fill(`[name="keepDeleted"]`, "45d")
	b.confirm()
	b.see(`tr:has([data-name="Keep links in the trash"]) code`, "45d")
	b.waitFor("document.activeElement.dataset.name", "Keep links in the trash")
	o.asAdmin(t, http.MethodGet, "/api/v1/settings", "").Expect(t, http.StatusOK, `"keepDeleted":"45d"`)
	b.checkLayout("settings")
}

func (o office) clicksInTheList(t *testing.T) {
	token := o.newKey(t, "ranker")
	o.node(0).Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/import", Token: token, Body: "slug,url,clicks,created\n" +
		"popular,https://example.com/,1200,2020-01-01\nquiet,https://example.com/,1,2021-01-01\n"}).Expect(t, http.StatusOK)
	b, _ := o.withToken(t, token, "/app/links")
	b.see(".row .clicks", "1 click", "1,200 clicks")
	b.choose(`[name="sort"]`, "clicks")
	b.see(".row .clicks", "1,200 clicks", "1 click")
	b.act("popular", "edit")
	b.fill("#edit-title", "Still counted")
	b.press(kb.Enter)
	b.see(".row-title, .row .clicks", "Still counted", "1,200 clicks", "1 click")
}

func (o office) handingOver(t *testing.T) {
	o.asAdmin(t, http.MethodPost, "/api/v1/teams", `{"name":"heirs"}`)
	o.node(0).Create(o.newKey(t, "newsletter"), client.Create{Destination: o.site, Slug: "handed"})
	b, front := o.withToken(t, testcluster.AdminToken, "/app/keys")
	b.do("bulk.handOver", "newsletter")
	b.choose(`#bulk-dialog [name="team"]`, "heirs")
	b.click(bulkSubmit)
	b.counted(1, 0)
	b.click(bulkSubmit)
	b.see("#toast", "1 link was changed.")

	b.open(front.URL + "/app/links?team=heirs")
	b.see(".row .badge", "heirs")
	b.click("#selection-all")
	b.click("#selection-expire")
	b.click(`[name="now"]`)
	b.click(bulkSubmit)
	b.counted(1, 0)
	b.click(bulkSubmit)
	b.waitVisible(".row .badge.bad")
	o.waitForVisit(t, "handed", http.StatusGone, "")

	front.answer("GET /api/v1/links", http.StatusOK, "application/json", `{"links": [], "nextCursor": null, "partial": true}`)
	b.fill(`[name="q"]`, "handed")
	b.see("#partial", "Part of the service is out of reach, so some links are missing here.")
}
