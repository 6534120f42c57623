package web

import (
	"bytes"
	"html/template"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/problem"
	"github.com/slugring/slugring/node/internal/problem/code"
	"github.com/valyala/fasthttp"
)

// preview is where a link leads. The zero preview asks for a link.
type preview struct {
	ShortURL, Destination, Host string
	// Href is Destination, whose scheme package input has allowed.
	Href        template.URL
	Unencrypted bool
}

// wantsPage tells a browser's navigation from a program, which accepts */* or JSON.
func wantsPage(request *fasthttp.RequestCtx) bool {
	return bytes.Contains(request.Request.Header.Peek(fasthttp.HeaderAccept), []byte("text/html"))
}

func (s *site) deadPage(request *fasthttp.RequestCtx, why *problem.Problem) bool {
	return wantsPage(request) && s.sendDead(request, deadReason(why)) == nil
}

func deadReason(why *problem.Problem) string {
	switch *why {
	case *links.NotFound():
		return "unknown"
	case *links.Expired():
		return "expired"
	case *links.Deleted():
		return "deleted"
	case *links.Blocked():
		return "blocked"
	default:
		return "unavailable"
	}
}

func (s *site) sendDead(request *fasthttp.RequestCtx, reason string) error {
	p := s.newPage(request, "dead")
	p.Dead = reason
	return s.send(request, p)
}

func (s *site) unknownPage(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNotFound)
	return s.sendDead(r.HTTP, "page")
}

func (s *site) previewSlug(r *route.Request) error {
	return s.preview(r.HTTP, r.BaseURL(), r.Param("slug"))
}

// previewTyped takes a short link, with or without its scheme, or a bare slug.
func (s *site) previewTyped(r *route.Request) error {
	typed := strings.TrimSpace(r.Query("link"))
	if typed == "" {
		return s.send(r.HTTP, s.newPage(r.HTTP, "preview"))
	}
	if end := strings.IndexAny(typed, "?#"); end >= 0 {
		typed = typed[:end]
	}
	prefix, slug := path.Split(strings.TrimRight(typed, "/"))
	if !ownPrefix(r, prefix) && !s.Links.IsShortLink(typed, r.Host()) {
		// Another shortener's slug may exist here too, and lead somewhere else.
		r.HTTP.SetStatusCode(http.StatusNotFound)
		return s.sendDead(r.HTTP, "foreign")
	}
	if decoded, err := url.PathUnescape(slug); err == nil {
		slug = decoded
	}
	return s.preview(r.HTTP, r.BaseURL(), slug)
}

// ownPrefix reports whether what stands before a slug is empty or names this service.
func ownPrefix(r *route.Request, prefix string) bool {
	bare := func(address string) string {
		return strings.Trim(strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(address), "https:"), "http:"), "/")
	}
	return slices.Contains([]string{"", bare(r.BaseURL()), bare(r.Host())}, bare(prefix))
}

// preview looks a link up as a visit does, and counts no click.
func (s *site) preview(request *fasthttp.RequestCtx, baseURL, path string) error {
	slug, destination, why := s.Visits.Find(path, request.Time())
	if previewed, ok := input.Previewed(path); ok && why != nil && why.Code == code.LinkNotFound {
		slug, destination, why = s.Visits.Find(previewed, request.Time())
	}
	if why != nil {
		route.SetProblemHeaders(request, why)
		return s.sendDead(request, deadReason(why))
	}
	p := s.newPage(request, "preview")
	p.Preview = preview{
		ShortURL: api.ShortURL(baseURL, slug), Destination: destination, Href: template.URL(destination),
	}
	// The host is the one that a browser would go to, however it is spelt.
	if parsed, err := whatwg.Parse(destination); err == nil {
		p.Preview.Host, p.Preview.Unencrypted = parsed.Host(), parsed.Scheme() == "http"
	}
	return s.send(request, p)
}
