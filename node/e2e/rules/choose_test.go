package rules_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const fiveRules = `[
	{"if": {"query": {"src": "qr"}}, "destination": "example.com/poster"},
	{"if": {"system": ["ios"], "device": ["mobile"]}, "destination": "example.com/ios"},
	{"if": {"language": ["de"]}, "destination": "example.com/de"},
	{"if": {"country": ["FR"], "browser": ["firefox"]}, "destination": "example.com/fr"},
	{"if": {"network": ["10.0.0.0/8"]}, "destination": "example.com/office"}]`

func TestTheFirstRuleThatHoldsWins(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	create(n, `{"slug":"get","url":"`+target+`","redirectStatus":301,"rules":`+fiveRules+`}`).Expect(t, http.StatusCreated)
	for _, v := range []struct {
		client.Trial
		want string
	}{
		{client.Trial{UserAgent: firefox}, "target"},
		{client.Trial{UserAgent: iPhone, Query: "src=qr"}, "poster"},
		{client.Trial{UserAgent: iPhone, Language: "de"}, "ios"},
		{client.Trial{UserAgent: firefox, Language: "de-AT,en;q=0.5"}, "de"},
		{client.Trial{UserAgent: firefox, Language: "en-US,en;q=0.9,de;q=0.3"}, "target"},
		{client.Trial{UserAgent: firefox, Country: "FR"}, "fr"},
		{client.Trial{UserAgent: slack, Country: "FR", Address: "10.9.8.7"}, "office"},
	} {
		want := "https://example.com/" + v.want
		expectRedirect(t, n.Do(request{Path: "/get?" + v.Query, Header: header{
			"User-Agent": v.UserAgent, "Accept-Language": v.Language, "X-Country": v.Country, "X-Forwarded-For": v.Address,
		}}), http.StatusMovedPermanently, want)
		if tried, err := n.Admin().Try(t.Context(), "get", v.Trial); err != nil || tried.Outcome != "redirect" || tried.Destination != want {
			t.Errorf("trying %+v gives %+v, %v", v.Trial, tried, err)
		}
	}
	n.Do(request{Path: "/get+", Header: header{"User-Agent": iPhone}}).Expect(t, http.StatusOK, "example.com/ios", "may lead elsewhere")

	unsaved := client.Trial{System: "Android", Changes: client.Edit{Rules: client.Some([]client.Rule{{If: client.Conditions{System: []string{"android"}}, Destination: "example.com/play"}})}}
	if tried, err := n.Admin().Try(t.Context(), "get", unsaved); err != nil || tried.Destination != "https://example.com/play" || *tried.Rule != 0 {
		t.Errorf("trying an edit gives %+v, %v", tried, err)
	}

	edit(n, "get", `{"rules":null}`).Expect(t, http.StatusOK)
	if got := n.Do(request{Path: "/get?src=qr"}); got.Location() != target || !strings.HasPrefix(got.Header.Get("Cache-Control"), "public") {
		t.Errorf("with no rules it answers %+v", got)
	}
}

func TestAVisitorKeepsTheirVariantOnEveryNode(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 2)
	create(c.Nodes[0], `{"slug":"ab","url":"example.com","split":[{"destination":"example.com/a","weight":1},{"destination":"example.com/b","weight":1}]}`).Expect(t, http.StatusCreated)
	seen := map[string]bool{}
	for i := range 60 {
		visit := request{Path: "/ab", Header: header{"User-Agent": fmt.Sprint(firefox, i)}}
		first := c.Nodes[0].Do(visit)
		expectRedirect(t, c.Nodes[1].Do(visit), http.StatusFound, first.Location())
		if seen[first.Location()] = true; first.Header.Get("Set-Cookie") != "" {
			t.Error("a visitor got a cookie")
		}
	}
	if len(seen) != 2 || !seen["https://example.com/a"] || !seen["https://example.com/b"] {
		t.Errorf("visitors went to %v", seen)
	}
	expectCode(t, create(c.Nodes[0], `{"url":"example.com","rules":`+fiveRules+`}`), http.StatusBadRequest, code.NoCountrySource)
}

func TestALinkWaitsAndThenFallsBack(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	const fallback = "https://later.example/"
	start := client.TimeText(time.Now().Add(time.Hour).Format(time.RFC3339))
	n.Create(admin, client.Create{Slug: "sale", Destination: target, StartsAt: start, TTL: "2h", FallbackURL: fallback, RedirectStatus: 308})
	n.Create(admin, client.Create{Slug: "news", Destination: target, StartsAt: start})
	for _, path := range []string{"/%s", "/%s+", "/api/v1/links/%s", "/api/v1/links/%s/qr.png", "/api?id=%s"} {
		waiting, unknown := n.Do(request{Path: fmt.Sprintf(path, "news")}), n.Do(request{Path: fmt.Sprintf(path, "nosuch")})
		if waiting.Status != http.StatusNotFound || waiting.Body != unknown.Body {
			t.Errorf("%s gives %+v, and for an unknown link %+v", path, waiting, unknown)
		}
	}
	n.Do(request{Path: "/api/v1/links/news/qr.png", Token: admin}).Expect(t, http.StatusOK)
	expectRedirect(t, n.Visit("sale"), http.StatusFound, fallback)

	n.Clock.Advance(90 * time.Minute)
	must(t, n.Leads("sale", target))
	must(t, n.Leads("news", target))
	n.Clock.Advance(time.Hour)
	expectRedirect(t, n.Visit("sale"), http.StatusFound, fallback)
	_, err := n.Admin().Block(t.Context(), "later.example")
	must(t, err)
	expectCode(t, n.Visit("sale"), http.StatusGone, code.LinkExpired)
}

