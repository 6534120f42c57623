package v1

import (
	_ "embed"
	"net/http"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/auth/account"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
)

//go:embed openapi/teams.yaml
var teamsOpenAPI string

type teamRoutes struct {
	accounts *account.Service
	links    *links.Service
	domains  *domain.Registry
}

// AddTeams adds the routes of teams and their members.
func AddTeams(table *route.Table, accounts *account.Service, links *links.Service, domains *domain.Registry) {
	h := teamRoutes{accounts, links, domains}
	const team, member = "/api/v1/teams/{name}", "/api/v1/teams/{name}/members/{email}"
	table.Add(teamsOpenAPI,
		route.Route{Method: http.MethodGet, Path: "/api/v1/teams", Access: route.Token, Handle: h.list, Pool: route.Queries},
		route.Route{Method: http.MethodPost, Path: "/api/v1/teams", Access: route.Admin, Handle: h.create, Audit: "team.create"},
		route.Route{Method: http.MethodGet, Path: team, Access: route.Token, Handle: h.read, Pool: route.Queries},
		route.Route{Method: http.MethodPatch, Path: team, Access: route.Admin, Handle: h.edit, Pool: route.Queries, Audit: "team.edit"},
		route.Route{Method: http.MethodDelete, Path: team, Access: route.Admin, Handle: h.delete, Pool: route.Queries, Audit: "team.delete"},
		route.Route{Method: http.MethodPut, Path: member, Access: route.Manager, Handle: h.setMember, Audit: "member.set"},
		route.Route{Method: http.MethodDelete, Path: member, Access: route.Manager, Handle: h.removeMember, Audit: "member.remove"},
	)
}

func (h teamRoutes) list(r *route.Request) error {
	teams, err := h.accounts.Teams(r.Context(), r.Caller)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, client.Teams{Teams: teams})
}

func (h teamRoutes) create(r *route.Request) error {
	var body client.NewTeam
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	r.Audited(auth.FoldTeam(body.Name), "")
	team, err := h.accounts.CreateTeam(r.Context(), body.Name)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusCreated, team)
}

func (h teamRoutes) read(r *route.Request) error {
	team, err := h.accounts.Team(r.Context(), r.Caller, r.Param("name"))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, team)
}

func (h teamRoutes) edit(r *route.Request) error {
	var body client.TeamEdit
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	r.Audited("", compactJSON(body))
	if err := h.accounts.SetGroups(r.Context(), r.Param("name"), body.Groups); err != nil {
		return err
	}
	return h.read(r)
}

func (h teamRoutes) delete(r *route.Request) error {
	name, err := h.accounts.TeamName(r.Context(), r.Param("name"))
	if err != nil {
		return err
	}
	hasLinks, err := h.links.TeamHasLinks(r.Context(), name)
	switch {
	case err != nil:
		return err
	case hasLinks:
		return refusal.New(refusal.Conflict, "the team %q has links, live or in the trash; move or purge them first", name)
	}
	if err := h.domains.RefuseIfLimitedTo(r.Context(), name); err != nil {
		return err
	}
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.accounts.DeleteTeam(r.Context(), name)
}

func (h teamRoutes) setMember(r *route.Request) error {
	var body client.MemberEdit
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	r.Audited("", compactJSON(body))
	member, err := h.accounts.SetMember(r.Context(), r.Caller, r.Param("name"), r.Param("email"), body.Role)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, member)
}

func (h teamRoutes) removeMember(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.accounts.RemoveMember(r.Context(), r.Caller, r.Param("name"), r.Param("email"))
}
