package route

import (
	"net/http"
	"slices"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/valyala/fasthttp"
)

// Dialect is how the routes of another service's API differ from ours. Their Access means the same, and no cookie counts.
type Dialect struct {
	// Prefix, such as /api/v2/, is set if the dialect's paths have the first segment of some of ours. All paths under it are the dialect's.
	Prefix string
	// Token returns the caller's token from wherever that service takes it, or "". A Public route does not call it.
	Token func(*Request) (string, error)
	// Caller, if set, stands in for Token, where a request may prove who sent it without holding a token.
	Caller func(*Request) (auth.Caller, error)
	// Fail replaces the problem document of any refusal. The status and Retry-After are set already.
	Fail func(*Request, *client.Problem)
	// Share, if set, adds CORS headers to every answer, and OPTIONS then gets 204.
	Share func(*fasthttp.RequestCtx)
	// Claims is for a dialect whose paths do not start with an input.Reserved segment, and so may be a link's.
	// It reports whether a request is the dialect's and not a visit. routed is whether some route has its path.
	Claims func(request *fasthttp.RequestCtx, routed bool) bool
}

// narrow returns the routes of the dialect whose Prefix a path has, or else ofRoot.
func (t *Table) narrow(path []byte, ofRoot []*Route) []*Route {
	for _, prefix := range t.prefixes {
		if len(path) >= len(prefix) && string(path[:len(prefix)]) == prefix {
			return t.byRoot[prefix]
		}
	}
	return ofRoot
}

// claim returns the routes that may take a request, of those that start with its first segment. With none it is a visit.
func claim(request *fasthttp.RequestCtx, candidates []*Route) (_ []*Route, onEveryHost bool) {
	dialect := candidates[0].Dialect
	if dialect == nil || dialect.Claims == nil {
		return candidates, false
	}
	routed := withPath(candidates, segmentsOf(request.URI()))
	if !dialect.Claims(request, routed != nil) {
		return nil, false
	}
	return candidates, routed != nil && routed.OnEveryHost
}

// withPath returns a route, of any method, whose path has these segments, or nil.
func withPath(candidates []*Route, segments []string) *Route {
	if i := slices.IndexFunc(candidates, func(r *Route) bool { return r.matches(segments) }); i >= 0 {
		return candidates[i]
	}
	return nil
}

// dialect returns the one to answer in, or nil for ours. candidates start with the request's first segment.
func (r *Request) dialect(candidates []*Route) *Dialect {
	if r.route.Index != unmatchedIndex || candidates == nil {
		return r.route.Dialect
	}
	if routed := withPath(candidates, r.segments); routed != nil {
		return routed.Dialect
	}
	return candidates[0].Dialect
}

// serveDialect answers a request of another service's API, matched or not.
func (t *Table) serveDialect(r *Request, dialect *Dialect, candidates []*Route) {
	defer r.HTTP.Response.Header.SetServer("slugring") // by this, import --from knows that links may do more than a dialect shows
	if dialect.Share != nil {
		defer dialect.Share(r.HTTP)
	}
	var err error
	switch {
	case dialect.Share != nil && r.HTTP.IsOptions():
		r.HTTP.SetStatusCode(http.StatusNoContent)
	case r.route.Index == unmatchedIndex:
		err = unmatched(r.HTTP, candidates, r.segments)
	default:
		err = t.handle(r)
	}
	if err != nil {
		dialect.Fail(r, t.writeProblem(r.HTTP, r.route, err))
	}
}

// authorization returns the request's Authorization header, or what stands for it in a dialect.
func (r *Request) authorization() ([]byte, error) {
	if r.route.Dialect == nil {
		return r.HTTP.Request.Header.Peek(fasthttp.HeaderAuthorization), nil
	}
	token, err := r.route.Dialect.Token(r)
	if err != nil || token == "" {
		return nil, err
	}
	return []byte("Bearer " + token), nil
}
