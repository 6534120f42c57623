package shlink

import (
	"net/http"
	"slices"
	"strings"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/refusal"
)

type fallbacks struct {
	BaseURL *string `json:"baseUrlRedirect"`
	// Regular404 is always null: any path may be a slug here, so InvalidShortURL covers those too.
	Regular404      *string `json:"regular404Redirect"`
	InvalidShortURL *string `json:"invalidShortUrlRedirect"`
}

func fallbacksOf(o domain.Options) fallbacks {
	return fallbacks{BaseURL: orNull(o.RootURL), InvalidShortURL: orNull(o.NotFoundURL)}
}

// defaultAuthority returns the name under which clients know the default domain.
func defaultAuthority(r *route.Request) string {
	_, address, _ := strings.Cut(r.BaseURL(), "://")
	authority, _, _ := strings.Cut(address, "/")
	return authority
}

// ourDomain returns the name that our services have for a domain that a client gave.
func (s Service) ourDomain(r *route.Request, given string) string {
	given = strings.TrimSpace(given)
	if strings.EqualFold(given, defaultAuthority(r)) && !s.Domains.Site([]byte(given)).Registered {
		return domain.Default
	}
	return given
}

// domainFilter returns a links.Query's Domain.
func (s Service) domainFilter(r *route.Request) *string {
	return orNull(s.ourDomain(r, r.Query("domain")))
}

// domains shows an admin all. Others get those that they may use, without their fallbacks.
func (s Service) domains(r *route.Request) error {
	type view struct {
		Domain    string    `json:"domain"`
		IsDefault bool      `json:"isDefault"`
		Redirects fallbacks `json:"redirects"`
	}
	type list struct {
		Data             []view    `json:"data"`
		DefaultRedirects fallbacks `json:"defaultRedirects"`
	}
	shown := func(domain.Options) fallbacks { return fallbacks{} }
	if r.Caller.IsAdmin() {
		if err := s.Domains.Confirm(r.Context()); err != nil {
			return err
		}
		shown = fallbacksOf
	}
	defaults := shown(s.Domains.Site(nil).Options)
	answer := list{Data: []view{{defaultAuthority(r), true, defaults}}, DefaultRedirects: defaults}
	for _, d := range s.Domains.List() {
		mayUse := func(team string) bool {
			return r.Caller.May(auth.UseDomain, auth.Target{Team: team, DomainTeams: d.Teams})
		}
		if d.AliasOf == "" && (mayUse("") || slices.ContainsFunc(d.Teams, mayUse)) {
			answer.Data = append(answer.Data, view{d.Host, false, shown(d.Options)})
		}
	}
	return r.JSON(http.StatusOK, map[string]list{"domains": answer})
}

func (s Service) setFallbacks(r *route.Request) error {
	b, err := readBody(r)
	if err != nil {
		return err
	}
	host, root, notFound := s.ourDomain(r, b.text("domain")), b.text("baseUrlRedirect"), b.text("invalidShortUrlRedirect")
	switch other := b.text("regular404Redirect"); {
	case b.err != nil:
		return b.err
	case host == "":
		return invalid("domain", "name the domain whose redirects to change")
	case other != "" && other != notFound:
		return invalid("regular404Redirect", "slugring has one address for every path that finds no link; give it as invalidShortUrlRedirect, and leave regular404Redirect empty")
	}
	change := func(o *domain.Options) {
		if b.has("baseUrlRedirect") {
			o.RootURL = root
		}
		if b.has("invalidShortUrlRedirect") && notFound != o.NotFoundURL {
			// Shlink sends an expired link there too. An address that was chosen for those alone stays.
			if o.ExpiredURL == "" || o.ExpiredURL == o.NotFoundURL {
				o.ExpiredURL = notFound
			}
			o.NotFoundURL = notFound
		}
	}
	d, err := s.Domains.Change(r.Context(), host, change, r.Host())
	if refusal.HasCode(err, code.DomainUnknown) {
		// This is how Shlink's API adds a domain. There, too, a code that a domain lacks is looked up in the default one.
		asked := domain.Registration{Host: host, Options: domain.Options{Inherit: true}, RequestHost: r.Host()}
		if change(&asked.Options); strings.EqualFold(host, r.Host()) {
			return invalid("domain", "%s serves this API, which it would not as a registered domain; name the domain DEFAULT", refusal.Quoted(host))
		}
		d, _, err = s.Domains.Register(r.Context(), asked)
	}
	if err != nil {
		return err
	}
	r.Audited(d.Host, "")
	return r.JSON(http.StatusOK, fallbacksOf(d.Options))
}
