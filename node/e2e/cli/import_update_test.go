package cli_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// sheet is an export in a spreadsheet.
type sheet [][]string

func (o operator) sheet() sheet {
	rows, err := csv.NewReader(strings.NewReader(o.run("export").expect(0).stdout)).ReadAll()
	if err != nil {
		o.t.Fatal(err)
	}
	return rows
}

func (s sheet) set(slug, column, value string) {
	s[slices.IndexFunc(s, func(row []string) bool { return row[0] == slug })][slices.Index(s[0], column)] = value
}

// saved is the file as a spreadsheet in German saves it.
func (s sheet) saved() string {
	var file strings.Builder
	writer := csv.NewWriter(&file)
	writer.Comma, writer.UseCRLF = ';', true
	_ = writer.WriteAll(s) // to memory
	return "\ufeff" + strings.NewReplacer(";true", ";TRUE", ";false", ";FALSE", "\n007;", "\n7;").Replace(file.String())
}

func TestAnEditedExportUpdatesItsLinks(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	const site = "https://example.com/"
	rules := []client.Rule{{If: client.Conditions{System: []string{"ios"}}, Destination: site + "ios"}}
	for _, create := range []client.Create{
		{Slug: "sale", Title: "Sale", Tags: []string{"a"}, ExpiresAt: "2999-01-01", Aliases: []string{"offer"}},
		{Slug: "007", Title: "=Agent"}, {Slug: "7", Title: "Seven"}, {Slug: "first"},
		{Slug: "locked", Password: "open sesame", MaxVisits: 5, Rules: rules, Card: client.Card{Title: "T", Description: "D"}},
	} {
		create.Destination = site + create.Slug
		node.Create(testcluster.AdminToken, create)
	}
	admin.run("rename", "first", "second").expect(0)
	admin.pipe("slug,url,expires,clicks\nold,"+site+"old,2020-01-01,9\n", "import", "-").expect(0)
	update := func(file string, flags ...string) transcript {
		return admin.pipe(file, append([]string{"import", "-", "--update"}, flags...)...)
	}
	before := admin.links()
	update(admin.sheet().saved()).expect(0, "Added 0 links and updated 0; 6 there already; 0 left out.\n")

	edited := admin.sheet()
	edited.set("sale", "destination", site+"spring")
	edited.set("sale", "expiresAt", "")
	for _, slug := range []string{"007", "old", "second", "locked"} {
		edited.set(slug, "title", "New")
	}
	admin.pipe(edited.saved(), "import", "-").expect(1, "the slug is taken")
	update(edited.saved(), "--dry-run").expect(0, "Would add 0 links and update 5; 1 there already", `"sale": the update changes its destination and expiresAt`)
	if after := admin.links(); !reflect.DeepEqual(after, before) {
		t.Fatalf("with no --update, or in a dry run, links became %v", after)
	}
	update(edited.saved()).expect(0, "Added 0 links and updated 5; 1 there already")
	update(edited.saved()).expect(0, "updated 0; 6 there already")
	for _, slug := range []string{"007", "old", "second", "locked"} {
		link := before[slug]
		link.Title = "New"
		before[slug] = link
	}
	sale := before["sale"]
	sale.Destination, sale.ExpiresAt = site+"spring", ""
	before["sale"] = sale
	unchanged := func() {
		t.Helper()
		if after := admin.links(); !reflect.DeepEqual(after, before) {
			t.Fatalf("got  %+v\nwant %+v", after, before)
		}
	}
	unchanged()
	testcluster.Eventually(t, func() error { return node.Leads("offer", site+"spring") })
	admin.run("history", "sale").expect(0, "spring")

	// What a file does not say, or says badly, changes nothing.
	update("slug,destination,password,cardTitle\nlocked,"+site+"locked,,T\n").expect(0, "updated 0; 1 there already")
	update("slug,shortUrl,destination,redirectStatus\nmenu\u0308,https://s.example/men%C3%BC,"+site+",302\n", "--dry-run").expect(0, "0 left out. Nothing was written.")
	update("slug,destination\noffer,"+site+"x\n").expect(1, `the slug is an alias of "sale"`)
	update("slug,destination\n7,"+site+"7\n7,"+site+"x\n").expect(1, "line 2 has this slug too")
	for column, cell := range map[string]string{"rules": "[{", "split": `[{"destination":"nowhere","weight":1}]`, "domain": "typo.example", "passwordHash": ""} {
		broken := admin.sheet()
		broken.set("locked", "title", "Lost")
		broken.set("locked", column, cell)
		update(broken.saved()).expect(1, "updated 0; 5 there already; 1 left out")
	}
	key, err := node.Admin().CreateKey(t.Context(), "stranger")
	must(t, err)
	operator{t, node.URL, key.Token}.pipe("slug,url\nsale,"+site+"mine\n", "import", "-", "--update").expect(1, "another owner")
	unchanged()

	opened := admin.sheet()
	opened.set("locked", "hasPassword", "false")
	update(opened.saved()).expect(0, "updated 0", "clear passwordHash too")
	opened.set("locked", "passwordHash", "")
	node.Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/import?update=true", Token: testcluster.AdminToken, Body: opened.saved()}).
		Expect(t, http.StatusOK, `"updated":1`, "changes its hasPassword")
}

