// Package kutt answers the link routes of Kutt's API under /api/v2, over the same services and permissions as package v1.
package kutt

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/report"
)

const prefix, keyHeader, keyParameter = "/api/v2/", "X-API-Key", "apikey"

// Services is what the API needs of its node.
type Services struct {
	Links   *links.Service
	Reports *report.Service
	Domains *domain.Registry
	Proxies auth.Proxies
	Clock   *clock.Clock
	Counter *clicks.Counter
}

// Add adds the API's routes.
func Add(table *route.Table, s *Services) {
	dialect := &route.Dialect{Prefix: prefix, Token: token, Fail: fail, Share: share, Claims: s.claims}
	for _, r := range []route.Route{
		{Method: http.MethodGet, Path: "links", Access: route.Token, Handle: s.list},
		{Method: http.MethodPost, Path: "links", Access: route.Token, Handle: s.create},
		{Method: http.MethodPatch, Path: "links/{id}", Access: route.Token, Handle: s.edit},
		{Method: http.MethodDelete, Path: "links/{id}", Access: route.Token, Handle: s.delete},
		{Method: http.MethodGet, Path: "links/{id}/stats", Access: route.Token, Pool: route.Queries, Handle: s.stats},
		// npm's kutt reads statistics with the wrong method.
		{Method: http.MethodDelete, Path: "links/{id}/stats", Access: route.Token, Pool: route.Queries, Handle: s.stats},
		{Method: http.MethodGet, Path: "users", Access: route.Token, Pool: route.Queries, Handle: s.user},
		{Method: http.MethodGet, Path: "health", Access: route.Public, Handle: health},
	} {
		r.Path, r.Dialect, r.OnEveryHost, r.Undocumented = prefix+r.Path, dialect, true, true
		table.Add("", r)
	}
}

// claims takes only a client's requests on a registered domain, where api/v2/links may be a slug.
func (s *Services) claims(request *fasthttp.RequestCtx, _ bool) bool {
	mayVisit := request.IsGet() || request.IsHead() || request.IsPost()
	return !mayVisit || !s.Domains.Site(s.Proxies.Host(request)).Registered || sentKey(request) != ""
}

func sentKey(request *fasthttp.RequestCtx) string {
	key := cmp.Or(string(request.Request.Header.Peek(keyHeader)), string(request.QueryArgs().Peek(keyParameter)))
	if key == "" {
		given, _ := readFields(request) // the handler refuses a bad body, if the caller is known
		key = given[keyParameter]
	}
	return strings.TrimSpace(key)
}

func token(r *route.Request) (string, error) { return sentKey(r.HTTP), nil }

// share lets any page read an answer, as Kutt does. Without a key, none holds anything.
func share(request *fasthttp.RequestCtx) {
	header := &request.Response.Header
	header.Set(fasthttp.HeaderAccessControlAllowOrigin, "*")
	if request.IsOptions() {
		header.Set(fasthttp.HeaderAccessControlAllowMethods, "GET, POST, PATCH, DELETE")
		header.Set(fasthttp.HeaderAccessControlAllowHeaders, keyHeader+", *")
		header.Set(fasthttp.HeaderAccessControlMaxAge, "7200")
	}
}

// failure has Kutt's own words where clients may know them, and ours in Detail.
type failure struct {
	Error  string `json:"error"`
	Detail string `json:"detail,omitempty"`
}

func fail(r *route.Request, why *client.Problem) {
	status, body := why.Status, failure{Detail: why.Detail}
	switch {
	case why.Code == code.TokenNeeded:
		body = failure{"Unauthorized.", "send an API key in the header " + keyHeader}
	case status == http.StatusUnauthorized:
		body.Error = "Unauthorized."
	case why.Code == code.LinkNotFound, why.Code == code.LinkDeleted:
		status, body.Error = http.StatusNotFound, "Link was not found."
	case why.Code == code.SlugTaken, why.Code == code.SlugDeleted:
		status, body.Error = http.StatusBadRequest, "Custom URL is already in use."
	case why.Code == code.NotFound:
		body = failure{Error: "of Kutt's routes, slugring has links, users and health"}
	default:
		body = failure{Error: why.Detail}
	}
	r.HTTP.Response.Header.Del(fasthttp.HeaderWWWAuthenticate)
	_ = r.JSON(status, body) // always nil
}

func health(r *route.Request) error {
	return r.Send(http.StatusOK, "text/plain; charset=utf-8", []byte("OK"))
}

type user struct {
	Email   string       `json:"email"`
	APIKey  string       `json:"apikey"`
	Domains []userDomain `json:"domains"`
}

type userDomain struct {
	ID        string `json:"id"`
	Address   string `json:"address"`
	Homepage  string `json:"homepage"`
	Banned    bool   `json:"banned"`
	CreatedAt string `json:"created_at"`
	UpdatedAt string `json:"updated_at"`
}

// user is how clients check a key, and learn the domains that it may use.
func (s *Services) user(r *route.Request) error {
	me := user{Email: strings.TrimPrefix(string(r.Caller.Principal), "key:"), APIKey: sentKey(r.HTTP), Domains: []userDomain{}}
	for _, d := range s.Domains.List() {
		if d.AliasOf == "" && r.Caller.May(auth.UseDomain, auth.Target{Team: r.Caller.DefaultTeam(), DomainTeams: d.Teams}) {
			var shown domain.Domain // as in v1, only an admin sees more than the host
			if r.Caller.IsAdmin() {
				shown = *d
			}
			created := formatTime(shown.CreatedAt)
			me.Domains = append(me.Domains, userDomain{ID: d.Host, Address: d.Host, Homepage: shown.RootURL, CreatedAt: created, UpdatedAt: created})
		}
	}
	return r.JSON(http.StatusOK, me)
}
