package domains_test

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestOneSlugOnThreeDomains(t *testing.T) {
	t.Parallel()
	c := testcluster.StartProcesses(t, 4, "--partitions=64", "--cache-size=16MiB")
	domains := []string{"", "brand-a.example", "brand-b.example"}
	for i, domain := range domains {
		if domain != "" {
			register(t, c.Nodes[i], client.NewDomain{Host: domain, RootURL: "https://example.org/" + domain})
			// No waiting: the answer comes once every live node has the domain.
			must(t, c.Each(func(n *node) error { return leads(n, domain, "/", "https://example.org/"+domain) }))
		}
		link := c.Nodes[i+1].Create(admin, client.Create{Domain: domain, Slug: "sale", Destination: target + domain})
		if want := "http://" + domain + "/sale"; link.Domain != domain || domain != "" && link.ShortURL != want {
			t.Errorf("got %+v, want %s", link.PublicLink, want)
		}
	}
	for i, domain := range domains {
		for range i + 1 {
			must(t, c.Each(func(n *node) error { return leads(n, cmp.Or(domain, plain), "/sale", target+domain) }))
		}
	}
	for _, n := range c.Nodes {
		for i, domain := range domains {
			awaitClicks(t, n.Admin().OnDomain(domain), "sale", uint64(4*(i+1)))
			page, err := n.Admin().OnDomain(cmp.Or(domain, client.DefaultDomain)).List(t.Context(), client.ListQuery{Limit: 10})
			if must(t, err); len(page.Links) != 1 || page.Links[0].Domain != domain {
				t.Errorf("the list of %q is %+v", domain, page.Links)
			}
		}
	}

	t.Run("reports keep to a domain", func(t *testing.T) {
		for _, path := range []string{"/api/v1/stats?domain=", "/api/v1/links?sort=clicks&withClicks=true&domain="} {
			got := c.Nodes[0].Do(request{Path: path + "Brand-B.example", Token: admin}).Expect(t, http.StatusOK, "http://brand-b.example/sale")
			if strings.Count(got.Body, `"shortUrl"`) != 1 {
				t.Errorf("%s: %s", path, got.Body)
			}
		}
	})

	t.Run("a node that was down learns of a domain before it is ready", func(t *testing.T) {
		c.Nodes[3].Kill()
		register(t, c.Nodes[0], client.NewDomain{Host: "late.example"})
		c.Nodes[0].Create(admin, client.Create{Domain: "late.example", Slug: "de/sale", Destination: other, ForwardPath: true})
		c.Nodes[3].Start()
		expectLeads(t, c.Nodes[3], "late.example", "/de/sale/x", other+"/x")
		visit(c.Nodes[3], "late.example", "/sale").Expect(t, http.StatusNotFound)
	})
}

func TestAHostMatchesInEverySpelling(t *testing.T) {
	t.Parallel()
	n := oneNode(t, "--trusted-proxies=127.0.0.1")
	const punycode = "xn--bcher-kva.example"
	if d := register(t, n, client.NewDomain{Host: " https://BÜCHER.example./ "}); d.Host != punycode || d.DisplayHost != "bücher.example" {
		t.Errorf("got %+v", d)
	}
	register(t, n, client.NewDomain{Host: "www.books.example", AliasOf: "Bücher.example"})
	if d := register(t, n, client.NewDomain{Host: "books.example", AliasOf: "www.books.example"}); d.AliasOf != punycode {
		t.Errorf("an alias of an alias is %+v", d)
	}
	if link := n.Create(admin, client.Create{Domain: "WWW.books.example:8443", Slug: "new", Destination: target}); link.Domain != punycode {
		t.Errorf("a link on an alias is %+v", link.PublicLink)
	}
	for _, host := range []string{punycode, "XN--BCHER-KVA.Example", punycode + ":8080", punycode + ".", punycode + ".:80", "books.example", "bücher.example", "Bücher.EXAMPLE.:443"} {
		if got := n.Do(request{Path: "/new", Header: header{"X-Forwarded-Host": host}}); got.Location() != target {
			t.Errorf("forwarded for %s: got %d", host, got.Status)
		}
		expectLeads(t, n, host, "/new", target)
	}
	for _, path := range []string{"/new", "/" + punycode + "/new", "/" + punycode + ":new"} {
		visit(n, plain, path).Expect(t, http.StatusNotFound)
	}
}

