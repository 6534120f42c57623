package links

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// An alias works only while its link lists it. So the aliases' records are written first, which reserves their
// slugs, and the link's one write then turns them all on. If that write is refused, the records are put back.

const maxAliases = 20

// checkAliases puts a link's Aliases and Renamed in the form to store.
func checkAliases(l *link.Link) (err error) {
	if l.Renamed != "" {
		if l.Renamed, err = input.SlugOn(l.Domain, l.Renamed); err != nil {
			return refusal.InField("slug", err)
		}
	}
	if l.Renamed == l.Slug {
		l.Renamed = ""
	}
	var aliases []string
	for _, given := range append(slices.Clip(l.Aliases), l.Renamed) {
		if strings.TrimSpace(given) == "" {
			continue
		}
		alias, err := input.SlugOn(l.Domain, given)
		if err != nil {
			return refusal.InField("aliases", err)
		}
		if !slices.Contains(aliases, alias) && (alias != l.Slug || l.Renamed != "") {
			aliases = append(aliases, alias)
		}
		if len(aliases) > maxAliases+1 {
			break
		}
	}
	l.Aliases = aliases
	switch {
	case len(l.OtherSlugs()) > maxAliases:
		err = refusal.BadInput("a link has at most %d aliases", maxAliases).WithCode(code.TooManyAliases).WithValues(code.Values{Limit: maxAliases})
	case l.Renamed != "" && !slices.Contains(aliases, l.Slug):
		err = refusal.BadInput("%q is the slug that the link was made with, which lasts as long as the link; keep it among the aliases", l.Slug).
			WithCode(code.FirstSlugStays).About(l.Slug)
	}
	return refusal.InField("aliases", err)
}

// Rename has a link that came from Owned shown under another slug, and keeps the present one as an alias.
func (s *Service) Rename(ctx context.Context, caller auth.Caller, owned link.Link, slug string, allowed Precondition) (link.Link, error) {
	slug, err := input.SlugOn(owned.Domain, slug)
	if err == nil {
		owned, err = s.Edit(ctx, caller, owned, func(o *link.Options) {
			o.Aliases, o.Renamed = append(slices.Clip(o.Aliases), owned.Slug), slug
		}, "", allowed)
	}
	return owned, refusal.InField("slug", err)
}

// write stores a link's record.
type write func(ctx context.Context, key string, data []byte) (kv.Value, error)

// put stores a new link with write. It returns kv.ErrTaken by itself, before it reserves any alias, if another link has the slug.
func (s *Service) put(ctx context.Context, who claimant, l link.Link, write write) (kv.Value, error) {
	var before kv.Value
	if len(l.Aliases) > 0 {
		var err error
		if before, err = s.registers.Read(ctx, l.Key()); err != nil {
			return before, store.BeforeWrite(err)
		}
		if link.IsAlias(before) {
			if _, err := s.mayTakeAlias(ctx, who, l.Name, before); refusal.Is(err, refusal.Conflict) {
				return before, kv.ErrTaken
			}
		} else if link.IsLive(before) {
			return before, kv.ErrTaken
		}
	}
	return s.withSlugs(ctx, who, link.Link{Version: before.Version}, &l, func() (kv.Value, error) { return write(ctx, l.Key(), l.Encode()) })
}

// withSlugs calls write, which stores l in place of before, and keeps in step the records that lead to l.
// A link that comes back from the trash loses the aliases that its owner has given to others meanwhile.
func (s *Service) withSlugs(ctx context.Context, who claimant, before link.Link, l *link.Link, write func() (kv.Value, error)) (kv.Value, error) {
	if l.Deleted || len(before.Aliases)+len(l.Aliases) == 0 && !l.ForwardPath && l.Domain == "" {
		return write()
	}
	wanted, err := s.planSlugs(ctx, who, before, l)
	if err != nil {
		return kv.Value{}, store.BeforeWrite(err)
	}
	var value kv.Value
	if err = store.BeforeWrite(s.reserve(ctx, who, wanted)); err == nil {
		value, err = write()
	}
	// The link's write has decided, so a caller that hangs up must not leave the rest undone.
	switch ctx = context.WithoutCancel(ctx); {
	case err == nil:
		for _, r := range wanted {
			s.offerLowerCase(ctx, l.ID, r.name)
		}
		for _, alias := range before.Aliases {
			if alias != l.Slug && !l.HasAlias(alias) {
				_ = s.release(ctx, *l, alias, value.Version) // it has stopped working anyway, and stays its owner's
			}
		}
	case !store.OutcomeUnknown(err):
		s.putBack(ctx, wanted)
	}
	return value, err
}

// reservation is an alias's record, and the value that it replaces.
type reservation struct {
	name link.Name
	data []byte
	seen kv.Value
}

