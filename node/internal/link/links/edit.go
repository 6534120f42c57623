package links

import (
	"context"

	"github.com/slugring/slugring/kv"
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
		if current.Shared && !changed.Shared && s.store.Level() >= 2 {
			changed.Pointer = pointerKey(current)
		}
		return s.encode(changed)
	})
	if err != nil {
		return link.Link{}, err
	}
	return link.Decode(owned.Name, value)
}
