package rules_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestAPasswordOpensALink(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	const password, visitor = "grüne Wiese&1", "192.0.2.1"
	n.Create(admin, client.Create{Slug: "pay", Destination: target, Password: password, RedirectStatus: 308, ForwardQuery: true, MaxVisits: 9})
	n.Do(request{Path: client.LinkPath("pay"), Token: admin}).Expect(t, http.StatusOK, `"hasPassword":true`)
	for _, path := range []string{client.LinkPath("pay"), "/api/v1/links"} {
		if body := n.Do(request{Path: path, Token: admin}).Body; strings.Contains(body, "Wiese") || strings.Contains(body, "argon") {
			t.Errorf("%s shows %s", path, body)
		}
	}
	n.Visit("pay").Expect(t, http.StatusUnauthorized, `name="password"`)
	n.Do(request{Path: "/pay?password=x", Method: http.MethodPost}).Expect(t, http.StatusUnauthorized)
	expectCode(t, n.Do(request{Path: "/pay", Header: header{"Accept": "application/json"}}), http.StatusUnauthorized, code.PasswordNeeded)
	n.Do(guess("/pay", "wrong", visitor)).Expect(t, http.StatusUnauthorized, "The password is wrong")
	expectRedirect(t, n.Do(guess("/pay?a=1", password+" ", visitor)), http.StatusSeeOther, target+"?a=1")
	expectLeft(t, n, "pay", 8)

	edit(n, "pay", `{"title":"kept"}`).Expect(t, http.StatusOK, `"hasPassword":true`)
	edit(n, "pay", `{"password":"new"}`).Expect(t, http.StatusOK)
	n.Do(guess("/pay", password, visitor)).Expect(t, http.StatusUnauthorized)
	edit(n, "pay", `{"password":null,"maxVisits":null}`).Expect(t, http.StatusOK, `"hasPassword":false`)
	expectRedirect(t, n.Do(guess("/pay", "a form that was open", visitor)), http.StatusSeeOther, target)
	n.Do(request{Path: "/pay", Method: http.MethodPost}).Expect(t, http.StatusMethodNotAllowed)
}

func TestGuessesAreLimitedForEachLinkAndAddress(t *testing.T) {
	testcluster.Slow(t)
	t.Parallel()
	c := testcluster.Start(t, 3, "--trusted-proxies=127.0.0.1")
	for _, slug := range []string{"a", "b"} {
		c.Nodes[0].Create(admin, client.Create{Slug: slug, Destination: target, Password: "right"})
	}
	for i := range 10 {
		c.Nodes[i%3].Do(guess("/a", "wrong", fmt.Sprint("2001:db8::", i))).Expect(t, http.StatusUnauthorized)
	}
	if got := c.Nodes[1].Do(guess("/a", "right", "2001:db8::99")).Expect(t, http.StatusTooManyRequests, "Too many wrong"); got.Header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	c.Nodes[1].Do(guess("/b", "right", "2001:db8::1")).Expect(t, http.StatusSeeOther)
	c.Nodes[1].Do(guess("/a", "right", "192.0.2.1")).Expect(t, http.StatusSeeOther)
}

func TestOnlyAVisitorUsesUpAOneTimeLink(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	n.Create(admin, client.Create{Slug: "once", Destination: target, MaxVisits: 1})
	n.Do(request{Method: http.MethodHead, Path: "/once", Header: header{"User-Agent": firefox}}).Expect(t, http.StatusOK)
	for _, h := range []header{{"User-Agent": slack}, {"User-Agent": scanner}, {"User-Agent": firefox, "Sec-Purpose": "prefetch"}} {
		n.Do(request{Path: "/once", Header: h}).Expect(t, http.StatusOK, `<form method="post">`)
	}
	expectLeft(t, n, "once", 1)
	expectRedirect(t, n.Do(request{Method: http.MethodPost, Path: "/once", Header: header{"User-Agent": scanner}}), http.StatusSeeOther, target)
	for _, r := range []request{{Path: "/once"}, {Path: "/once", Header: header{"User-Agent": slack}}, {Path: "/once", Method: http.MethodPost}, {Path: client.LinkPath("once")}} {
		expectCode(t, n.Do(r), http.StatusGone, code.LinkExpired)
	}

	edit(n, "once", `{"maxVisits":2,"fallbackUrl":"example.org"}`).Expect(t, http.StatusOK, `"visitsLeft":1`)
	expectRedirect(t, n.Visit("once"), http.StatusFound, target)
	expectRedirect(t, n.Visit("once"), http.StatusFound, "https://example.org")
	n.Do(request{Path: "/api/v1/links", Token: admin}).Expect(t, http.StatusOK, `"visitsLeft":0`)

	// A new link under the slug has a counter of its own.
	must(t, n.Admin().Purge(t.Context(), "once"))
	n.Create(admin, client.Create{Slug: "once", Destination: target, MaxVisits: 1})
	expectLeft(t, n, "once", 1)
}

