package links

import (
	"context"
	"slices"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/input"
)

// This file finds the link that a visit means, as package redirect does, but through a majority.

// targetOf returns the link under the slug that an alias names, which is zero if there is none, and that register's version.
func (s *Service) targetOf(ctx context.Context, name link.Name, alias link.Alias) (_ link.Link, version uint64, err error) {
	name.Slug = alias.Slug
	value, err := s.registers.Read(ctx, name.Key())
	if err != nil || value.Version == 0 || link.IsAlias(value) {
		return link.Link{}, value.Version, err
	}
	l, err := decode(name, value)
	return l, value.Version, err
}

// lead returns the link, deleted or not, that a name's register holds or is an alias of.
func (s *Service) lead(ctx context.Context, name link.Name, value kv.Value) (_ link.Link, found bool, err error) {
	for hops := 0; link.IsAlias(value); hops++ {
		alias, err := link.DecodeAlias(value)
		switch {
		case err != nil, alias.Slug == "", alias.OfCase && hops > 0:
			return link.Link{Name: name}, false, err
		case !alias.OfCase:
			l, _, err := s.targetOf(ctx, name, alias)
			return l, l.ID == alias.ID && (l.Deleted || l.HasAlias(name.Slug)), err
		}
		name.Slug = alias.Slug
		if value, err = s.registers.Read(ctx, name.Key()); err != nil {
			return link.Link{}, false, err
		}
	}
	if value.Version == 0 {
		return link.Link{}, false, nil
	}
	l, err := decode(name, value)
	return l, err == nil, err
}

func (s *Service) leadFrom(ctx context.Context, name link.Name) (_ link.Link, found bool, err error) {
	value, err := s.registers.Read(ctx, name.Key())
	if err != nil {
		return link.Link{}, false, err
	}
	return s.lead(ctx, name, value)
}

// reached returns the link that a visit to path would be redirected by or shown the preview of, if there were no link named without.
func (s *Service) reached(ctx context.Context, site *domain.Site, path string, without link.Name) (_ link.Link, found bool, err error) {
	candidates := slices.Collect(site.Candidates(path, link.EscapeSlug(path)))
	if previewed, ok := input.Previewed(path); ok {
		candidates = slices.AppendSeq(candidates, site.Candidates(previewed, link.EscapeSlug(previewed)))
	}
	for _, candidate := range candidates {
		if candidate.Name == without {
			continue
		}
		if l, found, err := s.leadFrom(ctx, candidate.Name); err != nil || found && (candidate.Segments == 0 || l.ForwardPath) {
			return l, found, err
		}
	}
	return link.Link{}, false, nil
}

// refuseDiversion refuses an unused name if the visitors of its path now reach another owner's link, as
// those of Menu reach menu. A deleted link counts too, since it may still be in print.
func (s *Service) refuseDiversion(ctx context.Context, who claimant, name link.Name, path string) error {
	if who.caller.IsAdmin() {
		return nil
	}
	site, err := s.domains.Named(name.Domain)
	if err != nil {
		return err
	}
	refused := who.refuseIfForeign(s.reached(ctx, site, path, name))
	if refused == nil || path != name.Slug {
		return refused
	}
	// A slug that is in use diverts nobody, and mayTake has a better answer for it.
	if _, used, err := s.leadFrom(ctx, name); err != nil || used {
		return err
	}
	return refused
}

// refuseIfForeign takes the results of a search for the link that visitors reach now. Nobody owns one that cannot be read.
func (who claimant) refuseIfForeign(reached link.Link, found bool, err error) error {
	if !isUnreadable(err) && (err != nil || !found || reached.ID == who.id || reached.OwnedBy(who.caller)) {
		return err
	}
	return slugConflict(code.SlugTooSimilar, reached.Slug,
		"the slug is too like %q, which belongs to someone else, and would take some of its visitors; choose another")
}
