package links

import (
	"context"
	"errors"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// Delete puts a link that came from Owned in the trash. At level 1 it leaves only a tombstone.
func (s *Service) Delete(ctx context.Context, caller auth.Caller, owned link.Link, allowed Precondition) error {
	_, err := s.trash(ctx, caller, owned, allowed)
	return err
}

func (s *Service) trash(ctx context.Context, caller auth.Caller, owned link.Link, allowed Precondition) (link.Link, error) {
	return s.replace(ctx, caller, owned, allowed, func(l link.Link) (link.Link, error) {
		if s.store.Level() < 2 {
			return l.Tombstone(), nil
		}
		l.DeletedBy = caller.Principal
		return l.InTrash(s.median.Now(ctx)), nil
	})
}

// OwnedOrDeleted is Owned, except that the caller's own deleted link is no error.
func (s *Service) OwnedOrDeleted(ctx context.Context, caller auth.Caller, name link.Name) (link.Link, error) {
	l, err := s.Owned(ctx, caller, name)
	if refusal.HasCode(err, code.LinkDeleted) && l.OwnedBy(caller) {
		return l, nil
	}
	return l, err
}

// Purge erases all but the tombstone of a link that came from OwnedOrDeleted.
func (s *Service) Purge(ctx context.Context, caller auth.Caller, owned link.Link, allowed Precondition) (err error) {
	if err := store.RequireLevel(s.store, 2, "purging a link"); err != nil {
		return err
	}
	if !owned.Deleted {
		if owned, err = s.trash(ctx, caller, owned, allowed); err != nil {
			return err
		}
	} else if !owned.Purged && !allowed(owned.Version) {
		return editConflict(owned.Version)
	}
	// A link that is purged already has its steps run again: the call that purged it may have failed in them.
	if err = s.purger.Purge(ctx, owned); errors.Is(err, purge.ErrChanged) {
		return refusal.New(refusal.Conflict, "the link was restored meanwhile, and is not purged; try again")
	}
	return err
}

// DeleteUnreadable leaves the admin's tombstone in place of a record that Get could not decode.
func (s *Service) DeleteUnreadable(ctx context.Context, name link.Name, allowed Precondition) error {
	tombstone := link.Link{ID: newID(), CreatedAt: s.clock.Now(), Owner: auth.Admin, Deleted: true}
	_, err := s.store.Update(ctx, name.Key(), func(value kv.Value) ([]byte, error) {
		if _, err := link.Decode(name, value); errors.Is(err, link.ErrTooNew) {
			return nil, err
		} else if !isUnreadable(err) {
			// Another delete came first, and the slug may have passed to a new link.
			return nil, Deleted()
		} else if !allowed(value.Version) {
			return nil, editConflict(value.Version)
		}
		return tombstone.Encode(), nil
	})
	return err
}

// RefuseAlias is for a link that is to be deleted by the name that was given. Whoever names an alias may mean to delete only that.
func (s *Service) RefuseAlias(given link.Name, l link.Link) error {
	if asked, err := s.StoredName(given); err == nil && asked != l.Shown() {
		return refusal.New(refusal.Conflict, "%q is an alias of %q. Delete the link by that slug, or edit its aliases", asked.Slug, l.Shown().Slug)
	}
	return nil
}
