package links

import (
	"context"
	"errors"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// reservedFor is how long an alias is kept for a link that does not list it yet. It is far longer than a write can take.
const reservedFor = time.Minute

// claimant is who wants a slug, and for which link.
type claimant struct {
	caller auth.Caller
	id     uint64
	// imported links get no deleted slug, not even their owner's, and their slugs may have been generated elsewhere.
	imported bool
}

func (s *Service) createCustom(ctx context.Context, who claimant, l link.Link) (Created, error) {
	if err := s.refuseDiversion(ctx, who, l.Name, l.Slug); err != nil {
		return Created{}, store.BeforeWrite(err)
	}
	var holder link.Link
	value, err := s.put(ctx, who, l, func(ctx context.Context, key string, data []byte) (kv.Value, error) {
		value, err := s.registers.Create(ctx, key, data)
		for tries := 0; errors.Is(err, kv.ErrTaken) && tries < maxRivals; tries++ {
			if holder, err = s.mayTake(ctx, who, l.Name, value); err == nil {
				value, err = s.takeOver(ctx, l.Name, value, data)
			}
		}
		return value, err
	})
	if errors.Is(err, kv.ErrTaken) {
		if holder, err = s.mayTake(ctx, who, l.Name, value); err == nil {
			err = contended(l.Slug)
		}
	}
	switch {
	case err == nil:
		l.Version = value.Version
		if !who.imported || !looksRandom(l.Slug) {
			s.offerLowerCase(ctx, l.ID, l.Name)
		}
		return Created{Link: l}, nil
	case !refusal.Is(err, refusal.Conflict):
		return Created{}, err
	case holder.ID == l.ID, l.Shared && holder.Shared && !holder.Deleted && pointerKey(holder) == pointerKey(l):
		return repeated(holder)
	}
	return Created{Link: holder}, err
}

// mayTake returns nil if the claimant may replace what a slug's register holds. Otherwise it
// returns a Conflict, with the link or tombstone that has the slug, if there is one yet.
func (s *Service) mayTake(ctx context.Context, who claimant, name link.Name, value kv.Value) (holder link.Link, err error) {
	switch {
	case value.Version == 0:
		return link.Link{}, nil
	case link.IsAlias(value):
		return s.mayTakeAlias(ctx, who, name, value)
	}
	if holder, err = decode(name, value); err != nil {
		return link.Link{}, err
	}
	return mayTakeFrom(who, name, holder, holder.Deleted)
}

func mayTakeFrom(who claimant, name link.Name, holder link.Link, deleted bool) (link.Link, error) {
	switch {
	case !deleted:
		return holder, slugTaken(name.Slug)
	case who.imported || holder.ID == who.id || !holder.OwnedBy(who.caller):
		return holder, slugConflict(code.SlugDeleted, name.Slug, "the slug %q belonged to a deleted link, and only its owner may use it again; choose another")
	}
	return link.Link{}, nil
}

func (s *Service) mayTakeAlias(ctx context.Context, who claimant, name link.Name, value kv.Value) (link.Link, error) {
	alias, err := link.DecodeAlias(value)
	switch {
	case err != nil, alias.Slug == "", alias.ID == who.id:
		return link.Link{}, err
	case alias.OfCase:
		reached, found, err := s.lead(ctx, name, value)
		return link.Link{}, who.refuseIfForeign(reached, found, err)
	}
	target, version, err := s.targetOf(ctx, name, alias)
	switch {
	case err != nil:
		return link.Link{}, err
	case target.ID == alias.ID && !target.Deleted && target.HasAlias(name.Slug):
		return target, slugTaken(name.Slug)
	case s.isReserved(alias, version):
		return link.Link{}, slugTaken(name.Slug)
	case target.ID == alias.ID:
		return mayTakeFrom(who, name, target, true)
	}
	return link.Link{}, nil
}

// isReserved reports whether the write that an alias was made for may still come. version is that of its link's register.
func (s *Service) isReserved(alias link.Alias, version uint64) bool {
	return version <= alias.Version && s.clock.Now().Sub(alias.ReservedAt).Abs() < reservedFor
}

// takeOver stores data in place of a value that mayTake allowed, or returns kv.ErrTaken with what the register holds by now.
// A deleted link's purge is recorded first, since nothing else will know its ID.
func (s *Service) takeOver(ctx context.Context, name link.Name, seen kv.Value, data []byte) (kv.Value, error) {
	if deleted, err := link.Decode(name, seen); err == nil && !deleted.Purged && s.purger != nil && s.store.Level() >= 2 {
		if err := s.purger.Record(ctx, deleted); err != nil {
			return kv.Value{}, store.BeforeWrite(err)
		}
	}
	return s.swap(ctx, name, seen, data)
}

// swap replaces the version that was seen, or returns kv.ErrTaken with what the register holds by now.
func (s *Service) swap(ctx context.Context, name link.Name, seen kv.Value, data []byte) (kv.Value, error) {
	if seen.Version == 0 {
		return s.registers.Create(ctx, name.Key(), data)
	}
	return s.registers.Update(ctx, name.Key(), func(value kv.Value) ([]byte, error) {
		if value.Version != seen.Version {
			return nil, kv.ErrTaken
		}
		return data, nil
	})
}

func contended(slug string) error {
	return refusal.New(refusal.Unavailable, "many others are changing the slug %q, and nothing was stored; try again", slug)
}

func slugTaken(slug string) error {
	return slugConflict(code.SlugTaken, slug, "the slug %q is taken; choose another")
}

func slugConflict(cause code.Code, slug, format string) error {
	return refusal.InField("slug", refusal.New(refusal.Conflict, format, slug).WithCode(cause).WithValues(code.Values{Value: slug}))
}
