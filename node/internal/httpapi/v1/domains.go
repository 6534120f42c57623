package v1

import (
	"bytes"
	"context"
	_ "embed"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp"
	"golang.org/x/net/idna"
)

//go:embed openapi/domains.yaml
var domainsOpenAPI string

// Domains is what the routes of domains need of their node.
type Domains struct {
	Registry *domain.Registry
	// TeamName returns the stored spelling of a team that exists.
	TeamName func(ctx context.Context, given string) (string, error)
	// Certificate returns nil for a host that gets no automatic certificate.
	Certificate func(host string) *client.Certificate
}

// AddDomains adds the routes of domains and their files.
func AddDomains(table *route.Table, h Domains) {
	const all, one, file = "/api/v1/domains", "/api/v1/domains/{host}", "/api/v1/domains/{host}/files/{path}"
	table.Add(domainsOpenAPI,
		route.Route{Method: http.MethodGet, Path: all, Access: route.Anyone, Pool: route.Queries, Handle: h.list},
		route.Route{Method: http.MethodPost, Path: all, Access: route.Admin, Audit: "domain.create", Handle: h.register},
		route.Route{Method: http.MethodGet, Path: one, Access: route.Admin, Handle: h.get},
		route.Route{Method: http.MethodPatch, Path: one, Access: route.Admin, Audit: "domain.edit", Handle: h.edit},
		route.Route{Method: http.MethodDelete, Path: one, Access: route.Admin, Audit: "domain.delete", Handle: h.delete},
		route.Route{Method: http.MethodGet, Path: file, Access: route.Admin, Handle: h.getFile},
		route.Route{Method: http.MethodPut, Path: file, Access: route.Admin, Audit: "domain.file.put", Handle: h.putFile},
		route.Route{Method: http.MethodDelete, Path: file, Access: route.Admin, Audit: "domain.file.delete", Handle: h.deleteFile},
	)
}

func bareDomain(host string) client.Domain {
	display, err := idna.Display.ToUnicode(host)
	if err != nil {
		display = host
	}
	return client.Domain{Host: host, DisplayHost: display, Aliases: []string{}, Teams: []string{}, Files: []client.DomainFile{}}
}

func (h Domains) view(d *domain.Domain) client.Domain {
	view := bareDomain(d.Host)
	view.AliasOf, view.CreatedAt, view.Inherit = d.AliasOf, d.CreatedAt, d.Inherit
	view.RootURL, view.NotFoundURL, view.ExpiredURL = d.RootURL, d.NotFoundURL, d.ExpiredURL
	view.Aliases, view.Teams = append(view.Aliases, d.Aliases...), append(view.Teams, d.Teams...)
	for _, file := range d.Files {
		view.Files = append(view.Files, viewFile(file))
	}
	view.Certificate = h.Certificate(d.Host)
	return view
}

func viewFile(file *domain.File) client.DomainFile {
	return client.DomainFile{Path: file.Path, Size: len(file.Content), ContentType: file.ContentType}
}

func (h Domains) list(r *route.Request) error {
	// Anyone may ask, as the home page does, so only an admin's call goes to the other nodes.
	if r.Caller.IsAdmin() {
		if err := h.Registry.Confirm(r.Context()); err != nil {
			return err
		}
	}
	answer := client.Domains{Domains: []client.Domain{}}
	for _, d := range h.Registry.List() {
		if r.Caller.IsAdmin() {
			answer.Domains = append(answer.Domains, h.view(d))
			continue
		}
		view := bareDomain(d.Host)
		for _, team := range d.Teams {
			if r.Caller.May(auth.UseDomain, auth.Target{Team: team, DomainTeams: d.Teams}) {
				view.Teams = append(view.Teams, team)
			}
		}
		if d.AliasOf == "" && r.MayCreate() && (len(d.Teams) == 0 || len(view.Teams) > 0) {
			answer.Domains = append(answer.Domains, view)
		}
	}
	return r.JSON(http.StatusOK, answer)
}

