package web_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// bookmarklets runs those of the manual on a page of another origin.
func (w world) bookmarklets(t *testing.T) {
	node, key := w.node(0), w.newKey(t, "bookmarklet")
	b := newTab(t, w.browser)
	// shown runs a page's bookmarklet, and returns an argument of the function by which it shows its result.
	shown := func(page, function string, argument int) string {
		manual, err := os.ReadFile("../../../docs/" + page + ".md")
		if err != nil {
			t.Fatal(err)
		}
		script := strings.NewReplacer("https://s.example.com", node.URL, "'KEY'", "'"+key+"'").Replace(regexp.MustCompile(`(?m)^javascript:.*`).FindString(string(manual)))
		b.open(w.site + "/" + page + "?a=1&b=2#part")
		evaluate[chromedp.Void](b, fmt.Sprintf("window.%s = (...given) => { window.shown = given[%d]; }; location.href = %q", function, argument, script))
		b.waitFor("typeof window.shown", "string")
		return evaluate[string](b, "window.shown")
	}
	leads := func(shortURL, page string) {
		if err := node.Leads(strings.TrimPrefix(shortURL, node.URL+"/"), w.site+"/"+page+"?a=1&b=2#part"); err != nil {
			t.Error(err)
		}
	}
	leads(shown("kutt", "prompt", 1), "kutt")
	b.open(shown("yourls", "open", 0))
	leads(evaluate[string](b, "document.body.textContent"), "yourls")
}
