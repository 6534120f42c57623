package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

// StatsQuery selects visits. A field that is empty has the API's default.
type StatsQuery struct {
	From, To, TimeZone, Interval string
	// Filter keeps to the clicks that have a value for each StatsList.Name in it.
	Filter map[string]string
}

// Values returns the query as the API's parameters.
func (q StatsQuery) Values() url.Values {
	values := url.Values{"from": {q.From}, "to": {q.To}, "tz": {q.TimeZone}, "interval": {q.Interval}}
	for list, value := range q.Filter {
		values.Set(list, value)
	}
	return values
}

// Stats reads a link's statistics.
func (c *Client) Stats(ctx context.Context, slug string, query StatsQuery) (stats Stats, err error) {
	err = c.Call(ctx, http.MethodGet, LinkPath(slug)+"/stats?"+query.Values().Encode(), nil, &stats)
	return stats, err
}

// OverviewQuery selects links and their visits. The zero value is all that the caller may read.
type OverviewQuery struct {
	StatsQuery
	Team, Domain string
	Tags         []string
	Limit        int // of the most clicked links
}

// Values returns the query as the API's parameters.
func (q OverviewQuery) Values() url.Values {
	values := q.StatsQuery.Values()
	values["team"], values["domain"], values["tag"] = []string{q.Team}, []string{q.Domain}, q.Tags
	setLimit(values, q.Limit)
	return values
}

// setLimit leaves a limit of 0 to the node's default.
func setLimit(values url.Values, limit int) {
	if limit != 0 {
		values.Set("limit", strconv.Itoa(limit))
	}
}

// Overview reads the statistics of many links together.
func (c *Client) Overview(ctx context.Context, query OverviewQuery) (overview Overview, err error) {
	err = c.Call(ctx, http.MethodGet, "/api/v1/stats?"+query.Values().Encode(), nil, &overview)
	return overview, err
}

// VisitQuery asks for a page of visits. A field that is empty has the API's default.
type VisitQuery struct {
	StatsQuery
	NoBots bool
	Cursor string
	Limit  int
}

// Visits reads a page of a link's visits.
func (c *Client) Visits(ctx context.Context, slug string, query VisitQuery) (page VisitPage, err error) {
	values := query.Values()
	values["bots"], values["cursor"] = []string{strconv.FormatBool(!query.NoBots)}, []string{query.Cursor}
	setLimit(values, query.Limit)
	err = c.Call(ctx, http.MethodGet, LinkPath(slug)+"/visits?"+values.Encode(), nil, &page)
	return page, err
}

// UnknownSlugs reads the visits that found no link. Of the query, only the range counts.
func (c *Client) UnknownSlugs(ctx context.Context, query StatsQuery) (unknown UnknownSlugs, err error) {
	err = c.Call(ctx, http.MethodGet, "/api/v1/unknown-slugs?"+query.Values().Encode(), nil, &unknown)
	return unknown, err
}

// DeletedVisits says how many visits were deleted, those of bots too.
type DeletedVisits struct {
	Deleted uint64 `json:"deleted"`
}

// DeleteVisits deletes a link's visits so far, and its imported clicks.
func (c *Client) DeleteVisits(ctx context.Context, slug string) (result DeletedVisits, err error) {
	err = c.Call(ctx, http.MethodDelete, LinkPath(slug)+"/visits", nil, &result)
	return result, err
}

// DeleteUnknownSlugs deletes the visits so far that found no link.
func (c *Client) DeleteUnknownSlugs(ctx context.Context) (result DeletedVisits, err error) {
	err = c.Call(ctx, http.MethodDelete, "/api/v1/unknown-slugs", nil, &result)
	return result, err
}

// Top reads the most clicked links of a window, "hour" or "day".
func (c *Client) Top(ctx context.Context, window string, limit int) (top Top, err error) {
	return c.TopOfTeam(ctx, "", window, limit)
}

// TopOfTeam is Top for one team's links.
func (c *Client) TopOfTeam(ctx context.Context, team, window string, limit int) (top Top, err error) {
	return c.TopLinks(ctx, TopQuery{Team: team, Window: window, Limit: limit})
}

// TopQuery asks for the most clicked links.
type TopQuery struct {
	Team, Window string
	Limit        int
	AllowPartial bool // answer with what can be read while some partitions lack a majority
}

// TopLinks is Top with every option.
func (c *Client) TopLinks(ctx context.Context, query TopQuery) (top Top, err error) {
	values := url.Values{"team": {query.Team}, "window": {query.Window}, "partial": {strconv.FormatBool(query.AllowPartial)}}
	setLimit(values, query.Limit)
	err = c.Call(ctx, http.MethodGet, "/api/v1/top?"+values.Encode(), nil, &top)
	return top, err
}
