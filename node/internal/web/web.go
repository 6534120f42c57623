// Package web is the pages that every node serves. The server fills in their
// texts, and their scripts do the rest through the public API. A page is the
// same for every reader: only the API says who is signed in.
package web

import (
	"fmt"
	"html/template"
	"net/http"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/redirect"
)

// Config is what the pages need of their node.
type Config struct {
	Links     *links.Service
	Domains   *domain.Registry
	Visits    *redirect.Handler
	Guard     *route.Guard
	Anonymous bool       // may create
	Level     func() int // of the cluster
}

// Site is the pages, and the answers to visitors whose link leads nowhere.
type Site struct {
	Config
	assets    *assets
	languages *languages
	templates map[string]*template.Template
}

// Load reads the embedded assets, texts and templates.
func Load(config Config) (_ *Site, err error) {
	s := &Site{Config: config}
	if s.assets, err = sharedAssets(); err != nil {
		return nil, fmt.Errorf("load the web app's assets: %w", err)
	}
	if s.languages, err = loadLanguages(); err != nil {
		return nil, fmt.Errorf("load the web app's texts: %w", err)
	}
	if s.templates, err = loadTemplates(); err != nil {
		return nil, fmt.Errorf("load the web app's templates: %w", err)
	}
	for _, p := range appPages {
		if s.templates[p.Name] == nil {
			s.templates[p.Name] = s.templates["panel"]
		}
	}
	return s, nil
}

// Add adds the pages and their assets.
func (s *Site) Add(table *route.Table) {
	// Pages are served before the node joins, so that the cluster page can say what it is waiting for.
	get := func(path string, handle func(*route.Request) error) route.Route {
		return route.Route{Method: http.MethodGet, Path: path, Access: route.Public, Handle: handle, BeforeJoin: true, Undocumented: true}
	}
	for _, p := range appPages {
		switch p.Name {
		case "home":
			table.Add("", get(p.Path, s.home))
		case "docs":
			table.Add("", get(p.Path, s.docs))
		default:
			table.Add("", get(p.Path, s.show(p.Name)))
		}
	}
	table.Add("",
		route.Route{Method: http.MethodPost, Path: "/", Access: route.Creator, Handle: s.shorten, ErrorPage: s.refuseForm, Undocumented: true},
		get("/app", s.openApp),
		get("/index.html", goHome),
		get("/app/preview", s.previewTyped),
		get("/app/preview/{slug}", s.previewSlug),
		get("/assets/{version}/{kind}/{name}", s.assets.serve),
		get("/favicon.ico", s.assets.serveIcon),
		get("/robots.txt", robots),
	)
}

func (s *Site) show(name string) func(*route.Request) error {
	return func(r *route.Request) error { return s.send(r.HTTP, s.newPage(r.HTTP, name)) }
}

func (s *Site) docs(r *route.Request) error {
	p := s.newPage(r.HTTP, "docs")
	p.Origin = r.BaseURL()
	return s.send(r.HTTP, p)
}

func goHome(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusFound)
	r.HTTP.Response.Header.Set("Location", "/")
	return nil
}

// robots lets crawlers follow short links, so that chat apps can show previews of them.
func robots(r *route.Request) error {
	return r.Send(http.StatusOK, "text/plain; charset=utf-8", []byte("User-agent: *\nDisallow: /app/\nDisallow: /api/\n"))
}