func TestNoPublicAnswerShowsAConcealedDestination(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	const secret = "concealed"
	for slug, create := range map[string]client.Create{"locked": {Password: "x"}, "limited": {MaxVisits: 5}, "future": {StartsAt: "2999-01-01"}} {
		create.Slug, create.Destination, create.Card = slug, "https://"+secret+".example/", client.Card{Title: "A card"}
		create.Rules = []client.Rule{{If: client.Conditions{System: []string{"linux"}}, Destination: "https://example.com/" + secret}}
		n.Create(admin, create)
		key, err := n.Admin().CreateKey(t.Context(), slug)
		must(t, err)
		requests := []request{
			{Method: http.MethodHead, Path: "/" + slug}, {Path: "/" + slug, Header: header{"User-Agent": slack}},
			{Path: "/" + slug, Header: header{"User-Agent": firefox, "Purpose": "prefetch"}}, {Method: http.MethodPut, Path: "/" + slug},
			{Method: http.MethodPost, Path: "/api/v1/links", Body: "url=example.com&slug=" + slug}, {Method: http.MethodPost, Path: client.LinkPath(slug) + "/try"},
			{Method: http.MethodPost, Path: "/api/v1/batch", Body: `{"import":true,"links":[{"url":"example.com","slug":"` + slug + `"}]}`},
		}
		for _, path := range []string{"/%s+", "/app/preview/%s", "/app/preview?link=%s", "/app/links/%s", "/api?id=%s", "/api/v1/links?q=%s"} {
			requests = append(requests, request{Path: fmt.Sprintf(path, slug), Header: header{"User-Agent": firefox, "Accept": "text/html"}})
		}
		for _, part := range []string{"", "/qr.svg", "/stats", "/visits", "/history"} {
			requests = append(requests, request{Path: client.LinkPath(slug) + part})
		}
		if slug != "limited" {
			requests = append(requests, request{Path: "/" + slug}, guess("/"+slug, "wrong", "192.0.2.1"))
		}
		for _, r := range requests {
			for _, r.Token = range []string{"", key.Token} {
				if got := n.Do(r); strings.Contains(fmt.Sprint(got), secret) || got.Status >= http.StatusInternalServerError {
					t.Errorf("%+v gives %+v", r, got)
				}
			}
		}
	}
	n.Do(request{Path: client.LinkPath("locked")}).Expect(t, http.StatusOK, `"destinationHidden":true`)
	n.Do(request{Path: "/locked", Header: header{"User-Agent": slack}}).Expect(t, http.StatusOK, `content="A card"`)
	expectLeft(t, n, "limited", 5)
}

func TestAPreviewerGetsTheCardAsText(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	const markup = `"></title><script>alert(1)</script>`
	n.Create(admin, client.Create{Slug: "card", Destination: target, RedirectStatus: 301, Card: client.Card{
		Title: markup, Description: "Tom & " + markup, ImageURL: `https://example.com/a.png?b="><script>`,
	}})
	page := n.Do(request{Path: "/card", Header: header{"User-Agent": slack}}).Expect(t, http.StatusOK,
		`property="og:title" content="&#34;&gt;&lt;/title&gt;`, `property="og:description" content="Tom &amp; `, `property="og:image" content="https://example.com/a.png?b=`)
	if strings.Contains(page.Body, "<script") {
		t.Errorf("the card holds markup: %s", page.Body)
	}
	for _, agent := range []string{firefox, "Mozilla/5.0 (compatible; Googlebot/2.1)"} {
		expectRedirect(t, n.Do(request{Path: "/card", Header: header{"User-Agent": agent}}), http.StatusMovedPermanently, target)
	}
}
