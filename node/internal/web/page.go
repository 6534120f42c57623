package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/valyala/fasthttp"
)

//go:embed templates
var templateFiles embed.FS

// contentSecurityPolicy allows only this node's own files, and uses Trusted
// Types to stop scripts from inserting a string as HTML.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// page is what a template sees.
type page struct {
	catalogue
	Name      string
	Anonymous bool
	Level     int
	Neutral   bool // on a registered domain, where a page says nothing of this service
	Script    script

	Form    form        // on the home page
	Created client.Link // on the home page, once its form was sent without JavaScript
	Origin  string      // on the API page: the prefix of this service's addresses
	Preview preview
	Gate    gate
	Dead    string // why there is no link or page: REASON in the text keys dead.REASON.*

	assets *assets
}

// Asset returns the URL of a file below static/.
func (p page) Asset(name string) string { return p.assets.url(name) }

// loadTemplates returns each file of templates/pages by its name, joined with the shared parts.
func loadTemplates() (map[string]*template.Template, error) {
	names, err := fs.Glob(templateFiles, "templates/pages/*.html")
	if err != nil {
		return nil, err
	}
	templates := map[string]*template.Template{}
	for _, name := range names {
		layout := template.New("layout.html").Funcs(template.FuncMap{"segment": url.PathEscape})
		if templates[strings.TrimSuffix(path.Base(name), ".html")], err = layout.ParseFS(templateFiles, "templates/*.html", name); err != nil {
			return nil, err
		}
	}
	return templates, nil
}

func (s *Site) newPage(request *fasthttp.RequestCtx, name string) page {
	texts := s.languages.choose(request.Request.Header.Peek(fasthttp.HeaderAcceptLanguage))
	return page{
		catalogue: texts, Name: name, Anonymous: s.Anonymous, Level: s.Level(), Script: s.assets.scripts[name], assets: s.assets,
		Neutral: s.siteOf(request).Registered,
	}
}

// send renders a page, and keeps the status that is already set.
func (s *Site) send(request *fasthttp.RequestCtx, p page) error {
	var body bytes.Buffer
	layout, policy := "layout.html", contentSecurityPolicy
	if p.Neutral {
		layout, policy = "neutral.html", neutralPolicy
	}
	if err := s.templates[p.Name].ExecuteTemplate(&body, layout, p); err != nil {
		return fmt.Errorf("render the page %s: %w", p.Name, err)
	}
	header := &request.Response.Header
	header.SetContentType("text/html; charset=utf-8")
	header.Set(fasthttp.HeaderContentLanguage, p.Language)
	header.Set(fasthttp.HeaderCacheControl, "no-store")
	header.Set(fasthttp.HeaderContentSecurityPolicy, policy)
	header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	// With no-referrer, browsers would send the form with "Origin: null", like another site's.
	header.Set(fasthttp.HeaderReferrerPolicy, "same-origin")
	request.Response.SetBodyRaw(body.Bytes())
	return nil
}
