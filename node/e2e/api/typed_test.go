package api_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestAMangledShortLinkStillRedirects(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	for _, slug := range []string{"flyer", "❤\ufe0f", "☕"} {
		n.Create("", client.Create{Slug: slug, Destination: target, ForwardQuery: true})
	}
	for path, query := range map[string]string{
		"/flyer~": "", "/fly%E2%80%8Ber": "", "/%E2%9D%A4": "", "/%E2%98%95%EF%B8%8F": "", "/flyer%23top": "",
		"/flyer&utm_source=x":       "?utm_source=x",
		"/flyer%3Fa=b":              "?a=b",
		"/flyer%3Fa%3Db%26c%3Dd":    "?a=b&c=d",
		"/flyer%26a=b%26b&c=d?e=f":  "?a=b%26b&c=d&e=f",
		"/flyer%3Fa%3D%0D%0AX:%20y": "?a=%0D%0AX%3A+y",
	} {
		if got := n.Do(request{Path: path}).Expect(t, http.StatusFound).Location(); got != target+query {
			t.Errorf("%s leads to %q, want %q", path, got, target+query)
		}
	}
}

func TestAPlusShowsThePreview(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	for _, slug := range []string{"flyer", "c", "c+", "old"} {
		n.Create(admin, client.Create{Slug: slug, Destination: target})
	}
	must(t, n.Admin().Delete(t.Context(), "old"))
	for _, path := range []string{"/flyer+", "/Flyer%2B", "/flyer+).", "/c++", "/app/preview?link=flyer%2B"} {
		n.Do(request{Path: path}).Expect(t, http.StatusOK, "<html", target)
	}
	must(t, n.Leads("c+", target))
	expectCode(t, n.Visit("old+"), http.StatusGone, code.LinkDeleted)
	expectCode(t, n.Visit("unknown+"), http.StatusNotFound, code.LinkNotFound)
	expectCode(t, n.Visit("+"), http.StatusNotFound, code.LinkNotFound)
}

func TestAStrangerCannotTakeALinksVisitors(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	owner, stranger := newKey(t, n, "owner"), newKey(t, n, "stranger")
	create := func(token, slug string) answer {
		return post(n, linksPath, token, "url=example.org&slug="+url.QueryEscape(slug))
	}
	for _, slug := range []string{"menu", "❤\ufe0f", "old"} {
		n.Create(owner, client.Create{Slug: slug, Destination: target})
	}
	must(t, n.Admin().Delete(t.Context(), "old"))
	anonymous := n.Create("", client.Create{Slug: "party", Destination: target})

	for slug, similar := range map[string]string{
		"Menu": "menu", "menu.": "menu", "MENU!)": "menu", "menu+": "menu", "❤": "❤\ufe0f", "Old": "old", "Party": "party",
	} {
		for _, token := range []string{"", stranger} {
			if why := expectCode(t, create(token, slug), http.StatusConflict, code.SlugTooSimilar); why.Values.Value != similar || why.Field != "slug" {
				t.Errorf("%s: %+v", slug, why)
			}
		}
	}
	must(t, n.Leads("Menu", target))

	create(stranger, "menu-2").Expect(t, http.StatusCreated)
	create(owner, "Menu").Expect(t, http.StatusCreated)
	create(admin, "menu.").Expect(t, http.StatusCreated)
	create(anonymous.ManageToken, "Party").Expect(t, http.StatusCreated)
	expectCode(t, create(stranger, "Menu"), http.StatusConflict, code.SlugTaken)

	// A slug that came first stays its owner's, to delete and use again.
	create(stranger, "Sale").Expect(t, http.StatusCreated)
	expectCode(t, create(owner, "sale"), http.StatusConflict, code.SlugTooSimilar)
	create(admin, "sale").Expect(t, http.StatusCreated)
	must(t, n.Client(stranger).Delete(t.Context(), "Sale"))
	create(stranger, "Sale").Expect(t, http.StatusCreated)
}

func TestEveryNodeKnowsTheOthersShortLinks(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	n, other := c.Nodes[0], c.Nodes[1]
	for _, origin := range []string{other.URL, strings.Replace(other.URL, "127.0.0.1", "localhost", 1)} {
		expectCode(t, post(n, linksPath, "", "slug=loop&url="+origin+"/loop"), http.StatusBadRequest, code.DestinationShortLink)
	}
	post(n, linksPath, "", "url="+other.URL+"/app/docs").Expect(t, http.StatusCreated)

	link := other.Create(admin, client.Create{Destination: target})
	n.Do(request{Path: "/app/preview?link=" + url.QueryEscape(link.ShortURL)}).Expect(t, http.StatusOK, target)
	n.Do(request{Path: linksPath + "?q=" + url.QueryEscape(link.ShortURL), Token: admin}).Expect(t, http.StatusOK, target)
}

func TestSearchAsPeopleTypeAndPaste(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	key := newKey(t, n, "team")
	cafe := n.Create(key, client.Create{Slug: "café", Destination: target, Title: "Crème in İstanbul", Tags: []string{"a", "b"}})
	n.Create(key, client.Create{Slug: "café-2", Destination: target, Title: "Women’s b", Tags: []string{"a", "bb"}})
	theirs := n.Create(admin, client.Create{Slug: "theirs", Destination: target, Tags: []string{"a", "b"}})
	for query, want := range map[string][]string{
		"q=istanbul+creme": {"café"}, "q=women's": {"café-2"}, "q=cafe": {"café-2", "café"},
		"tag=a&tag=b": {"café"}, "tag=B&tag=&tag=a": {"café"}, "tag=a,bb": {"café-2"}, "tag=b&tag=bb": nil,
		"q=" + url.QueryEscape(cafe.ShortURL):                        {"café"},
		"q=" + strings.TrimPrefix(n.URL, "http://") + "/Café.%3Fa=b": {"café"},
		"q=" + url.QueryEscape(cafe.ShortURL+" women"):               {"café-2"},
		"q=" + url.QueryEscape(cafe.ShortURL) + "&tag=bb":            nil,
		"q=" + theirs.ShortURL:                                       nil,
		"q=" + n.URL + "/unknown":                                    nil,
	} {
		var page client.LinkPage
		n.Do(request{Path: linksPath + "?" + query, Token: key}).Expect(t, http.StatusOK).Decode(t, &page)
		var got []string
		for _, link := range page.Links {
			got = append(got, link.Slug)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s finds %q, want %q", query, got, want)
		}
	}
}

func TestAnOwnerSeesThatALinkIsBlocked(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	link := n.Create(admin, client.Create{Destination: "https://spam.example/"})
	_, err := n.Admin().Block(t.Context(), "spam.example")
	must(t, err)
	for _, path := range []string{linksPath, client.LinkPath(link.Slug), "/api?id=" + link.Slug} {
		n.Do(request{Path: path, Token: admin}).Expect(t, http.StatusOK, `"blocked":true`)
	}
	if linkIn(t, patch(n, link.Slug, admin, `{"destination":"example.com"}`).Expect(t, http.StatusOK)).Blocked {
		t.Error("it is still marked after an edit to another host")
	}
}
