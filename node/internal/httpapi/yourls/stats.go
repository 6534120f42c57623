package yourls

import (
	"cmp"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/stats/report"
)

const (
	defaultPerPage = 50
	noSimpleForm   = "Need either XML or JSON format for stats"
)

var orders = map[string]link.Order{
	"timestamp": {By: link.ByCreation}, "keyword": {By: link.BySlug}, "url": {By: link.ByDestination}, "title": {By: link.ByTitle},
}

// selection returns the query of the call's links.
func (c call) selection() links.Query {
	query := links.Query{Host: c.Host(), Limit: 1}
	if !c.Domains.IsEmpty() { // a list with no filter is quicker
		query.Domain = &c.domain
	}
	return query
}

// row leaves ip empty: slugring does not keep the address that made a link.
func row(name field, l report.Counted) object {
	return object{name, {"url", text(l.Destination)}, {"title", text(l.Title)}, {"timestamp", created(l.Link)}, {"ip", text("")}, {"clicks", number(l.Clicks)}}
}

func (c call) statsRow(l report.Counted) object {
	return row(field{"shorturl", text(c.shortURL(l.Link))}, l)
}

func (c call) linkStats() (answer, error) {
	if !c.has("shorturl") && c.has("filter") { // as npm's yourls asks for stats
		return c.stats()
	}
	if err := c.Reserve(route.Queries); err != nil {
		return answer{}, err
	}
	l, err := c.Links.Readable(c.Context(), c.Caller, c.name(c.get("shorturl")))
	if err != nil {
		return answer{}, err
	}
	counted, err := c.Reports.Totals(c.Context(), []link.Link{l})
	if err != nil {
		return answer{}, err
	}
	return success(noSimpleForm, object{{"link", c.statsRow(counted[0])}}), nil
}

func (c call) totalStats() (answer, error) {
	if err := c.Reserve(route.Reports); err != nil {
		return answer{}, err
	}
	totals, err := c.totals()
	return success(noSimpleForm, object{{"db-stats", totals}}), err
}

func (c call) totals() (object, error) {
	summary, err := c.Reports.SumAll(c.Context(), c.Caller, c.selection(), report.Question{})
	if err != nil {
		return nil, err
	}
	count := summary.Links
	if !summary.AsOf.IsZero() { // a survey's count is old
		_, count, err = c.Links.Numbered(c.Context(), c.Caller, c.selection(), link.Order{}, 0)
	}
	return object{{"total_links", number(count)}, {"total_clicks", number(summary.AllClicks)}}, err
}

func (c call) stats() (answer, error) {
	query := c.selection()
	filter, badFilter := c.choice("filter", "top", "bottom", "last", "rand", "random")
	skip, badStart := c.count("start", 0, math.MaxInt32)
	limit, badLimit := c.count("limit", 0, links.MaxPageLinks)
	err := cmp.Or(badFilter, badStart, badLimit)
	if err == nil {
		err = c.Reserve(route.Reports)
	}
	if err != nil {
		return answer{}, err
	}
	var page []report.Counted
	switch query.Limit = limit; {
	case limit == 0:
	case filter == "top", filter == "bottom":
		page, _, err = c.sorted(query, "clicks", filter == "bottom", skip)
	case filter == "last":
		page, _, err = c.sorted(query, "timestamp", false, skip)
	default:
		page, err = c.random(query)
	}
	if err != nil {
		return answer{}, err
	}
	var body, rows object
	for i := range page {
		rows = append(rows, field{"link_" + strconv.Itoa(i+1), c.statsRow(page[i])})
	}
	if len(rows) > 0 {
		body = object{{"links", rows}}
	}
	totals, err := c.totals()
	return success(noSimpleForm, append(body, field{"stats", totals})), err
}

func (c call) list() (answer, error) {
	by, badSort := c.choice("sortby", "timestamp", "keyword", "url", "title", "clicks")
	direction, badOrder := c.choice("sortorder", "asc", "desc")
	skip, badOffset := c.count("offset", 0, math.MaxInt32)
	limit, badLimit := c.count("perpage", defaultPerPage, links.MaxPageLinks)
	if err := cmp.Or(badSort, badOrder, badOffset, badLimit); err != nil {
		return answer{}, err
	}
	pool := route.Queries
	if by == "clicks" {
		pool = route.Reports
	} else if c.get("query") != "" {
		pool = route.Searches
	}
	if err := c.Reserve(pool); err != nil {
		return answer{}, err
	}
	query := c.selection()
	query.Text, query.Limit = c.get("query"), cmp.Or(limit, defaultPerPage)
	page, total, err := c.sorted(query, by, direction == "asc", skip)
	if err != nil {
		return answer{}, err
	}
	rows, wanted := make(array, len(page)), c.array("fields")
	unwanted := func(f field) bool {
		return len(wanted) > 0 && !slices.Contains(wanted, "*") && !slices.Contains(wanted, f.name)
	}
	for i := range page {
		rows[i] = slices.DeleteFunc(row(field{"keyword", text(page[i].Shown().Slug)}, page[i]), unwanted)
	}
	return pluginAnswer(http.StatusOK, "success", field{"result", rows}, field{"total", number(total)}, field{"offset", number(skip)}, field{"perpage", number(query.Limit)}), nil
}

// sorted returns a page in the order of one of list's columns, and the total.
func (c call) sorted(query links.Query, column string, ascending bool, skip int) (_ []report.Counted, total int, err error) {
	var page []link.Link
	if order, stored := orders[column]; stored {
		order.Ascending = ascending
		page, total, err = c.Links.Numbered(c.Context(), c.Caller, query, order, skip)
	} else {
		page, total, err = c.Reports.NumberedByClicks(c.Context(), c.Caller, query, report.ClickOrder{Ascending: ascending}, skip, query.Limit)
	}
	if err != nil {
		return nil, 0, err
	}
	counted, err := c.Reports.Totals(c.Context(), page)
	return counted, total, err
}

// random chooses among the newest links, if there are too many to read.
func (c call) random(query links.Query) ([]report.Counted, error) {
	found, _, err := c.Reports.Gather(c.Context(), c.Caller, query)
	if err != nil {
		return nil, err
	}
	rand.Shuffle(len(found), func(i, j int) { found[i], found[j] = found[j], found[i] })
	return c.Reports.Totals(c.Context(), found[:min(query.Limit, len(found))])
}
