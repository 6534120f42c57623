package cli_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// Each folder testdata/format* holds what a release wrote. Once released it is never
// made again: a new format gets a new folder, and the old ones must still pass.
var writeFixture = flag.String("write-fixture", "", "make testdata/`NAME` from this tree, such as format1")

const (
	// The data directory is zipped, so that no rule of git's skips or rewrites one of its files.
	fixtureDirectory = "data.zip"
	fixtureBackup    = "links.backup"
	fixtureContents  = "contents.json"

	fixtureBaseURL = "--base-url=https://short.test"
)

// contents is what a node said of a fixture's data when it was made. None of it depends on today's date.
type contents struct {
	Links                           []client.Link // newest first
	Keys                            client.Keys
	Stats                           client.Stats
	KeyToken, RevokedToken          string
	ManagedSlug, ManageToken        string
	ReusedSlug, NextSlug, StatsPath string
}

var reusable = client.Create{Destination: "https://example.com/shared", Reuse: true}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReleasedFormatsStillOpen(t *testing.T) {
	t.Parallel()
	if *writeFixture != "" {
		makeFixture(t, filepath.Join("testdata", *writeFixture))
		makeOrganisation(t, filepath.Join("testdata", *writeFixture, organisationFolder))
	}
	folders, err := filepath.Glob("testdata/format*")
	if err != nil || len(folders) == 0 {
		t.Fatalf("found no fixture: %v", err)
	}
	for _, folder := range folders {
		want := loadContents[contents](t, folder)
		for i, link := range want.Links { // the first release did not report these fields
			want.Links[i].Blocked = strings.Contains(link.Destination, "spam.example")
			want.Links[i].Aliases = append([]string{}, link.Aliases...)
		}

		if filepath.Base(folder) != "format1" {
			t.Run(filepath.Base(folder)+" organisation", func(t *testing.T) { checkOrganisation(t, filepath.Join(folder, organisationFolder)) })
		}
		t.Run(filepath.Base(folder)+" directory", func(t *testing.T) {
			// With no --admin-token, the one that the directory knows must work.
			node := testcluster.New(t, 1, fixtureBaseURL, "--admin-token=").Nodes[0]
			node.Dir = unzipped(t, folder)
			node.Start()
			defer node.Stop()
			// Only the same key, lane and position draw the same slug.
			if slug := want.check(t, node); slug != want.NextSlug {
				t.Errorf("the next slug is %s, want %s", slug, want.NextSlug)
			}
		})
		t.Run(filepath.Base(folder)+" backup", func(t *testing.T) {
			node := testcluster.Start(t, 1, fixtureBaseURL).Nodes[0]
			adminOf(t, node).run("restore", filepath.Join(folder, fixtureBackup)).expect(0, "Restored.")
			want.check(t, node)
		})
		t.Run(filepath.Base(folder)+" directory restored", func(t *testing.T) {
			node := testcluster.Start(t, 1, fixtureBaseURL).Nodes[0]
			adminOf(t, node).run("restore", unzipped(t, folder)).expect(0, "Restored.")
			want.check(t, node)
		})
	}
}

func unzipped(t *testing.T, folder string) string {
	files, err := zip.OpenReader(filepath.Join(folder, fixtureDirectory))
	must(t, err)
	defer files.Close()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, files))
	return dir
}

// read fills in what the admin can ask for.
func (c *contents) read(t *testing.T, node *testcluster.Node) {
	page, err := node.Admin().List(t.Context(), client.ListQuery{Limit: 100})
	must(t, err)
	keys, err := node.Admin().Keys(t.Context())
	must(t, err)
	var stats client.Stats
	must(t, node.Admin().Call(t.Context(), http.MethodGet, c.StatsPath, nil, &stats))
	c.Links, c.Keys, c.Stats = page.Links, keys, stats
}

// check finds everything on the node, and returns the first slug that it then generates.
func (c contents) check(t *testing.T, node *testcluster.Node) (nextSlug string) {
	got := c
	got.read(t, node)
	if c.Stats.Visitors == nil { // the first release counted none of these
		c.Stats.Visitors, c.Stats.Campaigns, c.Stats.Mediums = new(uint64), []client.StatsRow{}, []client.StatsRow{}
		c.Stats.Destinations = []client.StatsRow{{Name: client.NameUnknown, Clicks: c.Stats.Clicks}}
		got.Stats.Previous = nil
	}
	if !reflect.DeepEqual(got, c) {
		t.Errorf("got  %+v\nwant %+v", got, c)
	}
	admin, team := adminOf(t, node), operator{t, node.URL, c.KeyToken}
	team.run("list", "--tag=spring").expect(0, "sale")
	operator{t, node.URL, c.RevokedToken}.run("list").expect(1, "was revoked")
	admin.run("block", "list").expect(0, "spam.example")
	if clicks := admin.links()["expired"].Clicks; clicks != 41 {
		t.Errorf("the imported link has %d clicks, want 41", clicks)
	}
	if slug := node.Create("", reusable).Slug; slug != c.ReusedSlug {
		t.Errorf("find-or-create gave %s, want %s", slug, c.ReusedSlug)
	}
	admin.run("shorten", "https://example.com/", "--slug=sale").expect(1, "is taken")
	operator{t, node.URL, ""}.run("shorten", "https://example.com/", "--slug=deleted").expect(1, "belonged to a deleted link")

	var fresh []string
	for range 20 {
		fresh = append(fresh, node.Create("", client.Create{Destination: "https://example.com/fresh"}).Slug)
	}
	gone := map[string]string{"deleted": "was deleted", "expired": "has expired", "blocked": "was blocked"}
	for slug, cause := range gone {
		testcluster.Eventually(t, func() error { return node.Answers(slug, http.StatusGone) })
		node.Visit(slug).Expect(t, http.StatusGone, cause)
	}
	for _, link := range c.Links {
		if slices.Contains(fresh, link.Slug) {
			t.Errorf("%s was generated again", link.Slug)
		}
		if visit := node.Visit(link.Slug); gone[link.Slug] == "" && (visit.Status != link.RedirectStatus || visit.Location() != link.Destination) {
			t.Errorf("%s: got %d %s, want %+v", link.Slug, visit.Status, visit.Location(), link)
		}
	}
	operator{t, node.URL, c.ManageToken}.run("edit", c.ManagedSlug, "--title=mine").expect(0)
	team.run("shorten", "https://example.com/again", "--slug=deleted").expect(0)
	return fresh[0]
}