func TestARegisteredDomainServesNothingOfOurs(t *testing.T) {
	t.Parallel()
	n, brand := oneNode(t), "brand.example"
	register(t, n, client.NewDomain{Host: brand})
	n.Create(admin, client.Create{Domain: brand, Slug: "locked", Destination: target, Password: "secret"})
	n.Create(admin, client.Create{Domain: brand, Slug: "sale", Destination: target})
	for path, status := range map[string]int{
		"/": 404, "/typo": 404, "/app": 404, "/app/links": 404, "/api/v1/links": 404, "/openapi.json": 404, "/metrics": 404, "/healthz": 404,
		"/robots.txt": 404, "/favicon.ico": 404, "/locked": 401, "/sale+": 200,
	} {
		for _, accept := range []string{"text/html", "*/*"} {
			got := n.Do(request{Path: path, Token: admin, Header: header{"Host": brand, "Accept": accept}}).Expect(t, status)
			for _, ours := range []string{"slugring", "/assets", `href="/`, "API", "openapi"} {
				if strings.Contains(got.Body, ours) {
					t.Errorf("%s shows %q: %s", path, ours, got.Body)
				}
			}
		}
	}
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodDelete, http.MethodOptions} {
		n.Do(request{Method: method, Path: "/api/v1/links", Token: admin, Body: `{"url":"example.com"}`, Header: header{"Host": brand}}).Expect(t, http.StatusMethodNotAllowed)
	}
	n.Do(request{Method: http.MethodPost, Path: "/locked", Body: "password=secret", Header: header{"Host": brand, "Content-Type": "application/x-www-form-urlencoded"}}).
		Expect(t, http.StatusSeeOther)
	for _, slug := range []string{"app", "api", "api/v1/links", "healthz"} {
		n.Create(admin, client.Create{Domain: brand, Slug: slug, Destination: target + "/" + slug})
		expectLeads(t, n, brand, "/"+slug, target+"/"+slug)
		must(t, errorOf(n.Admin().OnDomain(brand).Link(t.Context(), slug)))
	}
	n.Do(request{Path: "/app/preview/sale?domain=" + brand}).Expect(t, http.StatusOK, "http://brand.example/sale", target)
	n.Do(request{Path: "/app/preview?link=brand.example/api/v1/links"}).Expect(t, http.StatusOK, target+"/api/v1/links")
}

func TestWhereVisitsWithNoLinkLead(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	register(t, n, client.NewDomain{Host: "brand.example"})
	for host, domain := range map[string]string{"brand.example": "brand.example", plain: client.DefaultDomain} {
		must(t, errorOf(n.Admin().EditDomain(t.Context(), domain, client.DomainEdit{
			RootURL: client.Some("example.org/home"), NotFoundURL: client.Some("https://old.example.org/{path}"), ExpiredURL: client.Some("https://example.org/over"),
		})))
		n.Create(admin, client.Create{Domain: domain, Slug: "over", Destination: target, TTL: "1h"})
		n.Create(admin, client.Create{Domain: domain, Slug: "own", Destination: target, TTL: "1h", FallbackURL: other})
		n.Clock.Advance(2 * time.Hour)
		expectLeads(t, n, host, "/", "https://example.org/home")
		expectLeads(t, n, host, "/no/such%20thing", "https://old.example.org/no/such%20thing")
		expectLeads(t, n, host, "/over", "https://example.org/over")
		expectLeads(t, n, host, "/own", other)
		visit(n, host, "/.well-known/assetlinks.json").Expect(t, http.StatusNotFound)
	}
	visit(n, plain, "/app").Expect(t, http.StatusOK, "<form")
	n.Do(request{Path: "/", Header: header{"Referer": n.URL + "/app/links"}}).Expect(t, http.StatusOK, "<form")
	n.Do(request{Method: http.MethodPatch, Path: "/api/v1/domains/default", Token: admin, Body: `{"rootUrl":null}`}).Expect(t, http.StatusOK)
	visit(n, plain, "/").Expect(t, http.StatusOK, "<form")
}

