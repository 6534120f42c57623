package api_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestLinkRedirectsFromEveryNodeAtOnce(t *testing.T) {
	for _, size := range []int{1, 3, 5} {
		t.Run(fmt.Sprint(size, " nodes"), func(t *testing.T) {
			t.Parallel()
			c := testcluster.Start(t, size)
			testcluster.Parallel(120, 8, func(i int) {
				create := client.Create{Destination: fmt.Sprint("https://example.org/a%2Fb//", i, "?z=1&a=%2520#top")}
				if i%4 == 0 {
					// A visit before the create must leave no memory of the miss.
					create.Slug = fmt.Sprint("custom", i)
					if err := c.Each(answers(create.Slug, http.StatusNotFound)); err != nil {
						t.Error(err)
					}
				}
				link, err := c.Nodes[i%size].Client("").Create(t.Context(), create)
				if err == nil {
					err = c.Each(leadsTo(link.Slug, create.Destination))
				}
				if err != nil {
					t.Error(err)
				}
			})
		})
	}
}

// race sends one body from twelve callers at once, and counts the statuses and the slugs.
func race(t *testing.T, c *testcluster.Cluster, body func(caller int) string) (statuses map[int]int, links map[string]string) {
	statuses, links = map[int]int{}, map[string]string{}
	var mu sync.Mutex
	testcluster.Parallel(12, 12, func(i int) {
		a := post(c.Nodes[i%len(c.Nodes)], linksPath, "", body(i))
		mu.Lock()
		defer mu.Unlock()
		if statuses[a.Status]++; a.Status/100 == 2 {
			link := linkIn(t, a)
			links[link.Slug] = link.Destination
		}
	})
	return statuses, links
}

func TestRaces(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	const rounds = 15
	for round := range rounds {
		slug := fmt.Sprint("prize", round)
		statuses, won := race(t, c, func(i int) string { return fmt.Sprintf(`{"destination":"https://example.com/%d","slug":%q}`, i, slug) })
		if !maps.Equal(statuses, map[int]int{201: 1, 409: 11}) {
			t.Fatalf("racing for one slug gave %v", statuses)
		}
		must(t, c.Each(leadsTo(slug, won[slug])))

		statuses, found := race(t, c, func(int) string { return fmt.Sprintf(`{"destination":"https://example.com/%s","reuse":true}`, slug) })
		if !maps.Equal(statuses, map[int]int{201: 1, 200: 11}) || len(found) != 1 {
			t.Fatalf("racing find-or-creates gave %v and %v", statuses, found)
		}
	}
	if left := listAll(t, c, admin, "limit=1000"); len(left) != 2*rounds {
		t.Errorf("the races left %d links, want %d", len(left), 2*rounds)
	}
}

func TestCreateBodies(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	const form, multipart = "application/x-www-form-urlencoded", "multipart/form-data; boundary=B"
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", `{"destination":"https://example.com/?a=b&c=d"}`, "https://example.com/?a=b&c=d"},
		{form, ` {"destination":"https://example.com/?a=b+c"}`, "https://example.com/?a=b+c"},
		{"text/plain", "\ufeff" + `{"url":"example.com/x","expiresAt":null,"tags":null}` + "\r\n", "https://example.com/x"},
		{form, "destination=https://example.com/a;b?c=d", "https://example.com/a;b?c=d"},
		{form, "url=" + url.QueryEscape("https://example.com/?a=1&b=%20") + "&reuse=on&tags=a,b&redirectStatus=&slug=", "https://example.com/?a=1&b=%20"},
		{multipart, "--B\r\nContent-Disposition: form-data; name=\"url\"\r\n\r\nhttps://example.com/m\r\n--B--\r\n", "https://example.com/m"},
		{"", `{"destination":" https://münchen.example/straße 1\n"}`, "https://xn--mnchen-3ya.example/stra%C3%9Fe%201"},
		{"", `{"destination":"https://example.com/` + strings.Repeat("x", 31_900) + `"}`, "https://example.com/" + strings.Repeat("x", 31_900)},
	} {
		a := n.Do(request{Method: http.MethodPost, Path: linksPath, Body: c.body, Header: map[string]string{"Content-Type": c.contentType}})
		if err := n.Leads(linkIn(t, a.Expect(t, http.StatusCreated)).Slug, c.want); err != nil {
			t.Error(err)
		}
	}

	plain := n.Do(request{Method: http.MethodPost, Path: linksPath, Body: "url=example.com&slug=été", Header: map[string]string{"Accept": "text/plain"}})
	if want := n.URL + "/%C3%A9t%C3%A9\n"; plain.Body != want {
		t.Errorf("got %q, want %q", plain.Body, want)
	}
}

