// Package redirect answers a visit to a short link.
package redirect

import (
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/blocklist"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/problem"
	"github.com/slugring/slugring/node/internal/redirect/resolve"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/valyala/fasthttp"
	"golang.org/x/time/rate"
)

// maxAge bounds how long a browser or CDN keeps a permanent redirect, and so how late an edit reaches it.
const maxAge = 5 * time.Minute

const logEvery = 5 * time.Second

// Handler answers visits. Set its hooks before it serves.
type Handler struct {
	// Record is told of each GET that was redirected. It must neither block nor
	// keep slug or any of the request's bytes.
	Record func(request *fasthttp.RequestCtx, slug string, id uint64)
	// DeadPage may answer a visit that leads nowhere (404, 410, 500, 503) with a page,
	// and reports whether it did. The status and Retry-After are set already.
	DeadPage func(request *fasthttp.RequestCtx, why *problem.Problem) bool
	// Preview may answer a visit to /slug+ with the preview of slug, which it must not keep, and reports whether it did.
	Preview func(request *fasthttp.RequestCtx, slug string) bool
	// Log is told why lookups fail.
	Log *slog.Logger

	joined   <-chan struct{}
	resolver *resolve.Resolver
	blocked  *blocklist.List
	targets  sync.Pool
	// An outage fails every visit, so each kind of failure is logged only now and then.
	logUnavailable, logUnreadable, logFault rate.Sometimes
	// The answers that a scan of slugs can provoke are encoded once.
	notFound, deleted, expired, barred, unknowable, unreadable, fault, early, prefetch refusal
}

type refusal struct {
	why  *problem.Problem
	body []byte
}

// NewHandler returns a handler with no hooks. It answers 503 until joined is closed.
func NewHandler(joined <-chan struct{}, resolver *resolve.Resolver, blocked *blocklist.List) *Handler {
	encode := func(why *problem.Problem) refusal { return refusal{why, route.EncodeJSON(why)} }
	return &Handler{
		joined: joined, resolver: resolver, blocked: blocked, targets: sync.Pool{New: func() any { return new(resolve.Target) }},
		notFound: encode(links.NotFound()), deleted: encode(links.Deleted()),
		expired: encode(links.Expired()), barred: encode(links.Blocked()), early: encode(route.NotJoined()),
		unknowable: encode(problem.New(http.StatusServiceUnavailable,
			"too few replicas answered to say where this link leads; try again")),
		unreadable: encode(problem.From(link.ErrCorrupt)), fault: encode(problem.From(nil)),
		// Not the customary 503, which a load balancer would hold against the node.
		prefetch: encode(problem.New(http.StatusForbidden, "short links are not prefetched; ask again without the prefetch header")),

		Log:            slog.New(slog.DiscardHandler),
		logUnavailable: rate.Sometimes{Interval: logEvery}, logUnreadable: rate.Sometimes{Interval: logEvery}, logFault: rate.Sometimes{Interval: logEvery},
	}
}

// Serve answers GET and HEAD /{slug}. For a cached link it allocates nothing.
func (h *Handler) Serve(request *fasthttp.RequestCtx) {
	target, now := h.targets.Get().(*resolve.Target), request.Time()
	defer h.targets.Put(target)
	path := view(request.Path()[1:])
	slug, refused := h.find(path, now, target)
	if refused != nil {
		if refused != &h.notFound || !h.preview(request, path, target) {
			h.refuse(request, refused)
		}
		return
	}
	// A browser keeps a prefetched redirect, whatever Cache-Control says, and follows it on the
	// click without asking again. After a refusal it does ask, and that visit is counted.
	if visitor.IsPrefetch(&request.Request.Header) {
		h.refuse(request, &h.prefetch)
		return
	}
	header := &request.Response.Header
	header.SetStatusCode(int(target.Status))
	var query []byte
	if target.ForwardQuery {
		query = visitorsQuery(request.URI())
	}
	if len(query) > 0 {
		var buffer [512]byte
		header.SetCanonical([]byte(fasthttp.HeaderLocation), withQuery(buffer[:0], view(target.Destination), query))
	} else {
		header.SetCanonical([]byte(fasthttp.HeaderLocation), target.Destination)
	}
	var buffer [32]byte
	header.SetCanonical([]byte(fasthttp.HeaderCacheControl), appendCacheControl(buffer[:0], target, now))
	if h.Record != nil && request.IsGet() {
		h.Record(request, slug, target.ID)
	}
}

