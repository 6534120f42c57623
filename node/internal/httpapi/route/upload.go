package route

import (
	"bytes"
	"net/http"
	"unsafe"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp"
)

// Limits is for fasthttp.Server.HeaderReceived. A node reads more than DefaultMaxBody only for a caller
// with a token for the route, and only once Uploads has room: fasthttp allocates all that a header announces.
// If there is no room, Limits makes the answer, and the body fails to be read.
func (t *Table) Limits(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	if !bytes.HasPrefix(header.RequestURI(), []byte("/api/")) {
		return fasthttp.RequestConfig{}
	}
	authorization := header.Peek(fasthttp.HeaderAuthorization)
	if len(authorization) == 0 && len(header.Cookie(SessionCookie)) == 0 {
		return fasthttp.RequestConfig{}
	}
	var uri fasthttp.URI // which yields the path as Serve will route it
	if uri.Parse(header.Host(), header.RequestURI()) != nil {
		return fasthttp.RequestConfig{}
	}
	route := match(t.byRoot["api"], string(header.Method()), segmentsOf(&uri))
	if route == nil || route.MaxBody == 0 && route.Timeout == 0 {
		return fasthttp.RequestConfig{}
	}
	r := &Request{HTTP: requestOf(header), table: t, route: route}
	defer r.finish()
	allowed, err := r.admitUpload(authorization)
	switch {
	case err != nil:
		_ = WriteProblem(r.HTTP, err)
		t.shareAnswer(r)
		return fasthttp.RequestConfig{MaxRequestBodySize: 1}
	case !allowed:
		return fasthttp.RequestConfig{}
	}
	return fasthttp.RequestConfig{MaxRequestBodySize: route.MaxBody, ReadTimeout: route.Timeout, WriteTimeout: route.Timeout}
}

func (r *Request) admitUpload(authorization []byte) (allowed bool, err error) {
	const chunked = -1
	length := r.HTTP.Request.Header.ContentLength()
	large := length == chunked || length > DefaultMaxBody
	if r.Caller, err = r.table.guard.Tokens.Authenticate(r.Context(), authorization, r.Address()); err == nil {
		err = r.table.guard.addSession(r, len(authorization) > 0)
	}
	if err != nil {
		// A 413 would tell the holder of a good token not to try again, and a user not to sign in again.
		if large && (refusal.Is(err, refusal.Unavailable) || refusal.HasCode(err, code.SessionEnded)) {
			return false, err
		}
		return false, nil
	}
	if !r.Caller.HasToken() || r.route.Access == Admin && !r.Caller.IsAdmin() {
		return false, nil
	}
	if large && length <= r.route.MaxBody {
		err = r.Reserve(Uploads)
	}
	return err == nil, err
}

// Refused reports whether Limits has answered the request already.
func Refused(request *fasthttp.RequestCtx) bool {
	return request.Response.StatusCode() != http.StatusOK
}

// requestOf returns the request that a header is a field of. HeaderReceived is fasthttp's
// one hook before a body is allocated, and it is given no other way to reach the connection.
func requestOf(header *fasthttp.RequestHeader) *fasthttp.RequestCtx {
	const offset = unsafe.Offsetof(fasthttp.RequestCtx{}.Request) + unsafe.Offsetof(fasthttp.Request{}.Header)
	return (*fasthttp.RequestCtx)(unsafe.Add(unsafe.Pointer(header), -int(offset)))
}
