// Package statsapi is the HTTP routes of click statistics. It turns what clicks
// keeps by the quarter hour into a viewer's days, and into named lists.
package statsapi

import (
	"cmp"
	_ "embed"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/problem"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

//go:embed openapi.yaml
var openAPI string

const maxTopLinks = 100

type handlers struct {
	store   *kv.Store
	counter *clicks.Counter
	links   *links.Service
}

// Add adds the routes.
func Add(table *route.Table, store *kv.Store, counter *clicks.Counter, service *links.Service) {
	h := handlers{store, counter, service}
	table.Add(openAPI,
		route.Route{Method: http.MethodGet, Path: "/api/v1/links/{slug}/stats", Access: route.Owner, Handle: h.stats},
		route.Route{Method: http.MethodGet, Path: "/api/v1/top", Access: route.Admin, Handle: h.top},
	)
}

func (h handlers) stats(r *route.Request) error {
	asked, err := parseQuery(r.Query)
	if err != nil {
		return err
	}
	past, err := clicks.Read(r.Context(), h.store, r.Link.ID)
	if err != nil {
		return err
	}
	stats, err := report(r.Link, &past, asked, time.Now())
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, stats)
}

func (h handlers) top(r *route.Request) error {
	window := cmp.Or(strings.ToLower(r.Query("window")), "day")
	span, known := map[string]time.Duration{"hour": time.Hour, "day": 24 * time.Hour}[window]
	if !known {
		return problem.BadRequest("window is %.40q; use hour or day", window)
	}
	limit, err := strconv.Atoi(cmp.Or(r.Query("limit"), "10"))
	if err != nil || limit < 1 || limit > maxTopLinks {
		return problem.BadRequest("limit is %.40q; use a number from 1 to %d", r.Query("limit"), maxTopLinks)
	}
	ranking, err := h.counter.Top(r.Context(), span, limit)
	if err != nil {
		return err
	}
	top := api.Top{Window: window, Since: ranking.Since, Links: []api.TopLink{}, Partial: ranking.Partial}
	for _, ranked := range ranking.Links {
		found, err := h.links.Get(r.Context(), ranked.Slug)
		if problem.Has(err, http.StatusGone) || err == nil && found.ID != ranked.Link {
			continue // deleted since, and perhaps made anew
		}
		if err != nil {
			return err
		}
		top.Links = append(top.Links, api.TopLink{
			Slug: found.Slug, ShortURL: api.ShortURL(r.BaseURL(), found.Slug),
			Destination: found.Destination, Title: found.Title, Clicks: ranked.Count,
		})
		if len(top.Links) == limit {
			break
		}
	}
	return r.JSON(http.StatusOK, top)
}
