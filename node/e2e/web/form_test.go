package web_test

import (
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
)

func TestQueryFillsTheForm(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	for query, want := range map[string]string{
		"url=https%3A%2F%2Fexample.com%2Fa%3Fb%3D1%26c&title=T": "https://example.com/a?b=1&c",
		"title=T&url=example.com":                               "example.com",
		"url=https://example.com/a&title=T":                     "https://example.com/a",
		"url=https://example.com/c++%2F":                        "https://example.com/c++%2F",
		"url=https://example.com/a?b=1&title=2":                 "https://example.com/a?b=1&title=2",
		"url=%22%3E%3Cscript%3E":                                `"><script>`,
	} {
		value := strings.ReplaceAll(html.EscapeString(want), "+", "&#43;")
		wantPage(t, getPage(node, "/?"+query, "en"), 200, `name="destination" value="`+value+`"`)
	}
}

func TestFormIsRefusedInTheReadersLanguage(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	form := url.Values{"destination": {"example.com"}, "title": {strings.Repeat("x", 1500)}}
	wantPage(t, postForm(node, form, map[string]string{"Accept-Language": "de"}), 400, ">Der Titel hat 1.500 Zeichen; erlaubt sind 512.<")
}

func TestUnknownPathsGiveBrowsersAPage(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	for _, path := range []string{"/app/no/such/page", "/app/links/a/b", "/app/top/x", "/assets/x"} {
		wantPage(t, getPage(node, path, "de"), 404, "Diese Seite gibt es nicht")
		if got := node.Do(testcluster.Request{Path: path}).Expect(t, http.StatusNotFound).Header.Get("Content-Type"); got != problem.ContentType {
			t.Errorf("a program that asks for %s gets %s", path, got)
		}
	}
}
