package v1

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/report"
)

// spareTopReads is the fewest links that are read in one round trip.
const spareTopReads = 10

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
	allowPartial, err := switchIn(r, "partial", false)
	if err != nil {
		return err
	}
	if err := h.links.CheckTeamFilter(r.Context(), r.Caller, team); err != nil {
		return err
	}
	var top client.Top
	if team == "" {
		top, err = h.topOfAll(r, span, limit, allowPartial)
	} else {
		top, err = h.topOfTeam(r, team, span, limit, allowPartial)
	}
	if err != nil {
		return err
	}
	top.Window = window
	return r.JSON(http.StatusOK, top)
}

func (h statsRoutes) topOfAll(r *route.Request, span time.Duration, limit int, allowPartial bool) (client.Top, error) {
	ranking, err := h.counter.Top(r.Context(), span, limit)
	if err == nil && ranking.Unread && !allowPartial {
		err = kv.ErrUnavailable
	}
	if err != nil {
		return client.Top{}, err
	}
	var counted []report.Counted
	partial := ranking.Partial || ranking.Unread
	// The links are read together, and then the spare ones in place of those that are gone.
	for rest := ranking.Links; len(rest) > 0 && len(counted) < limit; {
		next := rest[:min(len(rest), max(limit-len(counted), spareTopReads))]
		rest = rest[len(next):]
		found, failures := h.readRanked(r.Context(), next)
		for i := 0; i < len(next) && len(counted) < limit; i++ {
			switch err := failures[i]; {
			case err == nil && found[i].ID == next[i].Link:
				counted = append(counted, report.Counted{Link: found[i], Clicks: next[i].Count})
			case err == nil, refusal.Is(err, refusal.Gone), refusal.Is(err, refusal.NotFound): // deleted since, and perhaps made anew
			case allowPartial && lacksMajority(err):
				partial = true
			default:
				return client.Top{}, err
			}
		}
	}
	return client.Top{Since: ranking.Since, Links: topLinks(r, counted), Partial: partial}, nil
}

func (h statsRoutes) readRanked(ctx context.Context, ranked []clicks.Ranked) ([]link.Link, []error) {
	found, failures := make([]link.Link, len(ranked)), make([]error, len(ranked))
	var reads sync.WaitGroup
	for i := range ranked {
		reads.Go(func() { found[i], failures[i] = h.links.Get(ctx, link.ParseCompact(ranked[i].Slug)) })
	}
	reads.Wait()
	return found, failures
}

// topOfTeam reads all of the team's links, since none of them need be among the cluster's busiest.
func (h statsRoutes) topOfTeam(r *route.Request, team string, span time.Duration, limit int, allowPartial bool) (client.Top, error) {
	since := h.counter.Now().Add(-span).Truncate(clicks.Resolution).UTC()
	summary, err := h.reports.SumAll(r.Context(), r.Caller, links.Query{Team: team}, report.Question{Range: clicks.Range{From: since}, Top: limit})
	if allowPartial && lacksMajority(err) {
		ranked, err := h.reports.RankAvailable(r.Context(), r.Caller, links.Query{Team: team, Limit: limit}, clicks.Since(since))
		ranked = slices.DeleteFunc(ranked, func(l report.Counted) bool { return l.Clicks == 0 })
		return client.Top{Since: since, Links: topLinks(r, ranked), Partial: true}, err
	}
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

func lacksMajority(err error) bool {
	return errors.Is(err, kv.ErrUnavailable) || refusal.Is(err, refusal.Unavailable)
}
