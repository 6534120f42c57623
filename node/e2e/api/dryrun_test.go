package api_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func registerVersions(t *testing.T, node *testcluster.Node) map[string]uint64 {
	t.Helper()
	versions := map[string]uint64{}
	err := node.Server().Store().Walk(t.Context(), kv.Visitor{Entry: func(entry kv.Entry) error {
		versions[entry.Key] = entry.Version
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	return versions
}

// copyPointers leaves node as a crash would between find-or-create's pointer and its link.
func copyPointers(t *testing.T, from, to *testcluster.Node) {
	t.Helper()
	err := from.Server().Store().Walk(t.Context(), kv.Visitor{Entry: func(entry kv.Entry) (err error) {
		if strings.HasPrefix(entry.Key, "p") {
			_, err = to.Server().Store().Create(t.Context(), entry.Key, entry.Data)
		}
		return err
	}})
	if err != nil {
		t.Fatal(err)
	}
}

func TestADryRunAnswersAsTheRealRunAndWritesNothing(t *testing.T) {
	const target, unfinished = "https://example.com/", "https://example.com/unfinished"
	for name, importing := range map[string]bool{"batch": false, "import": true} {
		t.Run(name, func(t *testing.T) {
			node, other := testcluster.Start(t, 1).Nodes[0], testcluster.Start(t, 1).Nodes[0]
			key, err := node.Admin().CreateKey(t.Context(), "team")
			if err != nil {
				t.Fatal(err)
			}
			othersKey, err := other.Admin().CreateKey(t.Context(), "team")
			if err != nil {
				t.Fatal(err)
			}
			other.Create(othersKey.Token, client.Create{Destination: unfinished, Reuse: true})
			copyPointers(t, other, node)
			node.Create(key.Token, client.Create{Slug: "shared", Destination: target, Reuse: true, Title: "one"})
			for slug, token := range map[string]string{"mine": key.Token, "theirs": testcluster.AdminToken} {
				node.Create(token, client.Create{Slug: slug, Destination: target})
				if err := node.Admin().Delete(t.Context(), slug); err != nil {
					t.Fatal(err)
				}
			}

			batch := client.Batch{Import: importing, DryRun: true}
			var want []int
			for _, row := range []struct {
				create          client.Create
				plain, imported int
			}{
				{client.Create{Slug: "shared", Destination: target, Reuse: true, Title: "one"}, 200, 200},
				{client.Create{Slug: "shared", Destination: target, Reuse: true, Title: "two"}, 409, 200},
				{client.Create{Slug: "mine", Destination: target}, 201, 409},
				{client.Create{Slug: "theirs", Destination: target}, 409, 409},
				{client.Create{Slug: "Theirs", Destination: target}, 409, 409},
				{client.Create{Slug: "twice", Destination: target}, 201, 201},
				{client.Create{Slug: "twice", Destination: target}, 409, 200},
				{client.Create{Slug: "Twice", Destination: target}, 201, 201},
				{client.Create{Destination: unfinished, Reuse: true}, 200, 200},
				{client.Create{Destination: target}, 201, 201},
			} {
				batch.Links = append(batch.Links, client.BatchLink{Create: row.create})
				want = append(want, map[bool]int{false: row.plain, true: row.imported}[importing])
			}
			run := func() []client.BatchResult {
				body, _ := json.Marshal(batch)
				return expect(t, postBatch(node, key.Token, string(body)), want...)
			}

			before := registerVersions(t, node)
			foreseen := run()
			node.Do(testcluster.Request{Path: "/api?url=" + unfinished, Token: key.Token}).Expect(t, http.StatusNotFound)
			if after := registerVersions(t, node); !maps.Equal(before, after) {
				t.Errorf("the registers were %v, and are %v", before, after)
			}
			if generated := foreseen[len(foreseen)-1].Link; generated.Slug != "" || generated.ShortURL != "" {
				t.Errorf("a dry run made up %+v", generated)
			}
			batch.DryRun = false
			for i, result := range run() {
				if result.Code != foreseen[i].Code || result.Detail != foreseen[i].Detail || (result.Code == "") != (result.Link != nil) {
					t.Errorf("link %d: foresaw %+v, and got %+v", i, foreseen[i], result)
				}
			}
		})
	}
}
