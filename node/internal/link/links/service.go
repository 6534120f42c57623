// Package links creates, reads, edits and lists links on top of kv. It reads
// through a majority; visits take the quicker way of package resolve. Pass any
// of its errors to problem.From for what to tell the user.
package links

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/slugring/slugring/keyspace"
	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/blocklist"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/problem"
	"github.com/slugring/slugring/node/internal/problem/code"
)

// Service is the one way that links are written.
type Service struct {
	store   *kv.Store
	rules   *input.Rules
	blocked *blocklist.List
	deck    atomic.Pointer[deck]
	// Creates use these two in place of store and deck, so that a DryRun can replace them.
	registers registers
	draw      func() (slug string, _ error)
}

// registers is the part of kv.Store that creates use.
type registers interface {
	Read(ctx context.Context, key string) (kv.Value, error)
	Claim(ctx context.Context, key string, data []byte) (kv.Value, error)
	Create(ctx context.Context, key string, data []byte) (kv.Value, error)
	Update(ctx context.Context, key string, change func(kv.Value) ([]byte, error)) (kv.Value, error)
}

// NewService returns a service that generates no slug until SetSequence.
func NewService(store *kv.Store, rules *input.Rules, blocked *blocklist.List) *Service {
	s := &Service{store: store, rules: rules, blocked: blocked, registers: store}
	s.draw = s.drawFromDeck
	return s
}

// SetSequence gives the service its lane, once the node has joined.
func (s *Service) SetSequence(sequence *keyspace.Sequence) {
	s.deck.Store(&deck{draw: sequence.Next, placement: func(slug string) uint64 { return s.store.Placement(link.Key(slug)) }})
}

// Get returns a link, expired or not. An unknown slug is a 404, and a deleted
// one a 410 that comes with its tombstone. link.ErrCorrupt comes with the slug alone.
func (s *Service) Get(ctx context.Context, given string) (link.Link, error) {
	slug, err := input.Slug(given)
	if err != nil {
		return link.Link{}, NotFound()
	}
	value, err := s.store.Read(ctx, link.Key(slug))
	if err != nil {
		return link.Link{}, problem.BeforeWrite(err)
	}
	return decodeLive(slug, value)
}

// Available returns the 410 of a link that has expired or is blocked, and otherwise nil.
func (s *Service) Available(l link.Link) error {
	if l.Expired(now()) {
		return Expired()
	}
	if s.IsBlocked(l) {
		return Blocked()
	}
	return nil
}

// IsBlocked reports whether the link's destination is on the blocklist.
func (s *Service) IsBlocked(l link.Link) bool {
	_, blocked := s.blocked.Blocks(l.Destination)
	return blocked
}

// IsShortLink reports whether text is a short link of any of the cluster's nodes. requestHost is as Draft.Host.
func (s *Service) IsShortLink(text, requestHost string) bool {
	_, ok := s.rules.ShortLinkPath(text, requestHost)
	return ok
}

// decode is link.Decode with an error that tells the log which link is unreadable.
func decode(slug string, value kv.Value) (link.Link, error) {
	l, err := link.Decode(slug, value)
	if err != nil {
		return link.Link{Slug: slug}, fmt.Errorf("the link %q: %w", slug, err)
	}
	return l, nil
}

func decodeLive(slug string, value kv.Value) (link.Link, error) {
	if value.Version == 0 {
		return link.Link{}, NotFound()
	}
	l, err := decode(slug, value)
	if err == nil && l.Deleted {
		err = Deleted()
	}
	return l, err
}

// NotFound is the answer for a slug that no link has had.
func NotFound() *problem.Problem {
	return problem.New(http.StatusNotFound, "no link has this slug").WithCode(code.LinkNotFound)
}

// Deleted is the answer for a deleted link.
func Deleted() *problem.Problem {
	return problem.New(http.StatusGone, "this link was deleted").WithCode(code.LinkDeleted)
}

// Expired is the answer for an expired link.
func Expired() *problem.Problem {
	return problem.New(http.StatusGone, "this link has expired").WithCode(code.LinkExpired)
}

// Blocked is the answer for a link whose destination is on the blocklist.
func Blocked() *problem.Problem {
	return problem.New(http.StatusGone, "this link was blocked").WithCode(code.LinkBlocked)
}
