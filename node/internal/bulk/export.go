package bulk

import (
	"net/http"
	"time"

	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/clicks"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/links"
	"github.com/slugring/slugring/node/internal/route"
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
	create := api.Create{
		Slug: l.Slug, Destination: l.Destination, Title: l.Title, Tags: l.Tags,
		RedirectStatus: l.RedirectStatus, ForwardQuery: l.ForwardQuery,
	}
	if !l.ExpiresAt.IsZero() {
		create.ExpiresAt = l.ExpiresAt.Format(time.RFC3339Nano)
	}
	return api.ExportedLink{
		BatchLink: api.BatchLink{Create: create, CreatedAt: l.CreatedAt.Format(time.RFC3339Nano), Clicks: clicks},
		ShortURL:  api.ShortURL(baseURL, l.Slug),
	}
}
