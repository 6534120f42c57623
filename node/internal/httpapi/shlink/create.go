package shlink

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/report"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/valyala/fasthttp"
)

const (
	minCodeLength, defaultCodeLength, maxCodeLength = 4, 5, 100
	// maxDraws bounds the random codes that one create finds taken.
	maxDraws = 16
	// findIfExists searches for the start of a destination, and reads the newest links that have it.
	searchedRunes, searchedPages = 200, 4
)

// creation is a link as a client asked for it.
type creation struct {
	links.Draft
	findIfExists bool
	// With either of these and no slug, the code is drawn here, and does not come from the cluster's sequence.
	prefix     string
	codeLength uint64
}

func (s Service) readCreation(r *route.Request, b *body) (creation, error) {
	c := creation{findIfExists: b.flag("findIfExists", false), prefix: slugText(b.text("pathPrefix")), codeLength: b.number("shortCodeLength", minCodeLength)}
	if c.codeLength > maxCodeLength {
		b.refuse("shortCodeLength", refusal.BadInput("shortCodeLength is over %d", maxCodeLength))
	}
	c.Domain, c.Host, c.PastExpiry = s.ourDomain(r, b.text("domain")), r.Host(), true
	if slug := strings.Trim(slugText(b.text("customSlug")), "/"); slug != "" {
		c.Slug = c.prefix + slug
	}
	s.setForwardQuery(&c.Options, true)
	s.readChange(b)(&c.Options)
	return c, b.err
}

func slugText(given string) string { return strings.TrimLeft(strings.ReplaceAll(given, " ", "-"), "/") }

func (s Service) create(r *route.Request) error {
	b, err := readBody(r)
	if err != nil {
		return err
	}
	c, err := s.readCreation(r, b)
	if err != nil {
		return err
	}
	if c.findIfExists {
		if existing, found, err := s.find(r, c); err != nil {
			return err
		} else if found {
			return s.sendLink(r, existing)
		}
	}
	created, err := s.save(r, c)
	if isTaken(err) {
		taken := newFailure(http.StatusBadRequest, "non-unique-slug", "%v", refusal.Of(err))
		taken.CustomSlug, taken.Domain = c.Slug, b.text("domain")
		return taken
	} else if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, viewLink(r.BaseURL(), created.Link, report.Count{}))
}

func isTaken(err error) bool {
	why := refusal.Of(err)
	return why != nil && why.Kind == refusal.Conflict && why.Field == "slug"
}

func (s Service) save(r *route.Request, c creation) (created links.Created, err error) {
	if c.Slug != "" || c.prefix == "" && c.codeLength == 0 {
		// Reuse makes racing requests agree on one link.
		c.Reuse = c.findIfExists && c.MaxVisits == 0
		return s.Links.Create(r.Context(), r.Caller, c.Draft)
	}
	c.KeepDeleted = true // people may still hold a deleted link
	for range maxDraws {
		c.Slug = c.prefix + randomCode(int(cmp.Or(c.codeLength, defaultCodeLength)))
		if created, err = s.Links.Create(r.Context(), r.Caller, c.Draft); !isTaken(err) {
			break
		}
	}
	switch why := refusal.Of(err); {
	case isTaken(err):
		return created, invalid("shortCodeLength", "every short code of this length that was drawn is taken; ask for longer ones")
	case why != nil && why.Field == "slug":
		return created, refusal.InField("pathPrefix", err)
	}
	return created, err
}