func TestAVisitorsParameterReplacesTheDestinations(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	n.Create(admin, client.Create{Slug: "q", Destination: target + "?a=1&b%5B%5D=2&c=%2F&a=4#top", ForwardQuery: true, QueryMode: "replace"})
	for query, want := range map[string]string{
		"": "?a=1&b%5B%5D=2&c=%2F&a=4#top", "a=9&d": "?b%5B%5D=2&c=%2F&a=9&d#top", "a=&b[]=7&c=8": "?a=&b[]=7&c=8#top",
	} {
		expectRedirect(t, n.Do(request{Path: "/q?" + query}), http.StatusFound, target+want)
	}
}

func TestEveryDestinationAndLimitIsChecked(t *testing.T) {
	t.Parallel()
	n := behindProxy(t)
	n.Create(admin, client.Create{Slug: "kept", Destination: target, Rules: []client.Rule{{If: client.Conditions{System: []string{"ios"}}, Destination: "spam.example"}}})
	_, err := n.Admin().Block(t.Context(), "spam.example")
	must(t, err)
	expectCode(t, n.Do(request{Path: "/kept", Header: header{"User-Agent": iPhone}}), http.StatusGone, code.LinkBlocked)
	edit(n, "kept", `{"title":"still editable"}`).Expect(t, http.StatusOK, `"blocked":true`)
	n.Create(admin, client.Create{Slug: "plain", Destination: target})
	refuses := func(fields, field string, want code.Code) {
		t.Helper()
		for _, got := range []answer{create(n, `{"url":"example.com",`+fields+`}`), edit(n, "plain", `{`+fields+`}`)} {
			if why := expectCode(t, got, http.StatusBadRequest, want); why.Field != field {
				t.Errorf("%.80s: got %+v, want the field %s", fields, why, field)
			}
		}
	}
	const rule, variant = `{"if":{"system":["ios"]},"destination":%q}`, `{"weight":1,"destination":%q}`
	for destination, want := range map[string]code.Code{
		"javascript:alert(1)": code.DestinationScheme, "spam.example": code.DestinationBlocked, n.URL + "/loop": code.DestinationShortLink,
	} {
		refuses(fmt.Sprintf(`"rules":[`+rule+`,`+rule+`]`, target, destination), "rules[1].destination", want)
		refuses(fmt.Sprintf(`"split":[`+variant+`]`, destination), "split[0].destination", want)
		refuses(fmt.Sprintf(`"fallbackUrl":%q`, destination), "fallbackUrl", want)
		refuses(fmt.Sprintf(`"card":{"imageUrl":%q}`, destination), "card.imageUrl", want)
	}
	list := func(item, destination string, count int) string {
		return "[" + strings.TrimSuffix(strings.Repeat(fmt.Sprintf(item, destination)+",", count), ",") + "]"
	}
	create(n, `{"url":"example.com","rules":`+list(rule, target, 50)+`,"split":`+list(variant, target, 20)+`}`).Expect(t, http.StatusCreated)
	refuses(`"rules":`+list(rule, target, 51), "rules", code.TooManyRules)
	refuses(`"rules":`+list(rule, target+strings.Repeat("x", 30_000), 3), "rules", code.RulesTooLarge)
	refuses(`"split":`+list(variant, target, 21), "split", code.TooManyVariants)
	refuses(`"split":[{"destination":"example.com"}]`, "split[0].weight", code.WeightInvalid)
	refuses(`"card":{"title":"`+strings.Repeat("é", 201)+`"}`, "card.title", code.CardTooLong)
	refuses(`"card":{"description":"`+strings.Repeat("é", 501)+`"}`, "card.description", code.CardTooLong)
	refuses(`"password":"`+strings.Repeat("x", 257)+`"`, "password", code.PasswordTooLong)
	refuses(`"maxVisits":0`, "maxVisits", code.MaxVisitsInvalid)
	refuses(`"startsAt":"2999-01-02","expiresAt":"2999-01-01"`, "startsAt", code.StartAfterExpiry)
	refuses(`"queryMode":"merge"`, "queryMode", code.BadRequest)
	refuses(`"rules":[{"if":{"system":["ios"],"contry":["DE"]},"destination":"example.com"}]`, "", code.BadRequest)
	for _, fields := range []string{"ttl=1h&expiresAt=2999-01-01", "ttl=0s", "ttl=soon", "reuse=1&password=x", "reuse=1&maxVisits=1", "reuse=1&ttl=1h", "maxVisits=-1"} {
		create(n, "url=example.com&"+fields).Expect(t, http.StatusBadRequest)
	}
}

func TestAtLevelOneOnlyWhatTheFirstReleaseCanReadIsStored(t *testing.T) {
	t.Parallel()
	n := testcluster.Start(t, 1, "--hold-level=1").Nodes[0]
	for _, fields := range []string{"password=x", "maxVisits=1", "startsAt=2999-01-01", "fallbackUrl=example.org", "queryMode=replace"} {
		expectCode(t, create(n, "url=example.com&"+fields), http.StatusConflict, code.LevelTooLow)
	}
	once := client.Create{Destination: target, TTL: "1h", QueryMode: "append", IdempotencyKey: "order-1"}
	slug := func() string {
		link, err := n.Admin().Create(t.Context(), once)
		must(t, err)
		return link.Slug
	}
	first := slug()
	if n.Clock.Advance(23 * time.Hour); slug() != first {
		t.Error("a repeat within 24 hours made another link")
	}
	if n.Clock.Advance(2 * time.Hour); slug() == first {
		t.Error("the key has not expired")
	}
}
