// Package redirect answers a visit to a short link.
package redirect

import (
	"net/http"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/slugring/slugring/node/internal/blocklist"
	"github.com/slugring/slugring/node/internal/input"
	"github.com/slugring/slugring/node/internal/links"
	"github.com/slugring/slugring/node/internal/problem"
	"github.com/slugring/slugring/node/internal/resolve"
	"github.com/slugring/slugring/node/internal/route"
	"github.com/valyala/fasthttp"
)

// maxAge bounds how long a browser or CDN keeps a permanent redirect, and so how late an edit reaches it.
const maxAge = 5 * time.Minute

// Handler answers visits. Set its hooks before it serves.
type Handler struct {
	// Record is told of each GET that was redirected. It must neither block nor
	// keep any of the request's bytes.
	Record func(request *fasthttp.RequestCtx, target *resolve.Target)
	// DeadPage may answer a visit that leads nowhere (404, 410, 503) with a page,
	// and reports whether it did. The status and Retry-After are set already.
	DeadPage func(request *fasthttp.RequestCtx, why *problem.Problem) bool

	resolver *resolve.Resolver
	blocked  *blocklist.List
	// The answers that a scan of slugs can provoke are encoded once.
	notFound, deleted, expired, barred, unknowable refusal
}

type refusal struct {
	why  *problem.Problem
	body []byte
}

// NewHandler returns a handler with no hooks.
func NewHandler(resolver *resolve.Resolver, blocked *blocklist.List) *Handler {
	encode := func(why *problem.Problem) refusal { return refusal{why, route.EncodeJSON(why)} }
	return &Handler{
		resolver: resolver, blocked: blocked,
		notFound: encode(links.NotFound()), deleted: encode(links.Deleted()),
		expired: encode(links.Expired()), barred: encode(links.Blocked()),
		unknowable: encode(problem.New(http.StatusServiceUnavailable,
			"too few replicas answered to say where this link leads; try again")),
	}
}

// Serve answers GET and HEAD /{slug}. For a cached link it allocates nothing.
func (h *Handler) Serve(request *fasthttp.RequestCtx) {
	path, now := request.Path()[1:], request.Time()
	// The string is a view of the request's buffer, and the resolver does not keep it.
	target, refused := h.find(unsafe.String(unsafe.SliceData(path), len(path)), now)
	if refused != nil {
		h.refuse(request, refused)
		return
	}
	header := &request.Response.Header
	header.SetStatusCode(int(target.Status))
	location := target.Destination
	if query := request.URI().QueryString(); target.ForwardQuery && len(query) > 0 {
		var buffer [512]byte
		header.SetBytesV(fasthttp.HeaderLocation, withQuery(buffer[:0], location, query))
	} else {
		header.Set(fasthttp.HeaderLocation, location)
	}
	if target.Status == http.StatusMovedPermanently || target.Status == http.StatusPermanentRedirect {
		var buffer [32]byte
		seconds := int64(target.Lifetime(now, maxAge) / time.Second)
		header.SetBytesV(fasthttp.HeaderCacheControl, strconv.AppendInt(append(buffer[:0], "public, max-age="...), seconds, 10))
	} else {
		header.Set(fasthttp.HeaderCacheControl, "no-store")
	}
	if h.Record != nil && request.IsGet() {
		h.Record(request, target)
	}
}

// Find returns the live link that a visit to path means, or why it leads nowhere.
// path is decoded and has no leading slash.
func (h *Handler) Find(path string, now time.Time) (*resolve.Target, *problem.Problem) {
	target, refused := h.find(path, now)
	if refused != nil {
		return nil, refused.why
	}
	return target, nil
}

func (h *Handler) find(path string, now time.Time) (*resolve.Target, *refusal) {
	target := h.resolver.Cached(path, now)
	if target == nil {
		var err error
		if target, err = h.resolveSpellings(path, now); err != nil {
			return nil, &h.unknowable
		}
	}
	switch {
	case target == nil:
		return nil, &h.notFound
	case target.Deleted:
		return nil, &h.deleted
	case target.Lifetime(now, maxAge) <= 0:
		return nil, &h.expired
	}
	if _, blocked := h.blocked.Blocks(target.Destination); blocked {
		return nil, &h.barred
	}
	return target, nil
}

// resolveSpellings goes on to a spelling only when those before it are known not to exist.
func (h *Handler) resolveSpellings(path string, now time.Time) (*resolve.Target, error) {
	var buffer [input.MaxSpellings]string
	for _, slug := range input.Spellings(buffer[:0], path) {
		if target, err := h.resolver.Resolve(slug, now); target != nil || err != nil {
			return target, err
		}
	}
	return nil, nil
}

func (h *Handler) refuse(request *fasthttp.RequestCtx, refused *refusal) {
	route.SetProblemHeaders(request, refused.why)
	if h.DeadPage == nil || !h.DeadPage(request, refused.why) {
		request.SetContentType(problem.ContentType)
		request.Response.SetBodyRaw(refused.body)
	}
}

// withQuery appends destination with the visitor's query after its own, and before its fragment.
func withQuery(location []byte, destination string, query []byte) []byte {
	base, _, _ := strings.Cut(destination, "#")
	location = append(location, base...)
	switch mark := strings.IndexByte(base, '?'); {
	case mark < 0:
		location = append(location, '?')
	case mark < len(base)-1 && !strings.HasSuffix(base, "&"):
		location = append(location, '&')
	}
	return append(append(location, query...), destination[len(base):]...)
}
