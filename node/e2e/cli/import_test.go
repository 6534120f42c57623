package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const mixedRows = `keyword;url;title;tags;timestamp;expires;clicks
docs;example.com/docs;Docs;Red|blue;2019-11-02 17:45:00;;1.204
gone;https://example.com/gone;;;;2020-01-01;
bad;javascript:alert(1);;;;;
mine;https://example.com/theirs;;;;;9
docs;https://example.com/other;;;;;
docs;https://example.com/docs;;;;;
when;https://example.com/when;;;03/04/2024;;
;https://example.com/unnamed;;;;2020-01-01;
;https://example.com/unnamed;;;;2020-01-01;
`

func TestImportKeepsGoodRowsAndReportsBadOnes(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin, file := adminOf(t, node), savedAs(t, "links.csv", []byte(mixedRows))
	node.Create(testcluster.AdminToken, client.Create{Slug: "mine", Destination: "https://example.com/mine"})
	reasons := []string{
		`line 4: "bad": the scheme "javascript"`, `line 5: "mine": the slug is taken by a link to https://example.com/mine`,
		`line 6: "docs": the slug is taken`, `line 8: "when": creation date`, "--date-order",
	}

	admin.run("import", file, "--dry-run").expect(1, reasons...).expect(1, "Would add 3 links (1 new slug); 2 there already; 4 left out")
	if links := admin.links(); len(links) != 1 {
		t.Fatalf("a dry run left %v", links)
	}
	admin.run("import", file).expect(1, reasons...).expect(1, "Added 3 links (1 new slug); 2 there already; 4 left out")
	admin.run("import", file, "--date-order=dmy", "--json").expect(1, `"added": 1`, `"present": 5`, `"leftOut": 3`, `"line": 4`)

	links := admin.links()
	want := client.BatchLink{CreatedAt: "2019-11-02T17:45:00Z", Clicks: 1204, Create: client.Create{
		Slug: "docs", Destination: "https://example.com/docs", Title: "Docs", Tags: []string{"red", "blue"}, RedirectStatus: http.StatusFound,
	}}
	if len(links) != 5 || !reflect.DeepEqual(links["docs"], want) || links["when"].CreatedAt != "2024-04-03T00:00:00Z" || links["mine"].Clicks != 0 {
		t.Errorf("the cluster holds %+v", links)
	}
	if gone, mine := node.Visit("gone"), node.Visit("mine"); gone.Status != http.StatusGone || mine.Location() != "https://example.com/mine" {
		t.Errorf("the expired link gives %d, and the one in the way leads to %s", gone.Status, mine.Location())
	}
}

func TestImportingAgainAddsNothing(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)

	const list = "https://example.com/1\nhttps://example.com/2\n"
	first := admin.pipe(list, "import", "-").expect(0, "Added 2 links")
	shortLinks, _, _ := strings.Cut(first.stdout, "Added")
	admin.pipe(list, "import", "-").expect(0, shortLinks, "\thttps://example.com/2\n", "Added 0 links; 2 there already")

	const table = "slug,url,clicks\nkept,https://example.com/k,10\ndeleted,https://example.com/d,0\n"
	admin.pipe(table, "import", "-").expect(0)
	if err := node.Admin().Delete(t.Context(), "deleted"); err != nil {
		t.Fatal(err)
	}
	for _, dryRun := range []string{"--dry-run=true", "--dry-run=false"} {
		admin.pipe(table, "import", "-", dryRun).expect(1, "line 3", "was deleted", "0 links; 1 there already")
	}

	click(t, node, "kept", 11)
	admin.pipe(admin.run("export").expect(0).stdout, "import", "-").expect(0, "Added 0 links; 3 there already")
	if clicks := admin.links()["kept"].Clicks; clicks != 11 {
		t.Errorf("%d clicks after the cluster took its own export, want 11", clicks)
	}
	admin.pipe("slug,url,clicks\nkept,https://example.com/k,20\n", "import", "-").expect(0)
	if clicks := admin.links()["kept"].Clicks; clicks != 21 {
		t.Errorf("%d clicks after a later export of the old service, want 21", clicks)
	}
}

const browser = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"

// click visits a link as a browser does, and waits until it has that many clicks.
func click(t *testing.T, node *testcluster.Node, slug string, total uint64) {
	t.Helper()
	node.Do(testcluster.Request{Path: "/" + slug, Header: map[string]string{"User-Agent": browser}})
	testcluster.Eventually(t, func() error {
		if clicks := adminOf(t, node).links()[slug].Clicks; clicks != total {
			return fmt.Errorf("%s has %d clicks, want %d", slug, clicks, total)
		}
		return nil
	})
}

func TestAnInterruptedImportIsFinishedByRunningItAgain(t *testing.T) {
	t.Parallel()
	const rows = 4100
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	table := numberedRows(rows)
	admin.through(t, func(_ int64, body string) bool { return strings.Contains(body, `"s1000"`) }).
		pipe(table, "import", "-", "--retry-for=0").expect(1, "Added 1,000 links", "stopped near line 1001")
	admin.through(t, func(request int64, _ string) bool { return request == 3 }).
		pipe(table, "import", "-", "--retry-for=1m").expect(0, "there already; 0 left out")

	links := admin.links()
	for i := range rows {
		if link := links[fmt.Sprint("s", i)]; len(links) != rows || link.Destination != fmt.Sprint("https://example.com/", i) || link.Clicks != uint64(i%3) {
			t.Fatalf("of %d links, number %d is %+v", len(links), i, link)
		}
	}
}