func TestFiles(t *testing.T) {
	t.Parallel()
	n, brand := oneNode(t), "brand.example"
	register(t, n, client.NewDomain{Host: brand, NotFoundURL: other})
	register(t, n, client.NewDomain{Host: "www." + brand, AliasOf: brand})
	for path, contentType := range map[string]string{
		"robots.txt": "text/plain; charset=utf-8", "favicon.ico": "image/x-icon", "apple-app-site-association": "application/json",
		".well-known/apple-app-site-association": "application/json", ".well-known/assetlinks.json": "application/json",
	} {
		for host, domain := range map[string]string{"www." + brand: brand, plain: client.DefaultDomain} {
			content := " \x00\xff" + domain + "\n"
			n.Do(request{Method: http.MethodPut, Path: "/api/v1/domains/" + domain + "/files/" + path, Token: admin, Body: content}).Expect(t, http.StatusOK)
			if got := visit(n, host, "/"+path); got.Body != content || got.Header.Get("Content-Type") != contentType {
				t.Errorf("%s/%s is %q as %s", host, path, got.Body, got.Header.Get("Content-Type"))
			}
		}
	}
	must(t, errorOf(n.Admin().PutDomainFile(t.Context(), brand, "sitemap.xml", make([]byte, client.MaxDomainFileBytes))))
	expectRefusal(t, errorOf(n.Admin().Create(t.Context(), client.Create{Slug: "apple-app-site-association", Destination: target})), 400, code.SlugReserved)
	n.Create(admin, client.Create{Domain: brand, Slug: "ads.txt", Destination: target})
	expectRefusal(t, errorOf(n.Admin().PutDomainFile(t.Context(), brand, "ads.txt", nil)), 409, code.SlugTaken)

	must(t, n.Admin().DeleteDomainFile(t.Context(), brand, "robots.txt"))
	must(t, n.Admin().DeleteDomainFile(t.Context(), client.DefaultDomain, "robots.txt"))
	visit(n, brand, "/robots.txt").Expect(t, http.StatusNotFound)
	visit(n, plain, "/robots.txt").Expect(t, http.StatusOK, "Disallow: /api/")
}

