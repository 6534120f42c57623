package shlink_test

import (
	"fmt"
	"image/gif"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestARoleOrATeamLimitsAKey(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	for _, team := range []string{"news", "sales"} {
		_, err := n.Admin().CreateTeam(t.Context(), team)
		must(t, err)
	}
	_, err := n.Admin().AddDomain(t.Context(), client.NewDomain{Host: "news.test", Teams: []string{"news"}, RootURL: target})
	must(t, err)
	editor, stranger := newKey(t, n, client.NewKey{Name: "editor", Team: "news"}), newKey(t, n, client.NewKey{Name: "stranger", Team: "sales"})
	viewer := newKey(t, n, client.NewKey{Name: "viewer", Team: "news", Role: client.Viewer})
	call(n, editor, `POST /short-urls {"longUrl":"`+target+`","customSlug":"story","tags":["private"]}`).Expect(t, http.StatusOK)
	visit(n, "/story")
	visit(n, "/none")
	await(t, n, "GET /visits", `"nonOrphanVisits":{"total":1,"nonBots":1,"bots":0},"orphanVisits":{"total":1`)
	state := func() string {
		return n.Do(request{Path: "/api/v1/links?withClicks=true", Token: admin}).Expect(t, http.StatusOK, `"team":"news"`).Body
	}
	before := state()

	for line, text := range map[string]string{
		"GET /short-urls": "story", "GET /short-urls?orderBy=visits-DESC": "story", "GET /short-urls?searchTerm=target&apiKeyName=editor": "story",
		"GET /tags": "private", "GET /tags/stats": "private", "GET /tags/private/visits": "story", "GET /visits": `"total":1`,
		"GET /visits/non-orphan": "story", "GET /domains/DEFAULT/visits": "story", "GET /short-urls/story/redirect-rules": target,
	} {
		call(n, viewer, line).Expect(t, http.StatusOK, text)
		if got := call(n, stranger, line); strings.Contains(got.Body, text) {
			t.Errorf("%s shows another team %s", line, got.Body)
		}
	}
	for _, line := range []string{
		`POST /short-urls {"longUrl":"` + target + `"}`, `POST /short-urls {"longUrl":"` + target + `","findIfExists":true}`,
		"GET /short-urls/shorten?longUrl=" + target, `PATCH /short-urls/story {"title":"x"}`, "DELETE /short-urls/story", "DELETE /short-urls/story/visits",
		`POST /short-urls/story/redirect-rules {"redirectRules":[]}`, `PATCH /domains/redirects {"domain":"news.test"}`,
	} {
		call(n, viewer, line).Expect(t, http.StatusForbidden)
	}
	const rename, remove = `PUT /tags {"oldName":"private","newName":"mine"}`, "DELETE /tags?tags[]=private"
	call(n, viewer, rename).Expect(t, http.StatusForbidden, "forbidden-tag-operation")
	call(n, viewer, remove).Expect(t, http.StatusForbidden, "forbidden-tag-operation")
	call(n, stranger, rename).Expect(t, http.StatusNotFound, "tag-not-found")
	call(n, stranger, remove).Expect(t, http.StatusNoContent)
	call(n, stranger, `POST /short-urls {"longUrl":"`+target+`","domain":"news.test"}`).Expect(t, http.StatusForbidden)
	call(n, stranger, `POST /short-urls {"longUrl":"`+target+`","customSlug":"story","findIfExists":true}`).Expect(t, http.StatusBadRequest, "non-unique-slug")
	if after := state(); after != before {
		t.Errorf("refused calls changed\n%s to\n%s", before, after)
	}

	call(n, editor, "GET /domains").Expect(t, http.StatusOK, `"news.test","isDefault":false,"redirects":{"baseUrlRedirect":null`)
	if got := call(n, stranger, "GET /domains"); strings.Contains(got.Body, "news.test") {
		t.Errorf("another team is offered the domain: %s", got.Body)
	}
	call(n, editor, rename).Expect(t, http.StatusNoContent)
	call(n, editor, "DELETE /short-urls/story/visits").Expect(t, http.StatusOK, `"deletedVisits":1`)
	n.Do(request{Path: "/api/v1/audit?action=visits", Token: admin}).Expect(t, http.StatusOK, `"key:editor"`, `"story"`)
}

func TestWhatClientsSendAndAreTold(t *testing.T) {
	t.Parallel()
	accessLog := filepath.Join(t.TempDir(), "access.log")
	n := oneNode(t, "--log-level=debug", "--access-log", accessLog)
	key := newKey(t, n, client.NewKey{Name: "script"})

	for _, version := range []string{"", "/v1", "/v2", "/v3"} {
		if got := n.Do(request{Path: "/rest" + version + "/health"}).Expect(t, http.StatusOK, `"pass"`); got.Header.Get("Content-Type") != "application/health+json" {
			t.Errorf("health is %s", got.Header.Get("Content-Type"))
		}
	}
	preflight := n.Do(request{Method: http.MethodOptions, Path: "/rest/v3/short-urls/any"}).Expect(t, http.StatusNoContent)
	if allowed := fmt.Sprint(preflight.Header); !strings.Contains(allowed, "X-Api-Key") || !strings.Contains(allowed, "PATCH") {
		t.Errorf("the preflight has %s", allowed)
	}
	for _, got := range []answer{
		preflight,
		call(n, "", "GET /tags").Expect(t, http.StatusUnauthorized, "missing-authentication"),
		n.Do(request{Path: "/rest/v3/tags", Session: n.NewUser(client.NewUser{Email: "root@example.com", Admin: true})}).Expect(t, http.StatusUnauthorized),
		call(n, key, "GET /none").Expect(t, http.StatusNotFound, "error/not-found"),
		call(n, key, "PUT /visits").Expect(t, http.StatusMethodNotAllowed),
		call(n, key, "POST /short-urls {").Expect(t, http.StatusBadRequest, "malformed-request-body"),
		call(n, key, "POST /short-urls []").Expect(t, http.StatusBadRequest, "malformed-request-body"),
		call(n, key, "POST /short-urls null").Expect(t, http.StatusBadRequest, `["longUrl"]`),
		call(n, key, `POST /short-urls {"longUrl":{}}`).Expect(t, http.StatusBadRequest, `["longUrl"]`),
		call(n, key, `POST /short-urls {"longUrl":"`+target+`","maxVisits":"3","forwardQuery":"false","validateUrl":true,"tags":[7]}`).
			Expect(t, http.StatusOK, `"maxVisits":3`, `"forwardQuery":false`, `"tags":["7"]`),
		n.Do(request{Method: http.MethodPost, Path: "/rest/v2/short-urls", Body: "longUrl=" + target + "&tags[]=a&tags[]=b", Header: header{
			"X-Api-Key": key, "Content-Type": "application/x-www-form-urlencoded",
		}}).Expect(t, http.StatusOK, `"tags":["a","b"]`),
	} {
		if got.Header.Get("Access-Control-Allow-Origin") != "*" {
			t.Errorf("another origin cannot read %d %s", got.Status, got.Body)
		}
	}

	const shorten = "/rest/v3/short-urls/shorten?longUrl=" + target
	n.Do(request{Path: shorten}).Expect(t, http.StatusUnauthorized, `"param":"apiKey"`)
	n.Do(request{Path: shorten + "&apiKey=" + key + "x"}).Expect(t, http.StatusUnauthorized, "invalid-api-key")
	n.Do(request{Path: shorten + "&apiKey=" + key}).Expect(t, http.StatusOK, `"longUrl":"`+target)
	n.Do(request{Method: http.MethodHead, Path: shorten + "&apiKey=" + key}).Expect(t, http.StatusOK)
	for _, r := range []request{{Path: "&format=txt"}, {Header: header{"Accept": "text/plain"}}} {
		r.Path = shorten + "&apiKey=" + key + r.Path
		must(t, n.Leads(strings.TrimPrefix(n.Do(r).Expect(t, http.StatusOK).Body, n.URL+"/"), target))
	}
	if _, total := list(t, n, key, ""); total != 5 {
		t.Errorf("%d links were made, want 5", total)
	}

	n.Stop()
	requests, err := os.ReadFile(accessLog)
	must(t, err)
	if logs := n.Log() + string(requests); strings.Contains(logs, key) || !strings.Contains(logs, "/shorten") {
		t.Errorf("the logs must have the requests and not the key: %s", logs)
	}
}

func TestAFirstReleaseLinkCalledRestStillRedirects(t *testing.T) {
	t.Parallel()
	n := testcluster.NewProcesses(t, 1).Nodes[0]
	n.FirstRelease = true
	n.Start()
	n.Create(admin, client.Create{Slug: "rest", Destination: target})
	n.Stop()
	n.FirstRelease, n.Flags = false, append(n.Flags, "--hold-level=1")
	n.Start()
	must(t, n.Leads("rest", target))
	call(n, admin, `POST /short-urls {"longUrl":"`+target+`"}`).Expect(t, http.StatusOK, `"forwardQuery":true`)
	if codes, total := list(t, n, admin, "orderBy=dateCreated-ASC"); total != 2 || codes[0] != "rest" {
		t.Errorf("the list at level 1 is %v of %d", codes, total)
	}
	call(n, admin, "DELETE /short-urls/rest/visits").Expect(t, http.StatusConflict, "level")
}

func TestNoPathOfShlinksHidesALink(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	for _, slug := range []string{"rest/stop", "rest/v3/menu", "rest/v9/tags", "race/track", "race"} {
		n.Create(admin, client.Create{Slug: slug, Destination: target + "/" + slug})
		must(t, n.Leads(slug, target+"/"+slug))
	}
	for _, slug := range []string{"rest", "jira"} {
		n.Create(admin, client.Create{Slug: slug, Destination: target, ForwardPath: true})
	}
	for slug, forwarded := range map[string]string{"rest": "", "rest/v3/other": "/v3/other", "jira/track": "/track", "jira/A-1/track": "/A-1/track"} {
		must(t, n.Leads(slug, target+forwarded))
	}
	call(n, admin, "GET /short-urls/rest").Expect(t, http.StatusOK)

	_, err := n.Admin().AddDomain(t.Context(), client.NewDomain{Host: "brand.test"})
	must(t, err)
	n.Create(admin, client.Create{Domain: "brand.test", Slug: "rest/v3/tags", Destination: target})
	onBrand := header{"Host": "brand.test", "X-Api-Key": admin}
	n.Do(request{Path: "/rest/v3/tags", Header: onBrand}).Expect(t, http.StatusFound)
	n.Do(request{Path: "/rest/v3/short-urls", Header: onBrand}).Expect(t, http.StatusNotFound)
	n.Do(request{Method: http.MethodOptions, Path: "/rest/v3/health", Header: onBrand}).Expect(t, http.StatusNoContent)

	// A link that a route would hide cannot be made.
	for _, r := range n.Server().Routes() {
		if slug, ok := strings.CutPrefix(strings.NewReplacer("{version}", "v2", "{path}", "x", "{host}", "x").Replace(r.Path), "/rest/"); ok {
			create := client.Create{Slug: "rest/" + slug, Destination: target}
			if r.OnEveryHost {
				create.Domain = "brand.test"
			}
			if _, err := n.Admin().Create(t.Context(), create); err == nil || !strings.Contains(err.Error(), "reserved") {
				t.Errorf("the slug %s: %v", create.Slug, err)
			}
		}
	}
}

func TestThePixelCountsAClickAndSpendsNoVisit(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	call(n, admin, `POST /short-urls {"longUrl":"`+target+`","customSlug":"once","maxVisits":1}`).Expect(t, http.StatusOK)
	call(n, admin, `POST /short-urls {"longUrl":"`+target+`","customSlug":"over","validUntil":"2020-01-01"}`).Expect(t, http.StatusOK)
	n.Do(request{Method: http.MethodHead, Path: "/once/track", Header: header{"User-Agent": firefox}}).Expect(t, http.StatusOK)
	for _, slug := range []string{"over", "none", "once", "once"} {
		got := visit(n, "/"+slug+"/track").Expect(t, http.StatusOK)
		if picture, err := gif.Decode(strings.NewReader(got.Body)); err != nil || picture.Bounds().Dx() != 1 || got.Header.Get("Cache-Control") != "no-store" {
			t.Errorf("the pixel of %s: %v, %v", slug, err, got.Header)
		}
	}
	await(t, n, "GET /visits", `"nonOrphanVisits":{"total":2,"nonBots":2,"bots":0},"orphanVisits":{"total":1,`)
	visit(n, "/once").Expect(t, http.StatusFound)
}

func TestAnEditKeepsWhatShlinkCannotShow(t *testing.T) {
	t.Parallel()
	n := oneNode(t, "--country-header=X-Country", "--trusted-proxies=127.0.0.1")
	countries := strings.Fields("AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK")
	const body = `{"slug":"rich","destination":"` + target + `","password":"secret","forwardQuery":true,"expiresAt":"2090-01-01T00:00:00.5Z","redirectStatus":308,
		"split":[{"destination":"` + target + `/b","weight":1}],"rules":[
		{"if":{"system":["ios","android"],"device":["mobile"],"country":["%s"]},"destination":"` + target + `/eu"},
		{"if":{"device":["mobile","tablet"],"browser":["android"],"network":["10.0.0.1/32"]},"destination":"` + target + `/lab"}]}`
	n.Do(request{Method: http.MethodPost, Path: "/api/v1/links", Token: admin, Body: fmt.Sprintf(body, strings.Join(countries, `","`))}).Expect(t, http.StatusCreated)
	options := func() string {
		var l client.Link
		n.Do(request{Path: "/api/v1/links/rich", Token: admin}).Decode(t, &l)
		return fmt.Sprint(l.Rules, l.Split, l.HasPassword, l.ExpiresAt, l.RedirectStatus, l.QueryMode)
	}
	before := options()
	rules := call(n, admin, "GET /short-urls/rich/redirect-rules").Expect(t, http.StatusOK, `"priority":55`, `"phone"`, `"android_browser"`)
	call(n, admin, "POST /short-urls/rich/redirect-rules "+rules.Body).Expect(t, http.StatusOK, rules.Body)
	call(n, admin, `PATCH /short-urls/rich {"longUrl":"`+target+`","forwardQuery":true,"validUntil":"2090-01-01T00:00:00+00:00","crawlable":false}`).Expect(t, http.StatusOK)
	if after := options(); after != before {
		t.Errorf("sending back what was read changed\n%s to\n%s", before, after)
	}

	for conditions, want := range map[string]string{
		`{"type":"ip-address","matchValue":"10.1.*.*"}`:                               `"10.1.0.0/16"`,
		`{"type":"ip-address","matchValue":"10.*.1.*"}`:                               "only at the end",
		`{"type":"device","matchValue":"ios"},{"type":"device","matchValue":"linux"}`: "a rule for each",
		`{"type":"device","matchValue":"toaster"}`:                                    "is not a device",
		`{"type":"query-param","matchKey":"a","matchValue":"*"}`:                      "any-value-query-param",
		`{"type":"language","matchValue":null}`:                                       "no matchValue",
		`{"type":"mood","matchValue":"good"}`:                                         "not a type of condition",
		``:                                                                            "no condition",
	} {
		got := call(n, admin, `POST /short-urls/rich/redirect-rules {"redirectRules":[{"longUrl":"`+target+`","conditions":[`+conditions+`]}]}`)
		if !strings.Contains(got.Body, want) {
			t.Errorf("%s: got %s, want %s", conditions, got.Body, want)
		}
	}
}

func TestOurOwnAPIDeletesVisitsToo(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	n.Do(request{Method: http.MethodPost, Path: "/api/v1/batch", Token: admin, Body: `{"import":true,"links":[{"slug":"old","destination":"` + target + `","clicks":40}]}`}).Expect(t, http.StatusOK)
	visit(n, "/old")
	visit(n, "/none")
	if got, err := n.Admin().DeleteVisits(t.Context(), "old"); err != nil || got.Deleted != 41 {
		t.Errorf("deleted %d visits of the link: %v", got.Deleted, err)
	}
	if got, err := n.Admin().DeleteUnknownSlugs(t.Context()); err != nil || got.Deleted != 1 {
		t.Errorf("deleted %d visits to unknown slugs: %v", got.Deleted, err)
	}
	n.Do(request{Path: "/api/v1/links/old/stats", Token: admin}).Expect(t, http.StatusOK, `"totalClicks":0`)
	if top, err := n.Admin().Top(t.Context(), "day", 10); err != nil || len(top.Links) > 0 {
		t.Errorf("the top links are %v, %v", top.Links, err)
	}
}
