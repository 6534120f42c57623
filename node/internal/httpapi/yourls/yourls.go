// Package yourls answers YOURLS's API at /yourls-api.php, over the same services and permissions as package v1.
package yourls

import (
	"net/http"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/auth/account"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/report"
	"github.com/slugring/slugring/node/internal/store"
)

const (
	path = "/yourls-api.php"
	// The release of YOURLS whose answers these are.
	version, databaseVersion = "1.10.5", "507"
)

// Services is what the API needs of its node.
type Services struct {
	Links    *links.Service
	Reports  *report.Service
	Domains  *domain.Registry
	Tokens   *auth.Authenticator
	Keys     *auth.Keys
	Accounts *account.Service
	Clock    *clock.Clock
}

// call is one request. YOURLS has one domain, so a call works on the links of the host that it came to.
type call struct {
	*Services
	*route.Request
	form
	domain string
}

var actions = map[string]struct {
	run    func(call) (answer, error)
	writes bool
}{
	"shorturl": {call.shorten, true}, "expand": {call.expand, false}, "url-stats": {call.linkStats, false},
	"stats": {call.stats, false}, "db-stats": {call.totalStats, false}, "version": {call.version, false},
	// Plugins add these.
	"delete": {call.delete, true}, "update": {call.update, true}, "change_keyword": {call.changeKeyword, true},
	"geturl": {call.findKeyword, false}, "list": {call.list, false},
}

// Add adds the API's routes.
func Add(table *route.Table, s *Services) {
	dialect := &route.Dialect{Caller: s.authenticate, Fail: fail, Claims: claims}
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		table.Add("", route.Route{Method: method, Path: path, Access: route.Token, Handle: s.handle, Dialect: dialect, OnEveryHost: true, Undocumented: true})
	}
}

// claims leaves a request that is not for the API to a link called yourls-api.php.
func claims(request *fasthttp.RequestCtx, routed bool) bool {
	if !routed {
		return false
	}
	given, err := readForm(request)
	_, known := actions[given.get("action")]
	return err != nil || known || given.has("signature") || given.has("username")
}

func (s *Services) handle(r *route.Request) error {
	given, err := readForm(r.HTTP)
	if err != nil {
		return err
	}
	if err := given.checkCallback(); err != nil {
		return err
	}
	action, known := actions[given.get("action")]
	if !known {
		return refusal.BadInput(`Unknown or missing "action" parameter`)
	}
	if action.writes && r.HTTP.IsHead() { // a link checker's request must change nothing
		return answer{status: http.StatusOK}.send(r, given)
	}
	result, err := action.run(call{s, r, given, s.Domains.Site([]byte(r.Host())).Domain})
	switch {
	case action.writes && store.OutcomeUnknown(err):
		return problem.From(err) // or the table would say of a GET that it stored nothing
	case err != nil:
		return err
	}
	return result.send(r, given)
}

// name returns the link that a keyword or a whole short link names.
func (c call) name(given string) link.Name {
	if strings.Contains(given, "/") {
		if site, slug, ok := c.Links.ShortLink(given, c.Host()); ok {
			return link.Name{Domain: site.Domain, Slug: strings.TrimSuffix(slug, "/")}
		}
	}
	return link.Name{Domain: c.domain, Slug: given}
}

func (c call) version() (answer, error) {
	body := object{{"version", text(version)}}
	if c.get("db") == "1" {
		body = append(body, field{"db_version", text(databaseVersion)})
	}
	return answer{http.StatusOK, body, version}, nil
}
