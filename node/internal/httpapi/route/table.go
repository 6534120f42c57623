package route

import (
	"bytes"
	"cmp"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/valyala/fasthttp"
)

// Visitors answers the requests that no route takes.
type Visitors interface {
	// Intercept comes before every route. It answers all requests to a registered domain, and those for the default domain's own files and root.
	Intercept(*fasthttp.RequestCtx) (taken bool)
	// Visit answers a GET, HEAD or POST whose first segment is no route's. It leaves alone a POST that is meant for no link's form.
	Visit(*fasthttp.RequestCtx) (taken bool)
	// NoRoute may replace the problem document of any other path with a page.
	NoRoute(*fasthttp.RequestCtx)
}

// Table holds every route. Add to it before it serves.
type Table struct {
	guard    *Guard
	pools    [poolCount]pool
	log      *slog.Logger
	visitors Visitors
	joined   atomic.Bool

	routes    []*Route
	byRoot    map[string][]*Route // by the first segment of the path, or by the Prefix of their Dialect
	prefixes  []string
	fragments []string
}

// The first two routes stand for requests that the table does not match.
const (
	visitIndex = iota
	unmatchedIndex
)

// NewTable returns a table whose only route is /openapi.json.
func NewTable(guard *Guard, visitors Visitors, log *slog.Logger) *Table {
	t := &Table{guard: guard, pools: newPools(), log: log, visitors: visitors, byRoot: map[string][]*Route{}, routes: []*Route{
		{Index: visitIndex, Name: "GET /{slug}", Method: http.MethodGet, Path: "/{slug}", Access: Public},
		{Index: unmatchedIndex, Name: "OTHER unmatched", Method: "OTHER", Path: "unmatched", Access: Public, Undocumented: true},
	}}
	t.addOpenAPI()
	return t
}

// Add adds routes, and the YAML that describes them: a partial OpenAPI document, with
// paths and perhaps components. The first segment of each path must be input.Reserved, unless its Dialect has Claims.
func (t *Table) Add(openAPI string, routes ...Route) {
	t.fragments = append(t.fragments, openAPI)
	for _, route := range routes {
		route.Index, route.Name, route.segments = len(t.routes), route.Method+" "+route.Path, split(route.Path)
		t.routes = append(t.routes, &route)
		root := route.segments[0]
		if route.Dialect != nil && route.Dialect.Prefix != "" {
			if root = route.Dialect.Prefix; t.byRoot[root] == nil {
				t.prefixes = append(t.prefixes, root)
			}
		}
		t.byRoot[root] = append(t.byRoot[root], &route)
	}
}

// Routes returns every route that Serve can return.
func (t *Table) Routes() []*Route { return t.routes }

// SetJoined starts serving the routes that need a cluster.
func (t *Table) SetJoined() { t.joined.Store(true) }

// Serve answers a request, and returns the route that took it. A handler's panic costs only that request.
func (t *Table) Serve(request *fasthttp.RequestCtx) (route *Route) {
	route = t.routes[visitIndex]
	defer func() {
		if cause := recover(); cause != nil {
			t.log.Error("a handler panicked", "route", route.Path, "cause", cause, "stack", string(debug.Stack()))
			_ = WriteProblem(request, nil)
		}
		// fasthttp would put a batch's buffer in its pool.
		request.Request.ReleaseBody(DefaultMaxBody)
	}()

	root, _, _ := bytes.Cut(bytes.TrimPrefix(request.Path(), []byte("/")), []byte("/"))
	candidates, onEveryHost := t.byRoot[string(root)], false
	if candidates != nil {
		candidates, onEveryHost = claim(request, t.narrow(request.Path(), candidates))
	}
	if !onEveryHost && t.visitors.Intercept(request) {
		return route
	}
	if candidates == nil && len(root) > 0 && (request.IsGet() || request.IsHead() || request.IsPost() && !Refused(request)) && t.visitors.Visit(request) {
		return route
	}

	segments := segmentsOf(request.URI())
	route = cmp.Or(match(candidates, string(request.Method()), segments), t.routes[unmatchedIndex])
	if Refused(request) {
		return route
	}
	r := &Request{HTTP: request, table: t, route: route, segments: segments}
	defer r.finish()
	if dialect := r.dialect(candidates); dialect != nil {
		t.serveDialect(r, dialect, candidates)
		return route
	}
	var err error
	if route.Index == unmatchedIndex {
		err = unmatched(request, candidates, segments)
	} else {
		err = t.handle(r)
	}
	if err != nil {
		t.fail(request, route, err)
	}
	t.shareAnswer(r)
	return route
}

func (t *Table) handle(request *Request) error {
	if t.guard.needsHTTPS(request) {
		return t.guard.upgrade(request)
	}
	if !request.route.BeforeJoin && !t.joined.Load() {
		return store.NotJoined()
	}
	if !request.route.HealthCheck {
		if err := request.Reserve(Requests); err != nil {
			return err
		}
	}
	if err := t.guard.admit(request); err != nil {
		return err
	}
	if err := request.refuseDryRun(); err != nil {
		return err
	}
	if pool := request.route.Pool; pool != Requests {
		if err := request.Reserve(pool); err != nil {
			return err
		}
	}
	err := request.route.Handle(request)
	t.guard.audit(request, err)
	return err
}

func (t *Table) writeProblem(request *fasthttp.RequestCtx, route *Route, err error) *client.Problem {
	why := WriteProblem(request, err)
	if why.Status == http.StatusInternalServerError {
		t.log.Error("a request failed", "method", route.Method, "route", route.Path, "error", err)
	}
	return why
}

func (t *Table) fail(request *fasthttp.RequestCtx, route *Route, err error) {
	why := t.writeProblem(request, route, err)
	if route.ErrorPage != nil {
		route.ErrorPage(request, why)
	}
	if route.Index == unmatchedIndex && why.Status == http.StatusNotFound {
		t.visitors.NoRoute(request)
	}
}

func match(candidates []*Route, method string, segments []string) *Route {
	if method == http.MethodHead {
		method = http.MethodGet
	}
	for _, route := range candidates {
		if route.Method == method && route.matches(segments) {
			return route
		}
	}
	return nil
}

func unmatched(request *fasthttp.RequestCtx, candidates []*Route, segments []string) error {
	var allowed []string
	var status int
	for _, route := range candidates {
		if route.matches(segments) {
			allowed, status = append(allowed, route.Method), cmp.Or(status, route.OtherMethods)
		}
	}
	if candidates == nil && len(segments) == 1 && segments[0] != "" {
		allowed = []string{http.MethodGet}
	}
	if allowed == nil {
		return refusal.New(refusal.NotFound, "there is no such route; /openapi.json lists them")
	}
	if slices.Contains(allowed, http.MethodGet) {
		allowed = append(allowed, http.MethodHead)
	}
	methods := strings.Join(allowed, ", ")
	if isPreflight(request) {
		answerPreflight(request, methods)
		return nil
	}
	request.Response.Header.Set(fasthttp.HeaderAllow, methods)
	return problem.New(cmp.Or(status, http.StatusMethodNotAllowed), code.MethodNotAllowed, "this path takes only %s", methods)
}