func TestAnExpiryMayBeANumberOrNever(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	const moment = `"expiresAt":"2090-01-01T00:00:00Z"`
	for given, want := range map[string]string{
		`3786912000`: moment, `3786912000000`: moment, `"3786912000"`: moment, `"never"`: `"expiresAt":null`, `" Never"`: `"expiresAt":null`,
	} {
		for _, name := range []string{"expiresAt", "expireAt"} {
			post(n, linksPath, admin, fmt.Sprintf(`{"url":%q,%q:%s}`, target, name, given)).Expect(t, http.StatusCreated, want)
		}
		link := n.Create(admin, client.Create{Destination: target, ExpiresAt: "2080-01-01"})
		patch(n, link.Slug, admin, `{"expiresAt":`+given+`}`).Expect(t, http.StatusOK, want)
	}
	link := n.Create(admin, client.Create{Destination: target})
	for _, given := range []string{`0`, `-1`, `3600`, `3786912000.5`, `true`, `[3786912000]`} {
		post(n, linksPath, admin, fmt.Sprintf(`{"url":%q,"expiresAt":%s}`, target, given)).Expect(t, http.StatusBadRequest, "expiresAt")
		patch(n, link.Slug, admin, `{"expiresAt":`+given+`}`).Expect(t, http.StatusBadRequest, "expiresAt")
	}
}

func TestBadCreatesNameTheirCause(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	with := func(field string) string { return `{"destination":"` + target + `",` + field + `}` }
	for body, cause := range map[string]string{
		``:                                     "empty",
		`{}`:                                   "destination",
		`null`:                                 "destination",
		`[]`:                                   "an object",
		`{"destination":`:                      "not valid JSON",
		`{'destination':'x'}`:                  "not valid JSON",
		with(`"title":"x"`) + `{}`:             "goes on",
		"{\"destination\":\"a.example/\xff\"}": "UTF-8",
		`{"destination":5}`:                    "destination has a JSON number",
		`{"destination":"javascript:x()"}`:     "javascript",
		`{"destination":"` + n.URL + `/a"}`:    "a short link of this service",
		with(`"expires":"2090-01-01"`):         `\"expires\"`,
		with(`"expiresAt":"2001-01-01"`):       "in the past",
		with(`"expiresAt":"0001-01-01T00:00:00Z"`): "",
		with(`"expiresAt":"soon"`):                 "expiresAt",
		with(`"slug":"a:b"`):                       "slug",
		with(`"slug":"readyz"`):                    "reserved",
		with(`"redirectStatus":200`):               "redirectStatus",
		with(`"tags":"a"`):                         "an array",
		with(`"url":"https://example.org"`):        "differ",
		"url=https://example.com/?a=1&b=2":         "--data-urlencode",
		"url=https://example.com/100%":             "--data-urlencode",
		"url=example.com&reuse=perhaps":            "reuse",
		"url=example.com&url=example.org":          "twice",
	} {
		a := post(n, linksPath, "", body).Expect(t, http.StatusBadRequest, cause)
		if got := a.Header.Get("Content-Type"); got != "application/problem+json" {
			t.Errorf("%s: the answer is %s", body, got)
		}
	}
	n.Do(request{Path: linksPath, Token: admin}).Expect(t, http.StatusOK, `"links":[]`)
}