func (h Domains) register(r *route.Request) error {
	var body client.NewDomain
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	teams, err := h.teams(r, body.Teams)
	if err != nil {
		return err
	}
	d, notes, err := h.Registry.Register(r.Context(), domain.Registration{
		Host: body.Host, AliasOf: body.AliasOf, RequestHost: r.Host(),
		Options: domain.Options{RootURL: body.RootURL, NotFoundURL: body.NotFoundURL, ExpiredURL: body.ExpiredURL, Inherit: body.Inherit, Teams: teams},
	})
	if err != nil {
		return err
	}
	view := h.view(d)
	view.Notes = notes
	r.Audited(d.Host, "")
	r.HTTP.Response.Header.Set(fasthttp.HeaderLocation, "/api/v1/domains/"+d.Host)
	return r.JSON(http.StatusCreated, view)
}

func (h Domains) teams(r *route.Request, given []string) (teams []string, err error) {
	if len(given) > domain.MaxTeams {
		return nil, refusal.InField("teams", refusal.BadInput("a domain can be limited to at most %d teams", domain.MaxTeams))
	}
	for _, name := range given {
		if strings.TrimSpace(name) == "" {
			continue
		}
		if name, err = h.TeamName(r.Context(), name); err != nil {
			return nil, refusal.InField("teams", err)
		}
		teams = append(teams, name)
	}
	slices.Sort(teams)
	return slices.Compact(teams), nil
}

func (h Domains) get(r *route.Request) error {
	d, err := h.Registry.Get(r.Context(), r.Param("host"))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, h.view(d))
}

func (h Domains) edit(r *route.Request) (err error) {
	var edit client.DomainEdit
	if err := r.DecodeJSON(&edit); err != nil {
		return err
	}
	if reflect.ValueOf(edit).IsZero() {
		return refusal.BadInput("the edit names no field; send rootUrl, notFoundUrl, expiredUrl, inherit or teams").WithCode(code.EditEmpty)
	}
	if edit.Teams.Value, err = h.teams(r, edit.Teams.Value); err != nil {
		return err
	}
	d, err := h.Registry.Change(r.Context(), r.Param("host"), func(o *domain.Options) {
		setIfGiven(&o.RootURL, edit.RootURL)
		setIfGiven(&o.NotFoundURL, edit.NotFoundURL)
		setIfGiven(&o.ExpiredURL, edit.ExpiredURL)
		setIfGiven(&o.Inherit, edit.Inherit)
		setIfGiven(&o.Teams, edit.Teams)
	}, r.Host())
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, h.view(d))
}

func (h Domains) delete(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.Registry.Delete(r.Context(), r.Param("host"))
}

func (h Domains) getFile(r *route.Request) error {
	file, err := h.Registry.File(r.Context(), r.Param("host"), r.Param("path"))
	if err != nil {
		return err
	}
	return r.Send(http.StatusOK, "application/octet-stream", file.Content)
}

// refuseDots refuses a path whose dots the router has resolved, since that could name another file or another domain's.
func refuseDots(r *route.Request) error {
	if sent := strings.ToLower(string(r.HTTP.URI().PathOriginal())); strings.Contains(strings.ReplaceAll(sent, "%2e", "."), "..") {
		return refusal.BadInput("a file's path cannot hold ..").WithCode(code.DomainFileInvalid)
	}
	return nil
}

func (h Domains) putFile(r *route.Request) error {
	if err := refuseDots(r); err != nil {
		return err
	}
	file, err := h.Registry.PutFile(r.Context(), r.Param("host"), r.Param("path"), bytes.Clone(r.HTTP.PostBody()))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, viewFile(file))
}

func (h Domains) deleteFile(r *route.Request) error {
	if err := refuseDots(r); err != nil {
		return err
	}
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.Registry.DeleteFile(r.Context(), r.Param("host"), r.Param("path"))
}
