package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/cli"
	"github.com/slugring/slugring/node/internal/link"
)

// printed runs a command with --json, which must print one document and nothing else.
func printed[T any](o operator, args ...string) (document T) {
	o.t.Helper()
	result := o.run(append(args, "--json")...).expect(0)
	if err := json.Unmarshal([]byte(result.stdout), &document); err != nil || result.stderr != "" {
		o.t.Fatalf("%v printed %s%s: %v", args, result.stdout, result.stderr, err)
	}
	return document
}

func expectEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// shows checks that the command went well and printed each line, whatever the width of its columns.
func (r transcript) shows(lines ...string) {
	r.t.Helper()
	r.stdout, r.stderr = regexp.MustCompile(" +").ReplaceAllString(r.stdout, " "), ""
	r.expect(0, lines...)
}

func TestALinkIsShortenedShownEditedAndDeleted(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin, anonymous := adminOf(t, node), operator{t, node.URL, ""}

	made := admin.run("shorten", "example.com/a?b=1&c=2", "--slug=메뉴", "--title=Menu", "--tag=food,new",
		"--expires-at=2999-01-01", "--redirect-status=308", "--forward-query").expect(0)
	short := link.Name{Slug: "메뉴"}.ShortURL(node.URL)
	expectEqual(t, made.stdout+made.stderr, short+"\n")
	admin.run("show", short).shows("Destination https://example.com/a?b=1&c=2\n", "Expires 2999-01-01T00:00:00Z\n",
		"Title Menu\n", "Tags food, new\n", "Redirect status 308\n", "Forward query true\n")
	expectEqual(t, printed[map[string]string](anonymous, "show", "메뉴"), map[string]string{
		"slug": "메뉴", "shortUrl": short, "destination": "https://example.com/a?b=1&c=2", "expiresAt": "2999-01-01T00:00:00Z",
	})

	want := printed[client.Link](admin, "show", "메뉴")
	want.Destination = "https://example.com/b"
	expectEqual(t, printed[client.Link](admin, "edit", "메뉴", "--destination", want.Destination), want)
	must(t, node.Leads("메뉴", want.Destination))
	want.ExpiresAt, want.Title, want.Tags, want.RedirectStatus, want.ForwardQuery = nil, "", []string{}, 302, false
	expectEqual(t, printed[client.Link](admin, "edit", "메뉴", "--expires-at=never", "--title=", "--tag", "", "--redirect-status=302", "--no-forward-query"), want)

	expectEqual(t, printed[map[string]string](admin, "delete", short), map[string]string{"deleted": "메뉴"})
	must(t, node.Answers("메뉴", http.StatusGone))

	// The manage token goes to stderr, so that $(slugring shorten URL) is the link alone.
	made = anonymous.run("shorten", "https://example.com/c").expect(0)
	_, token, _ := strings.Cut(made.stderr, "--token ")
	operator{t, node.URL, token}.run("delete", made.stdout).shows("Deleted ")

	expectEqual(t, admin.run("shorten", "example.com/d", "--reuse").expect(0).stdout, printed[client.Link](admin, "shorten", "example.com/d", "--reuse").ShortURL+"\n")
}

func TestListFiltersAndGoesOnFromItsCursor(t *testing.T) {
	t.Parallel()
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	expectEqual(t, admin.run("list").expect(0, "No links.").stdout, "")
	expectEqual(t, printed[client.LinkPage](admin, "list"), client.LinkPage{Links: []client.Link{}})
	for i, title := range []string{"Annual report", "Annual party", "Weekly report"} {
		admin.run("shorten", "https://example.com/", fmt.Sprint("--slug=a", i), "--title", title, fmt.Sprint("--tag=t", i%2)).expect(0)
	}
	slugs := func(args ...string) (slugs []string) {
		for _, link := range printed[client.LinkPage](admin, append([]string{"list"}, args...)...).Links {
			slugs = append(slugs, link.Slug)
		}
		return slugs
	}
	expectEqual(t, slugs(), []string{"a2", "a1", "a0"})
	expectEqual(t, slugs("--tag=t0"), []string{"a2", "a0"})
	expectEqual(t, len(slugs("--tag=t0", "--tag=t1")), 0)
	expectEqual(t, slugs("REPORT", "annual"), []string{"a0"})
	expectEqual(t, slugs("-q", "annual", "--tag=t1"), []string{"a1"})

	first := admin.run("list", "--limit=2")
	first.shows("SLUG CREATED TAGS TITLE DESTINATION\na2 ", " t1 Annual party https://example.com/\n")
	expectEqual(t, slugs(regexp.MustCompile(`--cursor=\S+`).FindString(first.stderr)), []string{"a0"})

	admin.pipe(numberedRows(1001), "import", "-").expect(0)
	if all := slugs("--limit=2000"); len(all) != 1004 || len(slices.Compact(slices.Sorted(slices.Values(all)))) != 1004 {
		t.Errorf("a list longer than a page has %d links, want 1004 different ones", len(all))
	}
}

