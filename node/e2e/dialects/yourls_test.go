package dialects_test

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

var dateTime = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`)

func TestYOURLSActions(t *testing.T) {
	t.Parallel()
	n := oneNode(t, "--base-url=https://short.test")
	const a, b = "https://example.com/a", "https://example.com/b"
	const stored = `"url":{"keyword":"docs","url":"` + a + `","title":"Docs","date":"DATE","ip":""`
	const rest = `"title":"Docs","shorturl":"https://short.test/docs"}`
	failed := func(cause, message string) string {
		return `{"status":"fail","code":"error:` + cause + `","message":"` + message + `","errorCode":"400","statusCode":"400",`
	}
	expanded := func(keyword, url, title string) string {
		return fmt.Sprintf(`{"keyword":%q,"shorturl":"https://short.test/%s","longurl":%q,"title":%q,"message":"success","statusCode":"200"}`, keyword, keyword, url, title)
	}
	for _, step := range []struct {
		query  string
		status int
		start  string // of the answer
	}{
		{"shorturl&keyword=docs&title=Docs&url=" + a, 200, `{"status":"success","code":"","message":"` + a + ` added to database","errorCode":"","statusCode":"200",` + stored + "}," + rest},
		{"shorturl&keyword=docs&title=Docs&url=" + a, 400, failed("url", a+" already exists in database (short URL: short.test/docs)") + stored + `,"clicks":0},` + rest},
		{"shorturl&keyword=docs&url=" + b, 400, failed("keyword", "Short URL docs already exists in database or is reserved")},
		{"shorturl&keyword=api&url=" + b, 400, failed("keyword", "Short URL api already exists in database or is reserved")},
		{"shorturl&keyword=a%3Fb&url=" + b, 400, `{"status":"fail","code":"error:keyword","message":"the slug cannot hold '?'`},
		{"shorturl", 400, failed("nourl", "Missing or malformed URL")},
		{"shorturl&url=javascript:alert(1)", 400, failed("nourl", "Missing or malformed URL")},
		{"shorturl&url=https://short.test/docs", 400, failed("noloop", "URL is a short URL")},

		{"expand&shorturl=docs", 200, expanded("docs", a, "Docs")},
		{"expand&shorturl=https://short.test/docs", 200, expanded("docs", a, "Docs")},
		{"expand&shorturl=+short.test/docs/+", 200, expanded("docs", a, "Docs")},
		{"expand&shorturl=none", 404, `{"keyword":"none","message":"Error: short URL not found","errorCode":"404",`},
		{"expand&shorturl=https://other.test/docs", 404, `{"keyword":"https://other.test/docs",`},
		{"url-stats&shorturl=docs", 200, `{"link":{"shorturl":"https://short.test/docs","url":"` + a + `","title":"Docs","timestamp":"DATE","ip":"","clicks":0},"message":"success","statusCode":"200"}`},
		{"url-stats&shorturl=none", 404, `{"statusCode":"404","message":"Error: short URL not found",`},
		{"db-stats", 200, `{"db-stats":{"total_links":1,"total_clicks":0},"message":"success","statusCode":"200"}`},
		{"stats", 200, `{"stats":{"total_links":1,"total_clicks":0},"message":"success","statusCode":"200"}`},
		{"stats&limit=1001", 400, `{"errorCode":"400","statusCode":"400","message":"limit is \"1001\"; use a whole number from 0 to 1000"`},
		{"stats&limit=1&start=-1", 400, `{"errorCode":"400"`},
		{"list&sortby=ip", 400, `{"errorCode":"400"`},
		{"version&db=1", 200, `{"version":"1.10.5","db_version":"507"}`},
		{"other", 400, `{"errorCode":"400","statusCode":"400","message":"Unknown or missing \"action\" parameter"`},

		{"update&shorturl=docs", 400, `{"statusCode":400,"message":"error: missing param"}`},
		{"update&shorturl=none&url=" + b, 404, `{"statusCode":404,"message":"error: not found"`},
		{"update&shorturl=docs&title=keep&url=" + b, 200, `{"statusCode":200,"message":"success: updated"}`},
		{"expand&shorturl=docs", 200, expanded("docs", b, "Docs")},
		{"shorturl&keyword=longer&url=" + b + "b", 200, `{"status":"success"`},
		{"geturl&url=" + b, 200, `{"statusCode":200,"message":"success: found","keyword":"docs"}`},
		{"geturl&url=" + a, 404, `{"statusCode":404,"message":"error: not found"`},
		{"change_keyword&oldshorturl=docs&newshorturl=longer", 409, `{"statusCode":409,"message":"error: already exists"`},
		{"change_keyword&oldshorturl=docs&newshorturl=manual&title=Manual", 200, `{"statusCode":200,"message":"success: updated"}`},
		{"change_keyword&newshorturl=de/hilfe&url=" + b, 200, `{"statusCode":200`},
		{"expand&shorturl=docs", 200, expanded("de/hilfe", b, "Manual")},
		{"shorturl&keyword=twin&url=" + b, 200, `{"status":"success"`},
		{"geturl&exactly_one=false&url=" + b, 200, `{"statusCode":200,"message":"success: found","keyword":["de/hilfe","twin"]}`},
		{"change_keyword&newshorturl=which&url=" + b, 409, `{"errorCode":"409"`},
		{"list&query=manual&fields[]=keyword&fields[]=clicks", 200, `{"statusCode":200,"message":"success","result":[{"keyword":"de/hilfe","clicks":0}],"total":1,"offset":0,"perpage":50}`},
		{"list&query=nowhere", 200, `{"statusCode":200,"message":"success","result":[],"total":0,`},
		{"delete&shorturl=docs", 409, `{"errorCode":"409"`},
		{"delete&shorturl=de/hilfe", 200, `{"statusCode":200,"message":"success: deleted"}`},
		{"delete&shorturl=de/hilfe", 404, `{"statusCode":404,"message":"error: not found"`},
		{"expand&shorturl=docs", 404, `{"keyword":"docs"`},
	} {
		got := n.Do(request{Path: yourlsPath + "?format=json&signature=" + admin + "&action=" + step.query})
		if body := dateTime.ReplaceAllString(got.Body, "DATE"); got.Status != step.status || !strings.HasPrefix(body, step.start) {
			t.Errorf("%s:\ngot  %d %s\nwant %d %s", step.query, got.Status, body, step.status, step.start)
		}
	}

	for i, spelt := range []string{"https://bücher.example/Größe?q=a b#Teil", "example.com/%C3%A4%2F+%25", target + "/" + strings.Repeat("%E2%82%AC", 200)} {
		keyword := fmt.Sprint("spelt", i)
		yourls(n, admin, "shorturl", "url", spelt, "keyword", keyword).Expect(t, http.StatusOK)
		equal(t, yourls(n, admin, "geturl", "url", spelt, "format", "simple").Body, keyword)
	}

	first := yourls(n, admin, "shorturl", "url", target, "format", "simple").Expect(t, http.StatusOK).Body
	equal(t, yourls(n, admin, "shorturl", "url", target, "format", "simple").Expect(t, http.StatusBadRequest).Body, first)
	equal(t, yourls(n, admin, "shorturl", "url", a, "keyword", "twin", "format", "simple").Expect(t, http.StatusBadRequest).Body, "")
	equal(t, yourls(n, admin, "expand", "shorturl", first, "format", "unknown").Body, target)

	// The body's parameters replace the query's.
	posted := request{Method: http.MethodPost, Path: yourlsPath + "?action=delete&shorturl=twin&signature=" + admin, Body: "action=expand", Header: map[string]string{"Content-Type": formType}}
	n.Do(posted).Expect(t, http.StatusOK, "<root><keyword>twin</keyword>")
	posted.Header["Content-Type"] = "multipart/form-data; boundary=x"
	n.Do(posted).Expect(t, http.StatusBadRequest, "not a valid multipart form")
	must(t, n.Leads("twin", b))
}

