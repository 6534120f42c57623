package shlink

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/report"
)

// maxPageVisits is some 20 MB.
const maxPageVisits = 50_000

// The types of orphan visits.
const baseURLVisit, invalidShortURLVisit, regular404Visit = "base_url", "invalid_short_url", "regular_404"

// missed stands for the visits that found no link.
var missed = []link.Link{{ID: clicks.Misses}}

// readVisitQuery widens the dates to whole quarter hours, which is all that is known of a visit's time.
func readVisitQuery(r *route.Request) (query report.VisitQuery, err error) {
	from, badStart := parseTime("startDate", r.Query("startDate"))
	to, badEnd := parseTime("endDate", r.Query("endDate"))
	if query.From, query.NoBots = from, querySwitch(r, "excludeBots"); !to.IsZero() {
		query.To = to.Add(clicks.Resolution)
	}
	return query, cmp.Or(badStart, badEnd)
}

func (s Service) sendVisits(r *route.Request, visited []link.Link, filter report.Filter, view func(client.Visit) visit) error {
	asked, badPage := readPaging(r, everything, maxPageVisits)
	query, badQuery := readVisitQuery(r)
	if err := cmp.Or(badPage, badQuery); err != nil {
		return err
	}
	query.Filter, query.Skip, query.Limit = filter, uint64(asked.skip()), min(asked.size, report.MaxPageVisits)
	found, err := s.Reports.Visits(r.Context(), visited, query)
	total := int(found.Total)
	if err := cmp.Or(err, asked.holds(total)); err != nil {
		return err
	}
	var rows []visit
	for {
		for _, v := range found.Visits {
			rows = append(rows, view(v))
		}
		if found.Next == "" || len(rows) == asked.size {
			return r.JSON(http.StatusOK, map[string]page[visit]{"visits": newPage(asked, rows, total)})
		}
		query.Cursor, query.Limit = found.Next, min(asked.size-len(rows), report.MaxPageVisits)
		if found, err = s.Reports.Visits(r.Context(), visited, query); err != nil {
			return err
		}
	}
}

func (s Service) sendVisitsTo(r *route.Request, visited ...link.Link) error {
	baseURL := r.BaseURL()
	return s.sendVisits(r, visited, report.Filter{}, func(v client.Visit) visit { return viewVisit(baseURL, v) })
}

func (s Service) linkVisits(r *route.Request) error {
	l, err := s.readable(r)
	if err != nil {
		return err
	}
	return s.sendVisitsTo(r, l)
}

func (s Service) sendVisitsOf(r *route.Request, query links.Query) error {
	visited, all, err := s.Reports.Gather(r.Context(), r.Caller, query)
	if err != nil {
		return err
	} else if !all {
		return refusal.BadInput("single visits are listed for at most %d links at once; choose a smaller tag or domain, or use slugring's dashboard", len(visited))
	}
	return s.sendVisitsTo(r, visited...)
}

func (s Service) allVisits(r *route.Request) error {
	return s.sendVisitsOf(r, links.Query{Domain: s.domainFilter(r)})
}

func (s Service) domainVisits(r *route.Request) error {
	return s.sendVisitsOf(r, links.Query{Domain: new(s.ourDomain(r, r.Param("host")))})
}

func (s Service) tagVisits(r *route.Request) error {
	tag, err := oneTag("tag", r.Param("path"))
	if err != nil {
		return err
	}
	if err := s.requireTag(r, tag); err != nil {
		return err
	}
	return s.sendVisitsOf(r, links.Query{Tags: []string{tag}, Domain: s.domainFilter(r)})
}

func orphanType(asked link.Name) string {
	switch {
	case asked.Slug == "" && asked.Domain != "":
		return baseURLVisit
	case strings.Contains(asked.Slug, "/"):
		return regular404Visit
	}
	return invalidShortURLVisit
}

func (s Service) orphanVisits(r *route.Request) error {
	kind, domain := r.Query("type"), s.domainFilter(r)
	if kind != "" && kind != baseURLVisit && kind != invalidShortURLVisit && kind != regular404Visit {
		return invalid("type", "type is %s; use %s, %s or %s", refusal.Quoted(kind), invalidShortURLVisit, baseURLVisit, regular404Visit)
	}
	if domain != nil {
		site, err := s.Links.Site(*domain)
		if err != nil {
			return err
		}
		domain = &site.Domain
	}
	var filter report.Filter
	if kind != "" || domain != nil {
		filter = report.PathFilter(func(asked link.Name) bool {
			return (kind == "" || orphanType(asked) == kind) && (domain == nil || asked.Domain == *domain)
		})
	}
	baseURL := r.BaseURL()
	return s.sendVisits(r, missed, filter, func(v client.Visit) visit {
		asked := link.Name{Domain: v.Domain, Slug: v.Slug}
		row := visit{Date: date(v.Time), PotentialBot: v.Bot, Type: orphanType(asked)}
		if asked != (link.Name{}) { // or else its path was not kept
			row.VisitedURL = asked.ShortURL(baseURL)
		}
		return row
	})
}

// overview shows orphan visits only to an admin, as Shlink shows none to a key with NO_ORPHAN_VISITS.
func (s Service) overview(r *route.Request) error {
	summary, err := s.Reports.SumAll(r.Context(), r.Caller, links.Query{}, report.Question{})
	if err != nil {
		return err
	}
	orphans := make([]report.Count, 1)
	if r.Caller.IsAdmin() {
		if orphans, err = s.Reports.Counts(r.Context(), missed); err != nil {
			return err
		}
	}
	return r.JSON(http.StatusOK, map[string]map[string]visitsSummary{"visits": {
		"nonOrphanVisits": summaryOf(summary.Count()), "orphanVisits": summaryOf(orphans[0]),
	}})
}

func (s Service) deleteLinkVisits(r *route.Request) error {
	owned, err := s.owned(r)
	if err != nil {
		return err
	}
	r.Audited(owned.Shown().Label(), "")
	return s.deleteVisits(r, owned.ID)
}

func (s Service) deleteOrphanVisits(r *route.Request) error {
	r.Audited("all", "")
	return s.deleteVisits(r, clicks.Misses)
}

func (s Service) deleteVisits(r *route.Request, id uint64) error {
	deleted, err := s.Clicks.Reset(r.Context(), id)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, map[string]uint64{"deletedVisits": deleted})
}
