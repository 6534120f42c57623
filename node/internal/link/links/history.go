package links

import (
	"context"
	"slices"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// History returns a link, which may be in the trash, as it is and as it was, newest first.
func (s *Service) History(ctx context.Context, caller auth.Caller, name link.Name) ([]link.Link, error) {
	l, err := s.liveOrTrashed(ctx, caller, auth.ReadLink, name)
	if err != nil {
		return nil, err
	}
	return s.history.Revisions(ctx, l)
}

// Restorable is Owned for a link that may be in the trash.
func (s *Service) Restorable(ctx context.Context, caller auth.Caller, name link.Name) (link.Link, error) {
	return s.liveOrTrashed(ctx, caller, auth.ChangeLink, name)
}

// liveOrTrashed tells a stranger only that a link was deleted, and not whether it is still in the trash.
func (s *Service) liveOrTrashed(ctx context.Context, caller auth.Caller, action auth.Action, name link.Name) (link.Link, error) {
	l, err := s.Get(ctx, name)
	if ownDeleted := refusal.HasCode(err, code.LinkDeleted) && l.ReadableBy(caller); err != nil && !ownDeleted {
		return link.Link{}, err
	}
	if err := caller.Require(action, l.Target()); err != nil {
		return link.Link{}, err
	}
	if err := store.RequireLevel(s.store, 2, "a link's history"); err != nil {
		return link.Link{}, err
	}
	if l.Deleted && !l.Trashed() {
		return link.Link{}, refusal.New(refusal.Gone, "this link was deleted and purged, so nothing of it is left").WithCode(code.LinkDeleted)
	}
	return l, nil
}

// Undelete brings back a link that came from Restorable. It keeps its ID, and so its clicks.
func (s *Service) Undelete(ctx context.Context, caller auth.Caller, trashed link.Link, allowed Precondition) (link.Link, error) {
	return s.replace(ctx, caller, trashed, allowed, func(l link.Link) (link.Link, error) {
		if !l.Deleted {
			return l, refusal.New(refusal.Conflict, "the link is not deleted; to undo an edit, name a revision of its history").WithCode(code.LinkNotDeleted)
		}
		l = l.Untrashed()
		l.Edit.Action = link.Restored
		return l, nil
	})
}

// Revert gives a link that came from Restorable the options of one of its revisions, but for the team, and takes it
// out of the trash. The options are checked as an edit's are. requestHost is as Draft.Host.
func (s *Service) Revert(ctx context.Context, caller auth.Caller, l link.Link, revision uint64, requestHost string, allowed Precondition) (link.Link, error) {
	revisions, err := s.history.Revisions(ctx, l)
	if err != nil {
		return link.Link{}, err
	}
	at := slices.IndexFunc(revisions, func(l link.Link) bool { return l.LastChange().Revision == revision })
	if at < 0 {
		return link.Link{}, refusal.New(refusal.NotFound, "the link has no revision %d; its history holds %d to %d",
			revision, revisions[len(revisions)-1].LastChange().Revision, l.LastChange().Revision).WithCode(code.RevisionNotFound)
	}
	return s.edit(ctx, caller, l, edit{action: link.Reverted, host: requestHost, allowed: allowed, change: func(o *link.Options) {
		team := o.Team
		*o = revisions[at].Options
		o.Team = team
	}})
}
