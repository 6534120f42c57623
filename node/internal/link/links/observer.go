package links

import (
	"context"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
)

// Observer is told of each change to a link that this node commits, before the change is acknowledged.
type Observer interface {
	// Changed gets the link as the change left it, and link.Link.LastChange says what that was. A create that
	// is repeated with its idempotency key comes again. Changed may block, and its error becomes the change's.
	Changed(ctx context.Context, l link.Link) error
}

// Observe adds an observer. Call it before the node serves.
func (s *Service) Observe(observer Observer) { s.observers = append(s.observers, observer) }

// notify outlives its caller's context, since the change is made whether or not the caller still waits.
func (s *Service) notify(ctx context.Context, l link.Link) error {
	for _, observer := range s.observers {
		if err := observer.Changed(context.WithoutCancel(ctx), l); err != nil {
			return err
		}
	}
	return nil
}

// Create validates a draft and stores it. A taken slug is a Conflict, which comes with
// the link or tombstone that holds it; that may not be the caller's to see.
func (s *Service) Create(ctx context.Context, caller auth.Caller, draft Draft) (Created, error) {
	created, err := s.create(ctx, caller, draft)
	// A repeat may be the first answer that its caller gets, and the first attempt may have ended before notify.
	if found := created.Reused && draft.Reuse; err != nil || found || created.Edit.Revision > 0 {
		return created, err
	}
	return created, s.notify(ctx, created.Link)
}
