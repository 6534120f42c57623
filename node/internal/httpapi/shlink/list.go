package shlink

import (
	"net/http"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/links"
)

const defaultPageLinks, maxPageLinks = 10, 10_000

func (s Service) list(r *route.Request) error {
	asked, err := readPaging(r, defaultPageLinks, maxPageLinks)
	if err != nil {
		return err
	}
	if err := r.Reserve(route.Reports); err != nil {
		return err
	}
	all, _, err := s.Reports.Gather(r.Context(), r.Caller, links.Query{Text: r.Query("searchTerm"), Domain: s.domainFilter(r)})
	if err != nil {
		return err
	}
	found := cutPage(asked, all).Data
	counts, err := s.Reports.Counts(r.Context(), found)
	if err != nil {
		return err
	}
	views := make([]shortURL, len(found))
	for i, l := range found {
		views[i] = viewLink(r.BaseURL(), l, counts[i])
	}
	return r.JSON(http.StatusOK, map[string]page[shortURL]{"shortUrls": newPage(asked, views, len(all))})
}
