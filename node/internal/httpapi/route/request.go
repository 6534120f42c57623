package route

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/httpapi/socket"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/valyala/fasthttp"
)

// Request is a request that passed its route's access rule.
type Request struct {
	// HTTP's bytes are reused once the handler returns.
	HTTP   *fasthttp.RequestCtx
	Caller auth.Caller
	// OwnsLink is set by a handler that has found the caller to own the link that it names, which proves a manage token real.
	OwnsLink bool

	table    *Table
	route    *Route
	segments []string
	ctx      context.Context // made on first use
	releases []func()

	auditTarget, auditDetail string
}

// Context ends when the handler returns or the client has gone. It is not HTTP, which
// ends when a shutdown starts and would cancel the requests that are meant to finish.
func (r *Request) Context() context.Context {
	if r.ctx == nil {
		var stop func()
		r.ctx, stop = socket.Of(r.HTTP.Conn()).WhileConnected()
		r.releases = append(r.releases, stop)
	}
	return r.ctx
}

func (r *Request) finish() {
	for _, release := range r.releases {
		release()
	}
}

// Identify sets Caller on a Public route, for an answer that only some callers may have.
func (r *Request) Identify() error {
	public, open := r.route, *r.route
	open.Access = Anyone
	defer func() { r.route = public }()
	r.route = &open
	return r.table.guard.admit(r)
}

// Param returns the decoded segment that {name} matched.
func (r *Request) Param(name string) string {
	at := slices.Index(r.route.segments, "{"+name+"}")
	if r.route.segments[at] == restParameter {
		return strings.Join(r.segments[at:at+1+len(r.segments)-len(r.route.segments)], "/")
	}
	return r.segments[at]
}

// HasParam reports whether the route's path has {name}.
func (r *Request) HasParam(name string) bool { return slices.Contains(r.route.segments, "{"+name+"}") }

// Query returns a decoded parameter of the query, or "".
func (r *Request) Query(name string) string { return string(r.HTTP.QueryArgs().Peek(name)) }

// BaseURL returns the prefix of short links, with no trailing slash.
func (r *Request) BaseURL() string { return r.table.guard.Prefix(r.HTTP) }

// Host returns the host by which the caller reached this service.
func (r *Request) Host() string { return string(r.table.guard.Proxies.Host(r.HTTP)) }

// Address returns the address of whoever made the request.
func (r *Request) Address() netip.Addr {
	address, _ := r.table.guard.Proxies.Client(r.HTTP)
	return address
}

// JSON answers with a document. It returns nil, for a handler to return.
func (r *Request) JSON(status int, document any) error {
	return r.Send(status, "application/json", EncodeJSON(document))
}

// Send answers with a body that it keeps and that no cache may. It returns nil, for a handler to return.
func (r *Request) Send(status int, contentType string, body []byte) error {
	r.HTTP.SetStatusCode(status)
	r.HTTP.SetContentType(contentType)
	r.HTTP.Response.Header.Set(fasthttp.HeaderCacheControl, "no-store")
	r.HTTP.Response.Header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	r.HTTP.Response.SetBodyRaw(body)
	return nil
}

// EncodeJSON returns a document as one line, with a URL's & left readable. It
// panics on a type that JSON cannot hold.
func EncodeJSON(document any) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document); err != nil {
		panic(err)
	}
	return line.Bytes()
}

// WriteProblem answers with the problem document of err, in place of any body so far, and returns it.
func WriteProblem(request *fasthttp.RequestCtx, err error) *client.Problem {
	if request.IsGet() || request.IsHead() {
		err = store.BeforeWrite(err)
	}
	why := problem.From(err)
	setProblemHeaders(request, why)
	request.SetContentType(problem.ContentType)
	request.Response.SetBodyRaw(EncodeJSON(why))
	return why
}

func setProblemHeaders(request *fasthttp.RequestCtx, why *client.Problem) {
	header := &request.Response.Header
	header.SetStatusCode(why.Status)
	header.Set(fasthttp.HeaderCacheControl, "no-store")
	switch why.Status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		header.Set(fasthttp.HeaderRetryAfter, strconv.Itoa(max(1, why.RetryAfter)))
	case http.StatusUnauthorized:
		header.Set(fasthttp.HeaderWWWAuthenticate, "Bearer")
	}
}
