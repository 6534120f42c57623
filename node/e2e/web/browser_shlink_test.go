package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// serveShlinksComponent serves the page that .ci/run builds, from an origin of its own.
func serveShlinksComponent(t *testing.T, baseURL, key string) string {
	const built = "../../../.ci/shlink.d/dist"
	if _, err := os.Stat(built); err != nil {
		testcluster.Missing(t, "Shlink's web component (in .ci/shlink.d: npm ci && npx vite build)")
	}
	mux := http.NewServeMux()
	mux.Handle("/assets/", http.FileServer(http.Dir(built)))
	mux.HandleFunc("/server.js", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "window.SERVER = {baseUrl: %q, apiKey: %q}", baseURL, key)
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, filepath.Join(built, "index.html")) })
	page := httptest.NewServer(mux)
	t.Cleanup(page.Close)
	return page.URL
}

func (w world) shlinksComponent(t *testing.T) {
	const iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
	key := w.newKey(t, "shlink")
	page, b := serveShlinksComponent(t, w.node(0).URL, key), newTab(t, w.browser)
	shows := func(texts ...string) {
		t.Helper()
		for _, text := range texts {
			b.waitFor(fmt.Sprintf("document.body.textContent.includes(%q) || document.body.innerText", text), "true")
		}
	}
	// Its buttons have no ids.
	press := func(label string) {
		t.Helper()
		b.waitFor(fmt.Sprintf(`(e => e ? (e.id = %q, true) : false)(%s.find(e => e.textContent.trim() === %q))`, strings.ReplaceAll(label, " ", "-"), visible("button"), label), "true")
		b.click("#" + strings.ReplaceAll(label, " ", "-"))
	}
	picture := func(name string) {
		if directory := os.Getenv("SCREENSHOTS"); directory != "" {
			if err := os.WriteFile(filepath.Join(directory, "shlink-"+name+".png"), run(b, "screenshot", chromedp.FullScreenshot(100)), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	for i := range 12 {
		w.node(1).Create(key, client.Create{Slug: fmt.Sprintf("shlink-%02d", i), Destination: w.site, Tags: []string{"older"}})
	}

	b.open(page + "/create-short-url")
	b.fill(`[placeholder="URL to be shortened"]`, w.site+"/first")
	b.fill(`[placeholder="Custom slug"]`, "shlink-00")
	press("Save")
	shows("is taken")
	b.fill(`[placeholder="Custom slug"]`, "shlink made")
	press("Save")
	shows("Great!", w.node(0).URL+"/shlink-made")

	b.open(page + "/short-code/shlink-made/edit")
	b.waitFor(`document.querySelector('[placeholder="URL to be shortened"]')?.value`, w.site+"/first")
	b.fill(`[placeholder="URL to be shortened"]`, w.site+"/second")
	b.fill(`[placeholder="Title"]`, "Spring sale")
	press("Save")
	shows("properly edited")
	if l := w.read(t, "shlink-made"); l.Title != "Spring sale" || l.Destination != w.site+"/second" {
		t.Errorf("the edit left %+v", l)
	}

	b.open(page + "/short-code/shlink-made/redirect-rules")
	shows("no dynamic redirect rules")
	press("Add rule")
	// The dialog slides in, and closes only at the end of a transition back. One that is confirmed before it has faded in never does.
	b.waitFor(`(form => form && getComputedStyle(form).opacity === "1" && form.getAnimations().length === 0)(document.querySelector("dialog[open] form"))`, "true")
	b.fill(`[placeholder="https://www.example.com"]`, w.site+"/ios")
	b.click(`[aria-label="Add condition"]`)
	b.waitFor(`(option => option ? (option.selected = true, option.parentNode.dispatchEvent(new Event("change", {bubbles: true}))) : false)(document.querySelector("option[value=ios]"))`, "true")
	b.waitFor(`document.querySelector("dialog[open] form").checkValidity()`, "true")
	press("Confirm")
	b.count("dialog[open]", 0)
	press("Save rules")
	shows("properly saved", "Device is ios")
	picture("rules")

	for i, agent := range []string{iPhone, iPhone, userAgent, userAgent, userAgent} {
		got := w.node(i % 3).Do(testcluster.Request{Path: "/shlink-made", Header: map[string]string{"User-Agent": agent, "Referer": "https://news.example/"}})
		if want := map[string]string{iPhone: "/ios", userAgent: "/second"}[agent]; got.Location() != w.site+want {
			t.Errorf("visit %d led to %q, want %s", i, got.Location(), want)
		}
	}
	testcluster.Eventually(t, func() error {
		stats, err := w.node(0).Admin().Stats(t.Context(), "shlink-made", client.StatsQuery{})
		if err == nil && stats.TotalClicks != 5 {
			err = fmt.Errorf("the link has %d clicks", stats.TotalClicks)
		}
		return err
	})
	b.open(page + "/short-code/shlink-made/visits")
	b.waitVisible(".recharts-line-curve")
	shows("Visits: 5")
	picture("visits")
	b.click(`a[href*="by-context"]`)
	b.count(".recharts-pie-sector", 4)
	shows("iOS", "Linux", "Safari", "Chrome", "news.example")
	picture("context")

	b.open(page + "/list-short-urls/1")
	shows("Spring sale", "shlink-03")
	b.count("tbody tr", 10)
	picture("list")
	b.click(`a[href^="/list-short-urls/2"]`)
	shows("shlink-00")
	b.count("tbody tr", 3)

	b.open(page + "/manage-tags")
	b.waitFor(`[...document.querySelectorAll("tbody td")].slice(0, 3).map(e => e.textContent.trim())`, "older,12,0")
}
