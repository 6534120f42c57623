package history_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestEachLinkOfABulkChangeStandsAlone(t *testing.T) {
	n := oneNode(t)
	key := newKey(t, n, "news")
	full := make([]string, 20)
	for i := range full {
		full[i] = fmt.Sprint("tag", i)
	}
	add(n, key, "plain", "Old", "kept")
	add(n, key, "done", "new")
	add(n, key, "full", full...)
	add(n, admin, "foreign", "old")
	const change = `"slugs":["plain","done","full","foreign","none","plain"],"addTags":[" new "],"removeTags":["OLD"]`

	dry := ok[client.BulkResult](t, call(n, key, "POST /bulk", `{`+change+`,"dryRun":true}`))
	expectEqual(t, story(t, n, key, "plain"), []string{"1 created key:news []"})
	got := call(n, key, "POST /bulk", `{`+change+`}`).Expect(t, http.StatusOK, "too_many_tags", "not_owner", "link_not_found")
	expectEqual(t, counts(t, got), [3]int{1, 1, 3})
	dry.DryRun = false
	expectEqual(t, ok[client.BulkResult](t, got), dry)
	expectEqual(t, ok[client.Link](t, call(n, key, "GET /links/plain", "")).Tags, []string{"kept", "new"})
	expectEqual(t, counts(t, call(n, key, "POST /bulk", `{`+change+`}`)), [3]int{0, 2, 3})
	expectEqual(t, story(t, n, key, "plain"), []string{"2 edited key:news [tags]", "1 created key:news []"})

	for _, step := range []struct {
		change string
		visit  int
	}{
		{`"set":{"expiresAt":"Now"}`, http.StatusGone}, {`"set":{"expiresAt":null,"redirectStatus":307}`, http.StatusTemporaryRedirect},
		{`"delete":true`, http.StatusGone}, {`"restore":true`, http.StatusTemporaryRedirect},
	} {
		body := `{"slugs":["plain","done"],` + step.change + `}`
		expectEqual(t, counts(t, call(n, key, "POST /bulk", body)), [3]int{2, 0, 0})
		expectEqual(t, counts(t, call(n, key, "POST /bulk", body)), [3]int{0, 2, 0})
		must(t, n.Answers("plain", step.visit))
	}

	for body, cause := range map[string]string{
		`{"delete":true}`: "either slugs or filter",
		`{"slugs":["plain"],"filter":{"all":true},"delete":true}`: "either slugs or filter",
		`{"filter":{"tag":" ","q":""},"delete":true}`:             "the filter is empty",
		`{"filter":{"tagg":"new"},"delete":true}`:                 "tagg",
		`{"slugs":["plain"]}`:                                     "names no change",
		`{"slugs":["plain"],"delete":true,"addTags":["a"]}`:       "cannot be combined",
		`{"slugs":["plain"],"delete":true,"limit":1}`:             "go with a filter",
		`{"slugs":["plain"],"set":{"expiresAt":"soon"}}`:          "expiresAt",
		`{"filter":{"all":true},"delete":true,"limit":10001}`:     "1 to 10000",
		`{"filter":{"all":true},"delete":true,"cursor":"?"}`:      "cursor_invalid",
		`{"filter":{"owner":"news"},"delete":true}`:               "key:NAME",
	} {
		call(n, key, "POST /bulk", body).Expect(t, http.StatusBadRequest, cause)
	}
	call(n, key, "POST /bulk", `{"delete":true,"slugs":["plain"`+strings.Repeat(`,"a"`, 10_000)+`]}`).Expect(t, http.StatusRequestEntityTooLarge, "10000")
	expectEqual(t, listed(t, n, key, ""), "full done plain")
}

// addMany makes links with generated slugs.
func addMany(t testing.TB, n *node, token string, count int, create func(i int) client.Create) {
	batch := client.Batch{Links: make([]client.BatchLink, count)}
	for i := range batch.Links {
		batch.Links[i].Create = create(i)
	}
	// A busy machine may time a write out, and the count must not fall short.
	for len(batch.Links) > 0 {
		results, err := n.Client(token).Batch(t.Context(), batch)
		if err != nil {
			t.Error(err)
			return
		}
		var again []client.BatchLink
		for i, result := range results {
			if result.Status == http.StatusServiceUnavailable {
				again = append(again, batch.Links[i])
			} else if result.Status != http.StatusCreated {
				t.Errorf("a link was refused: %+v", result)
			}
		}
		batch.Links = again
	}
}

