package api_test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func expectCode(t *testing.T, a answer, status int, want code.Code) (why client.Problem) {
	t.Helper()
	if a.Expect(t, status).Decode(t, &why); why.Code != want {
		t.Errorf("got %.300s, want the code %s", a.Body, want)
	}
	return why
}

func TestARefusalHasWhatAPageNeedsToWordIt(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	_, err := n.Admin().Block(t.Context(), "spam.example")
	must(t, err)
	const valid = "url=example.com&"
	for _, c := range []struct {
		form, field string
		code        code.Code
		values      code.Values
	}{
		{"url=", "destination", code.DestinationEmpty, code.Values{}},
		{"url=lunch", "destination", code.DestinationNotURL, code.Values{}},
		{"url=ftp://example.com", "destination", code.DestinationScheme, code.Values{Value: "ftp"}},
		{"url=www.example,com", "destination", code.DestinationHost, code.Values{Value: "www.example,com"}},
		{"url=https://example.com:x", "destination", code.DestinationPort, code.Values{Value: "x"}},
		{"url=https://me@example.com", "destination", code.DestinationCredentials, code.Values{}},
		{"url=https://example.com/a+https://example.com/b", "destination", code.DestinationSeveralURLs, code.Values{}},
		{"url=" + n.URL + "/a", "destination", code.DestinationShortLink, code.Values{}},
		{"url=www.spam.example", "destination", code.DestinationBlocked, code.Values{Value: "spam.example"}},
		{"url=" + strings.Repeat("a", 32_001), "destination", code.DestinationTooLong, code.Values{Length: 32_001, Limit: 32_000}},
		{valid + "slug=a:b", "slug", code.SlugCharacter, code.Values{Value: ":"}},
		{valid + "slug=a/../b", "slug", code.SlugSegments, code.Values{Value: "a/../b", Limit: 8}},
		{valid + "slug=api", "slug", code.SlugReserved, code.Values{Value: "api"}},
		{valid + "slug=" + strings.Repeat("é", 101), "slug", code.SlugTooLong, code.Values{Length: 101, Limit: 100}},
		{valid + "title=" + strings.Repeat("é", 600), "title", code.TitleTooLong, code.Values{Length: 600, Limit: 512}},
		{valid + "title=a%07", "title", code.ControlCharacter, code.Values{Value: "U+0007"}},
		{valid + "tags=" + strings.Repeat("a", 65), "tags", code.TagTooLong, code.Values{Length: 65, Limit: 64}},
		{valid + "tags=a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u", "tags", code.TooManyTags, code.Values{Limit: 20}},
		{valid + "expiresAt=" + strings.Repeat("é", 70), "expiresAt", code.TimeInvalid, code.Values{Value: strings.Repeat("é", 60) + "…"}},
		{valid + "expiresAt=3/4/2090", "expiresAt", code.TimeAmbiguous, code.Values{Value: "3/4/2090"}},
		{valid + "expiresAt=2090-01-01+10:00+CST", "expiresAt", code.TimeZoneUnknown, code.Values{}},
		{valid + "expiresAt=2001-01-01", "expiresAt", code.ExpiryPast, code.Values{Value: "2001-01-01T00:00:00Z"}},
		{valid + "redirectStatus=200", "redirectStatus", code.RedirectStatusInvalid, code.Values{}},
		{valid + "colour=red", "", code.BadRequest, code.Values{}},
	} {
		if why := expectCode(t, post(n, linksPath, "", c.form), http.StatusBadRequest, c.code); why.Field != c.field || why.Values != c.values {
			t.Errorf("%.60s: got %+v, want %s and %+v", c.form, why, c.field, c.values)
		}
	}

	n.Create(admin, client.Create{Slug: "menu", Destination: target})
	expectCode(t, post(n, linksPath, "", valid+"slug=menu"), http.StatusConflict, code.SlugTaken)
	expectCode(t, patch(n, "menu", admin, "{}"), http.StatusBadRequest, code.EditEmpty)
	stale := request{Method: http.MethodDelete, Path: client.LinkPath("menu"), Token: admin, Header: map[string]string{"If-Match": `"9"`}}
	expectCode(t, n.Do(stale), http.StatusPreconditionFailed, code.EditConflict)
	must(t, n.Admin().Delete(t.Context(), "menu"))
	expectCode(t, post(n, linksPath, "", valid+"slug=menu"), http.StatusConflict, code.SlugDeleted)
	expectCode(t, n.Visit("menu"), http.StatusGone, code.LinkDeleted)
	expectCode(t, n.Visit("unknown"), http.StatusNotFound, code.LinkNotFound)
}

func TestOnlyAnAttemptedWriteSaysThatItMayTakeEffect(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for reads to time out")
	}
	t.Parallel()
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	n.Create(admin, client.Create{Slug: "menu", Destination: target})
	c.Nodes[1].Stop()
	c.Nodes[2].Stop()
	reads := []request{
		{Path: "/unknown"}, {Path: client.LinkPath("menu")}, {Path: linksPath, Token: admin},
		// These two fail on the read that comes first.
		{Method: http.MethodDelete, Path: client.LinkPath("menu"), Token: admin},
		{Method: http.MethodPost, Path: linksPath, Body: "url=example.com&slug=Menu"},
	}
	testcluster.Parallel(len(reads)+1, len(reads)+1, func(i int) {
		if i == len(reads) {
			expectCode(t, post(n, linksPath, "", "url=example.com&slug=new"), http.StatusServiceUnavailable, code.OutcomeUnknown)
		} else if why := expectCode(t, n.Do(reads[i]), http.StatusServiceUnavailable, code.Unavailable); strings.Contains(why.Detail, "effect") {
			t.Errorf("%+v: %s", reads[i], why.Detail)
		}
	})
	n.WaitLog(0, "visits fail because too few replicas answer")
}

func TestTheManualListsEveryCode(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("../../client/code/code.go")
	must(t, err)
	manual, err := os.ReadFile("../../../docs/api.md")
	must(t, err)
	declared := regexp.MustCompile(`Code = "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	if len(declared) == 0 {
		t.Fatal("found no code")
	}
	for _, match := range declared {
		if !strings.Contains(string(manual), "`"+match[1]+"`") {
			t.Errorf("docs/api.md lacks %s", match[1])
		}
	}
}
