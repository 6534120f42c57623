package v1

import (
	_ "embed"
	"fmt"
	"net/http"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/webhook"
)

//go:embed openapi/webhooks.yaml
var webhooksOpenAPI string

const webhooksPath = "/api/v1/webhooks"

type webhookRoutes struct{ webhooks *webhook.Service }

// AddWebhooks adds the routes of webhooks. All are the admin's, since a webhook makes nodes send requests.
func AddWebhooks(table *route.Table, webhooks *webhook.Service) {
	h := webhookRoutes{webhooks}
	const one = webhooksPath + "/{webhook}"
	table.Add(webhooksOpenAPI,
		route.Route{Method: http.MethodGet, Path: webhooksPath, Access: route.Admin, Pool: route.Queries, Handle: h.list},
		route.Route{Method: http.MethodPost, Path: webhooksPath, Access: route.Admin, Handle: h.create, Audit: "webhook.create"},
		route.Route{Method: http.MethodGet, Path: one, Access: route.Admin, Pool: route.Queries, Handle: h.get},
		route.Route{Method: http.MethodPatch, Path: one, Access: route.Admin, Handle: h.edit, Audit: "webhook.edit"},
		route.Route{Method: http.MethodDelete, Path: one, Access: route.Admin, Handle: h.delete, Audit: "webhook.delete"},
		route.Route{Method: http.MethodPost, Path: one + "/rotate", Access: route.Admin, Handle: takingNoFields(h.rotate), Audit: "webhook.rotate"},
		route.Route{Method: http.MethodPost, Path: one + "/test", Access: route.Admin, Handle: takingNoFields(h.test), Audit: "webhook.test"},
	)
}

func (h webhookRoutes) list(r *route.Request) error {
	webhooks, err := h.webhooks.List(r.Context())
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, client.Webhooks{Webhooks: webhooks})
}

func (h webhookRoutes) create(r *route.Request) error {
	var create client.NewWebhook
	if err := r.DecodeJSON(&create); err != nil {
		return err
	}
	created, err := h.webhooks.Create(r.Context(), create)
	if err != nil {
		return err
	}
	r.Audited(created.ID, fmt.Sprint(created.Events)) // the URL is often a secret
	r.HTTP.Response.Header.Set(fasthttp.HeaderLocation, webhooksPath+"/"+created.ID)
	return r.JSON(http.StatusCreated, created)
}

func (h webhookRoutes) get(r *route.Request) error {
	found, err := h.webhooks.Get(r.Context(), r.Param("webhook"))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, found)
}

func (h webhookRoutes) edit(r *route.Request) error {
	var edit client.WebhookEdit
	if err := r.DecodeJSON(&edit); err != nil {
		return err
	}
	if !edit.URL.Set && !edit.Events.Set && !edit.Description.Set && !edit.Paused.Set {
		return refusal.BadInput("the edit names no field; send url, events, description or paused")
	}
	edited, err := h.webhooks.Edit(r.Context(), r.Param("webhook"), edit)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, edited)
}

func (h webhookRoutes) delete(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.webhooks.Delete(r.Context(), r.Param("webhook"))
}

func (h webhookRoutes) rotate(r *route.Request) error {
	rotated, err := h.webhooks.Rotate(r.Context(), r.Param("webhook"))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, rotated)
}

func (h webhookRoutes) test(r *route.Request) error {
	trial, err := h.webhooks.Test(r.Context(), r.Param("webhook"))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, trial)
}