func TestAChangeByFilterGoesOnAtAnyNode(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	n, key := c.Nodes[0], newKey(t, c.Nodes[0], "news")
	addMany(t, n, key, 150, func(i int) client.Create {
		return client.Create{Destination: target, Tags: []string{[]string{"spring", "spring", "autumn"}[i%3]}}
	})
	add(n, admin, "foreign", "spring")
	inSteps := func(bulk client.Bulk) (changed int) {
		bulk.Limit = 30
		for i := 0; ; i++ {
			result, err := c.Nodes[i%3].Client(key).Bulk(t.Context(), bulk)
			if must(t, err); result.Matched > bulk.Limit || result.Changed != result.Matched {
				t.Fatalf("a step gave %+v", result)
			}
			if changed += result.Changed; result.NextCursor == nil {
				return changed
			}
			bulk.Cursor = *result.NextCursor
		}
	}
	// Each of these takes its links out of the list that it goes through.
	retag := client.Bulk{Filter: &client.BulkFilter{Tag: "Spring"}, AddTags: []string{"archive"}, RemoveTags: []string{"spring"}}
	retag.DryRun = true
	expectEqual(t, inSteps(retag), 100)
	retag.DryRun = false
	expectEqual(t, inSteps(retag), 100)
	expectEqual(t, inSteps(client.Bulk{Filter: &client.BulkFilter{All: true}, Delete: true}), 150)
	expectEqual(t, inSteps(client.Bulk{Filter: &client.BulkFilter{Tag: "archive"}, Restore: true}), 100)
	expectEqual(t, ok[client.TagPage](t, call(n, admin, "GET /tags", "")).Tags, []client.TagCount{{Tag: "archive", Links: 100}, {Tag: "spring", Links: 1}})
}

func TestTagsAreCountedCompletedAndRenamed(t *testing.T) {
	n := oneNode(t)
	key := newKey(t, n, "news")
	add(n, key, "one", "print", "spring", "web")
	add(n, key, "both", "spring", "season")
	add(n, key, "none")
	add(n, admin, "foreign", "spring", "secret")
	for query, want := range map[string]string{
		"":                       `[{"tag":"print","links":1},{"tag":"season","links":1},{"tag":"spring","links":2},{"tag":"web","links":1}],"nextCursor":null`,
		"prefix=S&counts=false":  `[{"tag":"season"},{"tag":"spring"}],"nextCursor":null`,
		"prefix=+SP&counts=true": `[{"tag":"spring","links":2}]`,
		"prefix=x":               `"tags":[]`,
		"limit=1":                `[{"tag":"print","links":1}],"nextCursor":"`,
	} {
		call(n, key, "GET /tags?"+query, "").Expect(t, http.StatusOK, want)
	}
	for _, query := range []string{"limit=0", "limit=x", "cursor=%3F", "counts=perhaps"} {
		call(n, key, "GET /tags?"+query, "").Expect(t, http.StatusBadRequest)
	}
	for _, body := range []string{`{"from":"spring"}`, `{"from":"","to":"a"}`, `{"from":"spring","to":"a,b"}`} {
		call(n, key, "POST /tags/rename", body).Expect(t, http.StatusBadRequest, "one tag")
	}

	expectEqual(t, counts(t, call(n, key, "POST /tags/rename", `{"from":"SPRING","to":"season"}`)), [3]int{2, 0, 0})
	expectEqual(t, counts(t, call(n, key, "POST /tags/rename", `{"from":"web","to":"Web"}`)), [3]int{0, 1, 0}) // tags are stored in lower case
	for slug, want := range map[string][]string{"one": {"print", "season", "web"}, "both": {"season"}, "foreign": {"spring", "secret"}} {
		expectEqual(t, ok[client.Link](t, call(n, admin, "GET /links/"+slug, "")).Tags, want)
	}
}

func TestARouteThatChangesMuchIgnoresNoParameter(t *testing.T) {
	n := oneNode(t)
	add(n, admin, "sale", "spring")
	for route, body := range map[string]string{
		"POST /bulk?dryRun=true":                    `{"slugs": ["sale"], "delete": true}`,
		"POST /bulk?domain=brand.example":           `{"slugs": ["sale"], "delete": true}`,
		"POST /tags/rename?dryRun=true":             `{"from": "spring", "to": "summer"}`,
		"POST /claim?team=sales":                    `{"links": []}`,
		"POST /import?dryrun=true":                  target,
		"POST /import/visits?dryRun=true":           `{"links": []}`,
		"DELETE /links/sale/visits?from=2030-01-01": "",
		"DELETE /unknown-slugs?to=2020-01-01":       "",
	} {
		call(n, admin, route, body).Expect(t, http.StatusBadRequest, "unknown query parameter")
	}
	expectEqual(t, listed(t, n, admin, ""), "sale")
	expectEqual(t, ok[client.Link](t, call(n, admin, "GET /links/sale", "")).Tags, []string{"spring"})
	call(n, admin, "DELETE /links/sale/visits?domain=default", "").Expect(t, http.StatusOK)
}
