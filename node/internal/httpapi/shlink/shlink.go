// Package shlink answers Shlink's REST API, over the same services and permissions as package v1.
package shlink

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/report"
	"github.com/valyala/fasthttp"
)

// version is Shlink's and not ours, since clients switch features on by it.
const version = "5.1.0"

const keyHeader, keyParameter = "X-Api-Key", "apiKey"

// Service is what the routes need of their node.
type Service struct {
	Links   *links.Service
	Reports *report.Service
	Clicks  *clicks.Counter
	Domains *domain.Registry
	Level   func() int
	// Ready returns why the node takes no traffic, or nil.
	Ready func() error
}

// Add adds the routes. Shlink's own OpenAPI document describes them, so ours does not.
func Add(table *route.Table, s Service) {
	// Clients send the slashes of a slug or a tag as they are, so each longer path comes before the one that it would fit too.
	const api, shortURL = "/rest/{version}", "/rest/{version}/short-urls/{path}"
	const get, post, put, patch, remove = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete
	routes := []route.Route{
		{Method: get, Path: "/rest/health", Access: route.Public, BeforeJoin: true, HealthCheck: true, OnEveryHost: true, Handle: s.health},
		{Method: get, Path: api + "/health", Access: route.Public, BeforeJoin: true, HealthCheck: true, OnEveryHost: true, Handle: s.health},
		{Method: get, Path: api + "/mercure-info", Access: route.Token, Handle: noMercure},

		{Method: get, Path: api + "/short-urls", Access: route.Token, Handle: s.list},
		{Method: post, Path: api + "/short-urls", Access: route.Token, Handle: s.create},
		{Method: get, Path: api + "/short-urls/shorten", Access: route.Token, Handle: s.shorten, Dialect: newDialect(keyInQuery)},
		{Method: get, Path: shortURL + "/redirect-rules", Access: route.Owner, Handle: s.rules},
		{Method: post, Path: shortURL + "/redirect-rules", Access: route.Owner, Handle: s.setRules},
		{Method: get, Path: shortURL + "/visits", Access: route.Owner, Pool: route.Queries, Handle: s.linkVisits},
		{Method: remove, Path: shortURL + "/visits", Access: route.Token, Pool: route.Bulk, Audit: "visits.delete", Handle: s.deleteLinkVisits},
		{Method: get, Path: shortURL, Access: route.Owner, Handle: s.get},
		{Method: patch, Path: shortURL, Access: route.Owner, Handle: s.edit},
		{Method: remove, Path: shortURL, Access: route.Owner, Handle: s.delete},

		{Method: get, Path: api + "/tags", Access: route.Token, Pool: route.Queries, Handle: s.tags},
		{Method: put, Path: api + "/tags", Access: route.Token, Pool: route.Bulk, Handle: s.renameTag},
		{Method: remove, Path: api + "/tags", Access: route.Token, Pool: route.Bulk, Handle: s.deleteTags},
		{Method: get, Path: api + "/tags/stats", Access: route.Token, Pool: route.Reports, Handle: s.tagStats},
		{Method: get, Path: api + "/tags/{path}/visits", Access: route.Token, Pool: route.Reports, Handle: s.tagVisits},

		{Method: get, Path: api + "/domains", Access: route.Token, Pool: route.Queries, Handle: s.domains},
		{Method: patch, Path: api + "/domains/redirects", Access: route.Admin, Audit: "domain.edit", Handle: s.setFallbacks},
		{Method: get, Path: api + "/domains/{host}/visits", Access: route.Token, Pool: route.Reports, Handle: s.domainVisits},

		{Method: get, Path: api + "/visits", Access: route.Token, Pool: route.Reports, Handle: s.overview},
		{Method: get, Path: api + "/visits/non-orphan", Access: route.Token, Pool: route.Reports, Handle: s.allVisits},
		{Method: get, Path: api + "/visits/orphan", Access: route.Admin, Pool: route.Queries, Handle: s.orphanVisits},
		{Method: remove, Path: api + "/visits/orphan", Access: route.Admin, Pool: route.Bulk, Audit: "visits.delete-unknown", Handle: s.deleteOrphanVisits},
	}
	dialect := newDialect(keyInHeader)
	for i := range routes {
		r := &routes[i]
		r.Dialect, r.Undocumented, r.Handle = cmp.Or(r.Dialect, dialect), true, sendingFailures(r.Handle)
	}
	table.Add("", routes...)
}

func newDialect(token func(*route.Request) (string, error)) *route.Dialect {
	return &route.Dialect{Token: token, Fail: fail, Share: share, Claims: claims}
}

var apiPath = regexp.MustCompile(`^/rest/(v[123]/|health/?$)`)

// claims leaves to links the paths under /rest that are no route, unless the request is plainly a client's.
func claims(request *fasthttp.RequestCtx, routed bool) bool {
	return apiPath.Match(request.Path()) && (routed || request.IsOptions() || len(request.Request.Header.Peek(keyHeader)) > 0)
}

// share is safe for any origin, since only health answers without a key.
func share(request *fasthttp.RequestCtx) {
	header := &request.Response.Header
	header.Set(fasthttp.HeaderAccessControlAllowOrigin, "*")
	if request.IsOptions() {
		header.Set(fasthttp.HeaderAccessControlAllowMethods, "GET, POST, PUT, PATCH, DELETE")
		header.Set(fasthttp.HeaderAccessControlAllowHeaders, "X-Api-Key, Content-Type, *")
		header.Set(fasthttp.HeaderAccessControlMaxAge, "3600")
	}
}

func keyInHeader(r *route.Request) (string, error) {
	if key := bytes.TrimSpace(r.HTTP.Request.Header.Peek(keyHeader)); len(key) > 0 {
		return string(key), nil
	}
	return "", refusal.New(refusal.Unauthenticated, "this needs an API key; send it in the header %s", keyHeader).WithCode(code.TokenNeeded)
}

func keyInQuery(r *route.Request) (string, error) {
	if key := r.Query(keyParameter); key != "" {
		return key, nil
	}
	if key, err := keyInHeader(r); err == nil {
		return key, nil
	}
	return "", refusal.InField(keyParameter,
		refusal.New(refusal.Unauthenticated, "this needs an API key; send it in the parameter %s", keyParameter).WithCode(code.TokenNeeded))
}

func (s Service) health(r *route.Request) error {
	answer := struct {
		Status  string            `json:"status"`
		Version string            `json:"version"`
		Links   map[string]string `json:"links"`
	}{"pass", version, map[string]string{"about": "https://shlink.io", "project": "https://github.com/shlinkio/shlink"}}
	status := http.StatusOK
	if s.Ready() != nil {
		answer.Status, status = "fail", http.StatusServiceUnavailable
	}
	return r.Send(status, "application/health+json", route.EncodeJSON(answer))
}

func noMercure(*route.Request) error {
	return newFailure(http.StatusNotImplemented, "mercure-not-configured", "slugring has no Mercure hub; its webhooks send visits as they happen")
}