func makeFixture(t *testing.T, folder string) {
	node := testcluster.Start(t, 1, fixtureBaseURL, "--partitions=4096").Nodes[0]
	made := fillFixture(t, node)
	made.read(t, node)
	saveFixture(t, node, folder)
	node.Start()
	made.NextSlug = node.Create("", client.Create{Destination: "https://example.com/next"}).Slug
	saveContents(t, folder, made)
}

// saveFixture writes a node's backup, stops the node, and writes its directory.
func saveFixture(t *testing.T, node *testcluster.Node, folder string) {
	must(t, os.MkdirAll(folder, 0o755))
	adminOf(t, node).run("backup", filepath.Join(folder, fixtureBackup)).expect(0)
	node.Stop()

	var zipped bytes.Buffer
	files := zip.NewWriter(&zipped)
	must(t, files.AddFS(os.DirFS(node.Dir)))
	must(t, files.Close())
	must(t, os.WriteFile(filepath.Join(folder, fixtureDirectory), zipped.Bytes(), 0o644))
}

func saveContents[C contents | organisation](t *testing.T, folder string, made C) {
	text, err := json.MarshalIndent(made, "", "  ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(folder, fixtureContents), append(text, '\n'), 0o644))
}

func loadContents[C contents | organisation](t *testing.T, folder string) (made C) {
	text, err := os.ReadFile(filepath.Join(folder, fixtureContents))
	must(t, err)
	must(t, json.Unmarshal(text, &made))
	return made
}

// fillFixture stores a record of every kind that the first release had.
func fillFixture(t *testing.T, node *testcluster.Node) (made contents) {
	admin := adminOf(t, node)
	key, err := node.Admin().CreateKey(t.Context(), "team")
	must(t, err)
	admin.run("settings", "keepDeleted=forever").expect(0)
	revoked, err := node.Admin().CreateKey(t.Context(), "former")
	must(t, err)
	made.KeyToken, made.RevokedToken = key.Token, revoked.Token
	team := operator{t, node.URL, key.Token}
	team.run("shorten", "https://example.com/draft", "--slug=sale", "--title=Spring sale", "--tag=spring,shop",
		"--expires-at=2999-01-01", "--redirect-status=308", "--forward-query").expect(0)
	team.run("shorten", "https://example.com/deleted", "--slug=deleted").expect(0)
	admin.run("shorten", "https://www.spam.example/", "--slug=blocked").expect(0)
	admin.run("shorten", "https://bücher.example/ü", "--slug=메뉴🍕").expect(0)
	admin.pipe("slug,destination,createdAt,expiresAt,clicks\nexpired,https://example.com/old,2019-11-02,2020-01-01,41\n", "import", "-").expect(0)
	managed := node.Create("", client.Create{Destination: "https://example.com/anonymous"})
	made.ManagedSlug, made.ManageToken, made.ReusedSlug = managed.Slug, managed.ManageToken, node.Create("", reusable).Slug
	click(t, node, "sale", 1)

	// A restart moves all that into a table, and leaves what follows in the write-ahead log.
	node.Stop()
	node.Start()
	team.run("edit", "sale", "--destination=https://example.com/a%2Fb?z=1&a=2#top").expect(0)
	team.run("delete", "deleted").expect(0)
	admin.run("key", "revoke", "former").expect(0)
	admin.run("block", "add", "spam.example").expect(0)
	node.Do(testcluster.Request{Path: "/sale", Header: map[string]string{"User-Agent": "Googlebot/2.1"}})
	node.Do(testcluster.Request{Path: "/sale?src=mail", Header: map[string]string{"User-Agent": browser, "Referer": "https://news.example/"}})
	click(t, node, "sale", 3)

	day := func(later int) string { return time.Now().UTC().AddDate(0, 0, later).Format(time.DateOnly) }
	made.StatsPath = fmt.Sprintf("%s/stats?from=%s&to=%s", client.LinkPath("sale"), day(-1), day(1))
	return made
}