func TestAnUpdateWithoutItsDomainColumnLeavesOtherDomainsAlone(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	admin.run("domain", "add", "brand.example").expect(0)
	admin.run("shorten", "https://example.com/main", "--slug=sale").expect(0)
	admin.run("shorten", "https://example.com/brand", "--slug=sale", "--domain=brand.example").expect(0)
	edited := admin.sheet()
	column := slices.Index(edited[0], "domain")
	for i, row := range edited {
		edited[i] = slices.Delete(row, column, column+1)
	}
	admin.pipe(edited.saved(), "import", "-", "--update").expect(1, "updated 0; 1 there already; 1 left out", "on brand.example, but the file has no column domain")
	must(t, node.Leads("sale", "https://example.com/main"))

	brand := edited[:2]
	brand.set("sale", "title", "New")
	admin.pipe(brand.saved(), "import", "-", "--update", "--domain=brand.example").expect(0, "updated 1")
}

func TestADumpOfYOURLSBringsDatedClicks(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	dump := func(slug string, clicks int) string {
		click := "(1,'2024-06-01 10:16:00','" + slug + "','https://news.example/a','" + browser + "','192.0.2.7','DE')"
		return "-- MySQL dump\nINSERT INTO `y_log` VALUES " + strings.Repeat(click+",", clicks-1) + click + ";\n" +
			fmt.Sprintf("INSERT INTO `y_url` VALUES ('%s','https://example.com/','It\\'s','2024-05-06 07:08:09','192.0.2.1',%d);\n", slug, clicks+10)
	}
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	check := func(node *testcluster.Node, slug string, dated uint64) {
		t.Helper()
		var stats client.Stats
		must(t, node.Admin().Call(t.Context(), http.MethodGet, client.LinkPath(slug)+"/stats?from=2024-06-01&to=2024-06-01&country=DE", nil, &stats))
		if stats.Clicks != dated || stats.TotalClicks != dated+10 || stats.ImportedClicks != 10 || stats.Referrers[0] != (client.StatsRow{Name: "news.example", Clicks: dated}) {
			t.Errorf("%s has %+v, want %d clicks on the day and 10 with no date", slug, stats, dated)
		}
	}
	for _, clicks := range []int{3, 3, 5} {
		admin.pipe(dump("blog", clicks), "import", "-").expect(0)
		check(node, "blog", uint64(clicks))
	}
	node.Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/import", Token: testcluster.AdminToken, Body: dump("web", 2)}).Expect(t, http.StatusOK, `"added":1`)
	check(node, "web", 2)

	key, err := node.Admin().CreateKey(t.Context(), "stranger")
	must(t, err)
	send := func(token, visits string) testcluster.Answer {
		return node.Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/import/visits", Token: token, Body: `{"links":[{"slug":"blog","visits":[` + visits + `]}]}`})
	}
	send(key.Token, `{"time":"2024-06-01T00:00:00Z","count":99}`).Expect(t, http.StatusOK, `"status":403`)
	send(testcluster.AdminToken, `{"time":"2999-06-01T00:00:00Z","count":99}`).Expect(t, http.StatusOK, `"status":400`)
	send(testcluster.AdminToken, strings.Repeat("{},", client.MaxVisitGroups)+"{}").Expect(t, http.StatusRequestEntityTooLarge)

	backup := t.TempDir() + "/links.backup"
	admin.run("backup", backup).expect(0)
	restored := testcluster.Start(t, 1).Nodes[0]
	adminOf(t, restored).run("restore", backup).expect(0)
	check(restored, "blog", 5)

	held := adminOf(t, testcluster.Start(t, 1, "--hold-level=1").Nodes[0])
	held.pipe(dump("blog", 3), "import", "-").expect(0, "Added 1 link", "without their dates until every node is upgraded")
	held.run("import", "testdata/imports/golink.jsonl").expect(1, "Added 1 link", "its forwarding of paths is not imported")
}
