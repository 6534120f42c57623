package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// world is what the browser tests share: one Chromium, three nodes, and a site for links to lead to.
type world struct {
	browser context.Context
	cluster *testcluster.Cluster
	site    string
}

func TestInChromium(t *testing.T) {
	t.Parallel()
	browser := startBrowser(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<h1>Arrived at %s</h1>", r.URL.EscapedPath())
	}))
	t.Cleanup(site.Close)
	w := world{browser, testcluster.Start(t, 3), site.URL}

	t.Run("a link's life", w.linksLife)
	t.Run("search and pages", w.searchAndPages)
	t.Run("errors beside fields", w.errorsBesideFields)
	t.Run("rival edit", w.rivalEdit)
	t.Run("manage link", w.manageLink)
	t.Run("without JavaScript", w.withoutJavaScript)
	t.Run("password and button", w.gates)
	t.Run("a registered domain", w.neutralPages)
	t.Run("German", w.german)
	t.Run("home page weight", w.homePageWeight)
	t.Run("markup stays text", w.markupStaysText)
	t.Run("another site", w.anotherSite)
	t.Run("API reference", w.apiReference)
	t.Run("transfer", w.transfer)
	t.Run("Shlink's web component", w.shlinksComponent)
	t.Run("bookmarklets", w.bookmarklets)
	// Last, since it stops a node.
	t.Run("cluster", w.clusterPage)
}

func (w world) node(i int) *testcluster.Node { return w.cluster.Nodes[i] }

// newKey returns a token that sees only the links that the test makes.
func (w world) newKey(t *testing.T, name string) string {
	var key client.Key
	w.node(0).Do(testcluster.Request{
		Method: http.MethodPost, Path: "/api/v1/keys", Token: testcluster.AdminToken, Body: fmt.Sprintf(`{"name":%q}`, name),
	}).Decode(t, &key)
	return key.Token
}

func (w world) read(t *testing.T, slug string) (link client.Link) {
	w.node(2).Do(testcluster.Request{Path: client.LinkPath(slug), Token: testcluster.AdminToken}).Decode(t, &link)
	return link
}