func TestListsGiveEveryLinkOnceInOrder(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	n, key := c.Nodes[0], newKey(t, c.Nodes[0], client.NewKey{Name: "lister"})
	n.Create(admin, client.Create{Destination: target})
	var oldestFirst []string
	for i := range 57 {
		oldestFirst = append(oldestFirst, n.Create(key, client.Create{Destination: target, Slug: fmt.Sprintf("link%02d", i*7%57)}).Slug)
	}
	newestFirst := slices.Clone(oldestFirst)
	slices.Reverse(newestFirst)
	visit(t, n, "link30", 2)
	visit(t, n, "link09", 3)
	unclicked := slices.DeleteFunc(slices.Clone(newestFirst), func(slug string) bool { return slug == "link30" || slug == "link09" })

	// pages asks each node in turn for the page after those that it has, until one is empty.
	pages := func(want []string, page func(n *node, skip string) []string) {
		t.Helper()
		var got []string
		for i, more := 0, true; more && len(got) <= len(want); i++ {
			slugs := page(c.Nodes[i%3], fmt.Sprint(len(got)))
			got, more = append(got, slugs...), len(slugs) > 0
		}
		equal(t, strings.Join(got, " "), strings.Join(want, " "))
	}
	slugIn := regexp.MustCompile(`"(?:shorturl|keyword|address)":"[^"]*(link\d\d)"`)
	slugsOf := func(a answer) (slugs []string) {
		for _, found := range slugIn.FindAllStringSubmatch(a.Body, -1) {
			slugs = append(slugs, found[1])
		}
		return slugs
	}
	mostClicked, leastClicked := append([]string{"link09", "link30"}, unclicked...), slices.Concat(unclicked, []string{"link30", "link09"})
	for filter, want := range map[string][]string{"last": newestFirst, "top": mostClicked, "bottom": leastClicked} {
		pages(want, func(n *node, skip string) []string {
			return slugsOf(yourls(n, key, "stats", "filter", filter, "limit", "12", "start", skip).Expect(t, http.StatusOK, `"total_links":57,"total_clicks":5`))
		})
	}
	for order, want := range map[[2]string][]string{
		{"", ""}: oldestFirst, {"keyword", "ASC"}: slices.Sorted(slices.Values(oldestFirst)), {"clicks", "DESC"}: mostClicked, {"clicks", "asc"}: leastClicked,
	} {
		pages(want, func(n *node, skip string) []string {
			return slugsOf(yourls(n, key, "list", "sortby", order[0], "sortorder", order[1], "perpage", "25", "offset", skip).Expect(t, http.StatusOK, `"total":57`))
		})
	}
	pages(newestFirst, func(n *node, skip string) []string {
		return slugsOf(kutt(n, key, "GET /links?limit=100&skip="+skip, "").Expect(t, http.StatusOK, `"total":57,"limit":50`))
	})
	drawn := slugsOf(yourls(n, key, "stats", "filter", "rand", "limit", "20"))
	if len(slices.Compact(slices.Sorted(slices.Values(drawn)))) != 20 || slices.Equal(drawn, newestFirst[:20]) {
		t.Errorf("filter=rand gave %v", drawn)
	}
}