// preview answers a visit whose path names no link, if it ends in a plus.
func (h *Handler) preview(request *fasthttp.RequestCtx, path string, target *resolve.Target) (answered bool) {
	previewed, asked := input.Previewed(path)
	if !asked {
		return false
	}
	slug, refused := h.find(previewed, request.Time(), target)
	if refused != nil {
		h.refuse(request, refused)
		return true
	}
	return h.Preview != nil && h.Preview(request, slug)
}

// view is a string that lasts only as long as its bytes stay as they are.
func view(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

func appendCacheControl(value []byte, target *resolve.Target, now time.Time) []byte {
	if target.Status != http.StatusMovedPermanently && target.Status != http.StatusPermanentRedirect {
		return append(value, "no-store"...)
	}
	return strconv.AppendInt(append(value, "public, max-age="...), int64(target.Lifetime(now, maxAge)/time.Second), 10)
}

// Find returns the live link that a visit to path means, or why it leads nowhere.
// path is decoded and has no leading slash.
func (h *Handler) Find(path string, now time.Time) (slug, destination string, why *problem.Problem) {
	var target resolve.Target
	slug, refused := h.find(path, now, &target)
	if refused != nil {
		return "", "", refused.why
	}
	return slug, string(target.Destination), nil
}

// find sets target, and returns the slug that path means. That may be a part of path.
func (h *Handler) find(path string, now time.Time, target *resolve.Target) (slug string, _ *refusal) {
	// A node that is no member can look links up, but hears of no edit and no blocked host.
	if !closed(h.joined) || !closed(h.blocked.Known()) {
		return "", &h.early
	}
	if slug = path; !h.resolver.Cached(slug, now, target) {
		var refused *refusal
		if slug, refused = h.resolveSpellings(path, now, target); refused != nil {
			return "", refused
		}
	}
	switch {
	case target.Deleted:
		return "", &h.deleted
	case target.Lifetime(now, maxAge) <= 0:
		return "", &h.expired
	}
	if _, blocked := h.blocked.Blocks(view(target.Destination)); blocked {
		return "", &h.barred
	}
	return slug, nil
}

func closed(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

// resolveSpellings goes on to a spelling only when those before it are known not to exist.
func (h *Handler) resolveSpellings(path string, now time.Time, target *resolve.Target) (string, *refusal) {
	var buffer [input.MaxSpellings]string
	for _, slug := range input.Spellings(buffer[:0], path) {
		if found, err := h.resolver.Resolve(slug, now, target); err != nil {
			return "", h.failed(strings.Clone(slug), err)
		} else if found {
			return slug, nil
		}
	}
	return "", &h.notFound
}

// failed logs why a slug could not be looked up, and returns the answer for that cause.
func (h *Handler) failed(slug string, err error) *refusal {
	switch {
	case errors.Is(err, link.ErrCorrupt):
		h.logUnreadable.Do(func() { h.Log.Error("a visited link's record cannot be read", "slug", slug, "error", err) })
		return &h.unreadable
	case errors.Is(err, kv.ErrUnavailable):
		h.logUnavailable.Do(func() { h.Log.Warn("visits fail because too few replicas answer", "slug", slug, "error", err) })
		return &h.unknowable
	default:
		h.logFault.Do(func() { h.Log.Error("a lookup failed", "slug", slug, "error", err) })
		return &h.fault
	}
}

func (h *Handler) refuse(request *fasthttp.RequestCtx, refused *refusal) {
	route.SetProblemHeaders(request, refused.why)
	if h.DeadPage == nil || refused == &h.prefetch || !h.DeadPage(request, refused.why) {
		request.SetContentType(problem.ContentType)
		request.Response.SetBodyRaw(refused.body)
	}
}
