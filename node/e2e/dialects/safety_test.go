package dialects_test

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestRolesLimitCallersAsInV1(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	for _, team := range []string{"sales", "legal"} {
		_, err := n.Admin().CreateTeam(t.Context(), team)
		must(t, err)
	}
	_, err := n.Admin().AddDomain(t.Context(), client.NewDomain{Host: "sales.test", Teams: []string{"sales"}})
	must(t, err)
	const private = "confidential"
	for name, caller := range map[string]struct {
		key     client.NewKey
		allowed string
	}{
		"viewer":   {client.NewKey{Team: "sales", Role: client.Viewer}, "hidden list read stats"},
		"editor":   {client.NewKey{Team: "sales", Secret: yourlsToken}, "create delete domain edit hidden list read rename stats"},
		"stranger": {client.NewKey{Team: "legal", Role: client.Manager}, "create"},
		"teamless": {client.NewKey{}, "create"},
	} {
		caller.key.Name = name
		token, serial := newKey(t, n, caller.key), 0
		var slug, id string
		v1 := func(method, path, body string) answer {
			return n.Do(request{Method: method, Path: path, Body: body, Token: token})
		}
		one := func() string { return client.LinkPath(slug) }
		// Each operation is tried on a new link, in v1 and then in the dialects. It is allowed if its answer has the text.
		operations := map[string]struct {
			text  string
			calls []func() answer
		}{
			"create": {"", []func() answer{
				func() answer { return v1("POST", "/api/v1/links", `{"destination":"`+target+`"}`) },
				func() answer { return yourls(n, token, "shorturl", "url", target) },
				func() answer { return kutt(n, token, "POST /links", `{"target":"`+target+`"}`) },
			}},
			"domain": {"", []func() answer{
				func() answer {
					return v1("POST", "/api/v1/links", `{"destination":"`+target+`","domain":"sales.test"}`)
				},
				func() answer {
					return n.Do(request{Path: yourlsPath + "?" + encode("signature", token, "action", "shorturl", "url", target), Header: map[string]string{"Host": "sales.test"}})
				},
				func() answer { return kutt(n, token, "POST /links", `{"target":"`+target+`","domain":"sales.test"}`) },
			}},
			"read": {private, []func() answer{
				func() answer { return v1("GET", one(), "") },
				func() answer { return yourls(n, token, "expand", "shorturl", slug) },
			}},
			"hidden": {"/hidden", []func() answer{
				func() answer { return v1("GET", one(), "") },
				func() answer { return yourls(n, token, "expand", "shorturl", slug) },
			}},
			"list": {private, []func() answer{
				func() answer { return v1("GET", "/api/v1/links", "") },
				func() answer { return yourls(n, token, "list", "sortorder", "desc") },
				func() answer { return yourls(n, token, "stats", "limit", "1000") },
				func() answer { return yourls(n, token, "stats", "limit", "1000", "filter", "rand") },
				func() answer { return yourls(n, token, "geturl", "url", target+"/"+slug) },
				func() answer { return kutt(n, token, "GET /links?all=true", "") },
			}},
			"stats": {"", []func() answer{
				func() answer { return v1("GET", one()+"/stats", "") },
				func() answer { return yourls(n, token, "url-stats", "shorturl", slug) },
				func() answer { return kutt(n, token, "GET /links/"+id+"/stats", "") },
			}},
			"edit": {"", []func() answer{
				func() answer { return v1("PATCH", one(), `{"destination":"`+target+`"}`) },
				func() answer { return yourls(n, token, "update", "shorturl", slug, "url", target) },
				func() answer { return kutt(n, token, "PATCH /links/"+id, `{"target":"`+target+`"}`) },
			}},
			"rename": {"", []func() answer{
				func() answer { return v1("POST", one()+"/rename", `{"slug":"new-`+slug+`"}`) },
				func() answer {
					return yourls(n, token, "change_keyword", "oldshorturl", slug, "newshorturl", "new-"+slug)
				},
				func() answer {
					return yourls(n, token, "change_keyword", "url", target+"/"+slug, "newshorturl", "new-"+slug)
				},
				func() answer { return kutt(n, token, "PATCH /links/"+id, `{"address":"new-`+slug+`"}`) },
			}},
			"delete": {"", []func() answer{
				func() answer { return v1("DELETE", one(), "") },
				func() answer { return yourls(n, token, "delete", "shorturl", slug) },
				func() answer { return kutt(n, token, "DELETE /links/"+id, "") },
			}},
		}
		for _, operation := range slices.Sorted(maps.Keys(operations)) {
			for i, call := range operations[operation].calls {
				serial++
				slug = fmt.Sprint(private, "-", name, serial)
				wanted := client.Create{Destination: target + "/" + slug, Slug: slug, Team: "sales", Title: private + " title"}
				if operation == "hidden" {
					wanted.Destination, wanted.MaxVisits = target+"/hidden", 5
				}
				made := n.Create(admin, wanted)
				id = decoded[struct{ Data []kuttLink }](t, kutt(n, admin, "GET /links?search="+url.QueryEscape(made.ShortURL), "")).Data[0].ID
				state := func() string { return n.Do(request{Path: "/api/v1/links?limit=2", Token: admin}).Body }
				before, got, text := state(), call(), operations[operation].text
				if operation == "read" {
					text = wanted.Title // the slug is public
				}
				allowed := got.Status/100 == 2 && strings.Contains(got.Body, text)
				if want := slices.Contains(strings.Fields(caller.allowed), operation); allowed != want || got.Status >= 500 || !want && state() != before {
					t.Errorf("%s, call %d of %s: got %d %.300s, want it allowed: %t", name, i, operation, got.Status, got.Body, want)
				}
			}
		}
	}
}

