package v1

import (
	_ "embed"
	"log/slog"
	"net/http"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

//go:embed openapi/transfer.yaml
var transferOpenAPI string

type transferRoutes struct {
	store *kv.Store
	links *links.Service
	log   *slog.Logger
	packs *clicks.PackCache
}

// AddTransfer adds the batch, import and export routes.
func AddTransfer(table *route.Table, store *kv.Store, service *links.Service, log *slog.Logger) {
	h := transferRoutes{store, service, log, new(clicks.PackCache)}
	table.Add(transferOpenAPI,
		route.Route{
			Method: http.MethodPost, Path: "/api/v1/batch", Access: route.Token, Handle: h.batch,
			Pool: route.Batches, MaxBody: client.MaxBatchBytes, Timeout: 2 * time.Minute,
		},
		route.Route{
			Method: http.MethodPost, Path: "/api/v1/import", Access: route.Token, Handle: takingOnly(h.importFile, "dryRun", "update", "dateOrder", "team", "domain"),
			Pool: route.Batches, MaxBody: client.MaxImportBytes, Timeout: 2 * time.Minute, DryRunInQuery: true,
		},
		route.Route{
			Method: http.MethodPost, Path: "/api/v1/import/visits", Access: route.Token, Handle: takingOnly(h.importVisits),
			Pool: route.Batches, MaxBody: client.MaxBatchBytes, Timeout: 2 * time.Minute,
		},
		route.Route{Method: http.MethodGet, Path: "/api/v1/export", Access: route.Token, Pool: route.Queries, Handle: h.export},
	)
}
