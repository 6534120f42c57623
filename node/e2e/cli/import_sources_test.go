package cli_test

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// importTwice makes a dry run and then the import, and checks that both say the same.
func (o operator) importTwice(file string) transcript {
	o.t.Helper()
	before := o.links()
	dry := o.run("import", file, "--dry-run")
	if after := o.links(); !reflect.DeepEqual(after, before) {
		o.t.Fatalf("a dry run changed %v to %v", before, after)
	}
	done := o.run("import", file)
	foreseen := strings.NewReplacer("Would add", "Added", " Nothing was written.", "").Replace(dry.stdout)
	if dry.status != done.status || dry.stderr != done.stderr || foreseen != done.stdout {
		o.t.Fatalf("the dry run said\n%s%sand the import\n%s%s", dry.stderr, dry.stdout, done.stderr, done.stdout)
	}
	return done
}

// behaviour says what a visit with a query gets, and how many clicks the link had.
func behaviour(node *testcluster.Node, link client.BatchLink) string {
	visit := node.Do(testcluster.Request{Method: http.MethodHead, Path: "/" + url.PathEscape(link.Slug) + "?q=1"})
	return fmt.Sprintf("%d %s %d", visit.Status, strings.TrimPrefix(visit.Location(), "https://example.com"), link.Clicks)
}

func TestLinksOfOtherServicesBehaveAsTheyDid(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	for i, test := range []struct {
		file   string
		status int
		links  map[string]string // all that come in
		says   []string
	}{
		{"shlink.json", 0, map[string]string{"guide": "302 /guide?q=1 31", "fixed": "302 /fixed 0", "results": "404  0"}, []string{
			`note: line 3: "fixed": its redirect rules are not imported`, "See the notes on 1 link.",
		}},
		{"shlink.csv", 0, map[string]string{"grüße": "302 /hello?q=1 4", "help/billing": "302 /billing?q=1 1"}, []string{`lie under "/l/"`, "cannot show start times", "include bots"}},
		{"dub.json", 1, map[string]string{"bücher": "302 /books?q=1 8", "store": "302 /store?q=1 0"}, []string{
			`"store": its rules by country are not imported`, "no source of countries", `"paused": it was disabled`, `"_root": it is the redirect of the bare domain`,
			`"xn--bcher-kva" does not lead to it`,
		}},
		{"dub.csv", 0, map[string]string{"jobs": "302 /jobs?q=1 12"}, []string{"cannot show passwords, expiries, disabled links"}},
		{"bitly.json", 1, map[string]string{"4Live": "302 /live 0", "4Over": "410  0", "offer": "410  0"}, []string{
			`"4Gone": it was deleted`, `"old": it was deleted`, "import the other pages too",
		}},
		{"polr.csv", 1, map[string]string{"wiki": "302 /wiki 5"}, []string{`"spam": it was disabled`, `"wages": it was secret`}},
		{"chhoto.json", 0, map[string]string{"poll": "410  1", "home": "302 /home 7"}, nil},
		{"golink.jsonl", 1, map[string]string{"oncall": "302 /oncall?q=1 0", "ticket": "302 /t/?q=1 0"}, []string{`"me": its destination is a template`, "{{.User}}", `["LastEdit" "Owner"]`}},
		{"yourls-api.json", 0, map[string]string{"faq": "302 /faq 21", "9": "302 /nine 0"}, []string{`lie under "/u/"`, "holds 2 of the 5 links"}},
		{"phpmyadmin.json", 0, map[string]string{"press": "302 /press 1"}, []string{`the table "yourls_log" has no column of destinations`}},
	} {
		key, err := node.Admin().CreateKey(t.Context(), fmt.Sprint("file", i))
		must(t, err)
		t.Run(test.file, func(t *testing.T) {
			owner, file := operator{t, node.URL, key.Token}, filepath.Join("testdata", "imports", test.file)
			owner.importTwice(file).expect(test.status, test.says...)
			got := map[string]string{}
			for slug, link := range owner.links() {
				got[slug] = behaviour(node, link)
			}
			if !reflect.DeepEqual(got, test.links) {
				t.Errorf("got %q, want %q", got, test.links)
			}
			again := owner.run("import", file).expect(test.status, fmt.Sprintf("Added 0 links; %d there already", len(got)))
			if strings.Contains(again.stderr, "differs") {
				t.Errorf("the file differs from its own links: %s", again.stderr)
			}
		})
	}
}

