package shlink

import (
	"net/http"
	"slices"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/report"
)

type shortURL struct {
	ShortCode     string        `json:"shortCode"`
	ShortURL      string        `json:"shortUrl"`
	LongURL       string        `json:"longUrl"`
	DateCreated   *string       `json:"dateCreated"`
	VisitsSummary visitsSummary `json:"visitsSummary"`
	Tags          []string      `json:"tags"`
	Meta          struct {
		ValidSince *string `json:"validSince"`
		ValidUntil *string `json:"validUntil"`
		MaxVisits  *uint64 `json:"maxVisits"`
	} `json:"meta"`
	Domain           *string `json:"domain"`
	Title            *string `json:"title"`
	Crawlable        bool    `json:"crawlable"`
	ForwardQuery     bool    `json:"forwardQuery"`
	HasRedirectRules bool    `json:"hasRedirectRules"`
}

type visitsSummary struct {
	Total   uint64 `json:"total"`
	NonBots uint64 `json:"nonBots"`
	Bots    uint64 `json:"bots"`
}

func summaryOf(count report.Count) visitsSummary {
	return visitsSummary{count.Clicks + count.Bots, count.Clicks, count.Bots}
}

func viewLink(baseURL string, l link.Link, count report.Count) shortURL {
	view := shortURL{
		ShortCode: l.Shown().Slug, ShortURL: l.Shown().ShortURL(baseURL), LongURL: l.Destination, DateCreated: date(l.CreatedAt),
		VisitsSummary: summaryOf(count), Tags: append([]string{}, l.Tags...), Domain: orNull(l.Domain), Title: orNull(l.Title),
		Crawlable:    true, // our robots.txt lets crawlers follow every link
		ForwardQuery: l.ForwardQuery, HasRedirectRules: len(l.Rules) > 0,
	}
	slices.Sort(view.Tags)
	view.Meta.ValidSince, view.Meta.ValidUntil, view.Meta.MaxVisits = date(l.StartsAt), date(l.ExpiresAt), orNull(l.MaxVisits)
	return view
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func date(moment time.Time) *string {
	if moment.IsZero() {
		return nil
	}
	return new(moment.UTC().Format("2006-01-02T15:04:05-07:00"))
}

// sendLink shows a link with no visits where those cannot be read after a write, which must not seem to have failed.
func (s Service) sendLink(r *route.Request, l link.Link) error {
	counts, err := s.Reports.Counts(r.Context(), []link.Link{l})
	if err != nil && (r.HTTP.IsGet() || r.HTTP.IsHead()) {
		return err
	}
	return r.JSON(http.StatusOK, viewLink(r.BaseURL(), l, counts[0]))
}

func (s Service) linkName(r *route.Request) link.Name {
	return link.Name{Domain: s.ourDomain(r, r.Query("domain")), Slug: r.Param("path")}
}

func (s Service) readable(r *route.Request) (link.Link, error) {
	return inKnownDomain(s.Links.Readable(r.Context(), r.Caller, s.linkName(r)))
}

func (s Service) owned(r *route.Request) (link.Link, error) {
	return inKnownDomain(s.Links.Owned(r.Context(), r.Caller, s.linkName(r)))
}

func inKnownDomain(l link.Link, err error) (link.Link, error) {
	if why := refusal.Of(err); why != nil && why.Code == code.DomainUnknown {
		why.Code = code.LinkNotFound
		return l, why
	}
	return l, err
}

func (s Service) get(r *route.Request) error {
	l, err := s.readable(r)
	if err != nil {
		return err
	}
	return s.sendLink(r, l)
}

// readChange returns what the fields that a create and an edit share do to a link. Those that are absent change nothing.
func (s Service) readChange(b *body) func(*link.Options) {
	destination, tags, title := b.text("longUrl"), b.texts("tags"), []rune(b.text("title"))
	startsAt, expiresAt, maxVisits := b.time("validSince"), b.time("validUntil"), b.number("maxVisits", 1)
	forwardQuery := b.flag("forwardQuery", true)
	b.flag("crawlable", false)
	return func(o *link.Options) {
		if destination != "" {
			o.Destination = destination
		}
		if b.has("tags") {
			o.Tags = tags
		}
		if b.has("title") {
			o.Title = string(title[:min(len(title), input.MaxTitleLength)])
		}
		// A form sends back the times that it was shown, which are in whole seconds.
		if b.has("validSince") && !startsAt.Equal(o.StartsAt.Truncate(time.Second)) {
			o.StartsAt = startsAt
		}
		if b.has("validUntil") && !expiresAt.Equal(o.ExpiresAt.Truncate(time.Second)) {
			o.ExpiresAt = expiresAt
		}
		if b.has("maxVisits") {
			o.MaxVisits = maxVisits
		}
		if b.text("forwardQuery") != "" && forwardQuery != o.ForwardQuery {
			s.setForwardQuery(o, forwardQuery)
		}
	}
}

// setForwardQuery lets the visitor's parameter win, as Shlink does. Below level 2 it can only be appended.
func (s Service) setForwardQuery(o *link.Options, on bool) {
	o.ForwardQuery, o.ReplaceQuery = on, on && s.Level() >= 2
}

func (s Service) edit(r *route.Request) error {
	owned, err := s.owned(r)
	if err != nil {
		return err
	}
	b, err := readBody(r)
	if err != nil {
		return err
	}
	change := s.readChange(b)
	if b.err != nil {
		return b.err
	}
	edited, err := s.Links.Edit(r.Context(), r.Caller, owned, change, r.Host(), links.AnyVersion)
	if refusal.HasCode(err, code.ExpiryPast) {
		edited, err = s.editAndExpire(r, owned, change)
	}
	if err != nil {
		return err
	}
	return s.sendLink(r, edited)
}

// editAndExpire is for a validUntil that has passed, which is how Shlink's users switch a link off.
func (s Service) editAndExpire(r *route.Request, owned link.Link, change func(*link.Options)) (link.Link, error) {
	outcomes, err := s.Links.ChangeNamed(r.Context(), r.Caller, []link.Name{owned.Name}, links.Bulk{
		ExpireNow: true, Host: r.Host(), Set: func(o *link.Options) {
			expiresAt := o.ExpiresAt
			change(o)
			o.ExpiresAt = expiresAt
		},
	})
	if err != nil {
		return owned, err
	} else if outcomes[0].Err != nil {
		return owned, outcomes[0].Err
	}
	return s.Links.Get(r.Context(), owned.Name)
}

func (s Service) delete(r *route.Request) error {
	owned, err := s.owned(r)
	if err != nil {
		return err
	}
	if err := s.Links.RefuseAlias(s.linkName(r), owned); err != nil {
		return err
	}
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return s.Links.Delete(r.Context(), r.Caller, owned, links.AnyVersion)
}
