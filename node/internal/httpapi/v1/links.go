// Package linkapi is the HTTP routes that create, read, edit and list links.
package linkapi

import (
	_ "embed"
	"net/http"
	"strconv"
	"strings"

	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/problem"
	"github.com/valyala/fasthttp"
)

const defaultPageLinks = 50

//go:embed openapi.yaml
var openAPI string

type handlers struct{ links *links.Service }

// Add adds the routes of links, and those for clients of other shorteners.
func Add(table *route.Table, service *links.Service) {
	h := handlers{service}
	const all, one = "/api/v1/links", "/api/v1/links/{slug}"
	table.Add(openAPI,
		route.Route{Method: http.MethodPost, Path: all, Access: route.Creator, Handle: h.create},
		route.Route{Method: http.MethodGet, Path: all, Access: route.Token, Handle: h.list},
		route.Route{Method: http.MethodGet, Path: one, Access: route.Anyone, Handle: h.get},
		route.Route{Method: http.MethodPatch, Path: one, Access: route.Owner, Handle: h.edit},
		route.Route{Method: http.MethodDelete, Path: one, Access: route.Owner, Handle: h.delete},
	)
	h.addCompatibility(table)
}

func (h handlers) create(r *route.Request) error {
	created, view, err := h.createFromBody(r, false)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if !created.Reused {
		status = http.StatusCreated
		r.HTTP.Response.Header.Set(fasthttp.HeaderLocation, api.LinkPath(created.Slug))
	}
	setETag(r, created.Link)
	return answerCreate(r, status, view.ShortURL, view)
}

func (h handlers) createFromBody(r *route.Request, alwaysReuse bool) (links.Created, api.Link, error) {
	create, err := readCreate(r)
	if err != nil {
		return links.Created{}, api.Link{}, err
	}
	create.Reuse = create.Reuse || alwaysReuse
	created, err := h.links.Create(r.Context(), r.Caller, links.Draft{
		Create: create, Host: r.Host(), IdempotencyKey: string(r.HTTP.Request.Header.Peek("Idempotency-Key")),
	})
	if err != nil {
		return links.Created{}, api.Link{}, err
	}
	view := h.view(r.BaseURL(), created.Link)
	view.ManageToken = created.ManageToken
	return created, view, nil
}

// view returns a link as its owner sees it.
func (h handlers) view(baseURL string, l link.Link) api.Link {
	view := api.NewLink(baseURL, l)
	view.Blocked = h.links.IsBlocked(l)
	return view
}

// answerCreate sends document, or only the short URL to a caller that puts plain text first.
func answerCreate(r *route.Request, status int, shortURL string, document any) error {
	if strings.HasPrefix(strings.ToLower(string(r.HTTP.Request.Header.Peek(fasthttp.HeaderAccept))), "text/plain") {
		return r.Send(status, "text/plain; charset=utf-8", []byte(shortURL+"\n"))
	}
	return r.JSON(status, document)
}

func (h handlers) get(r *route.Request) error {
	l, err := h.readable(r, r.Param("slug"))
	if err != nil {
		return err
	}
	view := h.view(r.BaseURL(), l)
	if !r.Caller.Owns(l) {
		return r.JSON(http.StatusOK, view.PublicLink)
	}
	setETag(r, l)
	return r.JSON(http.StatusOK, view)
}

// readable returns a link unless it has stopped redirecting: then its destination is for its owner alone.
func (h handlers) readable(r *route.Request, slug string) (link.Link, error) {
	l, err := h.links.Get(r.Context(), slug)
	if err == nil && !r.Caller.Owns(l) {
		err = h.links.Available(l)
	}
	return l, err
}

func (h handlers) edit(r *route.Request) error {
	var edit api.Edit
	if err := r.DecodeJSON(&edit); err != nil {
		return err
	}
	edited, err := h.links.Edit(r.Context(), r.Link, edit, r.Host(), ifMatch(r))
	if err != nil {
		return err
	}
	setETag(r, edited)
	return r.JSON(http.StatusOK, h.view(r.BaseURL(), edited))
}

func (h handlers) delete(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	if r.Link.ID == 0 { // the guard lets the admin through to a record that it could not decode
		return h.links.DeleteUnreadable(r.Context(), r.Link.Slug, ifMatch(r))
	}
	return h.links.Delete(r.Context(), r.Link, ifMatch(r))
}

func (h handlers) list(r *route.Request) error {
	query := links.Query{Text: r.Query("q"), Host: r.Host(), Cursor: r.Query("cursor"), Limit: defaultPageLinks}
	for _, tag := range r.HTTP.QueryArgs().PeekMulti("tag") {
		query.Tags = append(query.Tags, string(tag))
	}
	if limit := r.Query("limit"); limit != "" {
		var err error
		if query.Limit, err = strconv.Atoi(limit); err != nil {
			return problem.BadRequest("limit is not a whole number; use 1 to %d", links.MaxPageLinks)
		}
	}
	page, err := h.links.List(r.Context(), r.Caller.Owner, query)
	if err != nil {
		return err
	}
	answer, baseURL := api.LinkPage{Links: make([]api.Link, len(page.Links))}, r.BaseURL()
	for i, l := range page.Links {
		answer.Links[i] = h.view(baseURL, l)
	}
	if page.Next != "" {
		answer.NextCursor = &page.Next
	}
	return r.JSON(http.StatusOK, answer)
}

func setETag(r *route.Request, l link.Link) {
	r.HTTP.Response.Header.Set(fasthttp.HeaderETag, `"`+strconv.FormatUint(l.Version, 10)+`"`)
}

// ifMatch also takes a tag that a proxy has weakened, or that a shell has stripped of its quotes.
func ifMatch(r *route.Request) links.Precondition {
	header := string(r.HTTP.Request.Header.Peek(fasthttp.HeaderIfMatch))
	return func(version uint64) bool {
		for tag := range strings.SplitSeq(header, ",") {
			tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
			if tag == "*" || tag == strconv.FormatUint(version, 10) {
				return true
			}
		}
		return header == ""
	}
}
