package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func postBatch(node *testcluster.Node, token, body string) testcluster.Answer {
	return node.Do(testcluster.Request{Method: http.MethodPost, Path: "/api/v1/batch", Token: token, Body: body})
}

func expect(t *testing.T, answer testcluster.Answer, want ...int) []client.BatchResult {
	t.Helper()
	var body client.BatchResults
	answer.Decode(t, &body)
	explained := func(result client.BatchResult, status int) bool {
		return result.Status == status && (result.Link != nil) == (status < 300) && (result.Detail != "") == (status >= 300)
	}
	if !slices.EqualFunc(body.Results, want, explained) {
		t.Fatalf("want %v, got %d %.3000s", want, answer.Status, answer.Body)
	}
	return body.Results
}

func TestEachLinkHasItsOwnResultAndADryRunForeseesIt(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	node.Create("", client.Create{Slug: "taken", Destination: "https://example.com/t"})
	node.Create(testcluster.AdminToken, client.Create{Destination: "https://example.com/r", Reuse: true})
	links := `[
		{"destination": "https://example.com/g"}, {"destination": "https://example.com/c", "slug": "custom"},
		{"destination": "https://example.com/r", "reuse": true}, {"destination": "https://example.com/t", "slug": "taken"},
		{"destination": "https://example.com", "expires": "2090-01-01"}, {"destination": "https://example.com", "expiresAt": "2001-01-01"},
		{"destination": "https://example.com", "clicks": 5}, null, 7, {"destination": "` + strings.Repeat("x", 200<<10) + `"}]`
	want := []int{201, 201, 200, 409, 400, 400, 400, 400, 400, 413}

	expect(t, postBatch(node, testcluster.AdminToken, `{"dryRun": true, "links": `+links+`}`), want...)
	if status := node.Visit("custom").Status; status != http.StatusNotFound {
		t.Errorf("after a dry run its link gives %d", status)
	}
	results := expect(t, postBatch(node, testcluster.AdminToken, links), want...)
	if leadsTo := node.Visit(results[0].Link.Slug).Location(); leadsTo != "https://example.com/g" || !strings.Contains(results[4].Detail, `"expires"`) {
		t.Errorf("the first link leads to %q, and the misspelt field gives %q", leadsTo, results[4].Detail)
	}
}

func TestTheFirstOfABatchGetsASlug(t *testing.T) {
	node := testcluster.Start(t, 3).Nodes[0]
	var links []string
	var want []int
	for i := range 100 {
		for place, spelling := range []string{"é%d", "e\u0301%d", " é%d"} {
			links = append(links, fmt.Sprintf(`{"slug": "`+spelling+`", "destination": "https://example.com/%d"}`, i, place))
		}
		want = append(want, 201, 409, 409)
	}
	expect(t, postBatch(node, testcluster.AdminToken, "["+strings.Join(links, ",")+"]"), want...)
}

func TestAnImportNeitherShowsNorChangesAnotherOwnersLink(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	node.Create(testcluster.AdminToken, client.Create{Slug: "theirs", Destination: "https://example.com/secret", Title: "secret"})
	key, err := node.Admin().CreateKey(t.Context(), "team")
	if err != nil {
		t.Fatal(err)
	}
	for _, dryRun := range []bool{true, false} {
		answer := postBatch(node, key.Token, fmt.Sprintf(`{"import": true, "dryRun": %t, "links": [
			{"slug": "theirs", "destination": "https://example.com/secret", "clicks": 9}, {"slug": "theirs", "destination": "https://example.com/x"}]}`, dryRun))
		if expect(t, answer, 409, 409); strings.Contains(answer.Body, "secret") {
			t.Errorf("the answer tells of the link: %s", answer.Body)
		}
	}
	if page, err := node.Client(key.Token).Export(t.Context(), ""); err != nil || len(page.Links) != 0 {
		t.Errorf("the key exports %+v, %v", page, err)
	}
	if page, err := node.Admin().Export(t.Context(), ""); err != nil || len(page.Links) != 1 || page.Links[0].Clicks != 0 {
		t.Errorf("the admin exports %+v, %v", page, err)
	}
}

func TestBatchesThatAreRefusedWhole(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	const link = `{"slug": "a", "destination": "https://example.com"}`
	for body, want := range map[string]int{
		"[" + strings.Repeat(link+",", client.MaxBatchLinks) + link + "]": 413,
		"[" + link:                               400,
		`{"links": []}`:                          400,
		`{"dry": true, "links": [` + link + `]}`: 400,
	} {
		if answer := postBatch(node, testcluster.AdminToken, body); answer.Status != want {
			t.Errorf("%.60s: %d %s, want %d", body, answer.Status, answer.Body, want)
		}
	}
	if anonymous, visit := postBatch(node, "", "["+link+"]"), node.Visit("a"); anonymous.Status != 401 || visit.Status != 404 {
		t.Errorf("an anonymous batch gives %d, and the link %d", anonymous.Status, visit.Status)
	}
}

func TestALinkOfABatchIsSpeltAsASingleCreateIs(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	results := expect(t, postBatch(node, testcluster.AdminToken, `{"import": true, "links": [
		{"url": "https://example.com/a", "expireAt": "2090-01-01"},
		{"destination": "https://example.com/b", "expiresAt": 3786912000, "createdAt": 1577836800000},
		{"destination": "https://example.com/c", "url": "https://example.com/d"}]}`), 201, 201, 400)
	for _, result := range results[:2] {
		if expires := result.Link.ExpiresAt; expires == nil || expires.Unix() != 3786912000 {
			t.Errorf("%s expires at %v", result.Link.Destination, expires)
		}
	}
	if a, b := results[0].Link, results[1].Link; a.Destination != "https://example.com/a" || b.CreatedAt.Unix() != 1577836800 {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func TestAFailedLinkNamesItsField(t *testing.T) {
	node := testcluster.Start(t, 1).Nodes[0]
	node.Create("", client.Create{Slug: "taken", Destination: "https://example.com/t"})
	for _, options := range []string{`"dryRun": false`, `"dryRun": true`, `"import": true`} {
		results := expect(t, postBatch(node, testcluster.AdminToken, `{`+options+`, "links": [
			{"destination": "example.com", "slug": "taken"}, {"destination": "data:,"}, {"destination": "example.com", "expiresAt": "soon"}]}`), 409, 400, 400)
		for i, want := range []string{"slug", "destination", "expiresAt"} {
			if results[i].Field != want {
				t.Errorf("with %s, got %+v, want the field %s", options, results[i], want)
			}
		}
	}
}

func TestAnExportSendsEmptyFieldsToo(t *testing.T) {
	node := testcluster.Start(t, 1, "--base-url=https://short.test").Nodes[0]
	expect(t, postBatch(node, testcluster.AdminToken,
		`{"import": true, "links": [{"slug": "a", "destination": "https://example.com/", "createdAt": "2020-01-01T00:00:00.123456Z"}]}`), 201)
	node.Do(testcluster.Request{Path: "/api/v1/export", Token: testcluster.AdminToken}).Expect(t, http.StatusOK,
		`{"slug":"a","shortUrl":"https://short.test/a","destination":"https://example.com/","title":"","tags":[],`+
			`"createdAt":"2020-01-01T00:00:00.123456Z","expiresAt":null,"clicks":0,"redirectStatus":302,"forwardQuery":false,"team":""}`)
}
