package bulk

import (
	"net/http"

	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

func (h handlers) export(r *route.Request) error {
	page, err := h.links.List(r.Context(), r.Caller.Owner, links.Query{Cursor: r.Query("cursor"), Limit: links.MaxPageLinks})
	if err != nil {
		return err
	}
	ids := make([]uint64, len(page.Links))
	for i, l := range page.Links {
		ids[i] = l.ID
	}
	totals, err := clicks.Totals(r.Context(), h.store, ids)
	if err != nil {
		return err
	}
	answer, baseURL := api.ExportPage{Links: make([]api.ExportedLink, len(page.Links))}, r.BaseURL()
	for i, l := range page.Links {
		answer.Links[i] = exported(baseURL, l, totals[i])
	}
	if page.Next != "" {
		answer.NextCursor = &page.Next
	}
	return r.JSON(http.StatusOK, answer)
}

func exported(baseURL string, l link.Link, clicks uint64) api.ExportedLink {
	view := api.NewLink(baseURL, l)
	return api.ExportedLink{
		Slug: view.Slug, ShortURL: view.ShortURL, Destination: view.Destination, Title: view.Title, Tags: view.Tags,
		CreatedAt: l.CreatedAt, ExpiresAt: view.ExpiresAt, Clicks: clicks,
		RedirectStatus: view.RedirectStatus, ForwardQuery: view.ForwardQuery,
	}
}
