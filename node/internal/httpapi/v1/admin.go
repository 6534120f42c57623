// Package adminapi is the HTTP routes of the cluster, API keys and the blocklist.
package adminapi

import (
	_ "embed"
	"errors"
	"net/http"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/blocklist"
	"github.com/slugring/slugring/node/internal/problem"
	"github.com/slugring/slugring/node/internal/problem/code"
	"github.com/slugring/slugring/node/internal/store/health"
	"github.com/slugring/slugring/node/internal/store/mirror"
)

//go:embed openapi.yaml
var openAPI string

type handlers struct {
	store   *kv.Store
	monitor *health.Monitor
	keys    *auth.Keys
	blocked *blocklist.List
}

// Add adds the routes, all of which need the admin token.
func Add(table *route.Table, store *kv.Store, monitor *health.Monitor, keys *auth.Keys, blocked *blocklist.List) {
	h := handlers{store, monitor, keys, blocked}
	routes := []route.Route{
		{Method: http.MethodGet, Path: "/api/v1/cluster", Handle: h.cluster, BeforeJoin: true},
		{Method: http.MethodDelete, Path: "/api/v1/cluster/nodes/{name}", Handle: h.removeNode},
		{Method: http.MethodGet, Path: "/api/v1/keys", Handle: h.listKeys},
		{Method: http.MethodPost, Path: "/api/v1/keys", Handle: h.createKey},
		{Method: http.MethodPost, Path: "/api/v1/keys/{name}/rotate", Handle: h.rotateKey},
		{Method: http.MethodDelete, Path: "/api/v1/keys/{name}", Handle: h.revokeKey},
		{Method: http.MethodGet, Path: "/api/v1/blocklist", Handle: h.listBlocked},
		{Method: http.MethodPost, Path: "/api/v1/blocklist", Handle: h.block, MaxBody: kv.MaxDataBytes},
		{Method: http.MethodDelete, Path: "/api/v1/blocklist/{host}", Handle: h.unblock},
	}
	for i := range routes {
		routes[i].Access = route.Admin
	}
	table.Add(openAPI, routes...)
}

func (h handlers) listKeys(r *route.Request) error {
	keys, err := h.keys.List(r.Context())
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, api.Keys{Keys: keys})
}

func (h handlers) createKey(r *route.Request) error {
	var body api.NewKey
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	key, err := h.keys.Create(r.Context(), body.Name)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusCreated, key)
}

func (h handlers) rotateKey(r *route.Request) error {
	key, err := h.keys.Rotate(r.Context(), r.Param("name"))
	if err != nil {
		return explainPartial(err)
	}
	return r.JSON(http.StatusOK, key)
}

func (h handlers) revokeKey(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return explainPartial(h.keys.Revoke(r.Context(), r.Param("name")))
}

func (h handlers) listBlocked(r *route.Request) error {
	hosts, err := h.blocked.Hosts(r.Context())
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, api.Hosts{Hosts: hosts})
}

func (h handlers) block(r *route.Request) error {
	var body api.Hosts
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	added, err := h.blocked.Add(r.Context(), body.Hosts)
	if err != nil {
		return explainPartial(err)
	}
	return r.JSON(http.StatusOK, api.Hosts{Hosts: added})
}

func (h handlers) unblock(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.blocked.Remove(r.Context(), r.Param("host"))
}

// explainPartial words a revocation or block that the nodes out of reach may not enforce.
func explainPartial(err error) error {
	if !errors.Is(err, mirror.ErrNotSpread) {
		return err
	}
	return problem.New(http.StatusServiceUnavailable, "the change holds on this node, but most nodes did not answer and may not enforce it yet; "+
		"repeat it once `slugring cluster status` shows them up").WithCode(code.OutcomeUnknown)
}
