package web_test

import (
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const formType = "application/x-www-form-urlencoded"

func getPage(node *testcluster.Node, path, language string) testcluster.Answer {
	return node.Do(testcluster.Request{Path: path, Header: map[string]string{"Accept": "text/html,*/*;q=0.8", "Accept-Language": language}})
}

func postForm(node *testcluster.Node, form url.Values, extra map[string]string) testcluster.Answer {
	header := map[string]string{"Accept": "text/html", "Content-Type": formType}
	maps.Copy(header, extra)
	return node.Do(testcluster.Request{Method: http.MethodPost, Path: "/", Body: form.Encode(), Header: header})
}

// checkPage checks what every page must have, and that its markup holds each of parts.
func checkPage(answer testcluster.Answer, status int, parts ...string) error {
	policy := answer.Header.Get("Content-Security-Policy")
	switch {
	case answer.Status != status || !strings.HasPrefix(answer.Header.Get("Content-Type"), "text/html"):
		return fmt.Errorf("got %d %s, want a page with status %d: %.200s", answer.Status, answer.Header.Get("Content-Type"), status, answer.Body)
	case !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe"):
		return fmt.Errorf("the policy is %q", policy)
	case answer.Header.Get("Set-Cookie") != "":
		return fmt.Errorf("the page sets the cookie %s", answer.Header.Get("Set-Cookie"))
	}
	// The catalogue in the head has every text, so look below it.
	_, body, _ := strings.Cut(answer.Body, "<main")
	for _, part := range parts {
		if !strings.Contains(body, part) {
			return fmt.Errorf("the page lacks %q:\n%.3000s", part, body)
		}
	}
	return nil
}

func wantPage(t *testing.T, answer testcluster.Answer, status int, parts ...string) {
	t.Helper()
	if err := checkPage(answer, status, parts...); err != nil {
		t.Error(err)
	}
}

func TestEveryPageInEveryLanguage(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	node.Create("", client.Create{Destination: "https://example.com/", Slug: "here"})
	for path, status := range map[string]int{
		"/": 200, "/app/links": 200, "/app/links/here": 200, "/app/top": 200, "/app/cluster": 200, "/app/docs": 200,
		"/app/preview": 200, "/app/preview/here": 200, "/app/nothing": 404, "/nothing": 404,
	} {
		for _, language := range []string{"en", "de"} {
			answer := getPage(node, path, language)
			wantPage(t, answer, status)
			if !strings.Contains(answer.Body, `<html lang="`+language+`"`) {
				t.Errorf("%s is not in %s", path, language)
			}
		}
	}
}

func TestDeadLinks(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	const secret = "https://example.com/private"
	node.Create("", client.Create{Destination: secret, Slug: "expired", ExpiresAt: time.Now().Add(2 * time.Second).Format(time.RFC3339Nano)})
	node.Create("", client.Create{Destination: "https://spam.example/private", Slug: "blocked"})
	node.Create("", client.Create{Destination: secret, Slug: "deleted"})
	node.Do(testcluster.Request{Method: http.MethodDelete, Path: client.LinkPath("deleted"), Token: testcluster.AdminToken})
	node.Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/blocklist", Token: testcluster.AdminToken, Body: `{"hosts":["spam.example"]}`})

	for _, c := range []struct {
		slug, heading string
		status        int
	}{
		{"unknown", "There is no such link", 404}, {"deleted", "was deleted", 410}, {"blocked", "was blocked", 410}, {"expired", "has expired", 410},
	} {
		testcluster.Eventually(t, func() error { return checkPage(getPage(node, "/"+c.slug, "en"), c.status, c.heading) })
		preview := getPage(node, "/app/preview/"+c.slug, "en")
		wantPage(t, preview, c.status, c.heading)
		if strings.Contains(preview.Body, "/private") {
			t.Errorf("the preview of %s gives its destination away", c.slug)
		}
		if got := node.Visit(c.slug).Header.Get("Content-Type"); got != "application/problem+json" {
			t.Errorf("a program that visits %s gets %s", c.slug, got)
		}
	}
}

func TestNodeWithoutItsClusterSaysSo(t *testing.T) {
	cluster := testcluster.Start(t, 3)
	cluster.Nodes[1].Stop()
	cluster.Nodes[2].Stop()
	answer := getPage(cluster.Nodes[0], "/unknown", "en")
	wantPage(t, answer, 503, "cannot be looked up right now")
	if answer.Header.Get("Retry-After") == "" {
		t.Error("the page has no Retry-After")
	}
}

func TestPreview(t *testing.T) {
	node := testcluster.Start(t, 1, "--allow-scheme=tel").Nodes[0]
	link := node.Create("", client.Create{Destination: "http://bücher.example/a?b=1&c=2", Slug: "größe"})
	node.Create("", client.Create{Destination: "tel:12345", Slug: "call"})

	for _, typed := range []string{"größe", " größe. ", link.ShortURL, link.ShortURL + "/?src=mail#top", strings.TrimPrefix(link.ShortURL, "http://")} {
		wantPage(t, getPage(node, "/app/preview?link="+url.QueryEscape(typed), "en"), 200,
			`id="host">xn--bcher-kva.example<`, `href="`+html.EscapeString(link.Destination)+`"`, "not encrypted")
	}
	wantPage(t, getPage(node, "/app/preview/call", "en"), 200, `href="tel:12345"`)
	wantPage(t, getPage(node, "/app/preview?link=https://other.example/call", "en"), 404, "not from here")
}

func TestFormWithoutJavaScript(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	form := url.Values{"destination": {"example.com/a?b=1&c"}, "slug": {"sale"}, "expiresAt": {"2999-01-31T09:30"}, "title": {`"><b>`}, "tags": {"News, spring"}}
	answer := postForm(node, form, nil)
	wantPage(t, answer, 201, node.URL+"/sale", "/api/v1/links/sale/qr.svg")

	var link client.Link
	node.Do(testcluster.Request{Path: client.LinkPath("sale"), Token: regexp.MustCompile(`srm_\w+`).FindString(answer.Body)}).Decode(t, &link)
	got := fmt.Sprint(link.Destination, " ", link.ExpiresAt, " ", link.Title, " ", link.Tags)
	if want := `https://example.com/a?b=1&c 2999-01-31 09:30:00 +0000 UTC "><b> [news spring]`; got != want {
		t.Errorf("with the page's token the link is %s, want %s", got, want)
	}

	wantPage(t, postForm(node, form, nil), 409, `<details open>`, `data-error="slug" role="alert">That slug is taken`, `value="&#34;&gt;&lt;b&gt;"`)
	for _, c := range []struct{ field, value, want string }{
		{"destination", "javascript:1", "The scheme “javascript” is not allowed."},
		{"slug", "a:b", "The slug cannot hold “:”."},
		{"expiresAt", "2001-01-01T00:00", "That time has passed."},
		{"title", strings.Repeat("x", 513), "The title has 513 characters, and the limit is 512."},
		{"tags", strings.Repeat("x", 65), "A tag has 65 characters, and the limit is 64."},
	} {
		refused := url.Values{"destination": {"example.com"}}
		refused.Set(c.field, c.value)
		wantPage(t, postForm(node, refused, nil), 400, `data-error="`+c.field+`" role="alert">`+c.want)
	}
}

func TestFormComesBackWhenItsSenderMayNotCreate(t *testing.T) {
	form, visitor := url.Values{"destination": {"example.com/typed"}}, map[string]string{"X-Forwarded-For": "192.0.2.7"}
	limited := testcluster.Start(t, 1, "--rate-limit=1", "--trusted-proxies=127.0.0.1").Nodes[0]
	wantPage(t, postForm(limited, form, visitor), 201)
	answer := postForm(limited, form, visitor)
	wantPage(t, answer, 429, `role="alert">Too many links`, `value="example.com/typed"`)
	if answer.Header.Get("Retry-After") == "" {
		t.Error("the page has no Retry-After")
	}

	closed := testcluster.Start(t, 1, "--anonymous=false").Nodes[0]
	wantPage(t, postForm(closed, form, nil), 401, `role="alert">Sign in`, `value="example.com/typed"`)
}

func TestAnotherSiteCannotCreateLinks(t *testing.T) {
	node := testcluster.Start(t, 1, "--base-url=https://s.example.com").Nodes[0]
	form := url.Values{"destination": {"example.com/planted"}}
	for _, c := range []struct {
		site, origin, token string
		status              int
	}{
		{"same-origin", "https://proxied.example", "", 201},
		{"none", "chrome-extension://id", "", 201},
		{"", "moz-extension://id", "", 201},
		{"", node.URL, "", 201},
		{"", "https://s.example.com", "", 201},
		{"cross-site", "https://other.example", testcluster.AdminToken, 201},
		{"cross-site", "https://other.example", "", 403},
		{"same-site", "https://www.example.com", "", 403},
		{"", "http://other.example", "", 403},
		{"", "null", "", 403},
	} {
		header := map[string]string{"Sec-Fetch-Site": c.site, "Origin": c.origin, "Accept": "text/html", "Content-Type": formType}
		for _, path := range []string{"/", "/api/v1/links"} {
			answer := node.Do(testcluster.Request{Method: http.MethodPost, Path: path, Token: c.token, Body: form.Encode(), Header: header})
			if answer.Status != c.status || strings.Contains(answer.Body, "planted") != (c.status == 201) {
				t.Errorf("%+v at %s: %d %.200s", c, path, answer.Status, answer.Body)
			}
		}
	}
}

func TestAssetsAreKeptOnlyUnderTheirOwnVersion(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	script := regexp.MustCompile(`/assets/\w+/js/home-page.js`).FindString(getPage(node, "/", "en").Body)
	for path, want := range map[string]string{script: "public, max-age=31536000, immutable", "/assets/older/js/home-page.js": "no-store"} {
		answer := node.Do(testcluster.Request{Path: path})
		if answer.Status != 200 || answer.Header.Get("Cache-Control") != want || !strings.Contains(answer.Header.Get("Content-Type"), "javascript") {
			t.Errorf("%s: %d %v", path, answer.Status, answer.Header)
		}
	}
	if answer := node.Do(testcluster.Request{Path: "/assets/any/js/missing.js"}); answer.Status != 404 {
		t.Errorf("a missing asset has status %d", answer.Status)
	}
}
