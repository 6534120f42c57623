package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// traveller is a link, and the dialects that can show all of it.
type traveller struct {
	client.Create
	shownBy string
}

const plainTravellers = 55 // more than a page of Kutt's

func travellers() []traveller {
	const site, every = "https://example.com/", "shlink yourls kutt"
	all := []traveller{
		{client.Create{Slug: "visited", Title: `Q1, "final" <b>`, Tags: []string{"news"}}, every},
		{client.Create{Slug: "menü"}, every},
		{client.Create{Slug: "de/katalog"}, every},
		{client.Create{Slug: "visited", Domain: "brand.example"}, "shlink kutt"},
		{client.Create{Slug: "later", ExpiresAt: "2999-01-01"}, every},
		{client.Create{Slug: "query", ForwardQuery: true, QueryMode: client.QueryReplace}, "shlink"},
		{client.Create{Slug: "soon", StartsAt: "2999-01-01"}, "shlink"},
		{client.Create{Slug: "once", MaxVisits: 1}, "shlink"},
		{client.Create{Slug: "get", Rules: []client.Rule{{If: client.Conditions{System: []string{"android", "ios"}}, Destination: site + "store"}}}, "shlink"},
		{client.Create{Slug: "locked", Password: "open sesame"}, ""},
		{client.Create{Slug: "moved", RedirectStatus: 308, ForwardPath: true, ForwardQuery: true}, ""},
		{client.Create{Slug: "split", Split: []client.Variant{{Destination: site + "b", Weight: 1}, {Destination: site + "b", Weight: 2}}}, ""},
	}
	for i := range plainTravellers {
		all = append(all, traveller{client.Create{Slug: fmt.Sprint("plain", i)}, every})
	}
	for i := range all {
		all[i].Destination = fmt.Sprintf("%s%d?a=1", site, i)
	}
	return all
}

// answers is what some visitors get, who count no click. A limited link is visited for real, since it was used up before.
func (l traveller) answers(node *testcluster.Node) (all string) {
	for _, visit := range [][2]string{{"", browser}, {"?a=2&b=3", browser}, {"/more", browser}, {"", iPhoneSafari}} {
		request := testcluster.Request{Method: http.MethodHead, Path: (&url.URL{Path: "/" + l.Slug}).EscapedPath() + visit[0], Header: map[string]string{"User-Agent": visit[1]}}
		if l.Domain != "" {
			request.Header["Host"] = l.Domain
		}
		if l.MaxVisits > 0 {
			request.Method = http.MethodGet
		}
		answer := node.Do(request)
		all += fmt.Sprintln(answer.Status, answer.Location())
	}
	return all
}

// disguise stands before a node so that only its dialect can be used. While broken is set, it fails every page but the first.
func disguise(t *testing.T, node *testcluster.Node, broken *atomic.Bool) string {
	target, err := url.Parse(node.URL)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case strings.HasPrefix(r.URL.Path, "/api/v1/"):
			http.NotFound(w, r)
		case broken.Load() && (query.Get("skip") == "50" || strings.HasSuffix(r.URL.Path, "/visits") || r.Method == http.MethodPost):
			http.Error(w, "down", http.StatusBadGateway)
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return front.URL
}

func TestOneSlugringImportsAnotherThroughEachDialect(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	const token = testcluster.AdminToken
	source, links := testcluster.Start(t, 1).Nodes[0], travellers()
	adminOf(t, source).run("domain", "add", "brand.example").expect(0)
	var batch client.Batch
	for _, l := range links {
		batch.Links = append(batch.Links, client.BatchLink{Create: l.Create})
	}
	results, err := source.Admin().Batch(t.Context(), batch)
	must(t, err)
	for _, result := range results {
		if result.Link == nil {
			t.Fatal(result.Detail)
		}
	}
	for _, slug := range []string{"once", "visited", "visited", "visited"} {
		visitOn(source, "", "/"+slug, browser).Expect(t, http.StatusFound)
	}
	testcluster.Eventually(t, func() error {
		counts, err := source.Admin().ImportVisits(t.Context(), client.VisitImport{Links: []client.LinkVisits{{Slug: "once"}, {Slug: "visited"}}})
		if err == nil && counts[0].Clicks+counts[1].Clicks != 4 {
			err = fmt.Errorf("the counts are %+v", counts)
		}
		return err
	})
	clicksOf := func(t *testing.T, node *testcluster.Node) string {
		var stats client.Stats
		must(t, node.Admin().Call(t.Context(), http.MethodGet, client.LinkPath("visited")+"/stats", nil, &stats))
		return fmt.Sprint(stats.TotalClicks, " with ", stats.ImportedClicks, " undated")
	}

	for kind, wantClicks := range map[string]string{"shlink": "3 with 0 undated", "kutt": "3 with 0 undated", "yourls": "3 with 3 undated"} {
		compare := func(t *testing.T, node *testcluster.Node, wanted func(traveller) bool) {
			for _, l := range links {
				if !wanted(l) {
					continue
				}
				if got, want := l.answers(node), l.answers(source); got != want {
					t.Errorf("%s/%s answers\n%swant\n%s", l.Domain, l.Slug, got, want)
				}
			}
			link, err := node.Admin().Link(t.Context(), "visited")
			if got := clicksOf(t, node); got != wantClicks || err != nil || link.Title != links[0].Title {
				t.Errorf("the link has %s, want %s: %+v, %v", got, wantClicks, link, err)
			}
		}
		t.Run(kind, func(t *testing.T) {
			node := testcluster.Start(t, 1).Nodes[0]
			adminOf(t, node).importFrom(kind, source.URL, "not-the-token").expect(1, "refuses the token")
			adminOf(t, node).importFrom(kind, source.URL, token).expect(0, "0 there already; 0 left out")
			adminOf(t, node).importFrom(kind, source.URL, token).expect(0, "Added 0 links")
			compare(t, node, func(l traveller) bool { return l.Domain == "" || kind != "yourls" })
			node.Do(testcluster.Request{Method: http.MethodPost, Path: "/locked", Body: "password=open+sesame",
				Header: map[string]string{"Content-Type": "application/x-www-form-urlencoded"}}).Expect(t, http.StatusSeeOther)

			// After DNS has changed, the old address is the cluster's own.
			adminOf(t, source).importFrom(kind, source.URL, token).expect(0, "Added 0 links")
			if got := clicksOf(t, source); got != "3 with 0 undated" {
				t.Errorf("after importing itself, the source has %s", got)
			}
		})
		t.Run(kind+" alone", func(t *testing.T) {
			var broken atomic.Bool
			node, address := testcluster.Start(t, 1).Nodes[0], disguise(t, source, &broken)
			broken.Store(true)
			adminOf(t, node).importFrom(kind, address, token, "--retry-for=0s").expect(1, "502 Bad Gateway")
			broken.Store(false)
			adminOf(t, node).importFrom(kind, address, token).expect(1, "does not show all that a link can do")
			compare(t, node, func(l traveller) bool { return strings.Contains(l.shownBy, kind) })
		})
	}
	if strings.Contains(source.Log(), "not-the-token") {
		t.Error("the source logged a token")
	}
}
