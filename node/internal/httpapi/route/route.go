// Package route is the table of HTTP routes. It matches a request, checks its
// route's access rule, and turns errors into problem documents. Features add
// their routes to it, each with a fragment of the OpenAPI document.
package route

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/valyala/fasthttp"
)

// Access is who may call a route. It has no default, so that no route is open by oversight.
type Access int

const (
	// Public routes ignore the Authorization header.
	Public Access = iota + 1
	// Anyone may call, but a token that is sent must be valid.
	Anyone
	// Creator is a Token, or if the operator allows it an anonymous caller within the rate limit.
	Creator
	// Token is the admin, an API key or a user.
	Token
	// Owner is any token. The handler gets the link that the path names from links.Service.Owned, which refuses all but its owner.
	Owner
	// Admin is the admin token, or a user who is an admin.
	Admin
	// Manager is an Admin, or the manager of any team. The handler checks which.
	Manager
	// User is a user who has signed in.
	User
)

// String returns the value of x-access in the OpenAPI document.
func (a Access) String() string {
	return [...]string{
		Public: "public", Anyone: "anyone", Creator: "creator", Token: "token", Owner: "owner", Admin: "admin", Manager: "manager", User: "user",
	}[a]
}

// DefaultMaxBody is the limit on a request's body, in bytes, where its route sets none.
const DefaultMaxBody = 128 << 10

// Route is one method of one path. A GET route answers HEAD too.
type Route struct {
	Method string
	// Path is spelt as in OpenAPI: /api/v1/links/{slug}/stats. A parameter is one whole segment.
	// A parameter that is called {path} takes all the segments that the others leave. No parameter may follow it.
	Path   string
	Access Access
	// Handle answers, or returns an error for problem.From.
	Handle func(*Request) error
	// Audit names the action in the audit list, such as key.create. An Admin route that writes is listed in any case, by its Name.
	Audit string
	// ErrorPage, if set, may replace a problem document with a page. The status and Retry-After are set already.
	ErrorPage func(*fasthttp.RequestCtx, *client.Problem)

	// Dialect is set on a route of another service's API.
	Dialect *Dialect
	// OnEveryHost routes, whose Dialect has Claims, are served on registered domains too.
	OnEveryHost bool

	// MaxBody and Timeout raise the limits on the body's size, and on the time to
	// read it and to write the answer, for a caller with a token, under /api/.
	MaxBody int
	Timeout time.Duration
	// Pool bounds the route's work, if that is more than reading or writing one record.
	Pool Pool
	// DryRunInQuery is set on a write that reads ?dryRun= itself. Every other write under /api/v1/ refuses it.
	DryRunInQuery bool
	// A HealthCheck is in no pool, so that a busy node is not taken for a dead one.
	HealthCheck bool
	// BeforeJoin routes are served while the node waits for its cluster. Others answer 503.
	BeforeJoin bool
	// OtherMethods is the status for a method that no route of this path has. Zero is 405.
	OtherMethods int
	// Undocumented routes, such as a page's assets, need not be in the OpenAPI document.
	Undocumented bool

	// The table sets these: the route's place in Table.Routes, and its method and path, for metrics and logs.
	Index    int
	Name     string
	segments []string
}

// matches reports whether the route's path has these segments.
func (r *Route) matches(segments []string) bool {
	if at, extra := slices.Index(r.segments, restParameter), len(segments)-len(r.segments); at >= 0 && extra > 0 {
		segments = slices.Concat(segments[:at+1], segments[at+1+extra:])
	}
	return slices.EqualFunc(r.segments, segments, func(pattern, segment string) bool {
		return pattern == segment || isParameter(pattern) && segment != ""
	})
}

const restParameter = "{path}"

// segmentsOf returns the one form of a path that is routed and authorised: decoded and normalised, except
// that an encoded slash stays inside its segment, as in the slug of /api/v1/links/de%2Fkatalog.
func segmentsOf(uri *fasthttp.URI) []string {
	raw := string(uri.PathOriginal())
	if !strings.Contains(raw, "%2F") && !strings.Contains(raw, "%2f") {
		return split(string(uri.Path()))
	}
	segments := split(raw)
	for i, segment := range segments {
		if decoded, err := url.PathUnescape(segment); err == nil {
			segments[i] = decoded
		}
	}
	return segments
}

func isParameter(segment string) bool { return strings.HasPrefix(segment, "{") }

// split returns a path's segments, ignoring a trailing slash.
func split(path string) []string {
	return strings.Split(strings.TrimSuffix(strings.TrimPrefix(path, "/"), "/"), "/")
}
