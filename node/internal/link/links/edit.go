package links

import (
	"context"
	"math/rand/v2"
	"net/http"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/problem"
	"github.com/slugring/slugring/node/internal/problem/code"
)

// Precondition says which versions of a link a change may apply to.
type Precondition func(version uint64) bool

// Edit changes a link that the caller is known to own. requestHost is as Draft.Host.
func (s *Service) Edit(ctx context.Context, owned link.Link, edit api.Edit, requestHost string, allowed Precondition) (link.Link, error) {
	given, err := s.checkEdit(edit, requestHost)
	if err != nil {
		return link.Link{}, err
	}
	return s.replace(ctx, owned, allowed, func(l link.Link) (link.Link, error) {
		// A form that sends every field back must still be able to retitle an expired link.
		if edit.ExpiresAt.Set && given.Expired(now()) && !given.ExpiresAt.Equal(l.ExpiresAt) {
			return l, pastExpiry(given.ExpiresAt)
		}
		setIf(edit.Destination.Set, &l.Destination, given.Destination)
		setIf(edit.ExpiresAt.Set, &l.ExpiresAt, given.ExpiresAt)
		setIf(edit.Title.Set, &l.Title, given.Title)
		setIf(edit.Tags.Set, &l.Tags, given.Tags)
		setIf(edit.RedirectStatus.Set, &l.RedirectStatus, given.RedirectStatus)
		setIf(edit.ForwardQuery.Set, &l.ForwardQuery, edit.ForwardQuery.Value)
		l.Shared = false
		return l, nil
	})
}

func setIf[T any](set bool, field *T, value T) {
	if set {
		*field = value
	}
}

// checkEdit returns the edit's values in the form to store.
func (s *Service) checkEdit(edit api.Edit, requestHost string) (given link.Link, err error) {
	if edit.IsEmpty() {
		return given, problem.BadRequest("the edit names no field; send destination, expiresAt, title, tags, redirectStatus or forwardQuery").
			WithCode(code.EditEmpty)
	}
	if edit.Destination.Set {
		if given.Destination, err = s.destination(edit.Destination.Value, requestHost); err != nil {
			return given, problem.InField("destination", err)
		}
	}
	if given.ExpiresAt, err = expiry(string(edit.ExpiresAt.Value)); err != nil {
		return given, problem.InField("expiresAt", err)
	}
	if given.Title, err = input.Title(edit.Title.Value); err != nil {
		return given, problem.InField("title", err)
	}
	if given.Tags, err = input.Tags(edit.Tags.Value); err != nil {
		return given, problem.InField("tags", err)
	}
	given.RedirectStatus, err = redirectStatus(edit.RedirectStatus.Value)
	return given, problem.InField("redirectStatus", err)
}

// Delete leaves a tombstone in place of a link that the caller is known to own.
func (s *Service) Delete(ctx context.Context, owned link.Link, allowed Precondition) error {
	_, err := s.replace(ctx, owned, allowed, func(l link.Link) (link.Link, error) { return l.Tombstone(), nil })
	return err
}

// DeleteUnreadable leaves the admin's tombstone in place of a record that Get could not decode.
func (s *Service) DeleteUnreadable(ctx context.Context, slug string, allowed Precondition) error {
	tombstone := link.Link{ID: max(1, rand.Uint64()), CreatedAt: now(), Owner: link.Admin, Deleted: true}
	_, err := s.store.Update(ctx, link.Key(slug), func(value kv.Value) ([]byte, error) {
		if _, err := link.Decode(slug, value); err == nil {
			// Another delete came first, and the slug may have passed to a new link.
			return nil, Deleted()
		} else if !allowed(value.Version) {
			return nil, editConflict(value.Version)
		}
		return tombstone.Encode(), nil
	})
	return err
}

func editConflict(version uint64) error {
	return problem.New(http.StatusPreconditionFailed,
		`the link has changed: its ETag is now "%d", which If-Match does not name; read it again`, version)
}

func (s *Service) replace(ctx context.Context, owned link.Link, allowed Precondition, change func(link.Link) (link.Link, error)) (link.Link, error) {
	value, err := s.store.Update(ctx, link.Key(owned.Slug), func(value kv.Value) ([]byte, error) {
		current, err := decodeLive(owned.Slug, value)
		switch {
		case err != nil:
			return nil, err
		case current.ID != owned.ID:
			// Since ownership was checked, the slug has passed to another link.
			return nil, Deleted()
		case !allowed(current.Version):
			return nil, editConflict(current.Version)
		}
		changed, err := change(current)
		return changed.Encode(), err
	})
	if err != nil {
		return link.Link{}, err
	}
	return link.Decode(owned.Slug, value)
}
