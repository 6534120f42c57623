package links

import (
	"context"
	"time"

	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
)

// Precondition says which versions of a link a change may apply to.
type Precondition func(version uint64) bool

// AnyVersion is the Precondition of a change that has none.
func AnyVersion(uint64) bool { return true }

// Edit applies change to the options of a link that came from Owned. change may be called more
// than once, and replaces a slice rather than write to it. requestHost is as Draft.Host.
func (s *Service) Edit(ctx context.Context, caller auth.Caller, owned link.Link, change func(*link.Options), requestHost string, allowed Precondition) (link.Link, error) {
	return s.edit(ctx, caller, owned, edit{action: link.Edited, change: change, host: requestHost, allowed: allowed})
}

// edit is a change of a link's options: a single edit, a return to a revision, or part of a Bulk.
type edit struct {
	action  link.Action
	change  func(*link.Options)
	host    string
	allowed Precondition

	expireNow     bool
	skipUnchanged bool // return errUnchanged rather than store the same options again
	dryRun        bool
}

func (s *Service) edit(ctx context.Context, caller auth.Caller, owned link.Link, e edit) (link.Link, error) {
	edited := func(l link.Link) (link.Link, error) { return s.edited(ctx, caller, l, e) }
	if e.dryRun {
		l, err := edited(owned)
		if err != nil {
			return l, err
		}
		return l, s.requireLevel(link.Link{Name: l.Name, Options: l.Options})
	}
	return s.replace(ctx, caller, owned, e.allowed, edited)
}

// edited returns what an edit makes of a link, and stores nothing.
func (s *Service) edited(ctx context.Context, caller auth.Caller, before link.Link, e edit) (l link.Link, err error) {
	l = before.Untrashed() // only a return to a revision gets a link from the trash
	e.change(&l.Options)
	if l.Options, err = s.checkOptions(l.Options, before.Options, e.host); err != nil {
		return l, err
	}
	if err := checkAliases(&l); err != nil {
		return l, err
	}
	if now := s.clock.Now(); e.expireNow && !l.Expired(now) {
		l.ExpiresAt = now.UTC().Truncate(time.Second)
	}
	if e.skipUnchanged && before.HasOptions(l.Options) {
		return l, errUnchanged
	}
	l.Shared, l.Edit.Action = false, e.action
	if l.Team != before.Team {
		return s.moved(ctx, caller, l)
	}
	return l, nil
}

func editConflict(version uint64) error {
	return refusal.New(refusal.Outdated,
		`the link has changed: its ETag is now "%d", which If-Match does not name; read it again`, version)
}
