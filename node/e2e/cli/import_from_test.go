package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const sourceToken = "s3cret+of/the=source"

// mockService answers as another shortener does, until a test gives it a fault.
type mockService struct {
	*httptest.Server
	mu    sync.Mutex
	fault func(http.ResponseWriter, *http.Request) (answered bool)
	asked []string
}

func startService(t *testing.T, routes map[string]func(*http.Request) string) *mockService {
	m, mux := &mockService{}, http.NewServeMux()
	for pattern, answer := range routes {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			m.mu.Lock()
			defer m.mu.Unlock()
			fmt.Fprint(w, answer(r))
		})
	}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		fault := m.fault
		m.asked = append(m.asked, r.URL.RequestURI())
		m.mu.Unlock()
		switch given := r.Header.Get("X-Api-Key") + r.PostFormValue("signature"); {
		case fault != nil && fault(w, r):
		case given != sourceToken:
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"detail": "the key %s is not valid"}`, given)
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(m.Close)
	return m
}

// fail sets the fault, and returns what was asked for since the last call.
func (m *mockService) fail(fault func(http.ResponseWriter, *http.Request) bool) (asked string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	asked, m.asked, m.fault = strings.Join(m.asked, "\n"), nil, fault
	return asked
}

func failAt(part string, status int) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		hit := strings.Contains(r.URL.RequestURI(), part)
		if hit {
			http.Error(w, "<h1>Out of order</h1>", status)
		}
		return hit
	}
}

// importFrom also checks that the token is never printed.
func (o operator) importFrom(kind, address, token string, flags ...string) transcript {
	o.t.Helper()
	done := o.run(append([]string{"import", "--from", kind, address, "--source-token", token}, flags...)...)
	if printed := done.stdout + done.stderr; strings.Contains(printed, token) || strings.Contains(printed, url.QueryEscape(token)) {
		o.t.Fatalf("the token was printed:\n%s", printed)
	}
	return done
}

// counts returns the comparison that ends an import, on one line.
func (r transcript) counts() string {
	_, table, _ := strings.Cut(r.stdout, "Of those, here\n")
	return strings.Join(strings.Fields(table), " ")
}

func (r transcript) expectCounts(want string) {
	r.t.Helper()
	if r.counts() != want {
		r.t.Fatalf("want the counts %s, got\n%s%s", want, r.stdout, r.stderr)
	}
}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.FormValue(name)) // 0 if it is absent
	return n
}

func part(rows []string, skip, limit int) []string {
	return rows[min(skip, len(rows)):min(skip+limit, len(rows))]
}

// shlinkPage has two rows, whatever was asked for.
func shlinkPage(r *http.Request, name string, rows []string) string {
	return fmt.Sprintf(`{%q: {"data": [%s], "pagination": {"itemsPerPage": 2, "totalItems": %d}}}`,
		name, strings.Join(part(rows, 2*(number(r, "page")-1), 2), ","), len(rows))
}

func shlinkLink(host, slug string, clicks, bots int, more string) string {
	domain := strconv.Quote(host)
	if host == "" {
		host, domain = "s.example", "null"
	}
	return fmt.Sprintf(`{"shortCode": %[2]q, "shortUrl": "https://%[1]s/%[2]s", "longUrl": "https://example.com/%[1]s/%[2]s?a=1", "domain": %[3]s,
		"dateCreated": "2024-03-04T10:15:00+01:00", "visitsSummary": {"total": %d, "nonBots": %d, "bots": %d}, "title": null, "forwardQuery": true %s}`,
		host, slug, domain, clicks+bots, clicks, bots, more)
}

func startShlink(t *testing.T) *mockService {
	const noRules = `, "hasRedirectRules": false`
	links := []string{
		shlinkLink("", "guide", 4, 1, noRules+`, "tags": ["docs"], "meta": {"validSince": null, "validUntil": null, "maxVisits": 9}`),
		shlinkLink("brand.example", "guide", 1, 0, noRules),
		shlinkLink("", "de/app", 0, 0, ""), // a version that does not say which links have rules
		shlinkLink("", "soon", 0, 0, noRules+`, "meta": {"validSince": "2999-01-01T00:00:00+00:00"}`),
		shlinkLink("", "city", 0, 0, `, "hasRedirectRules": true`),
	}
	visit := func(day int, bot bool) string {
		return fmt.Sprintf(`{"referer": "https://news.example/a", "date": "2024-06-%02dT01:00:00+02:00", "userAgent": %q, "potentialBot": %t,
			"visitedUrl": "https://s.example/guide?utm_source=Mail", "visitLocation": {"countryCode": "DE"}}`, day, browser, bot)
	}
	return startService(t, map[string]func(*http.Request) string{
		"GET /rest/v3/domains": func(*http.Request) string {
			return `{"domains": {"data": [{"domain": "s.example", "isDefault": true, "redirects": {}},
				{"domain": "brand.example", "isDefault": false, "redirects": {"baseUrlRedirect": null, "invalidShortUrlRedirect": "https://example.com/lost{ORIGINAL_PATH}"}}],
				"defaultRedirects": {"baseUrlRedirect": "https://example.com/home"}}}`
		},
		"GET /rest/v3/short-urls": func(r *http.Request) string { return shlinkPage(r, "shortUrls", links) },
		"GET /rest/v3/short-urls/{code}/redirect-rules": func(r *http.Request) string {
			condition := map[string]string{"de/app": `"device", "matchValue": "ios"`, "city": `"geolocation-city-name", "matchValue": "Bonn"`}[r.PathValue("code")]
			return `{"redirectRules": [{"longUrl": "https://example.com/ruled", "priority": 1, "conditions": [{"matchKey": null, "type": ` + condition + `}]}]}`
		},
		"GET /rest/v3/short-urls/guide/visits": func(r *http.Request) string {
			if r.FormValue("domain") == "brand.example" {
				return shlinkPage(r, "visits", []string{`{"referer": "", "date": "2024-07-01T00:00:00Z", "userAgent": "", "visitLocation": null}`})
			}
			visits := []string{visit(9, false), visit(8, true), visit(7, false), visit(3, false), visit(2, false)}
			if number(r, "page") > 1 { // one has come since the first page
				visits = slices.Insert(visits, 0, visit(20, false))
			}
			return shlinkPage(r, "visits", visits)
		},
	})
}

func TestImportFromShlink(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	node, service := testcluster.Start(t, 1).Nodes[0], startShlink(t)
	admin := adminOf(t, node)
	run := func(flags ...string) transcript {
		return admin.importFrom("shlink", service.URL+"/rest/v3/?apiKey="+url.QueryEscape(sourceToken), sourceToken, append(flags, "--retry-for=0s")...)
	}
	admin.importFrom("shlink", service.URL, "wrong+token").expect(1, "Shlink refuses the token", "the key [token] is not valid")
	admin.importFrom("kutt", service.URL, sourceToken).expect(1, "check that the address is that of Kutt")

	var strayed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer elsewhere.Close()
	service.fail(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, elsewhere.URL+"/login?key="+url.QueryEscape(sourceToken), http.StatusTemporaryRedirect)
		return true
	})
	for _, kind := range []string{"shlink", "yourls", "kutt"} {
		if admin.importFrom(kind, service.URL, sourceToken).expect(1, "a redirect to", elsewhere.URL+"/login"); strayed.Load() {
			t.Fatalf("%s followed a redirect", kind)
		}
	}
	service.fail(func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	run("--source-timeout=50ms").expect(1, "did not answer within 50ms")

	service.fail(nil)
	run("--dry-run").expect(1, "Would add 5 links", "brand.example would be registered", "Shlink has 5 links with 5 clicks.")
	if domains, err := node.Admin().Domains(t.Context()); err != nil || len(admin.links())+len(domains.Domains) > 0 {
		t.Fatalf("something was written: %v, %v", domains, err)
	}

	// Neither a missing page of visits nor missing rules may pass for the whole.
	service.fail(func(w http.ResponseWriter, r *http.Request) bool {
		return failAt("redirect-rules", http.StatusBadGateway)(w, r) || failAt("visits?itemsPerPage=5000&page=2", http.StatusInternalServerError)(w, r)
	})
	run().expect(1, "Added 2 links", "registered the domain brand.example", "not complete", "502 Bad Gateway", "Run it again")
	service.fail(failAt("visits?itemsPerPage=5000&page=2", http.StatusInternalServerError))
	run().expect(1, "Added 3 links", `cannot read the visits of "guide"`, `"city": its rule 1 is not imported`, "slugring domain edit default --root-url")
	service.fail(nil)
	const whole = "Links 5 5 Clicks 5 5 Visits with dates 6 6"
	run().expect(1, "Added 0 links; 5 there already", "1 link will not behave as before").expectCounts(whole)
	service.fail(nil)
	run().expectCounts(whole)
	if asked := service.fail(nil); strings.Contains(asked, "/visits") || strings.Contains(asked, "apiKey") {
		t.Errorf("the last run asked for\n%s", asked)
	}

	var stats client.Stats
	must(t, node.Admin().Call(t.Context(), http.MethodGet, "/api/v1/links/guide/stats?from=2024-06-01&to=2024-06-07", nil, &stats))
	if got, want := fmt.Sprint(stats.TotalClicks, stats.Clicks, stats.Bots, stats.Series[0].Clicks, stats.Sources, stats.Countries), "4 3 1 1 [{mail 3}] [{DE 3}]"; got != want {
		t.Errorf("the statistics are %s, want %s", got, want)
	}
	if guide, err := node.Admin().Link(t.Context(), "guide"); err != nil || *guide.VisitsLeft != 4 || guide.Tags[0] != "docs" {
		t.Errorf("got %+v, %v", guide, err)
	}
	admin.run("edit", "guide", "--max-visits=20", "--rules", `[{"if": {"system": ["ios"]}, "destination": "https://example.com/"}]`).expect(0)
	run().expect(1, "it has 15 visits left here, and by now only 4 there")
	run("--update").expect(1, "updated 1", `"guide": the update changes its`)
	if guide := admin.run("export", "--domain=default").expect(0).stdout; strings.Count(guide, "ios") != 1 {
		t.Errorf("only de/app should have a rule:\n%s", guide)
	}
	for _, c := range [][4]string{
		{"", "/guide?a=2", browser, "https://example.com/s.example/guide?a=2"},
		{"brand.example", "/guide", browser, "https://example.com/brand.example/guide?a=1"},
		{"brand.example", "/none", browser, "https://example.com/lost/none"},
		{"brand.example", "/", browser, "https://example.com/home"},
		{"", "/de/app", iPhoneSafari, "https://example.com/ruled"},
		{"", "/soon", browser, ""},
	} {
		if got := visitOn(node, c[0], c[1], c[2]).Location(); got != c[3] {
			t.Errorf("%s%s leads to %q, want %q", c[0], c[1], got, c[3])
		}
	}
}

const iPhoneSafari = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.0 Mobile/15E148 Safari/604.1"

func visitOn(node *testcluster.Node, host, path, agent string) testcluster.Answer {
	header := map[string]string{"User-Agent": agent}
	if host != "" {
		header["Host"] = host
	}
	return node.Do(testcluster.Request{Path: path, Header: header})
}

func TestImportFromYOURLS(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	var links []string
	for i := range 25 {
		links = append(links, fmt.Sprintf(`{"shorturl": "https:\/\/y.example\/go\/%03d", "url": "https:\/\/example.com\/%[1]d", "title": "T",
			"timestamp": "2024-05-06 07:08:09", "ip": "192.0.2.1", "clicks": "2"}`, i))
	}
	var announced atomic.Int64
	service := startService(t, map[string]func(*http.Request) string{"POST /go/yourls-api.php": func(r *http.Request) string {
		skip, page := number(r, "start"), map[string]json.RawMessage{}
		if r.FormValue("filter") == "last" && skip == 12 { // all have one timestamp, so the pages overlap and leave a gap
			skip = 10
		}
		for i, link := range part(links, skip, min(12, number(r, "limit"))) {
			page[fmt.Sprint("link_", i+1)] = json.RawMessage(link)
		}
		text, _ := json.Marshal(page)
		return fmt.Sprintf("\ufeff"+`{"links": %s, "stats": {"total_links": "%d", "total_clicks": "50"}, "statusCode": "200"}`, text, announced.Load())
	}})
	node := testcluster.Start(t, 1).Nodes[0]
	admin, address := adminOf(t, node), service.URL+"/go/yourls-api.php"

	announced.Store(25)
	var calls atomic.Int64
	service.fail(func(w http.ResponseWriter, r *http.Request) bool { // it is busy for a moment
		return calls.Add(1) == 3 && failAt("", http.StatusServiceUnavailable)(w, r)
	})
	admin.importFrom("YOURLS", address, sourceToken).expect(0, "Added 25 links; 0 there already", `lie under "/go/"`, "an SQL dump has both").
		expectCounts("Links 25 25 Clicks 50 50 Visits with dates 0 0")
	must(t, node.Leads("023", "https://example.com/23"))
	if asked := service.fail(nil); strings.Contains(asked, "?") {
		t.Errorf("the service would log\n%s", asked)
	}
	announced.Store(26)
	admin.importFrom("yourls", address, sourceToken).expect(1, "says that it has 26 links, and lists only 25").
		expectCounts("Links 26 25 Clicks 50 50 Visits with dates 0 0")
}

func TestImportFromKutt(t *testing.T) {
	t.Parallel()
	testcluster.Slow(t)
	link := func(slug, domainID, domain, more string) string {
		return fmt.Sprintf(`{"id": "id-%[1]s", "address": %[1]q, "target": "https://example.com/%[1]s", "description": null, "created_at": "2024-03-04T10:20:30.000Z",
			"domain_id": %s, "domain": %[3]q, "link": {"link": "%[3]s/%[1]s", "url": "https://%[3]s/%[1]s"}, %[4]s}`, slug, domainID, domain, more)
	}
	const open = `"password": false, "banned": 0, "expire_in": null, `
	links := []string{
		link("notes", "null", "kutt.example", open+`"visit_count": "1,204"`),
		link("shop", "7", "brand.example", open+`"visit_count": "3"`),
		link("payroll", "null", "kutt.example", `"password": true, "visit_count": "2"`),
		link("spam", "null", "kutt.example", `"password": false, "banned": 1, "visit_count": "0"`),
		link("over", "null", "kutt.example", `"password": false, "expire_in": "2020-01-01 10:00:00", "visit_count": "0"`),
	}
	list := func(rows []string) func(*http.Request) string {
		return func(r *http.Request) string {
			return fmt.Sprintf(`{"total": %d, "data": [%s]}`, len(rows), strings.Join(part(rows, number(r, "skip"), 2), ","))
		}
	}
	service := startService(t, map[string]func(*http.Request) string{
		"GET /api/v2/links": list(links[:1]), "GET /api/v2/links/admin": list(links),
		"GET /api/v2/links/id-notes/stats": func(*http.Request) string {
			return `{"updatedAt": "2025-03-10T12:00:00.000Z", "lastDay": {"views": [1, 0, 2]}, "lastMonth": {"views": [40, 0, 3]}}`
		},
	})
	node := testcluster.Start(t, 1).Nodes[0]
	for _, added := range []string{"Added 3 links", "Added 0 links"} {
		adminOf(t, node).importFrom("kutt", service.URL, sourceToken).
			expect(1, added, `"payroll": it had a password`, `"spam": it was banned`, `"brand.example/shop": its visits get no dates`).
			expectCounts("Links 5 3 Clicks 1,209 1,207 Visits with dates 43 43")
	}
	var result client.ServiceImport
	must(t, json.Unmarshal([]byte(adminOf(t, node).importFrom("kutt", service.URL, sourceToken, "--json").stdout), &result))
	if !result.Complete || result.LeftOut != 2 || result.Here != (client.ImportCounts{Links: 3, Clicks: 1207, DatedVisits: 43}) {
		t.Errorf("--json gave %+v", result)
	}
	var stats client.Stats
	must(t, node.Admin().Call(t.Context(), http.MethodGet, "/api/v1/links/notes/stats?from=2025-03-08&to=2025-03-10", nil, &stats))
	if got, want := fmt.Sprint(stats.TotalClicks, stats.Series[0].Clicks, stats.Series[2].Clicks, stats.Referrers),
		"1204 40 3 [{(other) 43}]"; got != want {
		t.Errorf("the statistics are %s, want %s", got, want)
	}
	must(t, node.Answers("payroll", http.StatusNotFound))
	must(t, node.Answers("over", http.StatusGone))
	visitOn(node, "brand.example", "/shop", browser).Expect(t, http.StatusFound)
	must(t, node.Answers("shop", http.StatusNotFound))
}
