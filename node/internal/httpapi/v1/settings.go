package v1

import (
	_ "embed"
	"net/http"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/store/settings"
)

//go:embed openapi/settings.yaml
var settingsOpenAPI string

type settingsRoutes struct{ settings *settings.Settings }

// AddSettings adds the routes of the cluster's settings.
func AddSettings(table *route.Table, settings *settings.Settings) {
	h := settingsRoutes{settings}
	table.Add(settingsOpenAPI,
		route.Route{Method: http.MethodGet, Path: "/api/v1/settings", Access: route.Admin, Handle: h.read},
		route.Route{Method: http.MethodPatch, Path: "/api/v1/settings", Access: route.Admin, Handle: h.change, Audit: "settings.edit"},
	)
}

func (h settingsRoutes) read(r *route.Request) error {
	values, err := h.settings.Newest(r.Context())
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, values)
}

func (h settingsRoutes) change(r *route.Request) error {
	var changes settings.Changes
	if err := r.DecodeJSON(&changes); err != nil {
		return err
	}
	r.Audited("", compactJSON(changes))
	values, err := h.settings.Change(r.Context(), changes)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, values)
}
