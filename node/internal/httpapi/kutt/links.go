package kutt

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/report"
)

const defaultPageLinks, maxPageLinks = 10, 50

type view struct {
	ID          string  `json:"id"`
	Address     string  `json:"address"`
	Link        string  `json:"link"`
	Target      string  `json:"target"`
	Description *string `json:"description"`
	Domain      *string `json:"domain"`
	ExpireIn    *string `json:"expire_in"`
	Password    bool    `json:"password"`
	Banned      bool    `json:"banned"`
	VisitCount  uint64  `json:"visit_count"`
	CreatedAt   string  `json:"created_at"`
	UpdatedAt   string  `json:"updated_at"`
}

type page struct {
	Total int    `json:"total"`
	Limit int    `json:"limit"`
	Skip  int    `json:"skip"`
	Data  []view `json:"data"`
}

func (s *Services) view(r *route.Request, l report.Counted) view {
	shown := view{
		ID: idOf(l.Link), Address: l.Shown().Slug, Link: l.Shown().ShortURL(r.BaseURL()), Target: l.Destination,
		Description: orNull(l.Title), Domain: orNull(l.Domain), Password: l.PasswordHash != "", Banned: s.Links.IsBlocked(l.Link),
		VisitCount: l.Clicks, CreatedAt: formatTime(l.CreatedAt), UpdatedAt: formatTime(l.LastChange().At),
	}
	if !l.ExpiresAt.IsZero() {
		shown.ExpireIn = new(formatTime(l.ExpiresAt))
	}
	return shown
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// sendStored answers a write that has taken effect, even if the link's clicks cannot be read.
func (s *Services) sendStored(r *route.Request, l link.Link) error {
	shown := report.Counted{Link: l}
	if counted, err := s.Reports.Totals(r.Context(), []link.Link{l}); err == nil {
		shown = counted[0]
	}
	return r.JSON(http.StatusOK, s.view(r, shown))
}

// find returns the link of the route's {id}.
func (s *Services) find(r *route.Request, action auth.Action) (link.Link, error) {
	name, ok := nameIn(r.Param("id"))
	if !ok {
		return link.Link{}, links.NotFound()
	}
	l, err := s.Links.Get(r.Context(), name)
	switch {
	case refusal.Is(err, refusal.Invalid), err == nil && !strings.EqualFold(idOf(l), r.Param("id")):
		return link.Link{}, links.NotFound()
	case err != nil:
		return link.Link{}, err
	}
	return l, r.Caller.Require(action, l.Target())
}

func (s *Services) list(r *route.Request) error {
	limit, badLimit := countIn(r, "limit")
	skip, badSkip := countIn(r, "skip")
	if err := cmp.Or(badLimit, badSkip); err != nil {
		return err
	}
	query := links.Query{Text: r.Query("search"), Host: r.Host(), Limit: min(cmp.Or(limit, defaultPageLinks), maxPageLinks)}
	pool := route.Queries
	if query.Text != "" {
		pool = route.Searches
	}
	if err := r.Reserve(pool); err != nil {
		return err
	}
	found, total, err := s.Links.Numbered(r.Context(), r.Caller, query, link.Order{}, skip)
	if err != nil {
		return err
	}
	counted, err := s.Reports.Totals(r.Context(), found)
	if err != nil {
		return err
	}
	answer := page{Total: total, Limit: query.Limit, Skip: skip, Data: make([]view, len(counted))}
	for i := range counted {
		answer.Data[i] = s.view(r, counted[i])
	}
	return r.JSON(http.StatusOK, answer)
}

func countIn(r *route.Request, name string) (int, error) {
	count, err := strconv.ParseUint(cmp.Or(r.Query(name), "0"), 10, 31)
	if err != nil {
		return 0, refusal.BadInput("%s is %s; use a whole number", name, refusal.Quoted(r.Query(name)))
	}
	return int(count), nil
}

func (s *Services) create(r *route.Request) error {
	given, err := readFields(r.HTTP)
	if err != nil {
		return err
	}
	if given.get("target") == "" {
		return refusal.BadInput("Target is missing.")
	}
	reuse, badReuse := given.reuse()
	expiresAt, badExpiry := given.expiry(s.Clock.Now())
	if err := cmp.Or(badReuse, badExpiry); err != nil {
		return err
	}
	name := link.Name{Domain: given.get("domain"), Slug: given.get("customurl")}
	if name.Domain == "" || strings.EqualFold(name.Domain, r.Host()) {
		name.Domain = s.Domains.Site([]byte(r.Host())).Domain
	}
	made, err := s.Links.Create(r.Context(), r.Caller, links.Draft{
		Name: name, Options: link.Options{Destination: given.get("target"), Title: given.get("description"), ExpiresAt: expiresAt},
		Password: given["password"], Reuse: reuse && given["password"] == "" && expiresAt.IsZero(), Host: r.Host(),
	})
	switch {
	case err != nil:
		return err
	case made.Reused:
		return s.sendStored(r, made.Link)
	}
	return r.JSON(http.StatusCreated, s.view(r, report.Counted{Link: made.Link}))
}

func (s *Services) edit(r *route.Request) error {
	owned, err := s.find(r, auth.ChangeLink)
	if err != nil {
		return err
	}
	given, err := readFields(r.HTTP)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc([]string{"target", "address", "description", "expire_in", "password"}, given.has) {
		return refusal.BadInput("Should at least update one field.")
	}
	// What a form shows of a password or an expiry, sent back, changes neither.
	if password := given["password"]; password != "" && strings.Trim(password, "•") == "" {
		delete(given, "password")
	}
	if given.get("expire_in") == formatTime(owned.ExpiresAt) {
		delete(given, "expire_in")
	}
	expiresAt, err := given.expiry(s.Clock.Now())
	if err != nil {
		return err
	}
	passwordHash, err := s.Links.HashPassword(r.Context(), given["password"])
	if err != nil {
		return err
	}
	edited, err := s.Links.Edit(r.Context(), r.Caller, owned, func(o *link.Options) {
		o.Destination = cmp.Or(given.get("target"), o.Destination)
		if address := given.get("address"); address != "" && address != owned.Shown().Slug {
			o.Aliases, o.Renamed = append(slices.Clip(o.Aliases), owned.Slug), address
		}
		if given.has("description") {
			o.Title = given.get("description")
		}
		if given.has("expire_in") {
			o.ExpiresAt = expiresAt
		}
		if given.has("password") {
			o.PasswordHash = passwordHash
		}
	}, r.Host(), links.AnyVersion)
	if err != nil {
		return err
	}
	return s.sendStored(r, edited)
}

func (s *Services) delete(r *route.Request) error {
	owned, err := s.find(r, auth.ChangeLink)
	if err == nil {
		err = s.Links.Delete(r.Context(), r.Caller, owned, links.AnyVersion)
	}
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, map[string]string{"message": "Link has been deleted successfully."})
}
