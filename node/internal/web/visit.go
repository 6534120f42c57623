package web

import (
	"bytes"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/redirect"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp"
)

// preview is where a link leads. With the zero value, the page asks for a link.
type preview struct {
	ShortURL, Destination, Host string
	// Href is Destination, marked as safe: its scheme was checked when the link was saved.
	Href        template.URL
	Unencrypted bool
	Varies      bool // with the visitor
}

// wantsPage tells a browser's navigation from a program, which accepts */* or JSON.
func wantsPage(request *fasthttp.RequestCtx) bool {
	return bytes.Contains(request.Request.Header.Peek(fasthttp.HeaderAccept), []byte("text/html"))
}

// Visit implements route.Visitors. A browser is told on a page why a link leads nowhere, and /slug+ shows it the preview of slug.
func (s *Site) Visit(request *fasthttp.RequestCtx) (taken bool) {
	return s.visit(request, s.Domains.Site(nil))
}

func (s *Site) visit(request *fasthttp.RequestCtx, site *domain.Site) (taken bool) {
	err := s.Visits.Serve(request, site)
	if errors.Is(err, redirect.ErrNoPost) {
		return false
	}
	if err != nil {
		s.refuseVisit(request, site, err)
	}
	return true
}

func (s *Site) refuseVisit(request *fasthttp.RequestCtx, site *domain.Site, err error) {
	if asked, ok := errors.AsType[*redirect.Page](err); ok {
		s.sendGate(request, asked)
		return
	}
	if refusal.HasCode(err, code.LinkNotFound) {
		if previewed, asked := input.Previewed(string(request.Path()[1:])); asked {
			if err = s.sendPreview(request, site, previewed); err == nil {
				return
			}
		}
	}
	if destination := diversion(request, site, err); destination != "" {
		redirect.Divert(request, destination)
		return
	}
	why := route.WriteProblem(request, err)
	if wantsPage(request) && !errors.Is(err, redirect.ErrPrefetch) {
		_ = s.sendDead(request, deadReason(why)) // if that fails, the problem document stays
	}
}

// NoRoute implements route.Visitors.
func (s *Site) NoRoute(request *fasthttp.RequestCtx) {
	if wantsPage(request) {
		_ = s.sendDead(request, "page") // if that fails, the problem document stays
	}
}

func deadReason(why *client.Problem) string {
	switch why.Code {
	case code.LinkNotFound:
		return "unknown"
	case code.LinkExpired:
		return "expired"
	case code.LinkDeleted:
		return "deleted"
	case code.LinkBlocked:
		return "blocked"
	default:
		return "unavailable"
	}
}

func (s *Site) sendDead(request *fasthttp.RequestCtx, reason string) error {
	p := s.newPage(request, "dead")
	p.Dead = reason
	return s.send(request, p)
}

func (s *Site) previewSlug(r *route.Request) error {
	site, err := s.Links.Site(r.Query("domain"))
	if err != nil {
		return s.sendForeign(r.HTTP)
	}
	return s.preview(r.HTTP, site, r.Param("slug"))
}

// previewTyped takes a short link, with or without its scheme, or a bare slug.
func (s *Site) previewTyped(r *route.Request) error {
	typed := strings.TrimSpace(r.Query("link"))
	if typed == "" {
		return s.send(r.HTTP, s.newPage(r.HTTP, "preview"))
	}
	if end := strings.IndexAny(typed, "?#"); end >= 0 {
		typed = typed[:end]
	}
	if site, slug, ok := s.Links.ShortLink(typed, r.Host()); ok {
		return s.preview(r.HTTP, site, slug)
	}
	prefix, slug := path.Split(strings.TrimRight(typed, "/"))
	// A slug of several segments has no dot in its first, or it could not be told from another shortener's link.
	if first, _, _ := strings.Cut(prefix, "/"); first != "" && !strings.ContainsAny(first, ".:") && !ownPrefix(r, prefix) {
		prefix, slug = "", prefix+slug
	}
	if !ownPrefix(r, prefix) {
		return s.sendForeign(r.HTTP)
	}
	if decoded, err := url.PathUnescape(slug); err == nil {
		slug = decoded
	}
	return s.preview(r.HTTP, s.Domains.Site(nil), slug)
}

// sendForeign refuses another shortener's link, whose slug may exist here too and lead somewhere else.
func (s *Site) sendForeign(request *fasthttp.RequestCtx) error {
	request.SetStatusCode(http.StatusNotFound)
	return s.sendDead(request, "foreign")
}

// ownPrefix reports whether the text before a slug is empty or is this service's address.
func ownPrefix(r *route.Request, prefix string) bool {
	bare := func(address string) string {
		return strings.Trim(strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(address), "https:"), "http:"), "/")
	}
	return slices.Contains([]string{"", bare(r.BaseURL()), bare(r.Host())}, bare(prefix))
}

// preview answers with a page, wherever path leads.
func (s *Site) preview(request *fasthttp.RequestCtx, site *domain.Site, path string) error {
	err := s.sendPreview(request, site, path)
	if previewed, ok := input.Previewed(path); ok && refusal.HasCode(err, code.LinkNotFound) {
		err = s.sendPreview(request, site, previewed)
	}
	if err != nil {
		return s.sendDead(request, deadReason(route.WriteProblem(request, err)))
	}
	return nil
}

// sendPreview looks a link up as a visit does, and counts no click.
func (s *Site) sendPreview(request *fasthttp.RequestCtx, site *domain.Site, path string) error {
	sight, err := s.Visits.Find(request, site, path)
	if err != nil {
		return err
	}
	if sight.Name.Domain == "" && site.Registered { // an inherited link is not shown under the default domain's name
		host, _, _ := input.Domain(string(s.Guard.Proxies.Host(request)))
		if s.Domains.Has(host) {
			sight.Name.Domain = host
		}
	}
	p := s.newPage(request, "preview")
	p.Preview = preview{
		ShortURL: sight.Name.ShortURL(s.Guard.Prefix(request)), Destination: sight.Destination, Href: template.URL(sight.Destination), Varies: sight.Varies,
	}
	// Parse as a browser does, so that the page shows the host that a visitor would really reach.
	if parsed, err := whatwg.Parse(sight.Destination); err == nil {
		p.Preview.Host, p.Preview.Unencrypted = parsed.Host(), parsed.Scheme() == "http"
	}
	return s.send(request, p)
}