// randomCode has no vowels, so that it spells no word.
func randomCode(length int) string {
	const alphabet = "23456789bcdfghjkmnpqrstvwxyzBCDFGHJKLMNPQRSTVWXYZ"
	drawn := make([]byte, length)
	_, _ = rand.Read(drawn) // it never fails
	for i, b := range drawn {
		drawn[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(drawn)
}

// find returns a link that findIfExists accepts. Unlike our reuse, that may have been made in any way, and edited since.
func (s Service) find(r *route.Request, c creation) (_ link.Link, found bool, err error) {
	wanted, err := s.Links.Check(c.Draft)
	if err != nil {
		return wanted, false, err
	}
	if err := r.Caller.Require(auth.CreateLink, auth.Target{Team: r.Caller.DefaultTeam()}); err != nil {
		return wanted, false, err
	}
	fits := func(l link.Link) bool {
		return strings.HasPrefix(l.Shown().Slug, c.prefix) && l.ReadableBy(r.Caller) && s.standsFor(l, wanted)
	}
	if wanted.Slug != "" {
		l, err := s.Links.Get(r.Context(), wanted.Name)
		if refusal.HasCode(err, code.LinkNotFound) || refusal.HasCode(err, code.LinkDeleted) {
			return l, false, nil
		}
		return l, err == nil && fits(l), err
	}
	if c.Reuse = true; c.MaxVisits == 0 {
		if l, err := s.Links.Find(r.Context(), r.Caller, c.Draft); err == nil && fits(l) {
			return l, true, nil
		}
	}
	if err := r.Reserve(route.Searches); err != nil {
		return wanted, false, err
	}
	text := []rune(wanted.Destination)
	query := links.Query{Text: string(text[:min(len(text), searchedRunes)]), Tags: wanted.Tags, Domain: &wanted.Domain, Limit: links.MaxPageLinks}
	for pages := 0; pages < searchedPages && (pages == 0 || query.Cursor != ""); pages++ {
		similar, err := s.Links.List(r.Context(), r.Caller, query)
		if err != nil {
			return wanted, false, store.BeforeWrite(err)
		}
		if i := slices.IndexFunc(similar.Links, fits); i >= 0 {
			return similar.Links[i], true, nil
		}
		query.Cursor = similar.Next
	}
	return wanted, false, nil
}

// standsFor reports whether a link has the destination that is wanted, and the limits and tags where those are given.
// One that visitors cannot follow is returned only to a request for just its limits.
func (s Service) standsFor(l, wanted link.Link) bool {
	lacks := func(tag string) bool { return !l.HasTag(tag) }
	sameLimits := l.MaxVisits == wanted.MaxVisits && l.StartsAt.Equal(wanted.StartsAt) && l.ExpiresAt.Equal(wanted.ExpiresAt)
	return l.Destination == wanted.Destination && l.PasswordHash == "" &&
		(len(wanted.Tags) == 0 || len(l.Tags) == len(wanted.Tags) && !slices.ContainsFunc(wanted.Tags, lacks)) &&
		(wanted.MaxVisits == 0 || l.MaxVisits == wanted.MaxVisits) &&
		(wanted.StartsAt.IsZero() || l.StartsAt.Equal(wanted.StartsAt)) && (wanted.ExpiresAt.IsZero() || l.ExpiresAt.Equal(wanted.ExpiresAt)) &&
		(sameLimits || s.Links.Available(l) == nil)
}

func (s Service) shorten(r *route.Request) error {
	if r.HTTP.IsHead() { // a link checker's request must make no link
		return r.Send(http.StatusOK, "application/json", nil)
	}
	draft := links.Draft{Options: link.Options{Destination: r.Query("longUrl")}, Host: r.Host()}
	s.setForwardQuery(&draft.Options, true)
	created, err := s.Links.Create(r.Context(), r.Caller, draft)
	if err != nil {
		return err
	}
	view := viewLink(r.BaseURL(), created.Link, report.Count{})
	format, accept := strings.ToLower(r.Query("format")), strings.ToLower(string(r.HTTP.Request.Header.Peek(fasthttp.HeaderAccept)))
	if format == "txt" || format == "" && strings.HasPrefix(accept, "text/plain") {
		return r.Send(http.StatusOK, "text/plain; charset=utf-8", []byte(view.ShortURL))
	}
	return r.JSON(http.StatusOK, view)
}
