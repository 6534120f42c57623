// Package web is the pages that every node serves. The server fills in their
// texts, and their scripts do the rest through the public API. No page sets or
// reads a cookie, so a request that another site provokes carries no authority.
package web

import (
	"fmt"
	"html/template"
	"net/http"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/redirect"
	"github.com/valyala/fasthttp"
)

// Config is what the pages need of their node.
type Config struct {
	Links     *links.Service
	Visits    *redirect.Handler
	Anonymous bool // may create
}

type site struct {
	Config
	assets    *assets
	languages *languages
	templates map[string]*template.Template
}

// Add adds the pages and their assets, and gives dead links a page.
func Add(table *route.Table, config Config) (err error) {
	s := &site{Config: config}
	if s.assets, err = loadAssets(); err != nil {
		return fmt.Errorf("load the web app's assets: %w", err)
	}
	if s.languages, err = loadLanguages(); err != nil {
		return fmt.Errorf("load the web app's texts: %w", err)
	}
	if s.templates, err = loadTemplates(); err != nil {
		return fmt.Errorf("load the web app's templates: %w", err)
	}
	config.Visits.DeadPage = s.deadPage
	config.Visits.Preview = func(request *fasthttp.RequestCtx, slug string) bool {
		return s.preview(request, table.BaseURL(request), slug) == nil
	}

	// The pages need no cluster, so the cluster's page can say what a node waits for.
	get := func(path string, handle func(*route.Request) error) route.Route {
		return route.Route{Method: http.MethodGet, Path: path, Access: route.Public, Handle: handle, BeforeJoin: true, Undocumented: true}
	}
	table.Add("",
		get("/", s.show("home")),
		route.Route{Method: http.MethodPost, Path: "/", Access: route.Creator, Handle: s.shorten, ErrorPage: s.refuseForm, Undocumented: true},
		get("/app", goHome),
		get("/index.html", goHome),
		get("/app/links", s.show("links")),
		get("/app/links/{slug}", s.show("link")),
		get("/app/top", s.show("top")),
		get("/app/cluster", s.show("cluster")),
		get("/app/docs", s.show("docs")),
		get("/app/preview", s.previewTyped),
		get("/app/preview/{slug}", s.previewSlug),
		get("/app/{unknown}", s.unknownPage),
		get("/assets/{version}/{kind}/{name}", s.assets.serve),
		get("/favicon.ico", s.assets.serveIcon),
		get("/robots.txt", robots),
	)
	return nil
}

func (s *site) show(name string) func(*route.Request) error {
	return func(r *route.Request) error { return s.send(r.HTTP, s.newPage(r.HTTP, name)) }
}

func goHome(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusFound)
	r.HTTP.Response.Header.Set("Location", "/")
	return nil
}

// robots leaves short links open, so that chat apps can unfurl them.
func robots(r *route.Request) error {
	return r.Send(http.StatusOK, "text/plain; charset=utf-8", []byte("User-agent: *\nDisallow: /app/\nDisallow: /api/\n"))
}