func TestYOURLSAnswersCarryNoMarkup(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	const markup = `</title><script xmlns="http://www.w3.org/1999/xhtml">alert(1)</script>]]><!-- & '`
	yourls(n, admin, "shorturl", "url", target+"?a=1&b=2", "keyword", "marked", "title", markup).Expect(t, http.StatusOK)

	var document struct {
		Title   string `xml:"title" json:"title"`
		LongURL string `xml:"longurl" json:"longurl"`
		Listed  string `xml:"result>item>title"`
	}
	readXML := func(a answer) {
		t.Helper()
		must(t, xml.Unmarshal([]byte(a.Body), &document))
		if !strings.HasPrefix(a.Header.Get("Content-Type"), "application/xml") || strings.Contains(a.Body, "<script") {
			t.Errorf("got %s %s", a.Header.Get("Content-Type"), a.Body)
		}
	}
	readXML(yourls(n, admin, "expand", "shorturl", markup+"\x00\xff", "format", "").Expect(t, http.StatusNotFound))
	readXML(yourls(n, admin, "list", "format", "XML"))
	readXML(yourls(n, admin, "expand", "shorturl", "marked", "format", "xml"))
	equal(t, [3]string{document.Title, document.Listed, document.LongURL}, [3]string{markup, markup, target + "?a=1&b=2"})

	for _, name := range []string{"done", "jQuery36_1.$cb", "yourls[17]"} {
		got := yourls(n, admin, "expand", "shorturl", "marked", "format", "jsonp", "jsonp", name).Expect(t, http.StatusOK, `"callback":`+quoted(name))
		inside, called := strings.CutPrefix(got.Body, name+"(")
		must(t, json.Unmarshal([]byte(strings.TrimSuffix(inside, ")")), &document))
		if !called || document.Title != markup || strings.ContainsAny(got.Body, "<>") || got.Header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("got %v %s", got.Header, got.Body)
		}
	}
	for _, name := range []string{markup, "alert(1);f", "f['x']", "f\ng", "f/**/", "f\u2028g", "a=b", strings.Repeat("f", 201)} {
		for token, status := range map[string]int{admin: http.StatusBadRequest, "wrong": http.StatusForbidden} {
			got := yourls(n, token, "delete", "shorturl", "marked", "format", "jsonp", "callback", name).Expect(t, status)
			if !json.Valid([]byte(got.Body)) || strings.Contains(got.Body, "callback\":") || !strings.HasPrefix(got.Header.Get("Content-Type"), "application/json") {
				t.Errorf("the callback %q got %s", name, got.Body)
			}
		}
	}
	must(t, n.Leads("marked", target+"?a=1&b=2"))
}

