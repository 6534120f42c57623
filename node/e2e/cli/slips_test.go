package cli_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestASlipIsAnsweredWithWhatToWrite(t *testing.T) {
	t.Parallel()
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	admin.run("webhook", "create", "https://example.com").expect(2, "Run `slugring webhook add --help`")
	admin.run("settings", "keepDeleted=never").expect(1, "nor forever")
	admin.run("restore", "sale").expect(1, "slugring undelete")
	admin.run("export", "--retry-for=soon").expect(2, "such as 90s")
	admin.run("shorten", "example.com", `--rules=[{"if": {"system": "ios"}}]`).expect(1, "if.system cannot be a JSON string")

	admin.run("shorten", "example.com").expect(0)
	admin.run("domain", "create", "brand.example").expect(0, "turn on inherit for brand.example")
	admin.run("domain", "add", "www.brand.example", "--alias-of=brand.example").expect(0, "turn on inherit for brand.example")
	for _, length := range []string{"500ms", "1d"} {
		admin.run("export", "--retry-for", length).expect(0)
	}
}

func TestATeamThatDoesNotExistIsNotTakenForAnEmptyOne(t *testing.T) {
	t.Parallel()
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	admin.run("team", "create", "sales").expect(0)
	for _, line := range []string{"list", "export", "stats", "top", "tags", "tags rename a b", "bulk --delete", "import -"} {
		refused := admin.pipe("https://example.com", append(strings.Fields(line), "--team=sails")...).expect(1, `--team: there is no team "sails"`)
		expectEqual(t, refused.stdout, "")
		admin.pipe("https://example.com", append(strings.Fields(line), "--team=Sales")...).expect(0)
	}
}

func TestAKeysExpiryIsRemovedWithNever(t *testing.T) {
	t.Parallel()
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	admin.run("key", "create", "robot", "--expires-at=90d").expect(0)
	admin.run("key", "list").expect(0, "until")
	admin.run("key", "rotate", "robot", "--expires-at=never").expect(0)
	expectEqual(t, strings.Contains(admin.run("key", "list").expect(0).stdout, "until"), false)
}

func TestOneUserAndOneWebhookAreShown(t *testing.T) {
	t.Parallel()
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	admin.run("user", "invite", "you@example.com", "--admin").expect(0)
	admin.run("user", "show", "You@example.com").shows("you@example.com invited, admin")
	expectEqual(t, printed[client.User](admin, "user", "show", "you@example.com").Admin, true)

	added := printed[client.Webhook](admin, "webhook", "add", "http://127.0.0.1/hook", "--event=link.viral")
	admin.run("webhook", "show", added.ID).shows(added.ID+" ok", added.URL)
	expectEqual(t, printed[client.Webhook](admin, "webhook", "show", added.ID).URL, added.URL)
}

func TestAReceiverGivenAsTheNodesURLGetsNoToken(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		t.Errorf("the receiver got %v", request.Header)
	}))
	defer receiver.Close()
	operator{t, receiver.URL, testcluster.AdminToken}.run("webhook", "edit", "wh_k3v9q2m7x4ab").expect(1, "--receiver")
}

func TestAFlagThatTheFirstReleaseWouldIgnoreIsRefused(t *testing.T) {
	t.Parallel()
	cluster := testcluster.NewProcesses(t, 1)
	node := cluster.Nodes[0]
	node.FirstRelease = true
	cluster.Restart()
	admin := adminOf(t, node)
	admin.run("shorten", "https://example.com/sale", "--slug=sale").expect(0)
	for _, line := range []string{"delete sale --purge", "list --deleted", "export --team=sales", "history sale"} {
		admin.run(strings.Fields(line)...).expect(1, "an older release")
	}
	must(t, node.Leads("sale", "https://example.com/sale"))
}

func TestARenamedLinkIsThereAlreadyWhenItsExportIsImported(t *testing.T) {
	t.Parallel()
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	admin.run("shorten", "https://example.com/docs", "--slug=docs", "--alias=doc").expect(0)
	admin.run("rename", "docs", "manual").expect(0)
	exported := admin.run("export").expect(0).stdout
	admin.pipe(exported, "import", "-", "--dry-run").expect(0, "1 there already")
	admin.pipe(exported, "import", "-").expect(0, "1 there already")

	const header = "slug,destination,aliases\n"
	admin.pipe(header+"free,https://example.com/other,doc\n", "import", "-").expect(0, `its aliases are not imported: the slug "doc" is taken`)
	admin.pipe(header+"doc,https://example.com/other,docs\n", "import", "-").expect(1, "taken by a link to https://example.com/docs")
}
