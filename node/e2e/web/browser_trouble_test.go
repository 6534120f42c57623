package web_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
)

const (
	createCall = "POST /api/v1/links"
	slowNotice = "The server is slow to answer. Still waiting…"
)

// scene is what the tests of one node share. Each test reaches the node through a proxy of its own.
type scene struct{ world }

func TestInChromiumWhenThingsGoWrong(t *testing.T) {
	t.Parallel()
	s := scene{world{startBrowser(t), testcluster.Start(t, 1, "--trusted-proxies=127.0.0.1", "--rate-limit=1000"), "https://example.com"}}

	// These use the admin's view of all links, or read the clipboard, so each runs alone.
	t.Run("focus", s.focusStopsNoRefresh)
	t.Run("API examples", s.apiExamples)
	t.Run("HTTPS proxy", s.behindHTTPSProxy)
	t.Run("HTTPS node", s.onHTTPSNode)

	for name, test := range map[string]func(*testing.T){
		"revoked key":               s.revokedKey,
		"slow saves":                s.slowSaves,
		"slow deletes":              s.slowDeletes,
		"slow create":               s.slowCreate,
		"cancelled sign-in":         s.cancelledSignIn,
		"lost answers":              s.lostAnswers,
		"anonymous list":            s.anonymousList,
		"two editors":               s.twoEditors,
		"messages":                  s.messages,
		"phone":                     s.phone,
		"Back":                      s.back,
		"new tab":                   s.newTabIsSignedIn,
		"reload without JavaScript": s.reloadWithoutJavaScript,
		"bookmarklet":               s.bookmarklet,
		"cluster findings":          s.clusterFindings,
		"unknown path":              s.unknownPath,
		"token from another origin": s.tokenFromAnotherOrigin,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (s scene) asAdmin(t *testing.T, method, path, body string) testcluster.Answer {
	t.Helper()
	answer := s.node(0).Do(testcluster.Request{Method: method, Path: path, Token: testcluster.AdminToken, Body: body})
	if answer.Status/100 != 2 {
		t.Fatalf("%s %s: %d %s", method, path, answer.Status, answer.Body)
	}
	return answer
}

func (s scene) stored(t *testing.T, slug string) (link client.Link) {
	s.asAdmin(t, http.MethodGet, client.LinkPath(slug), "").Decode(t, &link)
	return link
}

func (s scene) wantLinks(t *testing.T, search string, want int) {
	t.Helper()
	var page client.LinkPage
	if s.asAdmin(t, http.MethodGet, "/api/v1/links?q="+search, "").Decode(t, &page); len(page.Links) != want {
		t.Errorf("%d links match %s, want %d", len(page.Links), search, want)
	}
}

// listOf signs in with a new key that owns links with these slugs, and shows their list.
func (s scene) listOf(t *testing.T, slugs ...string) (*tab, *proxy) {
	token := s.newKey(t, slugs[0])
	for _, slug := range slugs {
		s.node(0).Create(token, client.Create{Destination: s.site, Slug: slug})
	}
	b, front := newTab(t, s.browser), startProxy(t, s.node(0))
	b.open(front.URL + "/app/links")
	b.signIn(token)
	b.count(".row", min(len(slugs), 25))
	return b, front
}

func (s scene) homePage(t *testing.T) (*tab, *proxy) {
	b, front := newTab(t, s.browser), startProxy(t, s.node(0))
	b.open(front.URL)
	return b, front
}

func (b *tab) act(slug, action string) {
	b.t.Helper()
	b.click(fmt.Sprintf(`[data-slug=%q] [data-action=%q]`, slug, action))
}

func (b *tab) holds(selector, value string) {
	b.t.Helper()
	b.waitFor(fmt.Sprintf("document.querySelector(%q).value", selector), value)
}

// shorten sends the home page's form.
func (b *tab) shorten(destination, slug string) {
	b.t.Helper()
	b.fill("#create-destination", destination)
	if slug != "" {
		evaluate[bool](b, `document.querySelector("#create details").open = true`)
		b.fill("#create-slug", slug)
	}
	b.press(kb.Enter)
}

func (s scene) revokedKey(t *testing.T) {
	b, _ := s.listOf(t, "revoked")
	b.fill(`[name="q"]`, "revoked")
	b.waitFor("location.search", "?q=revoked")
	b.act("revoked", "edit")
	b.fill("#edit-title", "Typed with care")
	s.asAdmin(t, http.MethodDelete, "/api/v1/keys/revoked", "")
	b.press(kb.Enter)
	b.waitVisible("#edit-dialog .error [data-sign-in]")
	b.see("#alerts p", "You were signed out, because your token was revoked or replaced. What you typed is still here.")
	b.see(".state h2", "You were signed out")
	b.checkLayout("revoked")

	var key client.Key
	s.asAdmin(t, http.MethodPost, "/api/v1/keys/revoked/rotate", "").Decode(t, &key)
	b.click("#edit-dialog [data-sign-in]")
	b.fill("#sign-in-token", key.Token)
	b.press(kb.Enter)
	b.count("#alerts p, #edit-dialog .error", 0)
	b.count(".row", 1)
	b.holds("#edit-title", "Typed with care")
	b.click(`#edit-dialog [type="submit"]`)
	b.see(".row-title", "Typed with care")

	s.asAdmin(t, http.MethodDelete, "/api/v1/keys/revoked", "")
	b.fill(`[name="q"]`, "care")
	b.see(".state h2", "You were signed out")
	b.checkLayout("revoked-list")
}

func (s scene) slowSaves(t *testing.T) {
	b, front := s.listOf(t, "save-a", "save-b")
	release := front.hold("PATCH /api/v1/links/save-a")
	b.act("save-a", "edit")
	b.fill("#edit-title", "First")
	b.press(kb.Enter + kb.Escape)
	b.see("#toast", "Still saving /save-a. That can no longer be cancelled.")
	b.act("save-b", "edit")
	b.fill("#edit-title", "Second")
	release()
	b.see("#toast", "Saved /save-a")
	b.holds("dialog[open] #edit-title", "Second")
	b.press(kb.Enter)
	b.see(".row-title", "Second", "First")

	// A save that fails after its dialog was closed is reported, and its text is kept.
	release = front.hold("PATCH /api/v1/links/save-a")
	b.act("save-a", "edit")
	b.fill("#edit-destination", "ftp://example.com/")
	b.press(kb.Enter + kb.Escape)
	b.act("save-b", "edit")
	b.fill("#edit-title", "Third")
	b.press(kb.Enter)
	b.see(".row-title", "Third", "First")
	release()
	b.see("#alerts p", "Saving /save-a failed. The scheme “ftp” is not allowed. Start the address with https:// or http://.")
	b.click("#alerts .button")
	b.holds("dialog[open] #edit-destination", "ftp://example.com/")
}

func (s scene) slowDeletes(t *testing.T) {
	b, front := s.listOf(t, "drop-a", "drop-b", "drop-c")
	release := front.hold("DELETE /api/v1/links/drop-a")
	b.act("drop-a", "delete")
	b.click("#delete-dialog .danger")
	b.see("#delete-dialog [data-close]:disabled", "Cancel")
	b.see("[data-waiting]", slowNotice)
	b.see("#delete-dialog [data-close]:enabled", "Close")
	b.checkLayout("slow-delete")
	b.click("#delete-dialog [data-close]")
	b.see("#toast", "Still deleting /drop-a. That can no longer be cancelled.")

	b.act("drop-b", "delete")
	b.click("#delete-dialog .danger")
	b.see("#toast", "Deleted /drop-b")
	b.act("drop-c", "delete")
	release()
	b.count(".row", 1)
	b.see("dialog[open] h2", "Delete /drop-c?")
	b.count("[data-waiting]", 0)
	s.wantLinks(t, "drop-", 1)
}

func (s scene) slowCreate(t *testing.T) {
	b, front := s.homePage(t)
	release := front.hold(createCall)
	b.shorten(s.site+"/typed-1", "")
	b.fill("#create-destination", s.site+"/typed-2")
	b.see("#waiting", slowNotice)
	b.checkLayout("slow-create")
	release()
	b.see("#result-destination", s.site+"/typed-1")
	b.waitFor("document.activeElement.value", s.site+"/typed-2")

	// A second address that is also sent is queued behind the first.
	release = front.hold(createCall)
	b.press(kb.Enter)
	b.count("#result", 0)
	b.shorten(s.site+"/typed-3", "")
	release()
	b.see("#recent .row-destination", "example.com/typed-3", "example.com/typed-2", "example.com/typed-1")

	b.shorten("ftp://example.com/", "")
	b.waitVisible("#create-destination-error")
	b.count("#result", 0)
}

func (s scene) cancelledSignIn(t *testing.T) {
	b, front := s.homePage(t)
	release := front.hold("GET /api/v1/cluster")
	b.click("#sign-in")
	b.fill("#sign-in-token", testcluster.AdminToken)
	b.press(kb.Enter)
	b.click("#sign-in-dialog [data-close]")
	release()
	b.waitFor(`document.querySelector("#token-form").ariaBusy`, "null")
	b.count("#sign-out", 0)
}

func (s scene) lostAnswers(t *testing.T) {
	b, front := s.homePage(t)
	lose := func(destination, slug string) {
		t.Helper()
		defer front.loseAnswers(createCall)()
		b.shorten(destination, slug)
		b.see("#create .error", "The service cannot be reached right now. Send the form again: you will not get the link twice.")
	}
	lose(s.site+"/lost-generated", "")
	b.press(kb.Enter)
	b.see("#result-destination", s.site+"/lost-generated")
	s.wantLinks(t, "lost-generated", 1)

	// The slug is its maker's even after a reload, and with a corrected address.
	lose(s.site+"/lost-mistyped", "lost")
	run(b, "reload", chromedp.Reload())
	b.shorten(s.site+"/lost-custom", "lost")
	b.see("#result-destination", s.site+"/lost-custom")

	b.act("lost", "edit")
	b.fill("#edit-title", "Mine after all")
	mend := front.loseAnswers("PATCH")
	b.press(kb.Enter)
	b.see("#edit-dialog .error", "The service cannot be reached right now. Your change may have been made all the same. It is safe to try again.")
	mend()
	b.press(kb.Enter)
	b.see("#toast", "Saved /lost")
	if got := s.stored(t, "lost"); got.Title != "Mine after all" || got.Destination != s.site+"/lost-custom" {
		t.Errorf("the link is %+v", got)
	}

	// Only the owner of lost may have this slug.
	b.shorten(s.site+"/lost-alike", "Lost")
	b.see("#result-destination", s.site+"/lost-alike")
}

func (s scene) anonymousList(t *testing.T) {
	b, front := s.homePage(t)
	for i, slug := range []string{"moved", "removed", "barred"} {
		b.shorten("https://"+slug+".example/", slug)
		b.count("#recent .row", i+1)
	}
	s.asAdmin(t, http.MethodPatch, client.LinkPath("moved"), `{"destination": "https://elsewhere.example/", "title": "Women’s Crème in İstanbul"}`)
	s.asAdmin(t, http.MethodDelete, client.LinkPath("removed"), "")
	s.asAdmin(t, http.MethodPost, "/api/v1/blocklist", `{"hosts": ["barred.example"]}`)

	b.open(front.URL + "/app/links?q=women's+creme+istanbul")
	b.see(".row-destination", "elsewhere.example/")
	b.fill(`[name="q"]`, front.URL+"/barred")
	b.see(".row-destination", "barred.example/")
	for _, path := range []string{"/", "/app/links"} {
		b.open(front.URL + path)
		b.see(".row-destination, .row .badge", "barred.example/", "Blocked", "elsewhere.example/")
	}
	b.checkLayout("links-blocked")
	b.open(front.URL + "/app/links/barred")
	b.see(".link-head .badge", "Blocked")
	b.checkLayout("link-blocked")

	// A proxy's 410 is not the node's, and must not cost the manage token.
	mend := front.answer("GET /api/v1/links/moved", http.StatusGone, "text/html", "<h1>Gone</h1>")
	b.open(front.URL + "/app/links")
	b.see(".row .badge", "Blocked", "May be out of date: the server could not be asked")
	mend()
	b.act("moved", "edit")
	b.see("dialog[open] h2", "Edit /moved")
}

func (s scene) twoEditors(t *testing.T) {
	b, _ := s.listOf(t, "shared")
	s.asAdmin(t, http.MethodPatch, client.LinkPath("shared"), `{"tags": ["kept", "stale"]}`)
	b.act("shared", "edit")
	b.fill("#edit-title", "Mine")
	b.fill("#edit-tags", "kept, mine")
	s.asAdmin(t, http.MethodPatch, client.LinkPath("shared"),
		`{"destination": "https://example.com/theirs", "title": "Theirs", "tags": ["kept", "stale", "theirs"]}`)
	b.press(kb.Enter)
	b.see(".theirs", "Saved meanwhile: https://example.com/theirs", "Saved meanwhile: Theirs", "Saved meanwhile: kept, stale, theirs")
	b.checkLayout("conflict")
	b.click(`#edit-dialog [type="submit"]`)
	b.see("#toast", "Saved /shared")
	if got := s.stored(t, "shared"); fmt.Sprint(got.Destination, " ", got.Title, got.Tags) != "https://example.com/theirs Mine[kept theirs mine]" {
		t.Errorf("the link is %+v", got)
	}
}

func (s scene) messages(t *testing.T) {
	b, front := s.listOf(t, "worded")
	b.act("worded", "edit")
	b.click(`#edit-dialog [type="submit"]`)
	b.see("#toast", "Nothing to save in /worded")

	const unreachable, stranger = "The service cannot be reached right now.", "A proxy or a login page answered in place of the service. Check your network, or reload the page."
	for i, c := range []struct {
		status                  int
		contentType, body, want string
	}{
		{502, "text/html", "<h1>Bad Gateway</h1>", unreachable},
		{200, "text/html", "<h1>Hotel Wi-Fi</h1>", stranger},
		{503, "application/json", "upstream connect error", unreachable},
		{401, "application/json", `{"message": "Unauthorized"}`, stranger},
		{200, "application/json", `{}`, "The server’s answer could not be understood. Reload the page."},
		{503, problem.ContentType, `{"detail": "as the first release sends it"}`, "Part of the service is out of reach. Try again in a moment."},
		{503, problem.ContentType, `{"code": "node_busy"}`, "The service is overloaded. Try again in a moment."},
	} {
		front.answer("GET /api/v1/links", c.status, c.contentType, c.body)
		b.fill(`[name="q"]`, fmt.Sprint(i))
		b.see(".state p", c.want)
		b.count("#sign-out", 1)
	}

	b.speak("de")
	b.open(front.URL)
	for destination, want := range map[string]string{
		"ftp://example.com/":       "Das Schema „ftp“ ist nicht erlaubt. Beginne die Adresse mit https:// oder http://.",
		"https://a:b@example.com/": "Die Adresse darf keinen Benutzernamen und kein Passwort vor einem @ enthalten.",
		front.URL + "/worded":      "Das ist schon ein Kurzlink dieses Dienstes. Gib die Adresse ein, zu der er führt.",
	} {
		b.shorten(destination, "")
		b.see("#create .error", want)
	}
}
