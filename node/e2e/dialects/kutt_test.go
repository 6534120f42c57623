package dialects_test

import (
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

type kuttLink struct {
	ID, Address, Link, Target, Description, Domain string
	ExpireIn                                       time.Time `json:"expire_in"`
	Password                                       bool
	VisitCount                                     int `json:"visit_count"`
}

func TestKuttLinks(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	create := func(t *testing.T, more string) kuttLink {
		t.Helper()
		return decoded[kuttLink](t, kutt(n, admin, "POST /links", `{"target":"`+target+`"`+more+"}").Expect(t, http.StatusCreated))
	}

	t.Run("input", func(t *testing.T) {
		const day = 24 * time.Hour
		for given, want := range map[string]time.Duration{"2 minutes": 2 * time.Minute, "8h": 8 * time.Hour, "42 Days": 42 * day, "1.5 hrs": 90 * time.Minute, "1 year": 365*day + 6*time.Hour} {
			if got := time.Until(create(t, `,"reuse":true,"expire_in":`+quoted(given)).ExpireIn); (got - want).Abs() > time.Minute {
				t.Errorf("%s lasts %v", given, got)
			}
		}
		for body, cause := range map[string]string{
			``: "empty", `[]`: "an object", `{}`: "Target is missing.", `{"target":7}`: "target must be a string", `{"target":"javascript:1"}`: "javascript",
			`{"target":"a.example","expire_in":"soon"}`: "expire_in", `{"target":"a.example","expire_in":"2020-01-01"}`: "in the past",
			`{"target":"a.example","reuse":"maybe"}`: "Reuse must be boolean.", `{"target":"a.example","domain":"no.example"}`: "no.example",
		} {
			if got := kutt(n, admin, "POST /links", body); got.Status/100 != 4 || !strings.Contains(decoded[struct{ Error string }](t, got).Error, cause) {
				t.Errorf("%s: got %d %s, want a refusal with %q", body, got.Status, got.Body, cause)
			}
		}
		kutt(n, admin, "GET /links?skip=-1", "").Expect(t, http.StatusBadRequest, "skip")
		form := request{Method: http.MethodPost, Path: "/api/v2/links", Body: encode("apikey", admin, "target", target, "customurl", "posted"), Header: map[string]string{"Content-Type": formType}}
		n.Do(form).Expect(t, http.StatusCreated, `"address":"posted"`)
		create(t, `,"domain":`+quoted(strings.TrimPrefix(n.URL, "http://")))
	})

	t.Run("edits", func(t *testing.T) {
		made := create(t, `,"customurl":"before","description":"Kept","password":"secret","expire_in":"1d"`)
		edit := func(body string) kuttLink {
			t.Helper()
			return decoded[kuttLink](t, kutt(n, admin, "PATCH /links/"+made.ID, body).Expect(t, http.StatusOK))
		}
		equal(t, edit(kutt(n, admin, "GET /links/"+made.ID+"/stats", "").Body), made)
		equal(t, edit(`{"password":"••••••","target":"","address":null}`), made)
		kutt(n, admin, "PATCH /links/"+made.ID, `{}`).Expect(t, http.StatusBadRequest, "at least")
		kutt(n, admin, "PATCH /links/"+made.ID, `{"address":"posted","description":"Lost"}`).Expect(t, http.StatusBadRequest, "already in use")
		equal(t, edit(`{"address":"after","password":null,"expire_in":""}`), kuttLink{ID: made.ID, Address: "after", Link: n.URL + "/after", Target: target, Description: "Kept"})
		must(t, n.Leads("before", target))
		must(t, n.Leads("after", target))
	})

	t.Run("ids", func(t *testing.T) {
		if id := create(t, "").ID; !regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`).MatchString(id) {
			t.Errorf("a generated link's id is %q", id)
		}
		for _, slug := range []string{"x", "de/größe-" + strings.Repeat("🙂", 80)} {
			old := create(t, `,"customurl":`+quoted(slug))
			kutt(n, admin, "DELETE /links/"+old.ID, "").Expect(t, http.StatusOK)
			successor := create(t, `,"customurl":`+quoted(slug))
			kutt(n, admin, "DELETE /links/"+old.ID, "").Expect(t, http.StatusNotFound)
			kutt(n, admin, "GET /links/"+strings.ToUpper(successor.ID)+"/stats", "").Expect(t, http.StatusOK)
		}
		for _, id := range []string{"x", "3f2b8c1e-7a4d-4e0b-9c55-1d2e3f4a5b6c", "00000000-0000-0000-0000-000000000000", "00000000-203a-ff00-0000-000000000000"} {
			kutt(n, admin, "DELETE /links/"+id, "").Expect(t, http.StatusNotFound, "Link was not found.")
		}
	})

	t.Run("another origin", func(t *testing.T) {
		asked := n.Do(request{Method: http.MethodOptions, Path: "/api/v2/links", Header: map[string]string{"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}})
		equal(t, asked.Expect(t, http.StatusNoContent).Header.Get("Access-Control-Allow-Headers"), "X-API-Key, *")
		equal(t, kutt(n, "", "GET /links", "").Expect(t, http.StatusUnauthorized, "X-API-Key").Header.Get("Access-Control-Allow-Origin"), "*")
	})

	t.Run("statistics", func(t *testing.T) {
		made := create(t, `,"customurl":"counted"`)
		visit(t, n, "counted", 3)
		n.Clock.Advance(50 * time.Hour)
		testcluster.Eventually(t, func() error {
			if asOf := decoded[struct{ UpdatedAt time.Time }](t, kutt(n, admin, "GET /links/"+made.ID+"/stats", "")).UpdatedAt; time.Until(asOf) < time.Hour {
				return fmt.Errorf("clicks are still dated %v", asOf)
			}
			return nil
		})
		type period struct {
			Views []int
			Total int
			Stats map[string][]struct {
				Name  string
				Value int
			}
		}
		got := decoded[struct {
			kuttLink
			LastDay, LastWeek, LastMonth, LastYear, AllTime period
		}](t, kutt(n, admin, "GET /links/"+made.ID+"/stats", ""))
		equal(t, got.VisitCount, 3)
		equal(t, fmt.Sprint(got.LastDay.Views, got.LastDay.Stats["referrer"]), fmt.Sprint(make([]int, 24), []int{}))
		equal(t, fmt.Sprint(got.LastWeek.Views), "[0 0 0 0 3 0 0]")
		equal(t, [3]int{slices.Index(got.LastMonth.Views, 3), slices.Index(got.LastYear.Views, 3), slices.Index(got.AllTime.Views, 3)}, [3]int{27, 11, 17})
		equal(t, fmt.Sprint(got.LastWeek.Total, got.LastWeek.Stats["browser"][:2], got.LastWeek.Stats["os"][0], got.LastWeek.Stats["referrer"]),
			"3 [{firefox 3} {chrome 0}] {linux 3} [{news.example 3}]")
	})
}

// A service that moves in often keeps its host as a registered domain, and its clients go on calling that.
func TestDialectsOnARegisteredDomain(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	const host = "old.test"
	_, err := n.Admin().AddDomain(t.Context(), client.NewDomain{Host: host})
	must(t, err)
	onHost := func(r request) answer {
		r.Header = map[string]string{"Host": host}
		return n.Do(r)
	}
	n.Create(admin, client.Create{Destination: target + "/default", Slug: "same"})
	const signed = yourlsPath + "?format=json&signature=" + admin
	onHost(request{Path: signed + "&action=shorturl&keyword=same&url=" + target}).Expect(t, http.StatusOK, `"shorturl":"http://old.test/same"`)
	onHost(request{Path: signed + "&action=list"}).Expect(t, http.StatusOK, `"total":1`, `"url":"`+target+`"`)
	yourls(n, admin, "list").Expect(t, http.StatusOK, `"total":1`, target+"/default")
	yourls(n, admin, "expand", "shorturl", "http://old.test/same").Expect(t, http.StatusOK, `"longurl":"`+target+`"`)

	made := decoded[kuttLink](t, onHost(request{Method: http.MethodPost, Path: "/api/v2/links?apikey=" + admin, Body: `{"target":"` + target + `","customurl":"api/v2/links"}`}))
	equal(t, [2]string{made.Domain, made.Link}, [2]string{host, "http://old.test/api/v2/links"})
	equal(t, onHost(request{Path: "/api/v2/links"}).Location(), target)
	onHost(request{Path: "/api/v2/links?apikey=" + admin}).Expect(t, http.StatusOK, `"total":3`)
	kutt(n, admin, "POST /links", `{"target":"`+target+`","domain":"OLD.test"}`).Expect(t, http.StatusCreated, `"domain":"old.test"`)
	kutt(n, admin, "GET /users", "").Expect(t, http.StatusOK, `"address":"old.test"`)
	kutt(n, admin, "DELETE /links/"+made.ID, "").Expect(t, http.StatusOK)
	onHost(request{Path: "/api/v1/links", Token: admin}).Expect(t, http.StatusNotFound)
}
