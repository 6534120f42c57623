package shlink

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/report"
)

const defaultPageLinks, maxPageLinks = 10, 10_000

var sortFields = map[string]link.SortField{"dateCreated": link.ByCreation, "shortCode": link.BySlug, "longUrl": link.ByDestination, "title": link.ByTitle}

func (s Service) list(r *route.Request) error {
	asked, badPage := readPaging(r, defaultPageLinks, maxPageLinks)
	field, descending, badOrder := readOrder(r, "dateCreated", "shortCode", "longUrl", "title", "visits", "nonBotVisits")
	query, badFilter := s.readFilters(r)
	if err := cmp.Or(badPage, badOrder, badFilter); err != nil {
		return err
	}
	byVisits, withoutUsedUp, pool := field == "visits" || field == "nonBotVisits", querySwitch(r, "excludeMaxVisitsReached"), route.Queries
	if byVisits || withoutUsedUp || asked.size > links.MaxPageLinks {
		pool = route.Reports
	} else if query.Text != "" {
		pool = route.Searches
	}
	err := r.Reserve(pool)
	if err == nil && withoutUsedUp {
		query.ExceptIDs, err = s.usedUp(r, query)
	}
	if err != nil {
		return err
	}
	var found []link.Link
	var total int
	if byVisits {
		order := report.ClickOrder{WithBots: field == "visits", Ascending: !descending}
		found, total, err = s.Reports.NumberedByClicks(r.Context(), r.Caller, query, order, asked.skip(), asked.size)
	} else {
		found, total, err = s.numbered(r, query, link.Order{By: sortFields[field], Ascending: field != "" && !descending}, asked)
	}
	if err := cmp.Or(err, asked.holds(total)); err != nil {
		return err
	}
	counts, err := s.Reports.Counts(r.Context(), found)
	if err != nil {
		return err
	}
	baseURL, views := r.BaseURL(), make([]shortURL, len(found))
	for i, l := range found {
		views[i] = viewLink(baseURL, l, counts[i])
	}
	return r.JSON(http.StatusOK, map[string]page[shortURL]{"shortUrls": newPage(asked, views, total)})
}

// numbered reads a page, which may be longer than the service gives at once.
func (s Service) numbered(r *route.Request, query links.Query, order link.Order, asked paging) (found []link.Link, total int, err error) {
	seen := map[uint64]bool{} // a create between two reads moves a link from the first into the second
	for read := 0; read == 0 || read < min(asked.size, total-asked.skip()) && asked.holds(total) == nil; read += query.Limit {
		var part []link.Link
		query.Limit = min(asked.size-read, links.MaxPageLinks)
		if part, total, err = s.Links.Numbered(r.Context(), r.Caller, query, order, asked.skip()+read); err != nil {
			return nil, 0, err
		}
		for _, l := range part {
			if !seen[l.ID] {
				found, seen[l.ID] = append(found, l), true
			}
		}
	}
	return found, total, nil
}

func (s Service) readFilters(r *route.Request) (links.Query, error) {
	query := links.Query{Text: strings.TrimSpace(r.Query("searchTerm")), Domain: s.domainFilter(r), Host: r.Host()}
	if name := r.Query("apiKeyName"); name != "" {
		query.Owner = auth.KeyPrincipal(name)
	}
	if querySwitch(r, "excludePastValidUntil") {
		query.UnexpiredAt = s.Clicks.Now()
	}
	var badStart, badEnd, badTags, badExcluded error
	query.CreatedFrom, badStart = parseTime("startDate", r.Query("startDate"))
	query.CreatedTo, badEnd = parseTime("endDate", r.Query("endDate"))
	if !query.CreatedTo.IsZero() && query.CreatedTo.Nanosecond() == 0 { // clients see whole seconds, and mean all of the last
		query.CreatedTo = query.CreatedTo.Add(time.Second - time.Microsecond)
	}
	query.AnyTags, query.Tags, badTags = readTags(r, "tags")
	query.WithoutTags, query.WithoutAllTags, badExcluded = readTags(r, "excludeTags")
	return query, cmp.Or(badStart, badEnd, badTags, badExcluded)
}

// readTags returns a parameter's tags as one of two lists, by its mode.
func readTags(r *route.Request, name string) (anyOf, allOf []string, _ error) {
	tags, err := input.Tags(queryList(r, name))
	switch mode := strings.ToLower(r.Query(name + "Mode")); {
	case err != nil:
		return nil, nil, refusal.InField(name, err)
	case mode == "all":
		return nil, tags, nil
	case mode != "" && mode != "any":
		return nil, nil, invalid(name+"Mode", "%sMode is %s; use any or all", name, refusal.Quoted(mode))
	}
	return tags, nil, nil
}

// usedUp returns the sorted IDs of those of a query's links that have no visit left.
func (s Service) usedUp(r *route.Request, query links.Query) (ids []uint64, _ error) {
	query.Limited = true
	limited, all, err := s.Reports.Gather(r.Context(), r.Caller, query)
	if err != nil {
		return nil, err
	} else if !all {
		return nil, invalid("excludeMaxVisitsReached", "too many of these links have a limit to read each one's visits; add a filter, or leave excludeMaxVisitsReached out")
	}
	left, err := s.Links.VisitsLeft(limited...)
	for i, l := range limited {
		if left[i] != nil && *left[i] == 0 {
			ids = append(ids, l.ID)
		}
	}
	slices.Sort(ids)
	return ids, err
}