func TestBadInputChangesNothing(t *testing.T) {
	t.Parallel()
	n, brand, ctx := oneNode(t, "--base-url=https://s.example"), "brand.example", t.Context()
	register(t, n, client.NewDomain{Host: brand})
	register(t, n, client.NewDomain{Host: "www." + brand, AliasOf: brand})
	n.Create(admin, client.Create{Domain: brand, Slug: "sale", Destination: target})
	state := func() string {
		return n.Do(request{Path: "/api/v1/domains", Token: admin}).Body + n.Do(request{Path: "/api/v1/domains/default", Token: admin}).Body +
			n.Do(request{Path: "/api/v1/links", Token: admin}).Body
	}
	before := state()

	for _, host := range []string{
		"", " ", "a b.example", "a..example", "-a.example", "a_b.example", "*.example", "a.example/path", "me@a.example", "a.example:8080", "a.example:x",
		"10.0.0.1", "[::1]", "default", "localhost", "a%2eexample", "a\x00.example", strings.Repeat("a", 64) + ".example", strings.Repeat("a.", 130) + "example",
	} {
		expectRefusal(t, errorOf(n.Admin().AddDomain(ctx, client.NewDomain{Host: host})), 400, code.HostInvalid)
	}
	expectRefusal(t, errorOf(n.Admin().AddDomain(ctx, client.NewDomain{Host: "Brand.Example."})), 409, code.DomainTaken)
	expectRefusal(t, errorOf(n.Admin().AddDomain(ctx, client.NewDomain{Host: "a.example", AliasOf: "b.example"})), 400, code.DomainUnknown)
	expectRefusal(t, errorOf(n.Admin().AddDomain(ctx, client.NewDomain{Host: "a.example", AliasOf: brand, RootURL: target})), 400, code.BadRequest)
	expectRefusal(t, errorOf(n.Admin().AddDomain(ctx, client.NewDomain{Host: "a.example", RootURL: "javascript:alert(1)"})), 400, code.DestinationScheme)
	expectRefusal(t, errorOf(n.Admin().EditDomain(ctx, "a.example", client.DomainEdit{Inherit: client.Some(true)})), 404, code.DomainUnknown)
	expectRefusal(t, errorOf(n.Admin().Create(ctx, client.Create{Domain: "a.example", Destination: target})), 400, code.DomainUnknown)
	expectRefusal(t, errorOf(n.Admin().OnDomain("a.example").Link(ctx, "sale")), 404, code.DomainUnknown)
	expectRefusal(t, n.Admin().DeleteDomain(ctx, brand), 409, code.DomainInUse)

	expectRefusal(t, errorOf(n.Admin().PutDomainFile(ctx, brand, "robots.txt", make([]byte, client.MaxDomainFileBytes+1))), 413, code.DomainFileTooBig)
	expectRefusal(t, errorOf(n.Admin().PutDomainFile(ctx, brand, "robots.txt", make([]byte, 1<<20))), 413, code.BodyTooLarge)
	for _, path := range []string{".well-known/../robots.txt", ".well-known/%2e%2E/robots.txt", "..%2Frobots.txt", "sale", "a/b.txt", ".well-known/acme-challenge/x", "x.js"} {
		n.Do(request{Method: http.MethodPut, Path: "/api/v1/domains/" + brand + "/files/" + path, Token: admin, Body: "x"}).Expect(t, 400, string(code.DomainFileInvalid))
	}

	for _, loop := range []string{"https://brand.example/sale", "http://WWW.brand.example.:8080/x/y", "brand.example", "https://s.example/de/sale"} {
		expectRefusal(t, errorOf(n.Admin().Create(ctx, client.Create{Destination: loop})), 400, code.DestinationShortLink)
		expectRefusal(t, errorOf(n.Admin().EditDomain(ctx, brand, client.DomainEdit{NotFoundURL: client.Some(loop)})), 400, code.DestinationShortLink)
	}
	expectRefusal(t, errorOf(n.Admin().AddDomain(ctx, client.NewDomain{Host: "a.example", NotFoundURL: "https://a.example/404"})), 400, code.DestinationShortLink)
	expectRefusal(t, errorOf(n.Admin().EditDomain(ctx, "default", client.DomainEdit{RootURL: client.Some("https://s.example/?a")})), 400, code.DestinationShortLink)
	if after := state(); after != before {
		t.Errorf("refused requests changed %s to %s", before, after)
	}
}

func TestRegisteringAHostThatIsInUse(t *testing.T) {
	t.Parallel()
	n, ctx := oneNode(t, "--base-url=https://s.example"), t.Context()
	if d := register(t, n, client.NewDomain{Host: "first.example"}); len(d.Notes) > 0 {
		t.Errorf("with no links, the notes are %q", d.Notes)
	}
	owner, stranger := newKey(t, n, "owner"), newKey(t, n, "stranger")
	n.Create(owner, client.Create{Slug: "menu", Destination: target})
	if d := register(t, n, client.NewDomain{Host: "old.example"}); len(d.Notes) != 1 || !strings.Contains(d.Notes[0], "inherit") {
		t.Errorf("the notes are %q", d.Notes)
	}
	visit(n, "old.example", "/menu").Expect(t, http.StatusNotFound)
	must(t, errorOf(n.Admin().EditDomain(ctx, "old.example", client.DomainEdit{Inherit: client.Some(true)})))
	expectLeads(t, n, "old.example", "/menu", target)
	if got := visit(n, "old.example", "/menu+"); strings.Contains(got.Body, "s.example") {
		t.Errorf("the preview names the default domain: %s", got.Body)
	}
	own := client.Create{Domain: "old.example", Slug: "menu", Destination: other}
	expectRefusal(t, errorOf(n.Client(stranger).Create(ctx, own)), 409, code.SlugTooSimilar)
	n.Create(owner, own)
	expectLeads(t, n, "old.example", "/menu", other)

	if why := expectRefusal(t, errorOf(n.Admin().AddDomain(ctx, client.NewDomain{Host: "s.example"})), 409, code.DomainIsDefault); !strings.Contains(why.Detail, "inherit") {
		t.Errorf("the refusal is %q", why.Detail)
	}
	n.Do(request{Method: http.MethodPost, Path: "/api/v1/domains", Token: admin, Body: `{"host":"admin.example"}`, Header: header{"Host": "admin.example"}}).
		Expect(t, http.StatusConflict, string(code.DomainIsDefault))
	register(t, n, client.NewDomain{Host: "s.example", Inherit: true})
	register(t, n, client.NewDomain{Host: "links.example", AliasOf: client.DefaultDomain})
	for _, host := range []string{"s.example", "links.example"} {
		expectLeads(t, n, host, "/menu", target)
		visit(n, host, "/app/links").Expect(t, http.StatusNotFound)
	}
}

