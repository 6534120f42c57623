package api_test

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestChangesReachEveryCache(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 4)
	link := c.Nodes[0].Create("", client.Create{Destination: target})
	must(t, c.Each(leadsTo(link.Slug, target)))
	for i, n := range c.Nodes {
		moved := fmt.Sprint(target, i)
		patch(n, link.Slug, link.ManageToken, `{"destination":"`+moved+`"}`).Expect(t, http.StatusOK)
		if err := n.Leads(link.Slug, moved); err != nil {
			t.Errorf("the node that took the edit: %v", err)
		}
		soon(t, c, leadsTo(link.Slug, moved))
	}
	must(t, c.Nodes[1].Client(link.ManageToken).Delete(t.Context(), link.Slug))
	soon(t, c, answers(link.Slug, http.StatusGone))
}

func TestNodeThatWasAwayCatchesUp(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	here, away := c.Nodes[0], c.Nodes[2]
	key := newKey(t, away, "team")
	for _, slug := range []string{"edited", "deleted", "blocked"} {
		away.Create(admin, client.Create{Slug: slug, Destination: "https://" + slug + ".example"})
	}
	away.Stop()
	patch(here, "edited", admin, `{"destination":"`+target+`"}`).Expect(t, http.StatusOK)
	must(t, here.Admin().Delete(t.Context(), "deleted"))
	must(t, here.Admin().RevokeKey(t.Context(), "team"))
	_, err := here.Admin().Block(t.Context(), "blocked.example")
	must(t, err)

	away.Start()
	for _, check := range []func(*node) error{leadsTo("edited", target), answers("deleted", http.StatusGone), answers("blocked", http.StatusGone), refuses(key)} {
		testcluster.Within(t, 30*time.Second, func() error { return check(away) })
	}
	here.Stop()
	must(t, c.Each(answers("deleted", http.StatusGone)))
}

func refuses(token string) func(*node) error {
	return func(n *node) error {
		if a := n.Do(request{Path: linksPath, Token: token}); a.Status != http.StatusUnauthorized {
			return fmt.Errorf("%s answers the token with %d", n.Name, a.Status)
		}
		return nil
	}
}

func TestEditChangesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	want := n.Create(admin, client.Create{
		Destination: target, Title: "Q1", Tags: []string{"News", "news", "b"}, ExpiresAt: "2090-01-01", RedirectStatus: 307, ForwardQuery: true,
	})
	if !slices.Equal(want.Tags, []string{"news", "b"}) {
		t.Errorf("its tags are %q", want.Tags)
	}
	for body, change := range map[string]func(){
		`{"title":"Q2"}`:                func() { want.Title = "Q2" },
		`{"tags":[]}`:                   func() { want.Tags = []string{} },
		`{"expiresAt":null}`:            func() { want.ExpiresAt = nil },
		`{"redirectStatus":null}`:       func() { want.RedirectStatus = 302 },
		`{"forwardQuery":false}`:        func() { want.ForwardQuery = false },
		`{"destination":"example.org"}`: func() { want.Destination = "https://example.org" },
	} {
		change()
		if got := linkIn(t, patch(n, want.Slug, admin, body).Expect(t, http.StatusOK)); !reflect.DeepEqual(got, want) {
			t.Errorf("after %s: got %+v, want %+v", body, got, want)
		}
	}
	for body, cause := range map[string]string{
		`{"slug":"x"}`: "slug", `{"destination":null}`: "destination", `{"title":"x","destination":"data:,"}`: "data",
		`{"expiresAt":"2001-01-01"}`: "past", `{"redirectStatus":404}`: "redirectStatus", `{"tags":"a"}`: "tags", `{}`: "no field",
	} {
		patch(n, want.Slug, admin, body).Expect(t, http.StatusBadRequest, cause)
	}
	if got, err := n.Admin().Link(t.Context(), want.Slug); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("refused edits left %+v, %v", got, err)
	}
}

func TestIfMatch(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	path := client.LinkPath(c.Nodes[0].Create(admin, client.Create{Destination: target}).Slug)
	read := func() string { return c.Nodes[1].Do(request{Path: path, Token: admin}).Header.Get("ETag") }
	change := func(i int, method, etag string) answer {
		return c.Nodes[i%3].Do(request{Method: method, Path: path, Token: admin, Body: fmt.Sprintf(`{"title":"%d"}`, i), Header: map[string]string{"If-Match": etag}})
	}
	first := read()
	var won atomic.Int32
	testcluster.Parallel(6, 6, func(i int) {
		if a := change(i, http.MethodPatch, first); a.Status == http.StatusOK {
			won.Add(1)
		} else {
			a.Expect(t, http.StatusPreconditionFailed)
		}
	})
	if won.Load() != 1 {
		t.Errorf("%d edits of one version won", won.Load())
	}
	change(0, http.MethodDelete, first).Expect(t, http.StatusPreconditionFailed)
	change(0, http.MethodPatch, "*").Expect(t, http.StatusOK)
	change(0, http.MethodDelete, first+", W/"+read()).Expect(t, http.StatusNoContent)
}