func TestYOURLSLogins(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	first, n := c.Nodes[0], c.Nodes[2]
	newKey(t, first, client.NewKey{Name: "adopted", Secret: yourlsToken})
	made := newKey(t, first, client.NewKey{Name: "made", TimedSignatures: new(true), ExpiresAt: "30d"})
	plain := newKey(t, first, client.NewKey{Name: "plain"})
	first.NewUser(client.NewUser{Email: "user@example.com"})

	serial := 0
	// owner makes a link, and returns whose it is, or the refusal's message.
	owner := func(login ...string) string {
		t.Helper()
		serial++
		got := yourls(n, "", "shorturl", append(login, "url", target, "keyword", fmt.Sprint("link", serial))...)
		if got.Status != http.StatusOK {
			return decoded[struct{ Message string }](t, got.Expect(t, http.StatusForbidden, `"errorCode":"403"`)).Message
		}
		return decoded[client.Link](t, n.Do(request{Path: client.LinkPath(fmt.Sprint("link", serial)), Token: admin})).Owner
	}
	hashes := map[string]func(string) string{
		"md5":    func(text string) string { return fmt.Sprintf("%x", md5.Sum([]byte(text))) },
		"sha256": func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) },
		"sha512": func(text string) string { return fmt.Sprintf("%X", sha512.Sum512([]byte(text))) },
	}
	timed := func(token string, ahead time.Duration) []string {
		at := fmt.Sprint(time.Now().Add(ahead).Unix())
		return []string{"timestamp", at, "signature", hashes["md5"](at + token)}
	}
	const refused = "Please log in"
	now := fmt.Sprint(time.Now().Unix())
	for name, hash := range hashes {
		equal(t, owner("timestamp", now, "signature", hash(now+yourlsToken)), "key:adopted")
		equal(t, owner("timestamp", now+".5", "signature", hash(made+now+".5"), "hash", name), "key:made")
	}
	for ahead, want := range map[time.Duration]string{-11 * time.Hour: "key:adopted", 11 * time.Hour: "key:adopted", -13 * time.Hour: refused, 13 * time.Hour: refused} {
		equal(t, owner(timed(yourlsToken, ahead)...), want)
	}
	for _, token := range []string{plain, admin, ""} {
		equal(t, owner(timed(token, 0)...), refused)
	}
	equal(t, owner("timestamp", now+"x", "signature", hashes["md5"](now+"x"+yourlsToken)), refused)
	equal(t, owner("signature", hashes["md5"](now+yourlsToken)), refused)
	equal(t, owner(), refused)
	equal(t, owner("signature", plain), "key:plain")
	equal(t, owner("username", "User@example.com", "password", testcluster.Password), "user:user@example.com")
	equal(t, owner("username", "adopted", "password", yourlsToken), "key:adopted")
	for _, login := range [][2]string{{"user@example.com", "wrong"}, {"@", "wrong"}, {"adopted", "wrong"}, {"admin", ""}} {
		equal(t, owner("username", login[0], "password", login[1]), "Invalid username or password")
	}

	rotated, err := first.Admin().RotateKey(t.Context(), "made")
	must(t, err)
	equal(t, owner(timed(made, 0)...), refused)
	equal(t, owner(timed(rotated.Token, 0)...), "key:made")

	// A timed signature is a guess at the short token too.
	guesses := 0
	for guesses < 100 && yourls(c.Nodes[1], "", "version", timed(fmt.Sprint(guesses), 0)...).Status == http.StatusForbidden {
		guesses++
	}
	if guesses < 30 || guesses > 35 {
		t.Errorf("an address had %d guesses, want 30 and the few that time adds", guesses)
	}
	yourls(c.Nodes[1], "", "version", timed(yourlsToken, 0)...).Expect(t, http.StatusTooManyRequests)

	must(t, first.Admin().RevokeKey(t.Context(), "adopted"))
	equal(t, owner(timed(yourlsToken, 0)...), refused)
	const month = 31 * 24 * time.Hour
	n.Clock.Advance(month)
	yourls(n, "", "version", timed(rotated.Token, month)...).Expect(t, http.StatusForbidden, "expired")
}

func TestAWriteByGETSaysWhenItsOutcomeIsUnknown(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 3)
	c.Nodes[1].Stop()
	c.Nodes[2].Stop()
	got := yourls(c.Nodes[0], admin, "shorturl", "url", target, "keyword", "maybe").Expect(t, http.StatusServiceUnavailable, `"code":"error:db"`, "may still take effect")
	equal(t, got.Header.Get("Retry-After"), "1")
}
