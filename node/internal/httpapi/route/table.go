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
	"time"

	"github.com/slugring/slugring/node/internal/problem"
	"github.com/slugring/slugring/node/internal/problem/code"
	"github.com/valyala/fasthttp"
)

// Table holds every route. Add to it, and set its hooks, before it serves.
type Table struct {
	// Observe is told of each request once its answer is made. It must not block.
	Observe func(request *fasthttp.RequestCtx, route *Route, elapsed time.Duration)
	// NotFoundPage, if set, may replace the problem document of a path that no route has with a page.
	NotFoundPage func(*fasthttp.RequestCtx)

	guard  *Guard
	pools  [poolCount]pool
	log    *slog.Logger
	visit  fasthttp.RequestHandler
	joined atomic.Bool

	routes    []*Route
	byRoot    map[string][]*Route // by the first segment of the path
	fragments []string
}

// The first two routes stand for requests that the table does not match.
const (
	visitIndex = iota
	unmatchedIndex
)

// NewTable returns a table that gives visit every GET and HEAD whose first segment is no route's.
func NewTable(guard *Guard, visit fasthttp.RequestHandler, log *slog.Logger) *Table {
	t := &Table{guard: guard, pools: newPools(), log: log, visit: visit, byRoot: map[string][]*Route{}, routes: []*Route{
		{Index: visitIndex, Method: http.MethodGet, Path: "/{slug}", Access: Public},
		{Index: unmatchedIndex, Method: "OTHER", Path: "unmatched", Access: Public, Undocumented: true},
	}}
	t.addOpenAPI()
	return t
}

// Add adds routes, and the YAML that describes them: a partial OpenAPI document, with
// paths and perhaps components. The first segment of each path must be input.Reserved.
func (t *Table) Add(openAPI string, routes ...Route) {
	t.fragments = append(t.fragments, openAPI)
	for _, route := range routes {
		route.Index, route.segments = len(t.routes), split(route.Path)
		t.routes = append(t.routes, &route)
		t.byRoot[route.segments[0]] = append(t.byRoot[route.segments[0]], &route)
	}
}

// Routes returns every route that Observe can be told of.
func (t *Table) Routes() []*Route { return t.routes }

// SetJoined starts serving the routes that need a cluster.
func (t *Table) SetJoined() { t.joined.Store(true) }

// NotJoined is the answer of a node that is not a member yet.
func NotJoined() *problem.Problem {
	return problem.New(http.StatusServiceUnavailable, "this node has not joined its cluster yet; its log says what it waits for").WithCode(code.NotReady)
}

// Serve answers a request. A handler's panic costs only that request.
func (t *Table) Serve(request *fasthttp.RequestCtx) {
	route := t.routes[visitIndex]
	defer func() {
		if cause := recover(); cause != nil {
			t.log.Error("a handler panicked", "route", route.Path, "cause", cause, "stack", string(debug.Stack()))
			WriteProblem(request, problem.From(nil))
		}
		if t.Observe != nil {
			t.Observe(request, route, time.Since(request.Time()))
		}
		// fasthttp would put a batch's buffer in its pool.
		request.Request.ReleaseBody(DefaultMaxBody)
	}()

	// Path is decoded and normalised, and is the one form that is routed and authorised.
	root, _, _ := bytes.Cut(bytes.TrimPrefix(request.Path(), []byte("/")), []byte("/"))
	candidates := t.byRoot[string(root)]
	if candidates == nil && len(root) > 0 && (request.IsGet() || request.IsHead()) {
		t.visit(request)
		return
	}

	segments := split(string(request.Path()))
	route = cmp.Or(match(candidates, string(request.Method()), segments), t.routes[unmatchedIndex])
	if Refused(request) {
		return
	}
	r := &Request{HTTP: request, table: t, route: route, segments: segments}
	defer r.finish()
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
}

func (t *Table) handle(request *Request) error {
	if !request.route.BeforeJoin && !t.joined.Load() {
		return NotJoined()
	}
	if !request.route.HealthCheck {
		if err := request.Reserve(Requests); err != nil {
			return err
		}
	}
	if err := t.guard.admit(request); err != nil {
		return err
	}
	if pool := request.route.Pool; pool != Requests {
		if err := request.Reserve(pool); err != nil {
			return err
		}
	}
	return request.route.Handle(request)
}

func (t *Table) fail(request *fasthttp.RequestCtx, route *Route, err error) {
	why := problem.From(err)
	if why.Status == http.StatusInternalServerError {
		t.log.Error("a request failed", "method", route.Method, "route", route.Path, "error", err)
	}
	WriteProblem(request, why)
	if route.ErrorPage != nil {
		route.ErrorPage(request, why)
	}
	if route.Index == unmatchedIndex && why.Status == http.StatusNotFound && t.NotFoundPage != nil {
		t.NotFoundPage(request)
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
		return problem.New(http.StatusNotFound, "there is no such route; /openapi.json lists them")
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
	return problem.New(cmp.Or(status, http.StatusMethodNotAllowed), "this path takes only %s", methods)
}
