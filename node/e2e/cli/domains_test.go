package cli_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func expectOnHost(t *testing.T, n *testcluster.Node, address, destination string) {
	t.Helper()
	host, slug, _ := strings.Cut(address, "/")
	if got := n.Do(testcluster.Request{Path: "/" + slug, Header: map[string]string{"Host": host}}); got.Location() != destination {
		t.Errorf("%s: got %d %q, want %q", address, got.Status, got.Location(), destination)
	}
}

func TestDomainCommands(t *testing.T) {
	t.Parallel()
	n := testcluster.Start(t, 1, "--base-url=https://example.net/s").Nodes[0]
	o := adminOf(t, n)
	o.run("shorten", "example.com/default", "--slug", "katalog").expect(0)
	o.run("domain", "add", "Brand.example", "--root-url", "example.com").expect(0, "note:", "inherit", "https://example.com")
	o.run("domain", "add", "www.brand.example", "--alias-of", "brand.example", "--json").expect(0, `"aliasOf"`)
	o.run("domain", "add", "brand.example/x").expect(1, "leave out the path")
	o.run("domain", "edit", "brand.example").expect(1, "nothing to change")
	o.run("domain", "edit", "brand.example", "--root-url=", "--not-found-url", "example.com/404").expect(0, "example.com/404")
	o.pipe("User-agent: *\n", "domain", "file", "put", "brand.example", "robots.txt", "-").expect(0, "text/plain")
	o.pipe(strings.Repeat("x", 40_000), "domain", "file", "put", "brand.example", "robots.txt", "-").expect(1, "32 KiB")
	o.run("domain", "file", "get", "brand.example", "robots.txt").expect(0, "User-agent")
	o.run("domain", "show", "brand.example").expect(0, "www.brand.example", "robots.txt (14 bytes")
	o.run("domain", "file", "remove", "brand.example", "robots.txt").expect(0)
	o.run("domain", "list").expect(0, "www.brand.example")

	o.run("shorten", "example.com/brand", "--domain", "brand.example", "--slug", "de/katalog", "--alias", "a,b", "--alias", "c", "--forward-path").
		expect(0, "https://brand.example/de/katalog")
	for _, link := range [][]string{{"https://www.brand.example/de/katalog?x"}, {"brand.example/c"}, {"de/katalog", "--domain", "brand.example"}} {
		o.run(append([]string{"show"}, link...)...).expect(0, "example.com/brand", "a,b c")
	}
	for _, link := range []string{"katalog", "https://example.net/s/katalog", "example.net/s/katalog", n.URL + "/katalog"} {
		o.run("show", link).expect(0, "example.com/default")
	}
	// The last segment is another link's slug.
	o.run("delete", "de/katalog").expect(1, "no link")
	o.run("delete", "https://example.net/de/katalog").expect(1, "no link")
	o.run("list", "--domain", "brand.example").expect(0, "brand.example/de/katalog")
	o.run("rename", "brand.example/de/katalog", "katalog").expect(0, "https://brand.example/katalog")
	o.run("bulk", "brand.example/katalog", "--add-tag", "print").expect(0)
	o.run("edit", "katalog", "--domain", "brand.example", "--alias", "de/katalog", "--no-forward-path").expect(0, "print")
	o.run("stats", "brand.example/katalog").expect(0)
	o.run("domain", "remove", "www.brand.example").expect(0)
	o.run("domain", "remove", "brand.example").expect(1, "has links")
	o.run("bulk", "--domain", "brand.example", "--delete").expect(0)
	o.run("domain", "remove", "brand.example").expect(0)
	must(t, n.Leads("katalog", "https://example.com/default"))
}

func TestAnImportKeepsRegisteredDomains(t *testing.T) {
	t.Parallel()
	const shlink = `"createdAt","domain","shortCode","shortUrl","longUrl","title","tags","visits"
"2025-03-04T10:15:00+01:00","DEFAULT","sale","https://s.example/sale","https://example.com/1","","",1
"2025-03-04T10:15:00+01:00","a.example","sale","https://a.example/sale","https://example.com/2","","",20
"2025-03-04T10:15:00+01:00","b.example","sale","https://B.example/sale","https://example.com/2","","",300
"2025-03-04T10:15:00+01:00","b.example","api","https://b.example/api","https://example.com/4","","",0
"2025-03-04T10:15:00+01:00","b.example","SummerFest","https://b.example/SummerFest","https://example.com/5","","",0
"2025-03-04T10:15:00+01:00","b.example","xK9pQ","https://b.example/xK9pQ","https://example.com/6","","",0
`
	start := func() (*testcluster.Node, operator) {
		n := testcluster.Start(t, 1).Nodes[0]
		return n, adminOf(t, n)
	}
	n, o := start()
	o.pipe(shlink, "import", "-", "--dry-run").expect(1, "slugring domain add a.example", "slugring domain add b.example")
	o.pipe(shlink, "import", "-", "--domain", "a.example").expect(1, "a.example is not registered")
	o.run("domain", "add", "a.example").expect(0)
	o.run("domain", "add", "b.example").expect(0)
	o.pipe(shlink, "import", "-", "--dry-run").expect(0, "Would add 6 links")
	o.pipe(shlink, "import", "-").expect(0, "Added 6 links", "s.example is not registered")
	o.pipe(shlink, "import", "-").expect(0, "6 there already")
	o.run("shorten", "example.com/7", "--domain=a.example", "--slug=de/docs", "--alias=a,b", "--alias=Doku", "--forward-path").expect(0)
	o.pipe("#", "domain", "file", "put", "a.example", "robots.txt", "-").expect(0)
	exports := map[string]string{"csv": o.run("export").expect(0).stdout, "jsonl": o.run("export", "--json").expect(0).stdout}
	o.run("export", "--domain", "a.example", "--json").expect(0, `"clicks":20`)
	o.run("export", "--domain", "b.example", "--json").expect(0, `"clicks":300`)
	file := filepath.Join(t.TempDir(), "links.backup")
	o.run("backup", file).expect(0, "7 links")

	check := func(n *testcluster.Node) {
		t.Helper()
		for address, destination := range map[string]string{
			"s.example/sale": "1", "a.example/sale": "2", "b.example/sale": "2", "b.example/api": "4", "b.example/summerfest": "5",
			"a.example/de/docs/x": "7/x", "a.example/a,b": "7", "a.example/doku": "7",
		} {
			expectOnHost(t, n, address, "https://example.com/"+destination)
		}
		expectOnHost(t, n, "b.example/xk9pq", "")
	}
	check(n)
	for format, export := range exports {
		n, o := start()
		o.run("domain", "add", "a.example").expect(0)
		o.run("domain", "add", "b.example").expect(0)
		if got := o.pipe(export, "import", "-").expect(0, "Added 7 links"); got.stderr != "" {
			t.Errorf("importing %s says %s", format, got.stderr)
		}
		check(n)
	}
	n, o = start()
	o.run("restore", file).expect(0, "Restored.")
	check(n)
	n.Do(testcluster.Request{Path: "/robots.txt", Header: map[string]string{"Host": "a.example"}}).Expect(t, http.StatusOK, "#")
}
