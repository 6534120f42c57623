package links

import (
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
)

// Site returns the site of a host that a user typed. An empty one is the default domain.
func (s *Service) Site(given string) (*domain.Site, error) {
	site, err := s.domains.Named(given)
	return site, refusal.InField("domain", err)
}

// StoredName returns a name that a user typed as a link would have it.
func (s *Service) StoredName(given link.Name) (name link.Name, err error) {
	site, err := s.Site(given.Domain)
	if err != nil {
		return name, err
	}
	name.Domain = site.Domain
	name.Slug, err = input.SlugOn(name.Domain, given.Slug)
	return name, refusal.InField("slug", err)
}

// siteOf refuses a stored link whose domain was deleted, as one in the trash may be.
func (s *Service) siteOf(name link.Name) (*domain.Site, error) {
	site, err := s.Site(name.Domain)
	if err == nil && site.Domain != name.Domain {
		err = refusal.New(refusal.Conflict, "%s is now another name of a domain, and has no links of its own", name.Domain).
			WithCode(code.DomainUnknown).About(name.Domain)
	}
	return site, err
}

func (s *Service) admitToDomain(caller auth.Caller, l link.Link) error {
	site, err := s.siteOf(l.Name)
	if err != nil {
		return err
	}
	return mayUse(caller, site, l)
}

func mayUse(caller auth.Caller, site *domain.Site, l link.Link) error {
	return refusal.InField("domain", caller.Require(auth.UseDomain, auth.Target{Team: l.Team, DomainTeams: site.Teams}))
}

func refuseFile(site *domain.Site, slug string) error {
	if site.File([]byte(slug)) == nil {
		return nil
	}
	return refusal.BadInput("the slug %s is the path of one of the domain's files", refusal.Quoted(slug)).WithCode(code.SlugReserved).About(slug)
}

// checkQuery is Query.check, which also gives the domain its stored spelling.
func (s *Service) checkQuery(query Query) (Query, error) {
	if query.Domain != nil {
		site, err := s.Site(*query.Domain)
		if err != nil {
			return query, err
		}
		query.Domain = new(site.Domain)
	}
	return query.check()
}
