package links

import (
	"context"
	"errors"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// maxRivals is how many changes by other nodes may get ahead of one change before it gives up.
const maxRivals = 100

var errStale = errors.New("the link has changed since it was read")

// replace commits what change makes of a link, by compare-and-set on its version. If another change comes first,
// it starts over from that one. change may do I/O. It sets Edit.Action, unless it deletes the link; replace sets the rest of Edit.
func (s *Service) replace(ctx context.Context, caller auth.Caller, seen link.Link, allowed Precondition, change func(link.Link) (link.Link, error)) (link.Link, error) {
	unlock, waited, err := s.changing.lock(ctx, seen.ID)
	if err != nil {
		return link.Link{}, store.BeforeWrite(err)
	}
	defer unlock()
	current := seen
	if waited {
		if current, err = s.reread(ctx, seen); err != nil {
			return link.Link{}, err
		}
	}
	for range maxRivals {
		if err := checkStillChangeable(caller, seen, current, allowed); err != nil {
			return link.Link{}, err
		}
		changed, err := change(current)
		if err != nil {
			return link.Link{}, err
		}
		if current, err = s.commit(ctx, caller, current, changed); err == nil {
			return current, s.notify(ctx, current)
		} else if !errors.Is(err, errStale) {
			return current, err
		}
	}
	return link.Link{}, refusal.New(refusal.Unavailable, "many others are changing this link, and this change was not made; try again")
}

func (s *Service) reread(ctx context.Context, l link.Link) (link.Link, error) {
	value, err := s.store.Read(ctx, l.Key())
	if err != nil {
		return link.Link{}, store.BeforeWrite(err)
	}
	return decode(l.Name, value)
}

// checkStillChangeable refuses a change to current, which may have been deleted, restored or moved since it was seen.
func checkStillChangeable(caller auth.Caller, seen, current link.Link, allowed Precondition) error {
	if stillInTrash := seen.Deleted && current.Trashed(); current.ID != seen.ID || current.Deleted && !stillInTrash {
		return Deleted()
	}
	if err := caller.Require(auth.ChangeLink, current.Target()); err != nil {
		return err
	}
	if !allowed(current.Version) {
		return editConflict(current.Version)
	}
	return nil
}

// commit stores changed in place of current. With errStale it returns what the register holds instead.
func (s *Service) commit(ctx context.Context, caller auth.Caller, current, changed link.Link) (link.Link, error) {
	// A link in the trash still holds its last live revision, so a delete has nothing to copy.
	keepsHistory := s.store.Level() >= 2 && !changed.Deleted
	if keepsHistory {
		changed.Edit.Revision, changed.Edit.By = current.LastChange().Revision+1, caller.Principal
		changed.Edit.At = s.clock.Now().UTC().Truncate(time.Microsecond)
		if current.Shared && !changed.Shared {
			changed.Pointer = pointerKey(current)
		}
	} else if !changed.Deleted {
		changed.Edit = current.Edit
	}
	if err := s.requireLevel(changed); err != nil {
		return link.Link{}, err
	}
	value, err := s.withSlugs(ctx, claimant{caller: caller, id: current.ID}, current, &changed, func() (kv.Value, error) {
		if keepsHistory {
			if err := s.history.Keep(ctx, current); err != nil {
				return kv.Value{}, store.BeforeWrite(err)
			}
		}
		return s.store.Update(ctx, current.Key(), func(value kv.Value) ([]byte, error) {
			if value.Version != current.Version {
				return nil, errStale
			}
			return changed.Encode(), nil
		})
	})
	if err != nil && !errors.Is(err, errStale) {
		return link.Link{}, err
	}
	stored, unreadable := decode(current.Name, value)
	if unreadable != nil {
		return link.Link{}, unreadable
	}
	if keepsHistory && (stored.Purged || stored.ID != current.ID) {
		// The purge may have erased the history before Keep wrote it.
		if err := s.history.Erase(context.WithoutCancel(ctx), []link.Link{current}); err != nil {
			return link.Link{}, store.BeforeWrite(err)
		}
	}
	return stored, err
}
