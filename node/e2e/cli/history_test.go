package cli_test

import (
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestChangesAreShownAndUndone(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	made := node.Create("", client.Create{Destination: "https://example.com/first", Slug: "메뉴"})
	admin.run("claim", made.ShortURL, "srm_guess").expect(1, "manage token")
	admin.run("claim", made.ShortURL, made.ManageToken).shows("Changed 1 link;")
	admin.run("edit", "메뉴", "--destination=example.com/second").expect(0)
	admin.run("history", made.ShortURL).shows("admin edited destination https://example.com/second\n", "anonymous created - https://example.com/first\n")
	admin.run("revert", "메뉴", "7").expect(1, "no revision 7")
	expectEqual(t, printed[client.Link](admin, "revert", "메뉴", "1").Destination, made.Destination)

	admin.run("delete", "메뉴").expect(0)
	admin.run("list", "--deleted").shows("SLUG DELETED", "메뉴")
	admin.run("undelete", "메뉴").shows("Destination https://example.com/first\n")
	expectEqual(t, len(printed[client.History](admin, "history", "메뉴").Revisions), 6)
}

func TestBulkAndTagCommandsGoThroughEveryPage(t *testing.T) {
	t.Parallel()
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	const links = 1010 // more than one call takes
	admin.pipe(numberedRows(links), "import", "-").expect(0)
	admin.run("bulk", "--add-tag=print").expect(1, "either name the links")
	admin.run("bulk", "--all").expect(1, "nothing to change")
	admin.run("bulk", "--all", "--add-tag=print", "--dry-run").shows("Would change 1,010 links; 0 need no change; 0 would fail.")
	expectEqual(t, printed[client.TagPage](admin, "tags").Tags, []client.TagCount{})
	expectEqual(t, printed[client.BulkResult](admin, "bulk", "--all", "--add-tag=print").Changed, links)
	admin.run("tags", "rename", "print", "paper").shows("Changed 1,010 links;")
	admin.run("tags", "--prefix=PA").shows("paper 1")

	slug := strings.TrimSpace(admin.run("shorten", "example.com/new").expect(0).stdout)
	admin.run("bulk", slug, "none", "--delete").expect(1, "Changed 1 link;", `"none": no link has this slug`)
	admin.run("bulk", "--search=new", "--undelete").shows("Changed 1 link;")
}