// planSlugs returns the aliases to reserve for l, or why it may not have its slugs. It writes nothing that a visitor can tell.
func (s *Service) planSlugs(ctx context.Context, who claimant, before link.Link, l *link.Link) (wanted []reservation, err error) {
	site, err := s.siteOf(l.Name)
	if err != nil {
		return nil, err
	}
	data := link.Alias{Slug: l.Slug, ID: l.ID, Version: before.Version, ReservedAt: s.clock.Now()}.Encode()
	for _, slug := range l.Aliases {
		had := before.HasAlias(slug)
		if slug == l.Slug || had && !before.Deleted {
			continue
		}
		r := reservation{name: link.Name{Domain: l.Domain, Slug: slug}, data: data}
		if !had {
			if err = cmp.Or(refuseFile(site, slug), mayUse(who.caller, site, *l)); err == nil {
				err = s.refuseDiversion(ctx, who, r.name, slug)
			}
		}
		if err == nil {
			r.seen, err = s.registers.Read(ctx, r.name.Key())
		}
		if err == nil {
			_, err = s.mayTake(ctx, who, r.name, r.seen)
		}
		switch {
		case err == nil:
			wanted = append(wanted, r)
		case had && refusal.Is(err, refusal.Conflict):
			l.DropAlias(slug)
			err = nil
		default:
			return nil, refusal.InField("aliases", err)
		}
	}
	return wanted, refusal.InField("forwardPath", s.prepareForwarding(ctx, who, before, *l))
}

// prepareForwarding lets visits find each slug that starts to forward paths, unless another owner's link gets those paths now.
func (s *Service) prepareForwarding(ctx context.Context, who claimant, before, l link.Link) error {
	for _, slug := range append(slices.Clip(l.Aliases), l.Slug) {
		if !l.ForwardPath || before.ForwardPath && (slug == l.Slug || before.HasAlias(slug)) {
			continue
		}
		name := link.Name{Domain: l.Domain, Slug: slug}
		if err := s.refuseDiversion(ctx, who, name, slug+"/%"); err != nil { // no slug has a %, so only a forwarding link can match
			return err
		}
		if s.purger == nil { // a dry run
			continue
		}
		if err := s.domains.Forwarders.Add(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) reserve(ctx context.Context, who claimant, wanted []reservation) error {
	for i := range wanted {
		r := &wanted[i]
		value, err := s.takeOver(ctx, r.name, r.seen, r.data)
		for tries := 0; errors.Is(err, kv.ErrTaken); tries++ {
			if r.seen = value; tries == maxRivals {
				return contended(r.name.Slug)
			}
			if _, err = s.mayTake(ctx, who, r.name, value); err == nil {
				value, err = s.takeOver(ctx, r.name, value, r.data)
			}
		}
		if err != nil {
			return refusal.InField("aliases", err)
		}
	}
	return nil
}

// putBack undoes the reservations that nobody has replaced. One that it misses lapses after reservedFor.
func (s *Service) putBack(ctx context.Context, wanted []reservation) {
	for _, r := range wanted {
		value, err := s.registers.Read(ctx, r.name.Key())
		if err != nil || !bytes.Equal(value.Data, r.data) {
			continue
		}
		former := r.seen.Data
		if r.seen.Version == 0 {
			former = link.Alias{}.Encode()
		} else if deleted, err := link.Decode(r.name, r.seen); err == nil {
			tombstone := deleted.PurgedTombstone() // takeOver has recorded its purge
			former = tombstone.Encode()
		}
		_, _ = s.swap(ctx, r.name, value, former)
	}
}

// release leaves a tombstone in place of an alias that l no longer has, so that no stranger takes a slug that may be in print.
// version is l's.
func (s *Service) release(ctx context.Context, l link.Link, slug string, version uint64) error {
	tombstone := l.PurgedTombstone()
	tombstone.ID = newID() // a purge of the tombstone goes by its ID, and must not erase the link's clicks
	data := tombstone.Encode()
	for _, own := range append(slices.Clip(l.Aliases), l.Slug) {
		if own != slug && input.LowerCase(own) == slug {
			data = link.Alias{Slug: own, OfCase: true}.Encode()
		}
	}
	_, err := s.registers.Update(ctx, link.Name{Domain: l.Domain, Slug: slug}.Key(), func(value kv.Value) ([]byte, error) {
		if alias, err := link.DecodeAlias(value); err != nil || alias.ID != l.ID || !l.Purged && s.isReserved(alias, version) {
			return nil, errOutrun
		}
		return data, nil
	})
	if errors.Is(err, errOutrun) {
		return nil
	}
	return err
}

// aliasEraser is the step of a purge that replaces the links' aliases by tombstones.
type aliasEraser struct{ service *Service }

// Erase implements purge.Step.
func (e aliasEraser) Erase(ctx context.Context, purged []link.Link) error {
	aliased := slices.DeleteFunc(slices.Clone(purged), func(l link.Link) bool { return len(l.Aliases) == 0 })
	return purge.Each(ctx, aliased, func(ctx context.Context, l link.Link) (err error) {
		for _, alias := range l.Aliases {
			if alias != l.Slug {
				err = errors.Join(err, e.service.release(ctx, l.PurgedTombstone(), alias, 0))
			}
		}
		return err
	})
}
