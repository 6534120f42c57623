package v1

import (
	_ "embed"
	"net/http"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/blocklist"
	"github.com/slugring/slugring/node/internal/store/health"
)

//go:embed openapi/admin.yaml
var adminOpenAPI string

type adminRoutes struct {
	store   *kv.Store
	monitor *health.Monitor
	blocked *blocklist.List
}

// AddAdmin adds the routes of the cluster and the blocklist, all of which need an admin.
func AddAdmin(table *route.Table, store *kv.Store, monitor *health.Monitor, blocked *blocklist.List) {
	h := adminRoutes{store, monitor, blocked}
	routes := []route.Route{
		{Method: http.MethodGet, Path: "/api/v1/cluster", Handle: h.cluster, BeforeJoin: true},
		{Method: http.MethodPatch, Path: "/api/v1/cluster", Handle: h.changeCluster, Audit: "cluster.change"},
		{Method: http.MethodGet, Path: "/api/v1/cluster/loss", Handle: h.loss},
		{Method: http.MethodPost, Path: "/api/v1/cluster/removals", Handle: h.removeNodes, Audit: "node.remove"},
		{Method: http.MethodDelete, Path: "/api/v1/cluster/nodes/{name}", Handle: h.removeNode, Audit: "node.remove"},
		{Method: http.MethodGet, Path: "/api/v1/blocklist", Handle: h.listBlocked, Pool: route.Queries},
		{Method: http.MethodPost, Path: "/api/v1/blocklist", Handle: h.block, Audit: "host.block", MaxBody: kv.MaxDataBytes},
		{Method: http.MethodDelete, Path: "/api/v1/blocklist/{host}", Handle: h.unblock, Audit: "host.unblock"},
	}
	for i := range routes {
		routes[i].Access = route.Admin
	}
	table.Add(adminOpenAPI, routes...)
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
	r.Audited(strings.Join(added, " "), "")
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, client.Hosts{Hosts: added})
}

func (h adminRoutes) unblock(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.blocked.Remove(r.Context(), r.Param("host"))
}
