// Package redirect answers a visit to a short link, or says why it leads nowhere. Package web words that for the visitor.
package redirect

import (
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/auth/password"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/blocklist"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/limit"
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
	// Record is told of each GET or POST that was redirected. It must neither block nor keep the name or any of the request's bytes.
	// renamed is as link.Link.Renamed, and must not be kept either.
	Record(request *fasthttp.RequestCtx, name link.Name, renamed string, id uint64, destination visitor.DestinationID)
	// RecordMiss is likewise told of each GET that found no link, and asked for no preview.
	RecordMiss(request *fasthttp.RequestCtx, domain string)
}

// Config is what a Handler needs of its node.
type Config struct {
	Resolver  *resolve.Resolver
	Blocked   *blocklist.List
	Domains   *domain.Registry
	Recorder  Recorder
	Visitors  *visitor.Describer
	Counters  *limit.Counters
	Passwords *password.Hasher
	Guesses   *auth.Attempts // at the passwords of links
	Clock     *clock.Clock
	Log       *slog.Logger // is told why lookups fail
}

// Handler answers visits.
type Handler struct {
	config  Config
	targets sync.Pool
	joined  atomic.Bool
	// An outage fails every visit, so each kind of failure is logged only now and then.
	logUnavailable, logUnreadable, logFault rate.Sometimes
}

// NewHandler returns a handler, which refuses visits until the node knows the cluster's blocklist and domains.
func NewHandler(config Config) *Handler {
	return &Handler{
		config: config, targets: sync.Pool{New: func() any { return new(resolve.Target) }},
		logUnavailable: rate.Sometimes{Interval: logEvery}, logUnreadable: rate.Sometimes{Interval: logEvery}, logFault: rate.Sometimes{Interval: logEvery},
	}
}

// Serve redirects a visit on a site, or leaves the response alone and returns why not, which may be a *Page or ErrNoPost.
// For a cached link it allocates nothing.
func (h *Handler) Serve(request *fasthttp.RequestCtx, site *domain.Site) error {
	target, now := h.targets.Get().(*resolve.Target), request.Time()
	defer h.targets.Put(target)
	raw := strings.TrimLeft(view(request.URI().PathOriginal()), "/")
	found, err := h.find(site, view(request.Path()[1:]), raw, now, target)
	if errors.Is(err, errNotFound) && asksForPixel(request) {
		h.servePixel(request, site, raw, target)
		return nil
	}
	if errors.Is(err, errNotFound) && request.IsGet() {
		if _, isPreview := input.Previewed(view(request.Path()[1:])); !isPreview {
			h.config.Recorder.RecordMiss(request, site.Domain)
		}
	}
	switch {
	case target.Plan != nil:
		return h.serveByPlan(request, found, raw, target, err)
	case request.IsPost() && !postsForm(request):
		return ErrNoPost
	case err != nil:
		return err
	case visitor.IsPrefetch(&request.Request.Header):
		return ErrPrefetch
	}
	h.redirect(request, found, target, false)
	return nil
}

// redirect sends a visitor to the target's destination, and counts the click.
func (h *Handler) redirect(request *fasthttp.RequestCtx, found match, target *resolve.Target, replaceQuery bool) {
	header := &request.Response.Header
	header.SetStatusCode(statusFor(request, int(target.Status)))
	var query []byte
	if target.ForwardQuery && found.segments > 0 {
		query = request.URI().QueryString() // what looks like a query in the path is forwarded with the path
	} else if target.ForwardQuery {
		query = visitorsQuery(request.URI())
	}
	if len(query) > 0 {
		var buffer [512]byte
		header.SetCanonical([]byte(fasthttp.HeaderLocation), withQuery(buffer[:0], view(target.Destination), query, replaceQuery))
	} else {
		header.SetCanonical([]byte(fasthttp.HeaderLocation), target.Destination)
	}
	var buffer [32]byte
	header.SetCanonical([]byte(fasthttp.HeaderCacheControl), appendCacheControl(buffer[:0], header.StatusCode(), target, h.config.Clock.At(request.Time())))
	if !request.IsHead() {
		h.config.Recorder.Record(request, found.name, view(target.Renamed), target.ID, destinationID(target))
	}
}

// destinationID is that of the destination as the link has it, with nothing forwarded.
func destinationID(target *resolve.Target) visitor.DestinationID {
	if target.ForwardPath {
		return target.Unforwarded
	}
	return visitor.IdentifyDestination(target.Destination)
}

// view is a string that lasts only as long as its bytes stay as they are.
func view(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

func appendCacheControl(value []byte, status int, target *resolve.Target, now time.Time) []byte {
	if status != http.StatusMovedPermanently && status != http.StatusPermanentRedirect {
		return append(value, "no-store"...)
	}
	return strconv.AppendInt(append(value, "public, max-age="...), int64(target.Lifetime(now, maxAge)/time.Second), 10)
}

// find sets target, with any forwarded path in its destination. Also after an error, target has a plan only if that is the link's.
func (h *Handler) find(site *domain.Site, path, raw string, now time.Time, target *resolve.Target) (found match, err error) {
	// A node that is no member can look links up, but hears of no edit and no blocked host.
	if !h.hasJoined() {
		target.Plan = nil
		return found, errNotJoined
	}
	if found, err = h.lookUp(site, path, raw, now, target); err != nil {
		target.Plan = nil
		return found, err
	}
	switch {
	case target.Deleted:
		return found, errDeleted
	case target.Plan != nil && !started(target, h.config.Clock.At(now)):
		return found, errNotStarted
	case target.Lifetime(h.config.Clock.At(now), maxAge) <= 0:
		return found, errExpired
	}
	if h.blocks(target.Destination) {
		return found, errBlocked
	}
	if target.ForwardPath {
		err = forward(target, raw, found.segments)
	}
	return found, err
}

func (h *Handler) hasJoined() bool {
	if !h.joined.Load() && closed(h.config.Blocked.Known()) && closed(h.config.Domains.Known()) {
		h.joined.Store(true)
	}
	return h.joined.Load()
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
