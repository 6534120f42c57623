// Package bulk is the routes that take links in and give them out by the thousand.
package bulk

import (
	_ "embed"
	"log/slog"
	"net/http"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/links"
)

//go:embed openapi.yaml
var openAPI string

type handlers struct {
	store *kv.Store
	links *links.Service
	log   *slog.Logger
}

// Add adds the batch and export routes.
func Add(table *route.Table, store *kv.Store, service *links.Service, log *slog.Logger) {
	h := handlers{store, service, log}
	table.Add(openAPI,
		route.Route{
			Method: http.MethodPost, Path: "/api/v1/batch", Access: route.Token, Handle: h.batch,
			Pool: route.Batches, MaxBody: api.MaxBatchBytes, Timeout: 2 * time.Minute,
		},
		route.Route{Method: http.MethodGet, Path: "/api/v1/export", Access: route.Token, Pool: route.Queries, Handle: h.export},
	)
}
