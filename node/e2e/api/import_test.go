package api_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func importBody(dryRun bool, links string) string {
	return fmt.Sprintf(`{"import": true, "dryRun": %t, "links": [%s]}`, dryRun, links)
}

func TestAnImportNamesTheFieldsThatItDidNotApply(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	node.Create(testcluster.AdminToken, client.Create{Slug: "a", Destination: "https://example.com/a", Tags: []string{"red", "blue"}})
	const links = `{"slug": "a", "destination": "https://example.com/a", "tags": ["Blue", "red"], "clicks": 9},
		{"slug": "a", "destination": "https://example.com/a", "tags": ["red"]},
		{"slug": "a", "destination": "https://example.com/a", "tags": ["red", "blue"], "clicks": 4,
		 "title": "A", "expiresAt": "2020-01-01", "redirectStatus": 301, "forwardQuery": true}`
	want := [][]string{nil, {"tags"}, {"expiresAt", "title", "redirectStatus", "forwardQuery", "clicks"}}
	for _, dryRun := range []bool{true, false} {
		for i, result := range expect(t, postBatch(node, testcluster.AdminToken, importBody(dryRun, links)), 200, 200, 200) {
			if !slices.Equal(result.Differs, want[i]) {
				t.Errorf("dry run %t, link %d: differs in %q, want %q", dryRun, i, result.Differs, want[i])
			}
		}
	}
}

func TestOnlyAnImportTakesPercentEncodedSlugs(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	const links = `{"slug": "caf%C3%A9", "destination": "https://example.com/a"},
		{"slug": "caf%E9", "destination": "https://example.com/b"}, {"slug": "a%3Ab", "destination": "https://example.com/c"}`
	expect(t, postBatch(node, testcluster.AdminToken, "["+links+"]"), 400, 400, 400)
	for _, dryRun := range []bool{true, false} {
		if slug := expect(t, postBatch(node, testcluster.AdminToken, importBody(dryRun, links)), 201, 400, 400)[0].Link.Slug; slug != "café" {
			t.Errorf("dry run %t: the slug is %q", dryRun, slug)
		}
	}
}

func TestAnImportRefusesFieldsThatItWouldDrop(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	const links = `{"slug": "a", "destination": "https://example.com/a", "validSince": "2999-01-01"},
		{"slug": "b", "destination": "https://example.com/b", "disabled": true}`
	for _, dryRun := range []bool{true, false} {
		expect(t, postBatch(node, testcluster.AdminToken, importBody(dryRun, links)), 400, 400)
	}
}
