package web

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strings"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/redirect"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp"
)

// neutralStyle is part of each page of a registered domain, where /assets may be a slug.
//
//go:embed neutral.css
var neutralStyle string

var neutralPolicy = func() string {
	hash := sha256.Sum256([]byte(neutralStyle))
	return strings.Replace(contentSecurityPolicy, "style-src 'self'", "style-src 'sha256-"+base64.StdEncoding.EncodeToString(hash[:])+"'", 1)
}()

// NeutralStyle is for neutral.html.
func (page) NeutralStyle() template.CSS { return template.CSS(neutralStyle) }

func (s *Site) siteOf(request *fasthttp.RequestCtx) *domain.Site {
	if s.Domains.IsEmpty() {
		return s.Domains.Site(nil)
	}
	return s.Domains.Site(s.Guard.Proxies.Host(request))
}

// Intercept implements route.Visitors.
func (s *Site) Intercept(request *fasthttp.RequestCtx) (taken bool) {
	site, path, reads := s.siteOf(request), request.Path()[1:], request.IsGet() || request.IsHead()
	switch file := site.File(path); {
	case reads && file != nil:
		sendFile(request, file)
	case reads && len(path) == 0 && site.RootURL != "" && (site.Registered || !s.fromApp(request)):
		redirect.Divert(request, site.RootURL)
	case !site.Registered:
		return false
	case route.Refused(request):
	case !reads && !request.IsPost() || !s.visit(request, site):
		request.Response.Header.Set(fasthttp.HeaderAllow, "GET, HEAD")
		_ = route.WriteProblem(request, problem.New(http.StatusMethodNotAllowed, code.MethodNotAllowed, "this path takes only GET, HEAD"))
	}
	return true
}

// fromApp reports a step from one of the app's pages, whose home page is at the root even if that leads visitors elsewhere.
func (s *Site) fromApp(request *fasthttp.RequestCtx) bool {
	_, referrer, _ := bytes.Cut(request.Referer(), []byte("://"))
	host, _, _ := bytes.Cut(referrer, []byte("/"))
	return bytes.EqualFold(host, s.Guard.Proxies.Host(request))
}

func (s *Site) openApp(r *route.Request) error {
	if s.Domains.Site(nil).RootURL != "" {
		return s.home(r)
	}
	return goHome(r)
}

func sendFile(request *fasthttp.RequestCtx, file *domain.File) {
	header := &request.Response.Header
	header.SetContentType(file.ContentType)
	header.Set(fasthttp.HeaderCacheControl, "public, max-age=300")
	header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	header.Set(fasthttp.HeaderContentSecurityPolicy, "sandbox") // on the default domain a script would run with the app's cookie
	request.Response.SetBodyRaw(file.Content)
}

// diversion returns where a site sends a visit that was refused, if anywhere. A crawler that asks for a missing file gets its 404.
func diversion(request *fasthttp.RequestCtx, site *domain.Site, refused error) string {
	switch {
	case site.ExpiredURL != "" && refusal.HasCode(refused, code.LinkExpired):
		return site.ExpiredURL
	case site.NotFoundURL != "" && refusal.HasCode(refused, code.LinkNotFound):
		if root, _, _ := strings.Cut(string(request.Path()[1:]), "/"); !input.AskedUnbidden(root) {
			return site.NotFoundURL
		}
	}
	return ""
}
