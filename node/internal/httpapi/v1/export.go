package v1

import (
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/links"
)

func (h transferRoutes) export(r *route.Request) error {
	if err := h.links.CheckTeamFilter(r.Context(), r.Caller, r.Query("team")); err != nil {
		return err
	}
	page, err := h.links.List(r.Context(), r.Caller, links.Query{Team: r.Query("team"), Domain: domainFilter(r), Cursor: r.Query("cursor"), Limit: links.MaxPageLinks})
	if err != nil {
		return err
	}
	ids := make([]uint64, len(page.Links))
	for i, l := range page.Links {
		ids[i] = l.ID
	}
	totals, err := h.packs.Totals(r.Context(), h.store, ids, r.Query("cursor") == "")
	if err != nil {
		return err
	}
	left, err := h.links.VisitsLeft(page.Links...)
	if err != nil {
		return err
	}
	answer, baseURL := client.ExportPage{Links: make([]client.ExportedLink, len(page.Links))}, r.BaseURL()
	for i, l := range page.Links {
		answer.Links[i] = exported(baseURL, l, totals[i])
		answer.Links[i].VisitsLeft = left[i]
		if l.OwnedBy(r.Caller) { // one who may only read the link must not guess at its password offline
			answer.Links[i].PasswordHash = l.PasswordHash
		}
	}
	if page.Next != "" {
		answer.NextCursor = &page.Next
	}
	return sendExport(r, answer)
}
