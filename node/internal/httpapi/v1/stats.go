package v1

import (
	"cmp"
	_ "embed"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

//go:embed openapi/stats.yaml
var statsOpenAPI string

const maxTopLinks = 100

type statsRoutes struct {
	store   *kv.Store
	counter *clicks.Counter
	links   *links.Service
}

// AddStats adds the routes of click statistics. They turn counts by the quarter hour into a viewer's days, and into named lists.
func AddStats(table *route.Table, store *kv.Store, counter *clicks.Counter, service *links.Service) {
	h := statsRoutes{store, counter, service}
	table.Add(statsOpenAPI,
		route.Route{Method: http.MethodGet, Path: "/api/v1/links/{slug}/stats", Access: route.Owner, Pool: route.Queries, Handle: h.stats},
		route.Route{Method: http.MethodGet, Path: "/api/v1/top", Access: route.Admin, Pool: route.Queries, Handle: h.top},
	)
}

func (h statsRoutes) stats(r *route.Request) error {
	owned, err := h.links.Readable(r.Context(), r.Caller, linkName(r))
	if err != nil {
		return err
	}
	asked, err := parseQuery(r.Query)
	if err != nil {
		return err
	}
	past, err := clicks.Read(r.Context(), h.store, owned.ID)
	if err != nil {
		return err
	}
	stats, err := report(owned, &past, asked, h.counter.Now())
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, stats)
}

func (h statsRoutes) top(r *route.Request) error {
	window := cmp.Or(strings.ToLower(r.Query("window")), "day")
	span, known := map[string]time.Duration{"hour": time.Hour, "day": 24 * time.Hour}[window]
	if !known {
		return refusal.BadInput("window is %.40q; use hour or day", window)
	}
	limit, err := strconv.Atoi(cmp.Or(r.Query("limit"), "10"))
	if err != nil || limit < 1 || limit > maxTopLinks {
		return refusal.BadInput("limit is %.40q; use a number from 1 to %d", r.Query("limit"), maxTopLinks)
	}
	ranking, err := h.counter.Top(r.Context(), span, limit)
	if err != nil {
		return err
	}
	top := client.Top{Window: window, Since: ranking.Since, Links: []client.TopLink{}, Partial: ranking.Partial}
	for _, ranked := range ranking.Links {
		found, err := h.links.Get(r.Context(), link.ParseCompact(ranked.Slug))
		if refusal.Is(err, refusal.Gone) || err == nil && found.ID != ranked.Link {
			continue // deleted since, and perhaps made anew
		}
		if err != nil {
			return err
		}
		top.Links = append(top.Links, client.TopLink{
			Slug: found.Slug, ShortURL: found.ShortURL(r.BaseURL()),
			Destination: found.Destination, Title: found.Title, Clicks: ranked.Count,
		})
		if len(top.Links) == limit {
			break
		}
	}
	return r.JSON(http.StatusOK, top)
}