func TestOfTwoBatchesTheEarlierGetsASlug(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	// The rival is first in its batch, and the rightful row last in the one before.
	table := numberedRows(client.MaxBatchLinks) + "s999,https://example.com/rival,0\n"
	for _, dryRun := range []string{"--dry-run=true", "--dry-run=false"} {
		adminOf(t, node).pipe(table, "import", "-", dryRun).expect(1, `line 1002: "s999": the slug is taken`)
	}
}

func TestImportWithoutAMajorityStopsAndSaysSo(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Start(t, 2)
	admin := adminOf(t, cluster.Nodes[0])
	cluster.Nodes[1].Stop()
	admin.pipe(numberedRows(3), "import", "-", "--retry-for=0").expect(1, "too few replicas")
	cluster.Restart()
	admin.pipe(numberedRows(3), "import", "-").expect(0, "0 left out")
	testcluster.Eventually(t, func() error {
		if links := admin.links(); len(links) != 3 || links["s2"].Clicks != 2 {
			return fmt.Errorf("the cluster holds %v", links)
		}
		return nil
	})
}

func TestImportNamesWhatIsWrongWithItsArguments(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	adminOf(t, node).run("import", "missing.csv").expect(1, "missing.csv")
	adminOf(t, node).run("import", t.TempDir()).expect(1, "directory")
	operator{t, node.URL, "wrong"}.pipe(numberedRows(1), "import", "-").expect(1, "--token")
	operator{t, node.URL, "wrong"}.pipe(numberedRows(1)+strings.Repeat("a,https://example.com/"+strings.Repeat("x", 900)+"\n", 999), "import", "-").expect(1, "token")
	operator{t, testcluster.FreeAddr(t), "any"}.pipe(numberedRows(1), "import", "-", "--retry-for=1h").expect(1, "cannot reach")
}

func awkwardText(longest int) *rapid.Generator[string] {
	pieces := rapid.OneOf(rapid.StringN(1, 2, -1), rapid.SampledFrom([]string{
		"=", "+", "-", "@", "'", `"`, ",", ";", "|", "\t", "\n", "\r\n", " ", "\u00a0", "\ufeff", `\`, "#", "%2F", "/",
		"[", "]", `["a"]`, `"data":`, "{", "null", "NULL", "n/a", "url", "slug", "007", "1e5", "é", "e\u0301", "İ", "🍕", "https://",
	}))
	return rapid.Map(rapid.SliceOfN(pieces, 0, longest), func(parts []string) string { return strings.Join(parts, "") })
}

func awkwardLink(unique string) *rapid.Generator[client.BatchLink] {
	moment := rapid.Map(rapid.Int64Range(0, 4e15), func(micro int64) string { return time.UnixMicro(micro).Format(time.RFC3339Nano) })
	return rapid.Custom(func(t *rapid.T) client.BatchLink {
		return client.BatchLink{
			CreatedAt: moment.Draw(t, "createdAt"), Clicks: rapid.Uint64Max(client.MaxClicks).Draw(t, "clicks"),
			Create: client.Create{
				Slug:           rapid.StringMatching(`[-+$_.!*,()0aAé메🍕]{0,3}`).Draw(t, "slug") + unique,
				Destination:    "https://example.com/" + awkwardText(3).Draw(t, "path"),
				Title:          awkwardText(5).Draw(t, "title"),
				Tags:           rapid.SliceOfN(awkwardText(2), 0, 3).Draw(t, "tags"),
				ExpiresAt:      rapid.OneOf(rapid.Just(""), moment).Draw(t, "expiresAt"),
				RedirectStatus: rapid.SampledFrom([]int{0, 301, 307, 308}).Draw(t, "status"),
				ForwardQuery:   rapid.Bool().Draw(t, "forwardQuery"),
			},
		}
	})
}

// Each round has its own API key in both clusters, and so sees them empty.
func TestExportThenImportGivesTheSameLinks(t *testing.T) {
	t.Parallel()
	from, to := testcluster.Start(t, 1).Nodes[0], testcluster.Start(t, 1).Nodes[0]
	round, compared := 0, 0
	rapid.Check(t, func(check *rapid.T) {
		round++
		owner := func(node *testcluster.Node) operator {
			key, err := node.Admin().CreateKey(t.Context(), fmt.Sprint("round", round))
			if err != nil {
				check.Fatal(err)
			}
			return operator{check, node.URL, key.Token}
		}
		source, target := owner(from), owner(to)
		given := rapid.SliceOfN(awkwardLink(fmt.Sprint("x", round)), 1, 12).Draw(check, "links")
		if _, err := from.Client(source.token).Batch(t.Context(), client.Batch{Links: given, Import: true}); err != nil {
			check.Fatal(err)
		}
		want := source.links() // those that the input rules let in
		if len(want) == 0 {
			return
		}
		file := source.run("export", "--format", rapid.SampledFrom([]string{"csv", "jsonl"}).Draw(check, "format")).expect(0).stdout
		target.pipe(file, "import", "-").expect(0)
		if got := target.links(); !reflect.DeepEqual(got, want) {
			gotText, _ := json.Marshal(got)
			check.Fatalf("the export\n%s\ncame back as\n%s", file, gotText)
		}
		compared += len(want)
	})
	if compared < round {
		t.Errorf("%d rounds compared only %d links", round, compared)
	}
}
