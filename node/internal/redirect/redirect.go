// Package redirect answers a visit to a short link, or says why it leads nowhere. Package web words that for the visitor.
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
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/blocklist"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/redirect/resolve"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/valyala/fasthttp"
	"golang.org/x/time/rate"
)

// maxAge bounds how long a browser or CDN keeps a permanent redirect, and so how late an edit reaches it.
const maxAge = 5 * time.Minute

const logEvery = 5 * time.Second

// ErrPrefetch refuses a prefetch. A browser keeps a prefetched redirect, whatever Cache-Control says, and follows it on the
// click without asking again. After a refusal it does ask, and that visit is counted. The kind is not the customary
// Unavailable, which a load balancer would hold against the node.
var ErrPrefetch = refusal.New(refusal.Forbidden, "short links are not prefetched; ask again without the prefetch header")

// A scan of slugs provokes these by the thousand, so they are made once.
var (
	errNotFound, errDeleted, errExpired, errBlocked = links.NotFound(), links.Deleted(), links.Expired(), links.Blocked()

	errNotJoined = store.NotJoined()
	errUnknown   = refusal.New(refusal.Unavailable, "too few replicas answered to say where this link leads; try again")
)

// Recorder counts visits.
type Recorder interface {
	// Record is told of each GET that was redirected. It must neither block nor keep the name or any of the request's bytes.
	Record(request *fasthttp.RequestCtx, name link.Name, id uint64)
}

// Config is what a Handler needs of its node.
type Config struct {
	Resolver *resolve.Resolver
	Blocked  *blocklist.List
	Recorder Recorder
	Clock    *clock.Clock
	Log      *slog.Logger // is told why lookups fail
}

// Handler answers visits.
type Handler struct {
	config  Config
	targets sync.Pool
	// An outage fails every visit, so each kind of failure is logged only now and then.
	logUnavailable, logUnreadable, logFault rate.Sometimes
}

// NewHandler returns a handler, which refuses visits until the node knows the cluster's blocklist.
func NewHandler(config Config) *Handler {
	return &Handler{
		config: config, targets: sync.Pool{New: func() any { return new(resolve.Target) }},
		logUnavailable: rate.Sometimes{Interval: logEvery}, logUnreadable: rate.Sometimes{Interval: logEvery}, logFault: rate.Sometimes{Interval: logEvery},
	}
}

// Serve redirects a GET or HEAD on a site, or leaves the response alone and returns why not. For a cached link it allocates nothing.
func (h *Handler) Serve(request *fasthttp.RequestCtx, site *domain.Site) error {
	target, now := h.targets.Get().(*resolve.Target), request.Time()
	defer h.targets.Put(target)
	found, err := h.find(site, view(request.Path()[1:]), strings.TrimLeft(view(request.URI().PathOriginal()), "/"), now, target)
	if err != nil {
		return err
	}
	if visitor.IsPrefetch(&request.Request.Header) {
		return ErrPrefetch
	}
	header := &request.Response.Header
	header.SetStatusCode(int(target.Status))
	var query []byte
	if target.ForwardQuery && found.segments > 0 {
		query = request.URI().QueryString() // what looks like a query in the path is forwarded with the path
	} else if target.ForwardQuery {
		query = visitorsQuery(request.URI())
	}
	if len(query) > 0 {
		var buffer [512]byte
		header.SetCanonical([]byte(fasthttp.HeaderLocation), withQuery(buffer[:0], view(target.Destination), query))
	} else {
		header.SetCanonical([]byte(fasthttp.HeaderLocation), target.Destination)
	}
	var buffer [32]byte
	header.SetCanonical([]byte(fasthttp.HeaderCacheControl), appendCacheControl(buffer[:0], target, h.config.Clock.At(now)))
	if request.IsGet() {
		h.config.Recorder.Record(request, found.name, target.ID)
	}
	return nil
}

// view is a string that lasts only as long as its bytes stay as they are.
func view(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

func appendCacheControl(value []byte, target *resolve.Target, now time.Time) []byte {
	if target.Status != http.StatusMovedPermanently && target.Status != http.StatusPermanentRedirect {
		return append(value, "no-store"...)
	}
	return strconv.AppendInt(append(value, "public, max-age="...), int64(target.Lifetime(now, maxAge)/time.Second), 10)
}

// Find returns the live link that a visit to path on a site means, and where it leads, or else why it leads nowhere.
// path is decoded and has no leading slash.
func (h *Handler) Find(site *domain.Site, path string, now time.Time) (name link.Name, destination string, err error) {
	var target resolve.Target
	found, err := h.find(site, path, link.EscapeSlug(path), now, &target)
	if err != nil {
		return link.Name{}, "", err
	}
	return found.name, string(target.Destination), nil
}

// find sets target, with any forwarded path in its destination.
func (h *Handler) find(site *domain.Site, path, raw string, now time.Time, target *resolve.Target) (found match, err error) {
	// A node that is no member can look links up, but hears of no edit and no blocked host.
	if !closed(h.config.Blocked.Known()) {
		return found, errNotJoined
	}
	if found, err = h.lookUp(site, path, raw, now, target); err != nil {
		return found, err
	}
	switch {
	case target.Deleted:
		return found, errDeleted
	case target.Lifetime(h.config.Clock.At(now), maxAge) <= 0:
		return found, errExpired
	}
	if _, blocked := h.config.Blocked.Blocks(view(target.Destination)); blocked {
		return found, errBlocked
	}
	if target.ForwardPath {
		err = forward(target, raw, found.segments)
	}
	return found, err
}

func closed(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

// failed logs why a slug could not be looked up, and returns the answer for that cause.
func (h *Handler) failed(slug string, err error) error {
	switch {
	case errors.Is(err, link.ErrCorrupt), errors.Is(err, link.ErrTooNew):
		h.logUnreadable.Do(func() { h.config.Log.Error("a visited link's record cannot be read", "slug", slug, "error", err) })
	case errors.Is(err, kv.ErrUnavailable):
		h.logUnavailable.Do(func() { h.config.Log.Warn("visits fail because too few replicas answer", "slug", slug, "error", err) })
		return errUnknown
	default:
		h.logFault.Do(func() { h.config.Log.Error("a lookup failed", "slug", slug, "error", err) })
	}
	return err
}
