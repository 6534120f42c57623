package api_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestSpellingsOfAVisit(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	for _, slug := range []string{"sale", "Sale", "v2.", "v2", "café", "🎉", "a+b(c)"} {
		n.Create(admin, client.Create{Slug: slug, Destination: target + "?" + strconv.Itoa(len(slug)) + strconv.Itoa(int(slug[0]))})
	}
	for path, slug := range map[string]string{
		"/sale/": "sale", "/sale).": "sale", "/SALE": "sale", "/Sale": "Sale", "/Sale,": "Sale", "/sale?utm_source=x": "sale",
		"/v2.": "v2.", "/v2!": "v2", "/cafe%CC%81": "café", "/%F0%9F%8E%89": "🎉", "/a+b(c)": "a+b(c)", "/a%2Bb%28c%29": "a+b(c)",
	} {
		if got, want := n.Do(request{Path: path}).Expect(t, http.StatusFound).Location(), n.Visit(slug).Location(); got != want {
			t.Errorf("%s leads to %s, want %s", path, got, want)
		}
	}
	for _, path := range []string{"/sales", "/sale/x", "/%ff", "/%00", "/" + strings.Repeat("x", 5000), "/api/v2"} {
		n.Do(request{Path: path}).Expect(t, http.StatusNotFound)
	}
	n.Do(request{Method: http.MethodHead, Path: "/sale"}).Expect(t, http.StatusFound)
	if allow := post(n, "/sale", "", "").Expect(t, http.StatusMethodNotAllowed).Header.Get("Allow"); allow != "GET, HEAD" {
		t.Errorf("Allow is %q", allow)
	}
}

func TestRedirectStatusAndCaching(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	for status, want := range map[int]string{302: "no-store", 307: "no-store", 301: "public, max-age=300", 308: "public, max-age=300"} {
		link := n.Create("", client.Create{Destination: target, RedirectStatus: status})
		if got := n.Visit(link.Slug).Expect(t, status).Header.Get("Cache-Control"); got != want {
			t.Errorf("a %d has Cache-Control %q, want %q", status, got, want)
		}
	}
	brief := n.Create("", client.Create{Destination: target, RedirectStatus: 301, ExpiresAt: time.Now().Add(100 * time.Second).Format(time.RFC3339)})
	control := n.Visit(brief.Slug).Header.Get("Cache-Control")
	if age, err := strconv.Atoi(strings.TrimPrefix(control, "public, max-age=")); err != nil || age > 100 {
		t.Errorf("a link with 100 s to live has Cache-Control %q", control)
	}
}

func TestForwardQuery(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	const query = "b=%2B+x&flag&b=2"
	for given, want := range map[string]string{
		"":        "?" + query,
		"?":       "?" + query,
		"?a=1":    "?a=1&" + query,
		"?a=1&":   "?a=1&" + query,
		"#x?y":    "?" + query + "#x?y",
		"?a=?#to": "?a=?&" + query + "#to",
	} {
		link := n.Create("", client.Create{Destination: target + given, ForwardQuery: true})
		if got := n.Do(request{Path: "/" + link.Slug + "?" + query}).Location(); got != target+want {
			t.Errorf("got %s, want %s", got, target+want)
		}
		must(t, n.Leads(link.Slug, target+given))
	}
}

func TestExpiry(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	link := n.Create("", client.Create{Destination: target})
	must(t, n.Leads(link.Slug, target))
	expiry := time.Now().Add(2 * time.Second)
	expires := `"expiresAt":"` + expiry.Format(time.RFC3339Nano) + `"`
	patch(n, link.Slug, link.ManageToken, "{"+expires+"}").Expect(t, http.StatusOK)
	testcluster.Eventually(t, func() error { return n.Answers(link.Slug, http.StatusGone) })
	if time.Now().Before(expiry) {
		t.Error("it expired early")
	}
	n.Do(request{Path: client.LinkPath(link.Slug)}).Expect(t, http.StatusGone, "expired")
	post(n, linksPath, "", "url=example.com&slug="+link.Slug).Expect(t, http.StatusConflict)
	patch(n, link.Slug, link.ManageToken, `{"title":"old",`+expires+"}").Expect(t, http.StatusOK, target)
	patch(n, link.Slug, link.ManageToken, `{"expiresAt":null}`).Expect(t, http.StatusOK, `"expiresAt":null`)
	testcluster.Within(t, beforeRevalidation, func() error { return n.Leads(link.Slug, target) })
}

func TestNodesDown(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	survivor := c.Nodes[0]
	key := newKey(t, survivor, "team")
	survivor.Create(key, client.Create{Slug: "menu", Destination: target})
	survivor.Create("", client.Create{Slug: "spam", Destination: "https://spam.example/"})
	_, err := survivor.Admin().Block(t.Context(), "spam.example")
	must(t, err)

	c.Nodes[2].Stop()
	link := survivor.Create("", client.Create{Destination: target})
	must(t, c.Each(leadsTo(link.Slug, target)))
	must(t, c.Each(answers("unknown", http.StatusNotFound)))

	survivor.Do(request{Path: "/api/v1/cluster", Token: key}).Expect(t, http.StatusForbidden)

	c.Nodes[1].Stop()
	alone := func() {
		t.Helper()
		checks := []func(){
			func() { survivor.Visit("menu").Expect(t, http.StatusFound) },
			func() { survivor.Visit(link.Slug).Expect(t, http.StatusFound) },
			func() { survivor.Visit("spam").Expect(t, http.StatusGone) },
			// Menu may be another link, so it must not be taken for menu.
			func() { survivor.Visit("Menu").Expect(t, http.StatusServiceUnavailable) },
			func() { post(survivor, linksPath, "", "url=example.com").Expect(t, http.StatusServiceUnavailable) },
			func() {
				survivor.Do(request{Path: "/api/v1/cluster", Token: admin}).Expect(t, http.StatusOK, `"alive":false`)
			},
			func() {
				if survivor.Visit("unknown").Expect(t, http.StatusServiceUnavailable).Header.Get("Retry-After") == "" {
					t.Error("a 503 has no Retry-After")
				}
			},
		}
		testcluster.Parallel(len(checks), len(checks), func(i int) { checks[i]() })
	}
	alone()
	survivor.Stop()
	survivor.Start()
	alone()
	// The key may have been revoked while the node was stopped.
	survivor.Do(request{Path: "/api/v1/cluster", Token: key}).Expect(t, http.StatusServiceUnavailable, "whether the token is valid")

	c.Restart()
	must(t, c.Each(leadsTo(link.Slug, target)))
}
