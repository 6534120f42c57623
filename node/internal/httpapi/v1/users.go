package v1

import (
	"cmp"
	_ "embed"
	"net/http"
	"strconv"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth/account"
	"github.com/slugring/slugring/node/internal/auth/audit"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
)

//go:embed openapi/users.yaml
var usersOpenAPI string

const maxAdminPage = 1000

type userRoutes struct {
	accounts *account.Service
	audit    *audit.Log
}

// AddUsers adds the admin's routes for users and the audit list.
func AddUsers(table *route.Table, accounts *account.Service, audit *audit.Log) {
	h := userRoutes{accounts, audit}
	routes := []route.Route{
		{Method: http.MethodGet, Path: "/api/v1/users", Handle: h.list, Pool: route.Queries},
		{Method: http.MethodPost, Path: "/api/v1/users", Handle: h.invite, Audit: "user.invite"},
		{Method: http.MethodGet, Path: "/api/v1/users/{email}", Handle: h.read},
		{Method: http.MethodPatch, Path: "/api/v1/users/{email}", Handle: h.edit, Audit: "user.edit"},
		{Method: http.MethodDelete, Path: "/api/v1/users/{email}", Handle: h.delete, Audit: "user.delete"},
		{Method: http.MethodPost, Path: "/api/v1/users/{email}/invitation", Handle: takingNoFields(h.reset), Audit: "user.reset"},
		{Method: http.MethodDelete, Path: "/api/v1/users/{email}/sessions", Handle: h.signOut, Audit: "user.sign-out"},
		{Method: http.MethodGet, Path: "/api/v1/audit", Handle: h.listAudit, Pool: route.Queries},
	}
	for i := range routes {
		routes[i].Access = route.Admin
	}
	table.Add(usersOpenAPI, routes...)
}

func adminPageLimit(r *route.Request) (int, error) {
	limit, err := strconv.Atoi(cmp.Or(r.Query("limit"), "100"))
	if err != nil || limit < 1 || limit > maxAdminPage {
		return 0, refusal.BadInput("limit is %s; use 1 to %d", refusal.Quoted(r.Query("limit")), maxAdminPage)
	}
	return limit, nil
}

// compactJSON is a body as the audit list shows it.
func compactJSON(body any) string {
	line := route.EncodeJSON(body)
	return string(line[:len(line)-1])
}

func (h userRoutes) list(r *route.Request) error {
	limit, err := adminPageLimit(r)
	if err != nil {
		return err
	}
	page, err := h.accounts.Users(r.Context(), r.Query("q"), r.Query("cursor"), limit)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, page)
}

func (h userRoutes) invite(r *route.Request) error {
	var body client.NewUser
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	user, err := h.accounts.Invite(r.Context(), body, r.BaseURL())
	r.Audited(cmp.Or(user.Email, body.Email), compactJSON(client.UserEdit{Admin: &body.Admin}))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusCreated, user)
}

func (h userRoutes) read(r *route.Request) error {
	user, err := h.accounts.User(r.Context(), r.Param("email"))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, user)
}

func (h userRoutes) edit(r *route.Request) error {
	var body client.UserEdit
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	user, err := h.accounts.EditUser(r.Context(), r.Param("email"), body)
	r.Audited(user.Email, compactJSON(body))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, user)
}

func (h userRoutes) delete(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.accounts.DeleteUser(r.Context(), r.Param("email"))
}

func (h userRoutes) reset(r *route.Request) error {
	user, err := h.accounts.Reset(r.Context(), r.Param("email"), r.BaseURL())
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, user)
}

func (h userRoutes) signOut(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.accounts.EndSessions(r.Context(), r.Param("email"))
}

func (h userRoutes) listAudit(r *route.Request) error {
	limit, err := adminPageLimit(r)
	if err != nil {
		return err
	}
	page, err := h.audit.List(r.Context(), client.AuditQuery{By: r.Query("by"), Action: r.Query("action"), Cursor: r.Query("cursor"), Limit: limit})
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, page)
}
