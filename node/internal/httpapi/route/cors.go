package route

import (
	"net/http"
	"slices"

	"github.com/valyala/fasthttp"
)

// A page of another origin may call with a token, which it must know. It may read nothing with none:
// the node may be on a network that only the page's visitor reaches.

func isPreflight(request *fasthttp.RequestCtx) bool {
	return request.IsOptions() && len(request.Request.Header.Peek(fasthttp.HeaderAccessControlRequestMethod)) > 0
}

func answerPreflight(request *fasthttp.RequestCtx, methods string) {
	header := &request.Response.Header
	header.SetStatusCode(http.StatusNoContent)
	header.Set(fasthttp.HeaderAccessControlAllowOrigin, "*")
	header.Set(fasthttp.HeaderAccessControlAllowMethods, methods)
	// The wildcard does not cover Authorization.
	header.Set(fasthttp.HeaderAccessControlAllowHeaders, "Authorization, *")
	header.Set(fasthttp.HeaderAccessControlMaxAge, "7200")
}

// shareAnswer lets a page of any origin read the answer, if it sent a token that is good or is told why not.
func (t *Table) shareAnswer(r *Request) {
	header := &r.HTTP.Request.Header
	authorization := header.Peek(fasthttp.HeaderAuthorization)
	if len(authorization) == 0 || len(header.Peek(fasthttp.HeaderOrigin)) == 0 {
		return
	}
	refusals := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable}
	if slices.Contains(refusals, r.HTTP.Response.StatusCode()) || t.guard.provedToken(r, authorization) {
		r.HTTP.Response.Header.Set(fasthttp.HeaderAccessControlAllowOrigin, "*")
		r.HTTP.Response.Header.Set(fasthttp.HeaderAccessControlExposeHeaders, "*")
	}
}

// provedToken reports whether a request's token is a real one. Any text passes for a manage token until it meets its link.
func (g *Guard) provedToken(r *Request, authorization []byte) bool {
	if r.Caller.HasToken() || r.OwnsLink || r.route.Access == Owner {
		return true
	}
	caller, err := g.Tokens.Authenticate(r.Context(), authorization, r.Address())
	return err == nil && caller.HasToken()
}
