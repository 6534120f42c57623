package v1

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/report"
)

func (h statsRoutes) top(r *route.Request) error {
	team := cmp.Or(r.Query("team"), r.Caller.DefaultTeam())
	if team == "" {
		if err := r.Caller.Require(auth.Administer, auth.Target{}); err != nil {
			return err
		}
	}
	window := cmp.Or(strings.ToLower(r.Query("window")), "day")
	span, known := map[string]time.Duration{"hour": time.Hour, "day": 24 * time.Hour}[window]
	if !known {
		return refusal.BadInput("window is %.40q; use hour or day", window)
	}
	limit, err := topLimit(r)
	if err != nil {
		return err
	}
	var top client.Top
	if team == "" {
		top, err = h.topOfAll(r, span, limit)
	} else {
		top, err = h.topOfTeam(r, team, span, limit)
	}
	if err != nil {
		return err
	}
	top.Window = window
	return r.JSON(http.StatusOK, top)
}

func (h statsRoutes) topOfAll(r *route.Request, span time.Duration, limit int) (client.Top, error) {
	ranking, err := h.counter.Top(r.Context(), span, limit)
	if err != nil {
		return client.Top{}, err
	}
	var counted []report.Counted
	for _, ranked := range ranking.Links {
		found, err := h.links.Get(r.Context(), link.ParseCompact(ranked.Slug))
		if refusal.Is(err, refusal.Gone) || refusal.Is(err, refusal.NotFound) || err == nil && found.ID != ranked.Link {
			continue // deleted since, and perhaps made anew
		}
		if err != nil {
			return client.Top{}, err
		}
		if counted = append(counted, report.Counted{Link: found, Clicks: ranked.Count}); len(counted) == limit {
			break
		}
	}
	return client.Top{Since: ranking.Since, Links: topLinks(r, counted), Partial: ranking.Partial}, nil
}

// topOfTeam reads all of the team's links, since none of them need be among the cluster's busiest.
func (h statsRoutes) topOfTeam(r *route.Request, team string, span time.Duration, limit int) (client.Top, error) {
	since := h.counter.Now().Add(-span).Truncate(clicks.Resolution).UTC()
	summary, err := h.reports.SumAll(r.Context(), r.Caller, links.Query{Team: team}, report.Question{Range: clicks.Range{From: since}, Top: limit})
	if err != nil {
		return client.Top{}, err
	}
	return client.Top{Since: since, Links: topLinks(r, summary.Top)}, nil
}

func topLinks(r *route.Request, counted []report.Counted) []client.TopLink {
	top, baseURL := make([]client.TopLink, len(counted)), r.BaseURL()
	for i, l := range counted {
		top[i] = client.TopLink{
			Domain: l.Domain, Slug: l.Shown().Slug, ShortURL: l.Shown().ShortURL(baseURL), Destination: l.Destination, Title: l.Title, Clicks: l.Clicks,
		}
	}
	return top
}

func wholeSeconds(moment time.Time) time.Time { return moment.UTC().Truncate(time.Second) }
