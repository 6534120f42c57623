package links

import (
	"context"
	"errors"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
)

// Precondition says which versions of a link a change may apply to.
type Precondition func(version uint64) bool

// Edit applies change to the options of a link that came from Owned. change may be called more
// than once, and replaces a slice rather than write to it. requestHost is as Draft.Host.
func (s *Service) Edit(ctx context.Context, owned link.Link, change func(*link.Options), requestHost string, allowed Precondition) (link.Link, error) {
	edit := func(l link.Link) (_ link.Link, err error) {
		wanted := l.Options
		change(&wanted)
		l.Options, err = s.checkOptions(wanted, l.Options, requestHost)
		l.Shared = false
		return l, err
	}
	if _, err := edit(owned); err != nil { // bad input costs no round
		return link.Link{}, err
	}
	return s.replace(ctx, owned, allowed, edit)
}

// Delete leaves a tombstone in place of a link that came from Owned.
func (s *Service) Delete(ctx context.Context, owned link.Link, allowed Precondition) error {
	_, err := s.replace(ctx, owned, allowed, func(l link.Link) (link.Link, error) { return l.Tombstone(), nil })
	return err
}

// DeleteUnreadable leaves the admin's tombstone in place of a record that Get could not decode.
func (s *Service) DeleteUnreadable(ctx context.Context, name link.Name, allowed Precondition) error {
	tombstone := link.Link{ID: newID(), CreatedAt: s.clock.Now(), Owner: auth.Admin, Deleted: true}
	_, err := s.store.Update(ctx, name.Key(), func(value kv.Value) ([]byte, error) {
		if _, err := link.Decode(name, value); errors.Is(err, link.ErrTooNew) {
			return nil, err
		} else if err == nil {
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
	return refusal.New(refusal.Outdated,
		`the link has changed: its ETag is now "%d", which If-Match does not name; read it again`, version)
}

func (s *Service) replace(ctx context.Context, owned link.Link, allowed Precondition, change func(link.Link) (link.Link, error)) (link.Link, error) {
	value, err := s.store.Update(ctx, owned.Key(), func(value kv.Value) ([]byte, error) {
		current, err := decodeLive(owned.Name, value)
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
		if err != nil {
			return nil, err
		}
		return s.encode(changed)
	})
	if err != nil {
		return link.Link{}, err
	}
	return link.Decode(owned.Name, value)
}