func TestSlugAndURLFlags(t *testing.T) {
	t.Parallel()
	n := oneNode(t, "--alphabet=base57", "--slug-length=4", "--base-url=go.example/s/", "--allow-scheme=mailto")
	for range 50 {
		link := n.Create("", client.Create{Destination: "mailto:a@example.com"})
		if !regexp.MustCompile(`^https://go\.example/s/[^0O1Il\W]{4}$`).MatchString(link.ShortURL) {
			t.Fatalf("got %s", link.ShortURL)
		}
	}
}

func TestReuse(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	key := newKey(t, n, "team")
	private := n.Create("", client.Create{Destination: target})
	find := request{Path: "/api?url=" + url.QueryEscape(target)}
	n.Do(find).Expect(t, http.StatusNotFound)

	seen := map[string]bool{private.Slug: true}
	reuse := func(token string, create client.Create) client.Link {
		t.Helper()
		create.Destination, create.Reuse = target, true
		first, again := n.Create(token, create), n.Create(token, create)
		if seen[first.Slug] || again.Slug != first.Slug || first.ManageToken+again.ManageToken != "" {
			t.Errorf("got %+v and then %+v, having seen %v", first, again, seen)
		}
		seen[first.Slug] = true
		return first
	}
	shared := reuse("", client.Create{})
	n.Do(find).Expect(t, http.StatusOK, shared.Slug)
	reuse(admin, client.Create{})
	reuse("", client.Create{ExpiresAt: "2090-01-01"})
	reuse("", client.Create{RedirectStatus: 301})
	reuse("", client.Create{Slug: "named"})
	post(n, linksPath, key, `{"destination":"`+target+`","slug":"named","reuse":true}`).Expect(t, http.StatusConflict)

	edited := reuse(key, client.Create{})
	patch(n, edited.Slug, key, `{"destination":"https://example.org"}`).Expect(t, http.StatusOK)
	deleted := reuse(key, client.Create{})
	must(t, n.Client(key).Delete(t.Context(), deleted.Slug))
	reuse(key, client.Create{})
}

func TestCompatibilityRoutes(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	type aliased struct{ ID, URL, Slug, ExpiresAt string }
	call := func(r request) (link aliased) {
		t.Helper()
		n.Do(r).Expect(t, http.StatusOK).Decode(t, &link)
		if link.ID != link.Slug || link.URL != target {
			t.Errorf("%+v gave %+v", r, link)
		}
		must(t, n.Leads(link.ID, target))
		return link
	}
	create := func(path, body string) aliased { return call(request{Method: http.MethodPost, Path: path, Body: body}) }
	body := `{"url":"` + target + `"}`
	if first, second := create("/shorten", body), create("/shorten/", body); first.ID == second.ID {
		t.Error("/shorten reused a link")
	}
	found := create("/api", body)
	for _, again := range []aliased{create("/api", body), call(request{Path: "/api?id=" + found.ID}), call(request{Path: "/api?url=" + target})} {
		if again.ID != found.ID {
			t.Errorf("got %s, want %s", again.ID, found.ID)
		}
	}
	if link := create("/api/v1/urls", `{"url":"`+target+`","expireAt":"2080-05-06T07:00:00-02:00"}`); link.ExpiresAt != "2080-05-06T09:00:00Z" {
		t.Errorf("it expires at %s", link.ExpiresAt)
	}
	if link := create("/api/v1/shortlink", `{"destination":"`+target+`","slug":"mine"}`); link.ID != "mine" {
		t.Errorf("its slug is %s", link.ID)
	}
	post(n, "/api/v1/urls", "", `{"url":"`+target+`","expireAt":"2020-01-01T00:00:00Z"}`).Expect(t, http.StatusBadRequest, "past")
	n.Do(request{Path: "/api?id=nothing"}).Expect(t, http.StatusNotFound)
	n.Do(request{Path: "/api"}).Expect(t, http.StatusBadRequest)
	for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodDelete} {
		n.Do(request{Method: method, Path: "/api/v1/shortlink"}).Expect(t, http.StatusNotImplemented)
	}
}