func TestStatsAndTopShowClicks(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	admin.run("top").expect(0, "No link was clicked in the last day.")
	admin.run("shorten", "https://example.com/", "--slug=sale").expect(0)
	node.Visit("sale") // Go's client is a bot
	node.Do(testcluster.Request{Path: "/sale?src=mail", Header: map[string]string{"User-Agent": browser, "Referer": "https://news.example/a"}})
	click(t, node, "sale", 2)

	admin.run("stats", "sale").shows("Clicks 2\n", "Bots 1\n", "news.example 1\n", "mail 1\n", "Firefox 2\n", "█")
	admin.run("stats", "sale", "--from=2001-01-01", "--to=2001-01-02").shows("Clicks 0\n", "All-time clicks 2\n", "2001-01-02 0 0")
	stats := printed[client.Stats](admin, "stats", "sale", "--tz=+05:30", "--interval=hour")
	if _, offset := stats.From.Zone(); stats.Clicks != 2 || stats.Interval != "hour" || offset != 19800 {
		t.Errorf("got %+v", stats)
	}
	admin.run("top", "--window=hour").shows("CLICKS SLUG DESTINATION\n2 sale https://example.com/\n")
	expectEqual(t, printed[client.Top](admin, "top").Links, []client.TopLink{{Slug: "sale", ShortURL: node.URL + "/sale", Destination: "https://example.com/", Clicks: 2}})
}

func TestKeysAreCreatedRotatedAndRevoked(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	old := operator{t, node.URL, admin.run("key", "create", "team").expect(0, "only this once").stdout}
	old.run("shorten", "https://example.com/", "--slug=ours").expect(0)
	admin.run("key", "list").shows("NAME CREATED STATE\nteam ", " active\n")

	rotated := operator{t, node.URL, printed[client.Key](admin, "key", "rotate", "team").Token}
	old.run("list").expect(1, "not this cluster's")
	operator{t, node.URL, ""}.run("list", "--token-file", savedAs(t, "token", []byte(rotated.token+"\r\n"))).shows("ours")

	admin.run("key", "revoke", "team").shows("Revoked team.")
	rotated.run("list").expect(1, "was revoked")
	if keys := printed[client.Keys](admin, "key", "list").Keys; len(keys) != 1 || keys[0].RevokedAt == nil || keys[0].Token != "" {
		t.Errorf("got %+v, want one revoked key with no token", keys)
	}
}

func TestHostsAreBlockedAndUnblocked(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	expectEqual(t, printed[client.Hosts](admin, "block", "list").Hosts, []string{})
	admin.run("shorten", "https://www.spam.example/", "--slug=spam").expect(0)
	admin.run("block", "add", "https://SPAM.example/page", "bücher.example").shows("Blocked spam.example and", "Blocked xn--bcher-kva.example and")
	must(t, node.Answers("spam", http.StatusGone))
	expectEqual(t, admin.run("block", "list").expect(0).stdout, "spam.example\nxn--bcher-kva.example\n")
	expectEqual(t, printed[map[string]string](admin, "block", "remove", "https://spam.example/page"), map[string]string{"unblocked": "spam.example"})
	must(t, node.Leads("spam", "https://www.spam.example/"))
}