func TestDeletingADomain(t *testing.T) {
	t.Parallel()
	n, brand, ctx := oneNode(t), "brand.example", t.Context()
	register(t, n, client.NewDomain{Host: brand})
	must(t, errorOf(n.Admin().PutDomainFile(ctx, brand, "robots.txt", []byte("#"))))
	n.Create(admin, client.Create{Slug: "sale", Destination: other})
	n.Create(admin, client.Create{Domain: brand, Slug: "sale", Destination: target})
	expectRefusal(t, n.Admin().DeleteDomain(ctx, brand), 409, code.DomainInUse)
	must(t, n.Admin().OnDomain(brand).Delete(ctx, "sale"))
	must(t, n.Admin().DeleteDomain(ctx, brand))
	expectLeads(t, n, brand, "/sale", other)
	expectRefusal(t, errorOf(n.Admin().OnDomain(brand).Undelete(ctx, "sale")), 404, code.DomainUnknown)
	if d := register(t, n, client.NewDomain{Host: brand}); len(d.Files) > 0 {
		t.Errorf("the new domain has the files %v", d.Files)
	}
	must(t, errorOf(n.Admin().OnDomain(brand).Undelete(ctx, "sale")))
	expectLeads(t, n, brand, "/sale", target)
}

func TestGeneratedSlugsAndQRCodesOfADomain(t *testing.T) {
	t.Parallel()
	n, brand := oneNode(t), "brand.example"
	register(t, n, client.NewDomain{Host: brand})
	var slugs []string
	for _, domain := range []string{brand, "Brand.Example", ""} {
		slugs = append(slugs, n.Create(admin, client.Create{Domain: domain, Destination: target, Reuse: true}).Slug)
	}
	if len(slices.Compact(slices.Clone(slugs))) != 2 || slugs[0] != slugs[1] {
		t.Errorf("find-or-create gave %q", slugs)
	}
	once := client.Create{Domain: "BRAND.example", Destination: target, IdempotencyKey: "once", Aliases: []string{"twice"}}
	first, err := n.Admin().Create(t.Context(), once)
	must(t, err)
	if again, err := n.Admin().Create(t.Context(), once); err != nil || again.Slug != first.Slug {
		t.Errorf("a repeat gave %q, %v; want %q", again.Slug, err, first.Slug)
	}
	expectLeads(t, n, brand, "/twice", target)

	// A node whose base URL is the brand's draws the code of the same address.
	same := oneNode(t, "--base-url=http://"+brand)
	same.Create(admin, client.Create{Slug: "twice", Destination: other})
	if n.Do(request{Path: "/api/v1/links/twice/qr.svg?domain=" + brand}).Expect(t, http.StatusOK).Body != same.Do(request{Path: "/api/v1/links/twice/qr.svg"}).Body {
		t.Error("the QR code is not that of http://brand.example/twice")
	}
}