func TestOnlyItsOwnerUsesADeletedSlugAgain(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	mine, theirs := newKey(t, n, "mine"), newKey(t, n, "theirs")
	anonymous := n.Create("", client.Create{Slug: "a", Destination: target})
	n.Create(mine, client.Create{Slug: "k", Destination: target})
	for slug, owner := range map[string]string{"a": anonymous.ManageToken, "k": mine} {
		body := "url=example.org&slug=" + slug
		post(n, linksPath, owner, body).Expect(t, http.StatusConflict, "taken")
		must(t, n.Client(owner).Delete(t.Context(), slug))
		patch(n, slug, owner, `{"title":"back"}`).Expect(t, http.StatusGone)
		for _, other := range []string{"", theirs} {
			post(n, linksPath, other, body).Expect(t, http.StatusConflict, "deleted")
		}
		post(n, linksPath, owner, body).Expect(t, http.StatusCreated)
		must(t, n.Leads(slug, "https://example.org"))

		must(t, n.Admin().Delete(t.Context(), slug))
		post(n, linksPath, admin, body).Expect(t, http.StatusCreated)
		patch(n, slug, owner, `{"title":"still mine"}`).Expect(t, http.StatusForbidden)
	}
}

// listAll follows a list's cursor to its end, asking each node in turn, and returns the slugs.
func listAll(t *testing.T, c *testcluster.Cluster, token, query string) (slugs []string) {
	t.Helper()
	for i, cursor := 0, new(""); cursor != nil; i++ {
		var page client.LinkPage
		c.Nodes[i%len(c.Nodes)].Do(request{Path: linksPath + "?" + query + "&cursor=" + *cursor, Token: token}).Expect(t, http.StatusOK).Decode(t, &page)
		for _, link := range page.Links {
			slugs = append(slugs, link.Slug)
		}
		cursor = page.NextCursor
	}
	return slugs
}

func TestListAndSearch(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 4)
	n := c.Nodes[0]
	key := newKey(t, n, "team")
	const count = 40
	for i := range count {
		c.Nodes[i%4].Create([]string{key, ""}[i%2], client.Create{
			Slug: fmt.Sprint("s", i), Destination: fmt.Sprint(target, "/fifth", i%5), Title: "Annual Report", Tags: []string{fmt.Sprint("third", i%3)},
		})
	}
	must(t, n.Admin().Delete(t.Context(), "s30"))
	patch(n, "s6", admin, `{"tags":["other"]}`).Expect(t, http.StatusOK)
	for _, test := range []struct {
		token, query string
		listed       func(i int) bool
	}{
		{admin, "limit=7", func(int) bool { return true }},
		{admin, "limit=1000", func(int) bool { return true }},
		{key, "limit=3", func(i int) bool { return i%2 == 0 }},
		{admin, "limit=2&tag=THIRD0", func(i int) bool { return i%3 == 0 && i != 6 }},
		{key, "tag=third0", func(i int) bool { return i%6 == 0 && i != 6 }},
		{key, "tag=other", func(i int) bool { return i == 6 }},
		{admin, "limit=1&q=REPORT+fifth0", func(i int) bool { return i%5 == 0 }},
		{key, "q=fifth1&tag=third1", func(i int) bool { return i == 16 }},
		{admin, "tag=third", func(int) bool { return false }},
	} {
		var want []string
		for i := count - 1; i >= 0; i-- {
			if test.listed(i) && i != 30 {
				want = append(want, fmt.Sprint("s", i))
			}
		}
		if got := listAll(t, c, test.token, test.query); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", test.query, got, want)
		}
	}

	var first client.LinkPage
	n.Do(request{Path: linksPath + "?limit=1", Token: admin}).Decode(t, &first)
	for _, query := range []string{"limit=0", "limit=1001", "limit=x", "cursor=*", "cursor=garbage", "cursor=" + *first.NextCursor, "q=" + strings.Repeat("x", 2000)} {
		n.Do(request{Path: linksPath + "?" + query, Token: key}).Expect(t, http.StatusBadRequest)
	}
}

func TestKeys(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 4)
	token := newKey(t, c.Nodes[0], "ci_bot")
	for _, n := range c.Nodes {
		n.Create(token, client.Create{Destination: target})
	}
	must(t, c.Nodes[1].Admin().RevokeKey(t.Context(), "ci_bot"))
	soon(t, c, refuses(token))
	post(c.Nodes[2], "/api/v1/keys", admin, `{"name":"ci_bot"}`).Expect(t, http.StatusConflict, "rotate")
	post(c.Nodes[2], "/api/v1/keys", admin, `{"name":"a/b"}`).Expect(t, http.StatusBadRequest)

	rotated, err := c.Nodes[2].Admin().RotateKey(t.Context(), "ci_bot")
	must(t, err)
	if slugs := listAll(t, c, rotated.Token, "limit=1"); len(slugs) != 4 {
		t.Errorf("the rotated key lists %v", slugs)
	}
	for _, wrong := range []string{token, rotated.Token + "X", "srk_", "srk__", "srk_nobody_X"} {
		must(t, c.Each(refuses(wrong)))
	}
	listed := c.Nodes[3].Do(request{Path: "/api/v1/keys", Token: admin}).Expect(t, http.StatusOK, "ci_bot")
	stored, err := c.Nodes[0].Server().Store().Read(t.Context(), "keys")
	must(t, err)
	for _, text := range []string{listed.Body, string(stored.Data), c.Nodes[0].Log(), c.Nodes[2].Log()} {
		if strings.Contains(text, token) || strings.Contains(text, rotated.Token) || strings.Contains(text, admin) {
			t.Errorf("a token shows in %s", text)
		}
	}
}

