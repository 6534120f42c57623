package v1

import (
	"cmp"
	_ "embed"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

//go:embed openapi/bulk.yaml
var bulkOpenAPI string

// maxBulkBytes has room for links.MaxBulkLinks long slugs.
const maxBulkBytes = 2 << 20

func (h linkRoutes) addBulk(table *route.Table) {
	many := func(path string, handle func(*route.Request) error) route.Route {
		return route.Route{
			Method: http.MethodPost, Path: path, Access: route.Token, Handle: takingOnly(handle),
			Pool: route.Bulk, MaxBody: maxBulkBytes, Timeout: 2 * time.Minute,
		}
	}
	table.Add(bulkOpenAPI,
		many("/api/v1/bulk", h.bulk), many("/api/v1/claim", h.claim), many("/api/v1/tags/rename", h.renameTag),
		route.Route{Method: http.MethodGet, Path: "/api/v1/tags", Access: route.Token, Pool: route.Queries, Handle: h.tags},
	)
}

func (h linkRoutes) bulk(r *route.Request) error {
	var body client.Bulk
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	change, err := h.bulkChange(r, body)
	switch {
	case err != nil:
		return err
	case (body.Slugs == nil) == (body.Filter == nil):
		return refusal.BadInput("select the links with either slugs or filter")
	case body.Filter == nil && (body.Cursor != "" || body.Limit != 0):
		return refusal.BadInput("cursor and limit go with a filter; a call by slugs has finished when it answers")
	case body.Filter != nil && body.Domain != "":
		return refusal.BadInput("domain goes with slugs; put it in the filter")
	case body.Filter != nil:
		query, err := queryOf(*body.Filter)
		if err != nil {
			return err
		}
		return h.changeMatching(r, query, change, body.BulkStep)
	}
	names := make([]link.Name, len(body.Slugs))
	for i, slug := range body.Slugs {
		names[i] = link.Name{Domain: body.Domain, Slug: slug}
	}
	outcomes, err := h.links.ChangeNamed(r.Context(), r.Caller, names, change)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, bulkResult(outcomes, body.DryRun))
}

func (h linkRoutes) bulkChange(r *route.Request, body client.Bulk) (change links.Bulk, err error) {
	change = links.Bulk{
		Delete: body.Delete, Restore: body.Restore, AddTags: body.AddTags, RemoveTags: body.RemoveTags, Host: r.Host(), DryRun: body.DryRun,
		ExpireNow: strings.EqualFold(strings.TrimSpace(string(body.Set.ExpiresAt.Value)), "now"),
	}
	if change.ExpireNow {
		body.Set.ExpiresAt = client.Optional[client.TimeText]{}
	}
	if !body.Set.IsEmpty() {
		change.Set, err = changeOf(r.Context(), h.links.HashPassword, body.Set)
	}
	return change, err
}

// queryOf refuses a filter that would match every link by oversight, as when a script's variable is empty.
func queryOf(filter client.BulkFilter) (query links.Query, err error) {
	query = links.Query{Text: strings.TrimSpace(filter.Text), Team: strings.TrimSpace(filter.Team), Owner: auth.Principal(filter.Owner)}
	if query.Tags, err = input.Tags(append(slices.Clip(filter.Tags), filter.Tag)); err != nil {
		return query, err
	}
	if strings.TrimSpace(filter.Domain) != "" {
		query.Domain = &filter.Domain
	}
	if !filter.All && len(query.Tags) == 0 && !link.HasWords(query.Text) && query.Team+filter.Owner == "" && query.Domain == nil {
		return query, refusal.BadInput(`the filter is empty; to change every link that you may, send {"all": true} as the filter`)
	}
	return query, nil
}

func (h linkRoutes) changeMatching(r *route.Request, query links.Query, change links.Bulk, step client.BulkStep) error {
	if step.Cursor == "" { // an earlier call may have moved the last link of a deleted team
		if err := h.links.CheckTeamFilter(r.Context(), r.Caller, query.Team); err != nil {
			return err
		}
	}
	query.Host, query.Cursor, query.Limit = r.Host(), step.Cursor, cmp.Or(step.Limit, links.MaxBulkLinks)
	outcomes, next, err := h.links.ChangeMatching(r.Context(), r.Caller, query, change)
	if err != nil {
		return err
	}
	result := bulkResult(outcomes, step.DryRun)
	result.NextCursor = nextCursor(next)
	return r.JSON(http.StatusOK, result)
}

func (h linkRoutes) renameTag(r *route.Request) error {
	var body client.TagRename
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	from, err := oneTag("from", body.From)
	if err != nil {
		return err
	}
	to, err := oneTag("to", body.To)
	if err != nil {
		return err
	}
	change := links.Bulk{RenameTag: from, RenameTo: to, Host: r.Host(), DryRun: body.DryRun}
	return h.changeMatching(r, links.Query{Tags: []string{from}, Team: body.Team}, change, body.BulkStep)
}

func oneTag(field, given string) (string, error) {
	tags, err := input.Tags([]string{given})
	if err == nil && len(tags) != 1 {
		err = refusal.BadInput("%s must be one tag, with no comma or bar", field)
	}
	if err != nil {
		return "", refusal.InField(field, err)
	}
	return tags[0], nil
}

func (h linkRoutes) claim(r *route.Request) error {
	var body client.Claims
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	claims := make([]links.Claim, len(body.Links))
	for i, claim := range body.Links {
		claims[i] = links.Claim{Name: link.Name{Domain: claim.Domain, Slug: claim.Slug}, ManageToken: strings.TrimSpace(claim.ManageToken)}
	}
	outcomes, err := h.links.ClaimAll(r.Context(), r.Caller, claims, body.Team)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, bulkResult(outcomes, false))
}

func bulkResult(outcomes []links.Outcome, dryRun bool) client.BulkResult {
	result := client.BulkResult{DryRun: dryRun, Matched: len(outcomes), Failures: []client.BulkFailure{}}
	for _, outcome := range outcomes {
		switch err := outcome.Err; {
		case outcome.Changed:
			result.Changed++
		case err == nil:
			result.Unchanged++
		default:
			if dryRun {
				err = store.BeforeWrite(err)
			}
			if result.Failed++; result.Failed <= client.MaxBulkFailures {
				why := problem.From(err)
				result.Failures = append(result.Failures, client.BulkFailure{
					Slug: outcome.Slug, Domain: outcome.Domain, Status: why.Status, Detail: why.Detail, Field: why.Field, Code: why.Code, Values: why.Values,
				})
			}
		}
	}
	return result
}