func TestOnlyAnAdminSeesADomainsSettings(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	_, err := n.Admin().AddDomain(t.Context(), client.NewDomain{Host: "go.test", RootURL: target})
	must(t, err)
	for token, shown := range map[string]bool{admin: true, newKey(t, n, client.NewKey{Name: "plain"}): false} {
		for _, got := range []answer{
			n.Do(request{Path: "/api/v1/domains", Token: token}), kutt(n, token, "GET /users", ""),
			n.Do(request{Path: "/rest/v3/domains", Header: map[string]string{"X-Api-Key": token}}),
		} {
			got.Expect(t, http.StatusOK, "go.test")
			equal(t, strings.Contains(got.Body, target), shown)
		}
	}
}

func TestAHeadRequestChangesNothing(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	n.Create(admin, client.Create{Destination: target, Slug: "kept"})
	state := func() string { return n.Do(request{Path: "/api/v1/links", Token: admin}).Body }
	before := state()
	for _, action := range []string{"shorturl", "update", "change_keyword", "delete"} {
		query := encode("signature", admin, "action", action, "url", target+"/other", "shorturl", "kept", "oldshorturl", "kept", "newshorturl", "moved")
		n.Do(request{Method: http.MethodHead, Path: yourlsPath + "?" + query}).Expect(t, http.StatusOK)
		equal(t, state(), before)
	}
}

func TestDialectsReadNoCookieAndLogNoSecret(t *testing.T) {
	t.Parallel()
	accessLog := filepath.Join(t.TempDir(), "access.log")
	n := oneNode(t, "--log-level=debug", "--access-log", accessLog)
	session := n.NewUser(client.NewUser{Email: "admin@example.com", Admin: true})
	n.Do(request{Path: yourlsPath + "?action=shorturl&url=" + target, Session: session}).Expect(t, http.StatusForbidden)
	n.Do(request{Path: "/api/v2/links", Session: session}).Expect(t, http.StatusUnauthorized)

	newKey(t, n, client.NewKey{Name: "adopted", Secret: yourlsToken})
	const wrong = "mistyped-secret"
	for _, secret := range []string{yourlsToken, wrong, testcluster.Password} {
		for _, start := range []string{
			yourlsPath + "?action=version&signature=", yourlsPath + "?action=version&username=admin@example.com&password=",
			"/api/v2/links?apikey=", "/rest/v3/short-urls/shorten?longUrl=example.com&apiKey=", "/mistyped.php?signature=",
		} {
			path := start + url.QueryEscape(secret)
			n.Do(request{Path: path, Header: map[string]string{"Referer": n.URL + path}})
			// fasthttp likes to quote a request that it cannot read.
			for _, rest := range []string{" HTTP/1.1\r\nContent-Length: x\r\n\r\n", " HTTP/9\r\n\r\n", "\r\n\r\n", "\x01 HTTP/1.1\r\nHost: a\r\n\r\n", " HTTP/1.1\r\nHost: a b\r\n\r\n"} {
				sendRaw(t, n, "GET "+path+rest)
			}
		}
	}
	audit := n.Do(request{Path: "/api/v1/audit", Token: admin}).Body + n.Do(request{Path: "/metrics", Token: admin}).Body
	n.Stop()
	requests, err := os.ReadFile(accessLog)
	must(t, err)
	logs := n.Log() + string(requests) + audit
	if !strings.Contains(logs, "level=DEBUG") || !strings.Contains(string(requests), yourlsPath) {
		t.Errorf("the logs are not the full ones: %.500s", logs)
	}
	for _, secret := range []string{yourlsToken, wrong, testcluster.Password, url.QueryEscape(testcluster.Password)} {
		if at := strings.Index(logs, secret); at >= 0 {
			t.Errorf("a secret is logged: %s", logs[max(0, at-200):at+len(secret)])
		}
	}
}

func sendRaw(t *testing.T, n *node, text string) {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(n.URL, "http://"))
	must(t, err)
	defer conn.Close()
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(conn, text)
	must(t, err)
	_, err = conn.Read(make([]byte, 1))
	must(t, err)
}

func TestALinkMayHaveTheNameOfYOURLSsPath(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	n.Do(request{Path: yourlsPath}).Expect(t, http.StatusNotFound)
	n.Create(admin, client.Create{Destination: target, Slug: "yourls-api.php", ForwardQuery: true})
	for _, query := range []string{"", "?utm_source=mail", "?action=buy&format=json"} {
		equal(t, n.Do(request{Path: yourlsPath + query}).Location(), target+query)
	}
	yourls(n, admin, "expand", "shorturl", "yourls-api.php").Expect(t, http.StatusOK, target)
	// A mistyped call must not forward its token to the destination.
	yourls(n, admin, "expnad").Expect(t, http.StatusBadRequest)

	n.Do(request{Method: http.MethodPatch, Path: client.LinkPath("yourls-api.php"), Token: admin, Body: `{"password":"open sesame"}`}).Expect(t, http.StatusOK)
	testcluster.Eventually(t, func() error {
		got := n.Do(request{Method: http.MethodPost, Path: yourlsPath, Body: encode("password", "open sesame"), Header: map[string]string{"Content-Type": formType}})
		if got.Location() != target {
			return fmt.Errorf("the link's password form got %d %.200s", got.Status, got.Body)
		}
		return nil
	})
}