func TestTheClicksOfOneSlugOnSeveralDomainsAreAddedUp(t *testing.T) {
	t.Parallel()
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	export := func(lastTotal int) string {
		var table strings.Builder
		table.WriteString("domain,slug,url,clicks\na.test,sale,https://example.com/sale,100\nb.test,sale,https://example.com/sale,40\n")
		table.WriteString("A.test,sale,https://example.com/sale,100\nd.test,sale,https://example.com/other,7\n")
		table.WriteString(strings.Repeat("a.test,filler,,\n", client.MaxBatchLinks)) // so that the last share is in another batch
		fmt.Fprintf(&table, "c.test,sale,https://example.com/sale,%d\n", lastTotal)
		return savedAs(t, "links.csv", []byte(table.String()))
	}
	for _, step := range []struct{ lastTotal, want int }{{300, 440}, {300, 440}, {310, 450}} {
		for _, dryRun := range []string{"--dry-run=true", "--dry-run=false"} {
			admin.run("import", export(step.lastTotal), dryRun).
				expect(1, "several domains", `line 5: "sale": the slug is taken`, fmt.Sprintf("the %d clicks of its 3 domains", step.want))
		}
		if links := admin.links(); links["sale"].Clicks != uint64(step.want) {
			t.Fatalf("want %d clicks, got %+v", step.want, links)
		}
	}
}

func TestARowThatDiffersFromItsLinkGetsANote(t *testing.T) {
	t.Parallel()
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	table := func(text string) string { return savedAs(t, "links.csv", []byte(text)) }
	const header, first = "slug,url,title,tags,expires,forwardQuery\n", "a,https://example.com/a,A,red|blue,2999-01-01,true\n"

	admin.importTwice(table(header+first+"a,https://example.com/a,A,red,2999-01-01,true\n")).
		expect(0, `note: line 3: "a": `, "differs from it in tags\n", "1 there already; 0 left out. See the notes on 1 link.")
	want := admin.links()
	changed := table(header + "a,https://example.com/a,B,red|blue,2020-01-01,false\n")
	admin.importTwice(changed).expect(0, "differs from it in expiresAt, title and forwardQuery\n")
	admin.run("import", changed, "--json").expect(0, `"noted": 1`, `"line": 2`, `"slug": "a"`, `"text": "the link is there already`)
	// The order and case of tags is no difference, and nor is a column that the file lacks.
	for _, same := range []string{header + first, "slug,url,tags\na,https://example.com/a,Blue|red\n"} {
		if said := admin.importTwice(table(same)).expect(0, "1 there already").stderr; said != "" {
			t.Errorf("%q gets %q", same, said)
		}
	}
	if got := admin.links(); !reflect.DeepEqual(got, want) {
		t.Errorf("the link changed from %+v to %+v", want, got)
	}
	admin.pipe("slug,url,clicks\nb,https://example.com/b,5\nb,https://example.com/b,3\n", "import", "-").expect(0, "only the higher counts")
}

func TestOneOwnerImportsSlugsThatResembleEachOther(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	key, err := node.Admin().CreateKey(t.Context(), "cafe")
	must(t, err)
	file := savedAs(t, "links.csv", []byte("slug,url\nmenu,https://example.com/1\nMenu,https://example.com/2\nmenu.,https://example.com/3\n"))
	operator{t, node.URL, key.Token}.importTwice(file).expect(0, "Added 3 links")
	for i, slug := range []string{"menu", "Menu", "menu."} {
		if got := node.Visit(slug).Location(); got != fmt.Sprint("https://example.com/", i+1) {
			t.Errorf("%s leads to %q", slug, got)
		}
	}
}

func TestADryRunJudgesRepeatsByTheRowOfAnEarlierBatch(t *testing.T) {
	t.Parallel()
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	table := "slug,url,tags\na,https://example.com/a,red\n" + strings.Repeat("filler,,\n", client.MaxBatchLinks) +
		"a,https://example.com/rival,\na,https://example.com/rival,\na,https://example.com/a,blue\n"
	for _, dryRun := range []string{"--dry-run=true", "--dry-run=false"} {
		admin.pipe(table, "import", "-", dryRun).expect(1, `line 1003: "a": the slug is taken`, `line 1004: "a": the slug is taken`,
			`note: line 1005: "a": the link is there already`, "1 link; 1 there already; 1,002 left out")
	}
}
