package links

import (
	"context"
	"errors"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

func (s *Service) createCustom(ctx context.Context, caller auth.Caller, l link.Link, keepDeleted bool) (Created, error) {
	if err := s.refuseDiversion(ctx, caller, l.Name); err != nil {
		return Created{}, store.BeforeWrite(err)
	}
	data := l.Encode()
	value, err := s.registers.Create(ctx, l.Key(), data)
	if errors.Is(err, kv.ErrTaken) && !keepDeleted {
		if holder, unreadable := link.Decode(l.Name, value); unreadable == nil && holder.Deleted && holder.ID != l.ID && holder.OwnedBy(caller) {
			value, err = s.takeOver(ctx, holder, data)
		}
	}
	if !errors.Is(err, kv.ErrTaken) {
		l.Version = value.Version
		return Created{Link: l}, err
	}
	holder, err := decode(l.Name, value)
	switch {
	case err != nil:
		return Created{}, err
	case holder.ID == l.ID, l.Shared && holder.Shared && !holder.Deleted && pointerKey(holder) == pointerKey(l):
		return repeated(holder)
	case holder.Deleted:
		return Created{Link: holder}, slugConflict(code.SlugDeleted, l.Slug,
			"the slug %q belonged to a deleted link, and only its owner may use it again; choose another")
	default:
		return Created{Link: holder}, slugConflict(code.SlugTaken, l.Slug, "the slug %q is taken; choose another")
	}
}

// refuseDiversion refuses an unused slug whose visitors now reach another owner's link, as
// those of Menu reach menu. A deleted link counts too, since it may still be in print.
func (s *Service) refuseDiversion(ctx context.Context, caller auth.Caller, name link.Name) error {
	if caller.IsAdmin() {
		return nil
	}
	reached, err := s.firstStored(ctx, name.Domain, slugsReached(name.Slug)[1:])
	if err != nil || reached.Version == 0 {
		return err
	}
	similar, _ := link.NameOf(reached.Key)
	if holder, err := link.Decode(similar, reached.Value); err == nil && holder.OwnedBy(caller) {
		return nil
	}
	// A slug that has been used diverts nobody, and the create has a better answer for it.
	if exact, err := s.registers.Read(ctx, name.Key()); err != nil || exact.Version > 0 {
		return err
	}
	return slugConflict(code.SlugTooSimilar, similar.Slug,
		"the slug is too like %q, which belongs to someone else, and would take some of its visitors; choose another")
}

// slugsReached returns the slugs that a visit to path may be redirected by or shown the preview of, in order.
func slugsReached(path string) []string {
	slugs := input.Spellings(nil, path)
	if previewed, ok := input.Previewed(path); ok {
		return input.Spellings(slugs, previewed)
	}
	return slugs
}

// firstStored returns the register of the first slug that a link has had, or version 0.
func (s *Service) firstStored(ctx context.Context, domain string, slugs []string) (kv.Entry, error) {
	for _, slug := range slugs {
		key := link.Name{Domain: domain, Slug: slug}.Key()
		if value, err := s.registers.Read(ctx, key); err != nil || value.Version > 0 {
			return kv.Entry{Key: key, Value: value}, err
		}
	}
	return kv.Entry{}, nil
}

func slugConflict(cause code.Code, slug, format string) error {
	return refusal.InField("slug", refusal.New(refusal.Conflict, format, slug).WithCode(cause).WithValues(code.Values{Value: slug}))
}
