package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
	"github.com/slugring/slugring/node/internal/transfer/visitlog"
)

const shlinkLinksPerPage, shlinkVisitsPerPage = 500, 5000

type shlink struct {
	*api
	visits   *atomic.Uint64
	pageSize int // as the service has cut it
}

type shlinkPagination struct{ TotalItems count }

type shlinkFallbacks struct{ BaseURLRedirect, Regular404Redirect, InvalidShortURLRedirect string }

func (s *shlink) begin(ctx context.Context, _ func(string)) (domains []client.NewDomain, _ error) {
	var answer struct {
		Domains struct {
			Data []struct {
				Domain    string
				IsDefault bool
				Redirects shlinkFallbacks
			}
			DefaultRedirects shlinkFallbacks
		}
	}
	// With no list of domains, each is still registered at its first link. A wrong address fails at the list of links.
	if err := s.get(ctx, "/rest/v3/domains", nil, &answer); err != nil && !hasStatus(err, http.StatusNotFound) {
		return nil, err
	}
	for _, given := range answer.Domains.Data {
		own, usual := given.Redirects, answer.Domains.DefaultRedirects
		spell := strings.NewReplacer("{DOMAIN}", given.Domain, "/{ORIGINAL_PATH}", "/{path}", "{ORIGINAL_PATH}", "/{path}").Replace
		invalid := spell(cmp.Or(own.InvalidShortURLRedirect, usual.InvalidShortURLRedirect))
		domain := client.NewDomain{
			Host: given.Domain, RootURL: spell(cmp.Or(own.BaseURLRedirect, usual.BaseURLRedirect)),
			NotFoundURL: cmp.Or(invalid, spell(cmp.Or(own.Regular404Redirect, usual.Regular404Redirect))), ExpiredURL: invalid,
		}
		if given.IsDefault {
			domain.Host = client.DefaultDomain
		}
		domains = append(domains, domain)
	}
	return domains, nil
}

// orders begins with the one in which new links move no other.
func (*shlink) orders() []string {
	return []string{"dateCreated-ASC", "shortCode-ASC", "shortCode-DESC"}
}

func (s *shlink) list(ctx context.Context, order string, skip int) (page, error) {
	number := 1
	if skip > 0 {
		number += (skip + s.pageSize - 1) / s.pageSize
	}
	var answer struct {
		ShortURLs *struct {
			Data       []json.RawMessage
			Pagination shlinkPagination
		}
	}
	query := url.Values{"orderBy": {order}, "page": {strconv.Itoa(number)}, "itemsPerPage": {strconv.Itoa(shlinkLinksPerPage)}}
	if err := s.get(ctx, "/rest/v3/short-urls", query, &answer); err != nil {
		return page{}, err
	}
	if answer.ShortURLs == nil {
		return page{}, errors.New("the answer holds no list of Shlink's links; check the address, and --from")
	}
	if skip == 0 {
		s.pageSize = len(answer.ShortURLs.Data)
	}
	next := page{total: int(answer.ShortURLs.Pagination.TotalItems)}
	for _, text := range answer.ShortURLs.Data {
		l, err := s.link(text)
		if err != nil {
			return page{}, err
		}
		next.links = append(next.links, l)
	}
	return next, nil
}

func (s *shlink) link(text json.RawMessage) (l listed, err error) {
	var given struct {
		ShortCode, Domain string
		VisitsCount       count // before 3.5
		VisitsSummary     struct{ Total, NonBots count }
		HasRedirectRules  *bool           // from 4.3
		DeviceLongURLs    json.RawMessage // in place of rules, before 4.0
	}
	if l.members, err = decodeLink(text, &given); err != nil {
		return l, err
	}
	l.host, l.slug, l.clicks = given.Domain, given.ShortCode, uint64(given.VisitsSummary.NonBots)
	if given.VisitsSummary.Total == 0 {
		l.clicks, given.VisitsSummary.Total = uint64(given.VisitsCount), given.VisitsCount
	}
	path, query := "/rest/v3/short-urls/"+url.PathEscape(given.ShortCode), url.Values{}
	if given.Domain != "" {
		query.Set("domain", given.Domain)
	}
	if known := given.HasRedirectRules != nil; known && *given.HasRedirectRules || !known && given.DeviceLongURLs == nil {
		l.complete = func(ctx context.Context) error { return s.addRules(ctx, l.members, path, query) }
	} else if known {
		l.members["redirectRules"] = json.RawMessage("[]") // so that an update removes those that it had
	}
	if given.VisitsSummary.Total > 0 {
		l.allDated = true
		l.past = &linkfile.Past{Visits: uint64(given.VisitsSummary.Total), Read: func(ctx context.Context) (*visitlog.Log, error) {
			return s.readVisits(ctx, path, query)
		}}
	}
	return l, nil
}

func (s *shlink) addRules(ctx context.Context, members object, path string, query url.Values) error {
	var answer struct{ RedirectRules json.RawMessage }
	err := s.get(ctx, path+"/redirect-rules", query, &answer)
	switch {
	case hasStatus(err, http.StatusNotFound): // a version with no rules; if the link is said to have some, it gets a note
		return nil
	case err != nil:
		return fmt.Errorf("cannot read a link's rules: %w", err)
	case answer.RedirectRules != nil:
		members["redirectRules"] = answer.RedirectRules
		delete(members, "hasRedirectRules")
	}
	return nil
}

type shlinkVisit struct {
	Date, Referer, UserAgent, VisitedURL string
	PotentialBot                         bool
	VisitLocation                        struct{ CountryCode string }
}

// readVisits takes each visit once. Pages are newest first, so new visits push
// old ones onto the next page. A visit's place counted from the oldest stays the same.
func (s *shlink) readVisits(ctx context.Context, path string, linkQuery url.Values) (*visitlog.Log, error) {
	log := &visitlog.Log{}
	unread := 0 // how many of the oldest
	for number, skip := 1, 0; number == 1 || unread > 0; number++ {
		var answer struct {
			Visits struct {
				Data       []shlinkVisit
				Pagination shlinkPagination
			}
		}
		query := url.Values{"page": {strconv.Itoa(number)}, "itemsPerPage": {strconv.Itoa(shlinkVisitsPerPage)}, "domain": linkQuery["domain"]}
		if err := s.get(ctx, path+"/visits", query, &answer); err != nil {
			return nil, err
		}
		rows := answer.Visits.Data
		total := max(int(answer.Visits.Pagination.TotalItems), skip+len(rows))
		if len(rows) == 0 {
			break
		} else if number == 1 {
			unread = total
		}
		for _, visit := range rows {
			if place := total - skip; place <= unread {
				visit.addTo(log)
				unread = place - 1
				s.visits.Add(1)
			}
			skip++
		}
	}
	return log, nil
}

func (v shlinkVisit) addTo(log *visitlog.Log) {
	at, err := input.Time(v.Date)
	if err != nil {
		return // it stays in the link's total
	}
	traits := client.VisitTraits{Bot: v.PotentialBot}
	if !v.PotentialBot {
		_, query, _ := strings.Cut(v.VisitedURL, "?")
		traits = visitor.Logged{UserAgent: v.UserAgent, Referrer: v.Referer, Country: v.VisitLocation.CountryCode, Query: query}.Reduce()
	}
	log.Add(at, traits, 1)
}