func TestClusterStatusAdvisesAndRemoveWritesANodeOff(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Start(t, 3)
	admin := adminOf(t, cluster.Nodes[0])
	admin.run("cluster", "status").shows(", stable. Copies of each link: 3.", "node1 member, up", "node3 member, up")
	cluster.Nodes[2].Stop()
	cluster.WaitStable()
	admin.run("cluster", "status").shows("node3 member, down", "slugring cluster remove node3")
	admin.run("cluster", "remove", "node3").shows("Removing node3.")
	testcluster.Eventually(t, func() error {
		if status := printed[client.Cluster](admin, "cluster", "status"); !status.Stable || len(status.Nodes) != 2 {
			return fmt.Errorf("the cluster is %+v", status)
		}
		return nil
	})
	admin.run("cluster", "status").shows("With fewer than three nodes", "--cluster-secret-file FILE")
}

func TestFailuresGoToStderrWithTheirCause(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin, anonymous := adminOf(t, node), operator{t, node.URL, ""}
	admin.run("shorten", "https://example.com/", "--slug=taken").expect(0)
	for _, c := range []struct {
		who     operator
		command string
		status  int
		cause   string
	}{
		{admin, "shorten javascript:alert(1)", 1, "scheme"},
		{admin, "shorten example.com --slug=taken", 1, "is taken"},
		{admin, "shorten example.com --expires-at=soon", 1, "expiresAt"},
		{admin, "shorten", 2, "slugring shorten --help"},
		{admin, "shorten example.com --expiry=2999-01-01", 2, "--expiry"},
		{admin, "show unknown", 1, "no link has this slug"},
		{admin, "show /", 2, "neither a slug nor a short link"},
		{admin, "edit taken", 1, "nothing to change"},
		{admin, "edit taken --redirect-status=200", 1, "301, 302, 307 or 308"},
		{admin, "delete unknown", 1, "no link has this slug"},
		{admin, "list --limit=0", 1, "--limit"},
		{admin, "top --limit=0", 1, "--limit"},
		{admin, "list --cursor=made-up", 1, "cursor"},
		{admin, "stats taken --tz=Mars", 1, "Asia/Kolkata"},
		{admin, "top --window=year", 2, "--window"},
		{admin, "key create a/b", 1, "a key's name"},
		{admin, "key create ..", 2, "only dots"},
		{admin, "key revoke ..", 2, "only dots"},
		{admin, "restore - other", 1, "give - alone"},
		{admin, "key revoke nobody", 1, "no key named"},
		{admin, "block remove never.example", 1, "never.example"},
		{admin, "cluster remove node9", 1, "node9"},
		{admin, "list --token-file=token", 2, "keep one"},
		{anonymous, "list --token-file=missing", 2, "--token-file"},
		{anonymous, "delete taken", 1, "SLUGRING_TOKEN"},
		{anonymous, "cluster status", 1, "the admin token"},
		{operator{t, testcluster.FreeAddr(t), ""}, "show taken", 1, "cannot reach"},
	} {
		for _, format := range []string{"", " --json"} {
			got := c.who.run(strings.Fields(c.command + format)...)
			if got.status != c.status || got.stdout != "" || !strings.HasPrefix(got.stderr, "slugring: ") || !strings.Contains(got.stderr, c.cause) {
				t.Errorf("%s%s: status %d, stdout %q, stderr %q; want status %d and %q", c.command, format, got.status, got.stdout, got.stderr, c.status, c.cause)
			}
		}
	}
}

func TestTheEnvironmentNamesTheNodeAndTokenButNoFieldOfALink(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	t.Setenv("SLUGRING_URL", node.URL)
	t.Setenv("SLUGRING_TOKEN", testcluster.AdminToken)
	t.Setenv("SLUGRING_TITLE", "left over")
	var output strings.Builder
	if status := cli.Run(t.Context(), []string{"shorten", "example.com", "--slug=mine"}, nil, &output, &output); status != 0 {
		t.Fatalf("status %d: %s", status, &output)
	}
	adminOf(t, node).run("show", "mine").shows("Title -\n", "Owner admin\n")
}
