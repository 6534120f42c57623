package v1

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/report"
)

const defaultPageLinks = 50

// linksIn reads the parameters that choose links for a list or a report.
func linksIn(r *route.Request) links.Query {
	query := links.Query{Text: r.Query("q"), Team: r.Query("team"), Owner: auth.Principal(r.Query("owner")), Domain: domainFilter(r), Host: r.Host()}
	for _, tag := range r.HTTP.QueryArgs().PeekMulti("tag") {
		query.Tags = append(query.Tags, string(tag))
	}
	return query
}

func (h linkRoutes) list(r *route.Request) (err error) {
	query := linksIn(r)
	query.Cursor = r.Query("cursor")
	if query.Limit, err = limitIn(r, defaultPageLinks, links.MaxPageLinks); err != nil {
		return err
	}
	if query.Deleted, err = switchIn(r, "deleted", false); err != nil {
		return err
	}
	withClicks, err := switchIn(r, "withClicks", false)
	if err != nil {
		return err
	}
	allowPartial, err := switchIn(r, "partial", false)
	if err != nil {
		return err
	}
	if err := h.links.CheckTeamFilter(r.Context(), r.Caller, query.Team); err != nil {
		return err
	}
	switch order := strings.ToLower(strings.TrimSpace(r.Query("sort"))); order {
	case "", client.SortByCreated:
	case client.SortByClicks:
		return h.listByClicks(r, query, withClicks, allowPartial)
	default:
		return refusal.InField("sort", refusal.BadInput("sort is %s; use created or clicks", refusal.Quoted(order)))
	}
	pool := route.Queries
	if query.Text != "" || len(query.Tags) > 1 {
		pool = route.Searches
	}
	if err := r.Reserve(pool); err != nil {
		return err
	}
	query.AllowPartial = allowPartial
	page, err := h.links.List(r.Context(), r.Caller, query)
	if err != nil {
		return err
	}
	answer := client.LinkPage{Links: h.views(r.BaseURL(), page.Links), NextCursor: nextCursor(page.Next), Partial: page.Partial}
	if withClicks && allowPartial {
		totals, err := h.reports.AvailableTotals(r.Context(), page.Links)
		if err != nil {
			return err
		}
		for i, total := range totals {
			answer.Links[i].Clicks, answer.Partial = total, answer.Partial || total == nil
		}
	} else if withClicks {
		counted, err := h.reports.Totals(r.Context(), page.Links)
		if err != nil {
			return err
		}
		for i := range counted {
			answer.Links[i].Clicks = &counted[i].Clicks
		}
	}
	return r.JSON(http.StatusOK, answer)
}

func (h linkRoutes) listByClicks(r *route.Request, query links.Query, withClicks, allowPartial bool) error {
	if err := r.Reserve(route.Reports); err != nil {
		return err
	}
	page, err := h.reports.ByClicks(r.Context(), r.Caller, query)
	partial := allowPartial && query.Cursor == "" && lacksMajority(err)
	if partial { // one page, since a place in this order would mean nothing in the whole one
		page = report.RankedPage{}
		page.Links, err = h.reports.RankAvailable(r.Context(), r.Caller, query, (*clicks.History).AllClicks)
	}
	if err != nil {
		return err
	}
	ranked := make([]link.Link, len(page.Links))
	for i, counted := range page.Links {
		ranked[i] = counted.Link
	}
	answer := client.LinkPage{Links: h.views(r.BaseURL(), ranked), NextCursor: nextCursor(page.Next), AsOf: wholeSeconds(page.AsOf), Partial: partial}
	if withClicks {
		for i, counted := range page.Links {
			answer.Links[i].Clicks = new(counted.Clicks)
		}
	}
	return r.JSON(http.StatusOK, answer)
}

func (h linkRoutes) tags(r *route.Request) error {
	limit, err := limitIn(r, links.MaxPageTags, links.MaxPageTags)
	if err != nil {
		return err
	}
	counts, err := switchIn(r, "counts", true)
	if err != nil {
		return err
	}
	if err := h.links.CheckTeamFilter(r.Context(), r.Caller, r.Query("team")); err != nil {
		return err
	}
	page, err := h.links.Tags(r.Context(), r.Caller, links.TagQuery{
		Prefix: r.Query("prefix"), Team: r.Query("team"), NoCounts: !counts, Cursor: r.Query("cursor"), Limit: limit,
	})
	if err != nil {
		return err
	}
	answer := client.TagPage{Tags: make([]client.TagCount, len(page.Tags)), NextCursor: nextCursor(page.Next)}
	for i, tag := range page.Tags {
		answer.Tags[i] = client.TagCount(tag)
	}
	return r.JSON(http.StatusOK, answer)
}

// limitIn reads ?limit=. The service checks its range.
func limitIn(r *route.Request, byDefault, most int) (int, error) {
	limit, err := strconv.Atoi(cmp.Or(r.Query("limit"), strconv.Itoa(byDefault)))
	if err != nil {
		return 0, refusal.BadInput("limit is not a whole number; use 1 to %d", most)
	}
	return limit, nil
}

// switchIn reads a parameter that is true or false.
func switchIn(r *route.Request, name string, byDefault bool) (bool, error) {
	on, err := parseSwitch(cmp.Or(r.Query(name), strconv.FormatBool(byDefault)))
	if err != nil {
		return false, refusal.BadInput("%s is %s; use true or false", name, refusal.Quoted(r.Query(name)))
	}
	return on, nil
}

// nextCursor is null at the end of a list.
func nextCursor(next string) *string {
	if next == "" {
		return nil
	}
	return &next
}
