// Package links creates, reads, edits and lists links on top of kv. It reads
// through a majority; visits take the quicker way of package resolve. Its
// errors are refusals, or else kv's and link's own.
package links

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/slugring/slugring/keyspace"
	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/blocklist"
	"github.com/slugring/slugring/node/internal/link/domain"
	"github.com/slugring/slugring/node/internal/link/history"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/purge"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// Service is the one way that links are written.
type Service struct {
	store    *kv.Store
	rules    *input.Rules
	blocked  *blocklist.List
	domains  *domain.Registry
	clock    *clock.Clock
	median   *store.MedianClock
	gates    Gates
	purger   *purge.Purger // nil in a DryRun
	history  history.Archive
	changing linkLocks
	deck     atomic.Pointer[deck]

	teams     Teams
	observers []Observer

	// Creates use these two in place of store and deck, so that a DryRun can replace them.
	registers registers
	draw      func(domain string) (slug string, _ error)
}

// registers is the part of kv.Store that creates use.
type registers interface {
	Read(ctx context.Context, key string) (kv.Value, error)
	Claim(ctx context.Context, key string, data []byte) (kv.Value, error)
	Create(ctx context.Context, key string, data []byte) (kv.Value, error)
	Update(ctx context.Context, key string, change func(kv.Value) ([]byte, error)) (kv.Value, error)
}

// NewService returns a service that generates no slug until SetSequence.
func NewService(cluster *kv.Store, rules *input.Rules, blocked *blocklist.List, domains *domain.Registry, clock *clock.Clock, purger *purge.Purger, gates Gates) *Service {
	s := &Service{store: cluster, rules: rules, blocked: blocked, domains: domains, clock: clock, gates: gates, purger: purger, registers: cluster}
	s.median = store.NewMedianClock(cluster, clock)
	s.draw = s.drawFromDeck
	s.history = history.NewArchive(cluster)
	purger.Add(s.history)
	purger.Add(aliasEraser{s})
	return s
}

// SetSequence gives the service its lane, once the node has joined.
func (s *Service) SetSequence(sequence *keyspace.Sequence) {
	s.deck.Store(&deck{draw: sequence.Next, placement: func(slug string) uint64 { return s.store.Placement(link.Name{Slug: slug}.Key()) }})
}

// Get returns a link, expired or not, by a name as a user typed it, which may be an alias. An unknown slug is NotFound,
// and a deleted one Deleted, which comes with what its register holds. link.ErrCorrupt comes with the name alone.
func (s *Service) Get(ctx context.Context, given link.Name) (link.Link, error) {
	name, err := s.StoredName(given)
	missing := error(NotFound())
	if refusal.HasCode(err, code.DomainUnknown) { // a deleted domain's links may still be in the trash
		missing = err
		name.Domain, _, _ = input.Domain(given.Domain)
		name.Slug, err = input.SlugOn(name.Domain, given.Slug)
	}
	if why := refusal.Of(err); why != nil && why.Field == "domain" {
		return link.Link{}, err
	} else if err != nil {
		return link.Link{}, missing
	}
	value, err := s.store.Read(ctx, name.Key())
	if err != nil {
		return link.Link{}, store.BeforeWrite(err)
	}
	if alias, err := link.DecodeAlias(value); err == nil && alias.OfCase { // only a visit guesses
		return link.Link{}, missing
	}
	l, found, err := s.lead(ctx, name, value)
	switch {
	case err != nil:
		return l, store.BeforeWrite(err)
	case !found:
		return link.Link{}, missing
	case l.Deleted:
		return l, Deleted()
	}
	return l, nil
}

// Owned is Get for a caller that wants to change the link.
func (s *Service) Owned(ctx context.Context, caller auth.Caller, name link.Name) (link.Link, error) {
	return s.getFor(ctx, caller, auth.ChangeLink, name)
}

// Readable is Get for a caller that wants to read what is not public, such as the link's statistics.
func (s *Service) Readable(ctx context.Context, caller auth.Caller, name link.Name) (link.Link, error) {
	return s.getFor(ctx, caller, auth.ReadLink, name)
}

func (s *Service) getFor(ctx context.Context, caller auth.Caller, action auth.Action, name link.Name) (link.Link, error) {
	l, err := s.Get(ctx, name)
	if err != nil {
		return l, err
	}
	if err := caller.Require(action, l.Target()); err != nil {
		return link.Link{}, err
	}
	return l, nil
}

// Available refuses a link that has not started, has expired, is used up or is blocked.
func (s *Service) Available(l link.Link) error {
	if !l.Started(s.clock.Now()) {
		return NotFound()
	}
	if l.Expired(s.clock.Now()) || s.usedUp(l) {
		return Expired()
	}
	if s.IsBlocked(l) {
		return Blocked()
	}
	return nil
}

// IsBlocked reports whether any of the link's destinations is on the blocklist.
func (s *Service) IsBlocked(l link.Link) bool {
	_, blocked := s.blocked.Blocks(l.Destination)
	for destination := range l.OtherDestinations() {
		if _, also := s.blocked.Blocks(destination); also {
			return true
		}
	}
	return blocked
}

// ShortLink returns the site and the path of text, if it is a short link of any of the cluster's nodes or domains. requestHost is as Draft.Host.
func (s *Service) ShortLink(text, requestHost string) (_ *domain.Site, path string, ok bool) {
	host, path, ok := s.rules.ShortLink(text, requestHost)
	return s.domains.Site([]byte(host)), path, ok
}

// requireLevel refuses a link that the cluster's level is too low for.
func (s *Service) requireLevel(l link.Link) error {
	if strings.Contains(l.Slug, "/") {
		return store.RequireLevel(s.store, 2, "a slug with a slash")
	}
	return store.RequireLevel(s.store, max(l.Level(), store.KindOf(l.Key()).Level), "a link with these options")
}

// decode is link.Decode with an error that tells the log which link is unreadable.
func decode(name link.Name, value kv.Value) (link.Link, error) {
	l, err := link.Decode(name, value)
	if errors.Is(err, link.ErrAlias) { // the link that was there was deleted, and its owner has used the slug again
		return link.Link{}, Deleted()
	}
	if err != nil {
		return link.Link{Name: name}, fmt.Errorf("the link %q: %w", name.Label(), err)
	}
	return l, nil
}

func isUnreadable(err error) bool {
	return errors.Is(err, link.ErrCorrupt) || errors.Is(err, link.ErrTooNew)
}

// NotFound is the answer for a slug that no link has had.
func NotFound() *refusal.Error {
	return refusal.New(refusal.NotFound, "no link has this slug").WithCode(code.LinkNotFound)
}

// Deleted is the answer for a deleted link.
func Deleted() *refusal.Error {
	return refusal.New(refusal.Gone, "this link was deleted").WithCode(code.LinkDeleted)
}

// Expired is the answer for an expired link.
func Expired() *refusal.Error {
	return refusal.New(refusal.Gone, "this link has expired").WithCode(code.LinkExpired)
}

// Blocked is the answer for a link whose destination is on the blocklist.
func Blocked() *refusal.Error {
	return refusal.New(refusal.Gone, "this link was blocked").WithCode(code.LinkBlocked)
}
