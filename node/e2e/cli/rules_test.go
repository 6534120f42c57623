package cli_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestRulesAreSetShownAndMoved(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	rules := savedAs(t, "rules.json", []byte("\ufeff"+`[{"if": {"system": ["iOS"], "query": {"a": "1,2"}}, "destination": "example.com/ios?x=1&y=2"}]`+"\r\n"))
	admin.run("shorten", "example.com", "--slug=all", "--max-visits=3", "--password-file", savedAs(t, "password", []byte("0\r\n")), "--starts-at=2020-01-01",
		"--rules=@"+rules, "--split=70=example.com/a?b=1,2", "--split=30%=example.com/b", "--fallback-url=example.org", "--ttl=30d",
		"--card-title==1+1", "--forward-query", "--query-mode=replace").expect(0)
	admin.run("edit", "all", "--card-description=Text").shows("Visits left 3 of 3\n", "Password yes\n", "Card title =1+1\n", "Card description Text\n",
		"Variant 1 weight 70, to https://example.com/a?b=1,2\n", `Rule 1 if {"system":["ios"]`)
	admin.run("try", "all", "--system=ios", "--query=a=1,2").shows("Chosen by rule 1\n", "Password asked first\n")
	admin.run("shorten", "example.com", "--password=").expect(1, "--password is empty")
	admin.run("edit", "all", `--rules=[{"if": {"contry": ["DE"]}}]`).expect(1, `"contry"`)
	unlock := testcluster.Request{Method: http.MethodPost, Path: "/all", Body: "password=0", Header: map[string]string{"Content-Type": "application/x-www-form-urlencoded"}}
	node.Do(unlock).Expect(t, http.StatusSeeOther)
	want := printed[client.Link](admin, "show", "all").Behaviour
	expectEqual(t, *want.VisitsLeft, 2)

	backup := filepath.Join(t.TempDir(), "links.backup")
	admin.run("backup", backup).expect(0)
	admin.run("restore", backup, "--dry-run").expect(0, "1 link with a limit on visits")
	for _, load := range [][]string{
		{"import", savedAs(t, "links.csv", []byte(admin.run("export").expect(0).stdout))},
		{"import", savedAs(t, "links.jsonl", []byte(admin.run("export", "--json").expect(0).stdout))},
		{"restore", backup},
	} {
		other := testcluster.Start(t, 1).Nodes[0]
		adminOf(t, other).run(load...).expect(0)
		expectEqual(t, printed[client.Link](adminOf(t, other), "show", "all").Behaviour, want)
		for _, status := range []int{http.StatusSeeOther, http.StatusSeeOther} {
			other.Do(unlock).Expect(t, status)
		}
		must(t, other.Leads("all", "https://example.org"))
	}

	cleared := printed[client.Link](admin, "edit", "all", "--max-visits=", "--password=", "--starts-at=", "--rules=", "--split=", "--fallback-url=",
		"--card-title=", "--card-description=", "--query-mode=append")
	expectEqual(t, cleared.Behaviour, client.Behaviour{})
}