func TestNothingIsWrittenBelowLevelTwo(t *testing.T) {
	t.Parallel()
	n, ctx := oneNode(t, "--hold-level=1"), t.Context()
	n.Create(admin, client.Create{Slug: "Sale", Destination: target})
	for _, err := range []error{
		errorOf(n.Admin().AddDomain(ctx, client.NewDomain{Host: "brand.example"})),
		errorOf(n.Admin().EditDomain(ctx, "default", client.DomainEdit{RootURL: client.Some(target)})),
		errorOf(n.Admin().PutDomainFile(ctx, "default", "robots.txt", nil)),
		errorOf(n.Admin().Create(ctx, client.Create{Domain: "brand.example", Destination: target})),
		errorOf(n.Admin().Create(ctx, client.Create{Destination: target, Aliases: []string{"a"}})),
		errorOf(n.Admin().Create(ctx, client.Create{Destination: target, ForwardPath: true})),
		errorOf(n.Admin().Rename(ctx, "Sale", "a")),
	} {
		expectRefusal(t, err, 409, code.LevelTooLow)
	}
	visit(n, plain, "/sale").Expect(t, http.StatusNotFound)
	if list, err := n.Admin().Domains(ctx); err != nil || len(list.Domains) > 0 {
		t.Errorf("the list is %v, %v", list, err)
	}
}

func TestADomainLimitedToTeams(t *testing.T) {
	t.Parallel()
	n, brand, ctx := oneNode(t), "brand.example", t.Context()
	keyOf := func(team string) *client.Client {
		must(t, errorOf(n.Admin().CreateTeam(ctx, team)))
		key, err := n.Admin().IssueKey(ctx, client.NewKey{Name: team, Team: team})
		must(t, err)
		return n.Client(key.Token)
	}
	member, outsider := keyOf("marketing"), keyOf("sales")
	keyOf("legal")
	expectRefusal(t, errorOf(n.Admin().AddDomain(ctx, client.NewDomain{Host: brand, Teams: []string{"typo"}})), 404, code.TeamUnknown)
	register(t, n, client.NewDomain{Host: brand, RootURL: target})
	must(t, errorOf(outsider.Create(ctx, client.Create{Domain: brand, Slug: "early", Destination: target})))
	must(t, errorOf(n.Admin().EditDomain(ctx, brand, client.DomainEdit{Teams: client.Some([]string{"Marketing", "legal"})})))

	create := client.Create{Domain: brand, Destination: target}
	must(t, errorOf(member.Create(ctx, create)))
	if list, err := member.Domains(ctx); err != nil || len(list.Domains) != 1 || !slices.Equal(list.Domains[0].Teams, []string{"marketing"}) || list.Domains[0].RootURL != "" {
		t.Errorf("a member's list is %+v, %v", list, err)
	}
	for _, stranger := range []*client.Client{outsider, n.Client(""), n.Client(newKey(t, n, "teamless"))} {
		expectRefusal(t, errorOf(stranger.Create(ctx, create)), 403, code.DomainLimited)
		if list, err := stranger.Domains(ctx); err != nil || len(list.Domains) > 0 {
			t.Errorf("a stranger's list is %+v, %v", list, err)
		}
	}
	must(t, errorOf(outsider.OnDomain(brand).Edit(ctx, "early", client.Edit{Destination: client.Some(other)})))
	expectRefusal(t, errorOf(outsider.OnDomain(brand).Rename(ctx, "early", "late")), 403, code.DomainLimited)
	if page, err := member.OnDomain(brand).List(ctx, client.ListQuery{Limit: 9}); err != nil || len(page.Links) != 1 {
		t.Errorf("a member lists %+v, %v", page.Links, err)
	}

	expectRefusal(t, n.Admin().DeleteTeam(ctx, "Legal"), 409, code.DomainHasTeam)
	must(t, errorOf(n.Admin().EditDomain(ctx, brand, client.DomainEdit{Teams: client.Some([]string{"marketing"})})))
	must(t, n.Admin().DeleteTeam(ctx, "legal"))
}
