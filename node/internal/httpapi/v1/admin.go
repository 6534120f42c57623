package v1

import (
	_ "embed"
	"net/http"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/blocklist"
	"github.com/slugring/slugring/node/internal/store/health"
)

//go:embed openapi/admin.yaml
var adminOpenAPI string

type adminRoutes struct {
	store   *kv.Store
	monitor *health.Monitor
	keys    *auth.Keys
	blocked *blocklist.List
}

// AddAdmin adds the routes of the cluster, API keys and the blocklist, all of which need the admin token.
func AddAdmin(table *route.Table, store *kv.Store, monitor *health.Monitor, keys *auth.Keys, blocked *blocklist.List) {
	h := adminRoutes{store, monitor, keys, blocked}
	routes := []route.Route{
		{Method: http.MethodGet, Path: "/api/v1/cluster", Handle: h.cluster, BeforeJoin: true},
		{Method: http.MethodDelete, Path: "/api/v1/cluster/nodes/{name}", Handle: h.removeNode},
		{Method: http.MethodGet, Path: "/api/v1/keys", Handle: h.listKeys, Pool: route.Queries},
		{Method: http.MethodPost, Path: "/api/v1/keys", Handle: h.createKey},
		{Method: http.MethodPost, Path: "/api/v1/keys/{name}/rotate", Handle: h.rotateKey},
		{Method: http.MethodDelete, Path: "/api/v1/keys/{name}", Handle: h.revokeKey},
		{Method: http.MethodGet, Path: "/api/v1/blocklist", Handle: h.listBlocked, Pool: route.Queries},
		{Method: http.MethodPost, Path: "/api/v1/blocklist", Handle: h.block, MaxBody: kv.MaxDataBytes},
		{Method: http.MethodDelete, Path: "/api/v1/blocklist/{host}", Handle: h.unblock},
	}
	for i := range routes {
		routes[i].Access = route.Admin
	}
	table.Add(adminOpenAPI, routes...)
}

func (h adminRoutes) listKeys(r *route.Request) error {
	keys, err := h.keys.List(r.Context(), r.Caller)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, client.Keys{Keys: keys})
}

func (h adminRoutes) createKey(r *route.Request) error {
	var body client.NewKey
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	key, err := h.keys.Create(r.Context(), r.Caller, body.Name, auth.KeyTerms{})
	if err != nil {
		return err
	}
	return r.JSON(http.StatusCreated, key)
}

func (h adminRoutes) rotateKey(r *route.Request) error {
	key, err := h.keys.Rotate(r.Context(), r.Caller, r.Param("name"), client.Optional[*time.Time]{})
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, key)
}

func (h adminRoutes) revokeKey(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.keys.Revoke(r.Context(), r.Caller, r.Param("name"))
}

func (h adminRoutes) listBlocked(r *route.Request) error {
	hosts, err := h.blocked.Hosts(r.Context())
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, client.Hosts{Hosts: hosts})
}

func (h adminRoutes) block(r *route.Request) error {
	var body client.Hosts
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	added, err := h.blocked.Add(r.Context(), body.Hosts)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, client.Hosts{Hosts: added})
}

func (h adminRoutes) unblock(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.blocked.Remove(r.Context(), r.Param("host"))
}
