package v1

import (
	"bytes"
	"cmp"
	_ "embed"
	"net/http"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/report"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

//go:embed openapi/stats.yaml
var statsOpenAPI string

const (
	defaultTopLinks, maxTopLinks = 10, 100
	defaultPageVisits            = 100
)

type statsRoutes struct {
	counter *clicks.Counter
	reports *report.Service
	links   *links.Service
}

// AddStats adds the routes of click statistics. They turn counts by the quarter hour into a viewer's days.
func AddStats(table *route.Table, counter *clicks.Counter, reports *report.Service, service *links.Service) {
	h := statsRoutes{counter, reports, service}
	table.Add(statsOpenAPI,
		route.Route{Method: http.MethodGet, Path: "/api/v1/links/{slug}/stats", Access: route.Owner, Pool: route.Queries, Handle: h.stats},
		route.Route{Method: http.MethodGet, Path: "/api/v1/links/{slug}/visits", Access: route.Owner, Pool: route.Queries, Handle: h.visits},
		route.Route{Method: http.MethodDelete, Path: "/api/v1/links/{slug}/visits", Access: route.Token, Pool: route.Bulk, Audit: "visits.delete", Handle: takingOnly(h.deleteVisits, "domain")},
		route.Route{Method: http.MethodDelete, Path: "/api/v1/unknown-slugs", Access: route.Admin, Pool: route.Bulk, Audit: "visits.delete-unknown", Handle: takingOnly(h.deleteMisses)},
		route.Route{Method: http.MethodGet, Path: "/api/v1/stats", Access: route.Token, Pool: route.Reports, Handle: h.overview},
		route.Route{Method: http.MethodGet, Path: "/api/v1/unknown-slugs", Access: route.Admin, Pool: route.Queries, Handle: h.unknownSlugs},
		route.Route{Method: http.MethodGet, Path: "/api/v1/top", Access: route.Token, Pool: route.Reports, Handle: h.top},
	)
}

func (h statsRoutes) stats(r *route.Request) error {
	readable, err := h.links.Readable(r.Context(), r.Caller, linkName(r))
	if err != nil {
		return err
	}
	asked, err := parseQuery(r.Query)
	if err != nil {
		return err
	}
	summary, err := h.reports.Sum(r.Context(), []link.Link{readable}, report.Question{Range: asked.within(), Filter: asked.filter})
	if err != nil {
		return err
	}
	stats, err := statsOf(summary, asked, h.counter.Now())
	if err != nil {
		return err
	}
	stats.Slug = readable.Shown().Slug
	return sendReport(r, stats, func() [][]string { return linkfile.StatsTable(stats, nil) })
}

func (h statsRoutes) overview(r *route.Request) error {
	asked, err := parseQuery(r.Query)
	if err != nil {
		return err
	}
	limit, err := topLimit(r)
	if err != nil {
		return err
	}
	if err := h.links.CheckTeamFilter(r.Context(), r.Caller, r.Query("team")); err != nil {
		return err
	}
	summary, err := h.reports.SumAll(r.Context(), r.Caller, linksIn(r), report.Question{Range: asked.within(), Filter: asked.filter, Top: limit})
	if err != nil {
		return err
	}
	overview := client.Overview{LinkCount: summary.Links, Links: topLinks(r, summary.Top), AsOf: wholeSeconds(summary.AsOf)}
	if overview.Stats, err = statsOf(summary, asked, h.counter.Now()); err != nil {
		return err
	}
	return sendReport(r, overview, func() [][]string { return linkfile.StatsTable(overview.Stats, overview.Links) })
}

func (h statsRoutes) visits(r *route.Request) error {
	readable, err := h.links.Readable(r.Context(), r.Caller, linkName(r))
	if err != nil {
		return err
	}
	asked, err := parseQuery(r.Query)
	if err != nil {
		return err
	}
	limit, err := limitIn(r, defaultPageVisits, report.MaxPageVisits)
	if err != nil {
		return err
	}
	bots, err := switchIn(r, "bots", true)
	if err != nil {
		return err
	}
	page, err := h.reports.Visits(r.Context(), []link.Link{readable}, report.VisitQuery{
		Range: asked.within(), Filter: asked.filter, NoBots: !bots, Cursor: r.Query("cursor"), Limit: limit,
	})
	if err != nil {
		return err
	}
	for i := range page.Visits {
		page.Visits[i].Time = page.Visits[i].Time.In(asked.zone)
	}
	if page.Next != "" {
		var next fasthttp.Args
		r.HTTP.QueryArgs().CopyTo(&next)
		next.Set("cursor", page.Next)
		r.HTTP.Response.Header.Set(fasthttp.HeaderLink, "<"+client.LinkPath(readable.Slug)+"/visits?"+next.String()+`>; rel="next"`)
	}
	return sendReport(r, client.VisitPage{Visits: page.Visits, NextCursor: nextCursor(page.Next)}, func() [][]string {
		if r.Query("cursor") != "" { // only the first part has the header, as in an export
			return linkfile.VisitsTable(page.Visits)[1:]
		}
		return linkfile.VisitsTable(page.Visits)
	})
}

func (h statsRoutes) unknownSlugs(r *route.Request) error {
	asked, err := parseQuery(r.Query)
	if err != nil {
		return err
	}
	past, misses, err := h.reports.Misses(r.Context(), asked.within())
	if err != nil {
		return err
	}
	unknown, now := client.UnknownSlugs{Slugs: make([]client.UnknownSlug, len(misses))}, h.counter.Now()
	unknown.Visits, unknown.Bots = past.Visits(asked.span(now, past, now))
	for i, miss := range misses {
		unknown.Slugs[i] = client.UnknownSlug{Domain: miss.Domain, Slug: miss.Slug, Visits: miss.Visits}
	}
	return sendReport(r, unknown, func() [][]string { return linkfile.UnknownSlugsTable(unknown) })
}

func topLimit(r *route.Request) (int, error) {
	limit, err := strconv.Atoi(cmp.Or(r.Query("limit"), strconv.Itoa(defaultTopLinks)))
	if err != nil || limit < 1 || limit > maxTopLinks {
		return 0, refusal.BadInput("limit is %.40q; use a number from 1 to %d", r.Query("limit"), maxTopLinks)
	}
	return limit, nil
}

// sendReport answers with a document or, for ?format=csv, with its table.
func sendReport(r *route.Request, document any, table func() [][]string) error {
	switch strings.ToLower(r.Query("format")) {
	case "", "json":
		return r.JSON(http.StatusOK, document)
	case "csv":
		var body bytes.Buffer
		if err := linkfile.WriteTable(&body, table()); err != nil {
			return err
		}
		return r.Send(http.StatusOK, "text/csv; charset=utf-8", body.Bytes())
	}
	return refusal.InField("format", refusal.BadInput("format is json or csv"))
}

// deleteVisits takes no manage token, which anyone can get: it has every node do work, and adds to the audit list.
func (h statsRoutes) deleteVisits(r *route.Request) error {
	owned, err := h.links.Owned(r.Context(), r.Caller, linkName(r))
	if err != nil {
		return err
	}
	r.Audited(owned.Shown().Label(), "")
	return h.reset(r, owned.ID)
}

func (h statsRoutes) deleteMisses(r *route.Request) error { return h.reset(r, clicks.Misses) }

func (h statsRoutes) reset(r *route.Request, id uint64) error {
	deleted, err := h.counter.Reset(r.Context(), id)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, client.DeletedVisits{Deleted: deleted})
}
