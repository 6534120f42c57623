package web_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func (w world) markupStaysText(t *testing.T) {
	const markup = `"'></script><marquee>{slug}</marquee>`
	link := w.node(0).Create(testcluster.AdminToken, client.Create{
		Destination: w.site + "/?" + markup, Slug: "markup", Title: markup + strings.Repeat("W", 400), Tags: []string{markup},
	})
	w.node(1).Do(testcluster.Request{Path: "/markup?src=%3Cmarquee%3E", Header: map[string]string{"User-Agent": userAgent, "Referer": "https://<marquee>.example/"}})
	b := newTab(t, w.browser)
	checkInert := func(name string) {
		t.Helper()
		b.waitFor(`document.querySelectorAll("marquee").length`, "0")
		b.checkLayout(name)
	}

	b.open(w.node(0).URL + "/app/links?q=markup")
	b.signIn(testcluster.AdminToken)
	b.see(".row-title, .row-destination, .tag", link.Title, strings.TrimPrefix(link.Destination, "http://"), markup)
	checkInert("markup-links")

	b.click(".row-name a")
	b.see(".link-title, .link-destination, .tag", link.Title, link.Destination, markup)
	b.see("#sources bdi", "<marquee>")
	b.see("#referrers bdi", "<marquee>.example")
	checkInert("markup-link")

	b.click(`nav [href="/app/top"]`)
	b.see(`[data-slug="markup"] bdi`, link.Title)
	checkInert("markup-top")

	b.open(w.node(0).URL + "/app/preview/markup")
	b.see("#destination", link.Destination)
	checkInert("markup-preview")
}

// anotherSite has a page of another origin use each way that it has to send a request.
func (w world) anotherSite(t *testing.T) {
	node := w.node(0)
	node.Create(testcluster.AdminToken, client.Create{Destination: w.site + "/kept", Slug: "kept"})
	other := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		response.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(response, `<form method="post" action="%s/"><input name="destination" value="%s"><input name="slug" value="forged-form"><button>Go</button></form>`,
			html.EscapeString(node.URL), html.EscapeString(w.site))
	}))
	defer other.Close()

	b := newTab(t, w.browser)
	b.open(node.URL)
	b.signIn(testcluster.AdminToken)
	b.waitFor("document.cookie", "")
	// Another port is the same site to a browser, and another name is not.
	for _, origin := range []string{other.URL, strings.Replace(other.URL, "127.0.0.1", "localhost", 1)} {
		b.open(origin)
		evaluate[chromedp.Void](b, fmt.Sprintf(`Promise.allSettled([
			fetch("%[1]s/api/v1/links/kept", {method: "DELETE", credentials: "include"}),
			fetch("%[1]s/api/v1/links/kept", {method: "PATCH", credentials: "include", body: '{"destination": "%[2]s"}'}),
			fetch("%[1]s/api/v1/blocklist", {method: "POST", credentials: "include", mode: "no-cors", body: '{"hosts": ["127.0.0.1"]}'}),
		])`, node.URL, w.site))
		b.click("button")
		b.see("#create .error", "Another site sent this form, so no link was made.")
	}
	w.waitForVisit(t, "kept", http.StatusFound, w.site+"/kept")
	w.waitForVisit(t, "forged-form", http.StatusNotFound, "")
}

// tokenFromAnotherOrigin calls the API from a page that the node did not serve.
func (s scene) tokenFromAnotherOrigin(t *testing.T) {
	b, other := newTab(t, s.browser), startProxy(t, s.node(0))
	other.answer("GET /", http.StatusOK, "text/html", "<h1>Another app</h1>")
	b.open(strings.Replace(other.URL, "127.0.0.1", "localhost", 1))
	got := evaluate[string](b, fmt.Sprintf(`(async (links, headers, destination) => {
		const create = (slug, options) => fetch(links, {method: "POST", body: JSON.stringify({destination, slug}), ...options});
		await create("foreign-anonymous", {mode: "no-cors"});
		const created = await create("foreign-key", {headers});
		headers["If-Match"] = (await fetch(links + "/foreign-key", {headers})).headers.get("ETag");
		const edited = await fetch(links + "/foreign-key", {method: "PATCH", headers, body: '{"title": "Edited"}'});
		return created.status + " " + (await edited.json()).title;
	})(%q, {Authorization: "Bearer %s", "Content-Type": "application/json"}, %q)`, s.node(0).URL+"/api/v1/links", s.newKey(t, "foreign"), s.site))
	if got != "201 Edited" {
		t.Errorf("a create and an edit with a key gave %q", got)
	}
	s.wantLinks(t, "foreign-anonymous", 0)
}
