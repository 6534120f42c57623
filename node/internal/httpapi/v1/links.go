package v1

import (
	"cmp"
	_ "embed"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/report"
	"github.com/valyala/fasthttp"
)

//go:embed openapi/links.yaml
var linksOpenAPI string

type linkRoutes struct {
	links   *links.Service
	reports *report.Service
}

// AddLinks adds the routes of links, and those for clients of other shorteners.
func AddLinks(table *route.Table, service *links.Service, reports *report.Service) {
	h := linkRoutes{service, reports}
	const all, one = "/api/v1/links", "/api/v1/links/{slug}"
	table.Add(linksOpenAPI,
		route.Route{Method: http.MethodPost, Path: all, Access: route.Creator, Handle: h.create},
		route.Route{Method: http.MethodGet, Path: all, Access: route.Token, Handle: h.list},
		route.Route{Method: http.MethodGet, Path: one, Access: route.Anyone, Handle: h.get},
		route.Route{Method: http.MethodPatch, Path: one, Access: route.Owner, Handle: h.edit},
		route.Route{Method: http.MethodDelete, Path: one, Access: route.Owner, Handle: h.delete},
		route.Route{Method: http.MethodPost, Path: one + "/rename", Access: route.Owner, Handle: h.rename},
	)
	h.addCompatibility(table)
	h.addHistory(table)
	h.addBulk(table)
}

func (h linkRoutes) create(r *route.Request) error {
	created, view, err := h.createFromBody(r, false)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if !created.Reused {
		status = http.StatusCreated
		r.HTTP.Response.Header.Set(fasthttp.HeaderLocation, linkLocation(created.Name))
	}
	setETag(r, created.Link)
	return answerCreate(r, status, view.ShortURL, view)
}

func (h linkRoutes) createFromBody(r *route.Request, alwaysReuse bool) (links.Created, client.Link, error) {
	create, err := readCreate(r)
	if err != nil {
		return links.Created{}, client.Link{}, err
	}
	create.Reuse = create.Reuse || alwaysReuse
	draft, err := Draft(create, r.Host())
	if err != nil {
		return links.Created{}, client.Link{}, err
	}
	once := links.Idempotency{Key: idempotencyKey(r)}
	if once.Key != "" {
		once.Body = route.EncodeJSON(create) // a multipart form's bytes differ each time
	}
	created, err := h.links.CreateOnce(r.Context(), r.Caller, once, draft)
	if err != nil {
		return links.Created{}, client.Link{}, err
	}
	view := h.view(r.BaseURL(), created.Link)
	view.ManageToken = created.ManageToken
	return created, view, nil
}

func idempotencyKey(r *route.Request) string {
	return string(r.HTTP.Request.Header.Peek("Idempotency-Key"))
}

// view returns a link as its owner sees it.
func (h linkRoutes) view(baseURL string, l link.Link) client.Link {
	view := View(baseURL, l)
	view.Blocked = h.links.IsBlocked(l)
	if l.MaxVisits > 0 {
		left, _ := h.links.VisitsLeft(l) // the link is shown without it
		view.VisitsLeft = left[0]
	}
	return view
}

// views is view for many links, whose counters it reads together.
func (h linkRoutes) views(baseURL string, page []link.Link) []client.Link {
	views := make([]client.Link, len(page))
	left, _ := h.links.VisitsLeft(page...)
	for i, l := range page {
		views[i] = View(baseURL, l)
		views[i].Blocked, views[i].VisitsLeft = h.links.IsBlocked(l), left[i]
	}
	return views
}

// answerCreate sends document, or only the short URL to a caller that puts plain text first.
func answerCreate(r *route.Request, status int, shortURL string, document any) error {
	if strings.HasPrefix(strings.ToLower(string(r.HTTP.Request.Header.Peek(fasthttp.HeaderAccept))), "text/plain") {
		return r.Send(status, "text/plain; charset=utf-8", []byte(shortURL+"\n"))
	}
	return r.JSON(status, document)
}

func (h linkRoutes) get(r *route.Request) error {
	l, err := h.readable(r, linkName(r))
	if err != nil {
		return err
	}
	view := h.view(r.BaseURL(), l)
	if !l.ReadableBy(r.Caller) {
		return r.JSON(http.StatusOK, PublicView(view))
	}
	setETag(r, l)
	return r.JSON(http.StatusOK, view)
}

// readable returns a link unless it has stopped redirecting: then its destination is for its owner alone.
func (h linkRoutes) readable(r *route.Request, name link.Name) (link.Link, error) {
	l, err := h.links.Get(r.Context(), name)
	if r.OwnsLink = l.ReadableBy(r.Caller); err == nil && !r.OwnsLink {
		err = h.links.Available(l)
	}
	return l, err
}

func (h linkRoutes) edit(r *route.Request) error {
	owned, err := h.links.Owned(r.Context(), r.Caller, linkName(r))
	if err != nil {
		return err
	}
	var edit client.Edit
	if err := r.DecodeJSON(&edit); err != nil {
		return err
	}
	change, err := changeOf(r.Context(), h.links.HashPassword, edit)
	if err != nil {
		return err
	}
	edited, err := h.links.Edit(r.Context(), r.Caller, owned, change, r.Host(), ifMatch(r))
	if err != nil {
		return err
	}
	setETag(r, edited)
	return r.JSON(http.StatusOK, h.view(r.BaseURL(), edited))
}

func (h linkRoutes) rename(r *route.Request) error {
	owned, err := h.links.Owned(r.Context(), r.Caller, linkName(r))
	if err != nil {
		return err
	}
	var body client.Rename
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	renamed, err := h.links.Rename(r.Context(), r.Caller, owned, body.Slug, ifMatch(r))
	if err != nil {
		return err
	}
	setETag(r, renamed)
	return r.JSON(http.StatusOK, h.view(r.BaseURL(), renamed))
}

func (h linkRoutes) delete(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	find, remove := h.links.Owned, h.links.Delete
	if purge, err := strconv.ParseBool(cmp.Or(r.Query("purge"), "false")); err != nil {
		return refusal.BadInput("purge is %q; use true or false", r.Query("purge"))
	} else if purge {
		find, remove = h.links.OwnedOrDeleted, h.links.Purge
	}
	owned, err := find(r.Context(), r.Caller, linkName(r))
	// Nobody can be shown to own an unreadable record, but the admin must be able to delete it.
	if errors.Is(err, link.ErrCorrupt) && r.Caller.IsAdmin() {
		return h.links.DeleteUnreadable(r.Context(), owned.Name, ifMatch(r))
	}
	if err != nil {
		return err
	}
	if err := h.links.RefuseAlias(linkName(r), owned); err != nil {
		return err
	}
	return remove(r.Context(), r.Caller, owned, ifMatch(r))
}

// linkName returns the link that a route's {slug} and ?domain= name, as they were typed.
func linkName(r *route.Request) link.Name {
	return link.Name{Domain: r.Query("domain"), Slug: r.Param("slug")}
}

// domainFilter returns a links.Query's Domain.
func domainFilter(r *route.Request) *string {
	if given := r.Query("domain"); given != "" {
		return &given
	}
	return nil
}

func linkLocation(name link.Name) string {
	if name.Domain == "" {
		return client.LinkPath(name.Slug)
	}
	return client.LinkPath(name.Slug) + "?domain=" + name.Domain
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
