package shlink

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/report"
)

type tagStats struct {
	Tag            string        `json:"tag"`
	ShortURLsCount int           `json:"shortUrlsCount"`
	VisitsSummary  visitsSummary `json:"visitsSummary"`
}

// searched returns whether a tag has the request's searchTerm in it.
func searched(r *route.Request) func(tag string) bool {
	term := link.TagKey(strings.TrimSpace(r.Query("searchTerm")))
	return func(tag string) bool { return term == "" || strings.Contains(link.TagKey(tag), term) }
}

func (s Service) tags(r *route.Request) error {
	asked, err := readPaging(r, everything, report.MaxTags)
	if err != nil {
		return err
	}
	_, descending, err := readOrder(r, "tag")
	if err != nil {
		return err
	}
	var tags []string
	wanted, query := searched(r), links.TagQuery{NoCounts: true, Limit: links.MaxPageTags}
	for read, more := 0, true; more; more = query.Cursor != "" {
		found, err := s.Links.Tags(r.Context(), r.Caller, query)
		if err != nil {
			return err
		}
		if read += len(found.Tags); read > report.MaxTags {
			return report.ErrTooManyTags
		}
		for _, tag := range found.Tags {
			if wanted(tag.Tag) {
				tags = append(tags, tag.Tag)
			}
		}
		query.Cursor = found.Next
	}
	if descending {
		slices.Reverse(tags)
	}
	return r.JSON(http.StatusOK, map[string]page[string]{"tags": cutPage(asked, tags)})
}

func (s Service) tagStats(r *route.Request) error {
	asked, err := readPaging(r, everything, report.MaxTags)
	if err != nil {
		return err
	}
	field, descending, err := readOrder(r, "tag", "shortUrlsCount", "visits", "nonBotVisits")
	if err != nil {
		return err
	}
	totals, err := s.Reports.ByTag(r.Context(), r.Caller, links.Query{})
	if err != nil {
		return err
	}
	var tags []tagStats
	wanted := searched(r)
	for _, total := range totals {
		if wanted(total.Tag) {
			tags = append(tags, tagStats{total.Tag, total.Links, summaryOf(total.Count)})
		}
	}
	slices.SortStableFunc(tags, func(a, b tagStats) int {
		if descending {
			a, b = b, a
		}
		switch field {
		case "shortUrlsCount":
			return cmp.Compare(a.ShortURLsCount, b.ShortURLsCount)
		case "visits":
			return cmp.Compare(a.VisitsSummary.Total, b.VisitsSummary.Total)
		case "nonBotVisits":
			return cmp.Compare(a.VisitsSummary.NonBots, b.VisitsSummary.NonBots)
		}
		return cmp.Compare(a.Tag, b.Tag)
	})
	return r.JSON(http.StatusOK, map[string]page[tagStats]{"tags": cutPage(asked, tags)})
}

// oneTag returns a tag as it is stored.
func oneTag(field, given string) (string, error) {
	tags, err := input.Tags([]string{given})
	if err != nil {
		return "", refusal.InField(field, err)
	} else if len(tags) != 1 {
		return "", invalid(field, "%s must be one tag, with no comma or bar", field)
	}
	return tags[0], nil
}

// hasTag reports whether the caller may read a link with a tag. A tag exists only on links.
func (s Service) hasTag(r *route.Request, tag string) (bool, error) {
	found, err := s.Links.List(r.Context(), r.Caller, links.Query{Tags: []string{tag}, Limit: 1})
	return len(found.Links) > 0, err
}

func (s Service) requireTag(r *route.Request, tag string) error {
	if exists, err := s.hasTag(r, tag); err != nil || exists {
		return err
	}
	missing := newFailure(http.StatusNotFound, "tag-not-found", "none of your links has the tag %s", refusal.Quoted(tag))
	missing.Tag = tag
	return missing
}

func (s Service) renameTag(r *route.Request) error {
	b, err := readBody(r)
	if err != nil {
		return err
	}
	from, badFrom := oneTag("oldName", b.text("oldName"))
	to, badTo := oneTag("newName", b.text("newName"))
	if err := cmp.Or(b.err, badFrom, badTo); err != nil {
		return err
	}
	if err := s.requireTag(r, from); err != nil {
		return err
	}
	if taken, err := s.hasTag(r, to); err != nil {
		return err
	} else if taken && link.TagKey(from) != link.TagKey(to) {
		conflict := newFailure(http.StatusConflict, "tag-conflict", "the tag %s exists already; slugring tags rename merges two tags", refusal.Quoted(to))
		conflict.OldName, conflict.NewName = from, to
		return conflict
	}
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return s.changeTagged(r, from, links.Bulk{RenameTag: from, RenameTo: to})
}

func (s Service) deleteTags(r *route.Request) error {
	var tags []string
	for _, given := range queryList(r, "tags") {
		stored, err := input.Tags([]string{given})
		if err != nil {
			return refusal.InField("tags", err)
		}
		tags = append(tags, stored...)
	}
	for _, tag := range tags {
		if err := s.changeTagged(r, tag, links.Bulk{RemoveTags: []string{tag}}); err != nil {
			return err
		}
	}
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return nil
}

// changeTagged changes every link with a tag that the caller may read, and stops after the first batch with a failure.
func (s Service) changeTagged(r *route.Request, tag string, change links.Bulk) error {
	change.Host = r.Host()
	query := links.Query{Tags: []string{tag}, Limit: links.MaxBulkLinks}
	for more := true; more; more = query.Cursor != "" {
		outcomes, next, err := s.Links.ChangeMatching(r.Context(), r.Caller, query, change)
		for _, outcome := range outcomes {
			if !refusal.Is(outcome.Err, refusal.Gone) { // a link that was deleted meanwhile has no tag to change
				err = cmp.Or(err, outcome.Err)
			}
		}
		if refusal.Is(err, refusal.Forbidden) {
			return newFailure(http.StatusForbidden, "forbidden-tag-operation", "%v", refusal.Of(err))
		} else if err != nil {
			return err
		}
		query.Cursor = next
	}
	return nil
}
