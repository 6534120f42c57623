package rules_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
)

func TestRulesAndGatesHoldOnADomainAndUnderEverySpelling(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	const host = "brand.example"
	n.Do(request{Method: http.MethodPost, Path: "/api/v1/domains", Token: admin, Body: `{"host":"` + host + `"}`}).Expect(t, http.StatusCreated)
	create(n, `{"domain":"`+host+`","slug":"Files","aliases":["docs"],"forwardPath":true,"url":"concealed.example/all","password":"x","maxVisits":3,`+
		`"rules":[{"if":{"query":{"v":"2"}},"destination":"concealed.example/two/{path}"}]}`).Expect(t, http.StatusCreated)
	onDomain := func(r request) answer {
		if r.Header == nil {
			r.Header = header{}
		}
		r.Header["Host"] = host
		return n.Do(r)
	}

	page := onDomain(request{Path: "/docs/a/b"}).Expect(t, http.StatusUnauthorized, `name="password"`).Body
	for _, link := range strings.Split(page, `rel="stylesheet" href="`)[1:] {
		sheet, _, _ := strings.Cut(link, `"`)
		onDomain(request{Path: sheet}).Expect(t, http.StatusOK)
	}
	for _, path := range []string{"/files+", "/docs+", "/docs/a+", "/app/preview/docs?domain=" + host, client.LinkPath("docs") + "?domain=" + host, "/api?id=docs&domain=" + host} {
		r := request{Path: path, Header: header{"Accept": "text/html"}}
		if body := n.Do(r).Body + onDomain(r).Body; strings.Contains(body, "concealed") {
			t.Errorf("%s shows the destination: %s", path, body)
		}
	}
	tried, err := n.Admin().OnDomain(host).Try(t.Context(), "docs", client.Trial{Query: "v=2"})
	if must(t, err); tried.Destination != "https://concealed.example/two/" {
		t.Errorf("a trial gives %+v", tried)
	}

	// All spellings share one counter.
	for path, want := range map[string]string{"/Files": "/all", "/files/a": "/all/a", "/docs/a/b?v=2": "/two/a/b"} {
		expectRedirect(t, onDomain(guess(path, "x", "192.0.2.1")), http.StatusSeeOther, "https://concealed.example"+want)
	}
	expectCode(t, onDomain(request{Path: "/docs"}), http.StatusGone, code.LinkExpired)
	expectCode(t, create(n, `{"url":"example.com","fallbackUrl":"https://`+host+`/docs"}`), http.StatusBadRequest, code.DestinationShortLink)
}

func TestAFallbackTakesAForwardedPathOnlyWhereItAsksForIt(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	for slug, fallback := range map[string]string{"asks": target + "?was={path}", "plain": target} {
		n.Create(admin, client.Create{Destination: target, Slug: slug, ForwardPath: true, StartsAt: "2999-01-01", FallbackURL: fallback})
	}
	for path, want := range map[string]string{"/asks/a&b": "?was=a%26b", "/asks": "?was=", "/asks/a%5Cb": "?was=", "/plain/a": ""} {
		expectRedirect(t, n.Do(request{Method: http.MethodGet, Path: path}), http.StatusFound, target+want)
	}
}
