package v1

import (
	"context"
	_ "embed"
	"net/http"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/redirect"
)

//go:embed openapi/rules.yaml
var rulesOpenAPI string

type trialRoutes struct {
	links  *links.Service
	visits *redirect.Handler
}

// AddTrials adds the route that tries a link as a given visitor.
func AddTrials(table *route.Table, service *links.Service, visits *redirect.Handler) {
	table.Add(rulesOpenAPI,
		route.Route{Method: http.MethodPost, Path: "/api/v1/links/{slug}/try", Access: route.Owner, Handle: trialRoutes{service, visits}.try},
	)
}

func (h trialRoutes) try(r *route.Request) error {
	l, err := h.links.Readable(r.Context(), r.Caller, linkName(r))
	if err != nil {
		return err
	}
	var trial client.Trial
	if len(r.Body()) > 0 {
		if err := r.DecodeJSON(&trial); err != nil {
			return err
		}
	}
	if !trial.Changes.IsEmpty() {
		if l, err = h.changed(r, l, trial.Changes); err != nil {
			return err
		}
	}
	result, err := h.visits.Try(l, trial)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, result)
}

func (h trialRoutes) changed(r *route.Request, l link.Link, edit client.Edit) (link.Link, error) {
	// A trial asks only whether there is a password.
	change, err := changeOf(r.Context(), func(_ context.Context, password string) (string, error) { return password, nil }, edit)
	if err != nil {
		return l, err
	}
	return h.links.Preview(l, change, r.Host())
}