func TestBlocklist(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 4)
	n := c.Nodes[0]
	const bad = "https://WWW.Spam.example.:8443/x"
	n.Create(admin, client.Create{Slug: "bad", Destination: bad})
	n.Create(admin, client.Create{Slug: "good", Destination: "https://notspam.example/spam.example"})
	must(t, c.Each(leadsTo("bad", bad)))

	post(n, "/api/v1/blocklist", admin, `{"hosts":["https://SPAM.example/any"]}`).Expect(t, http.StatusOK, `["spam.example"]`)
	soon(t, c, answers("bad", http.StatusGone))
	must(t, c.Each(answers("good", http.StatusFound)))
	post(c.Nodes[1], linksPath, admin, "url=a.b.spam.example").Expect(t, http.StatusBadRequest, "blocklist")
	patch(c.Nodes[2], "good", admin, `{"destination":"spam.example"}`).Expect(t, http.StatusBadRequest, "blocklist")
	n.Do(request{Path: client.LinkPath("bad")}).Expect(t, http.StatusGone)
	must(t, c.Add().Answers("bad", http.StatusGone))

	must(t, c.Nodes[3].Admin().Unblock(t.Context(), "spam.example"))
	soon(t, c, leadsTo("bad", bad))
	n.Do(request{Method: http.MethodDelete, Path: "/api/v1/blocklist/spam.example", Token: admin}).Expect(t, http.StatusNotFound)
}

func TestRateLimit(t *testing.T) {
	t.Parallel()
	create := func(n *node, client, token string) answer {
		return n.Do(request{Method: http.MethodPost, Path: "/shorten", Token: token, Body: "url=example.com", Header: map[string]string{"X-Forwarded-For": client}})
	}
	proxied, direct := oneNode(t, "--rate-limit=1", "--trusted-proxies=127.0.0.1"), oneNode(t, "--rate-limit=1")
	manageToken := linkIn(t, create(proxied, "192.0.2.1", "").Expect(t, http.StatusOK)).ManageToken
	if create(proxied, "192.0.2.1", "").Expect(t, http.StatusTooManyRequests).Header.Get("Retry-After") == "" {
		t.Error("a 429 has no Retry-After")
	}
	create(proxied, "192.0.2.1", manageToken).Expect(t, http.StatusTooManyRequests)
	create(proxied, "192.0.2.2", "").Expect(t, http.StatusOK)
	for range 3 {
		create(proxied, "192.0.2.1", admin).Expect(t, http.StatusOK)
		create(direct, "192.0.2.1", "").Expect(t, http.StatusOK)
	}
}

func TestOnlyAWriteIsToldThatItMayStillTakeEffect(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 2)
	c.Nodes[1].Stop()
	const batch, create, warning = "/api/v1/batch", `{"url":"example.com","slug":"menu"}`, "may still take effect"
	cases := []struct {
		request
		writes bool
	}{
		{request{Path: client.LinkPath("unknown")}, false},
		{request{Method: http.MethodPost, Path: linksPath, Body: create}, true},
		{request{Method: http.MethodPost, Path: batch, Token: admin, Body: `{"links":[` + create + `]}`}, true},
		{request{Method: http.MethodPost, Path: batch, Token: admin, Body: `{"links":[` + create + `],"dryRun":true}`}, false},
	}
	testcluster.Parallel(len(cases), len(cases), func(i int) {
		body := c.Nodes[0].Do(cases[i].request).Body
		if !strings.Contains(body, "too few replicas") || strings.Contains(body, warning) != cases[i].writes {
			t.Errorf("%+v got %s", cases[i], body)
		}
	})
}

func TestTheGoClientLeavesALimitOfZeroToTheNode(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	n.Create(admin, client.Create{Destination: target})
	if page, err := n.Admin().List(t.Context(), client.ListQuery{}); err != nil || len(page.Links) != 1 {
		t.Errorf("the list is %+v, %v", page, err)
	}
	newKey(t, n, "audited")
	if page, err := n.Admin().Audit(t.Context(), client.AuditQuery{}); err != nil || len(page.Entries) != 1 {
		t.Errorf("the audit list is %+v, %v", page, err)
	}
	_, err := n.Admin().TopLinks(t.Context(), client.TopQuery{})
	must(t, err)
}
