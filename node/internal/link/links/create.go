package links

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// maxDraws bounds the slugs that one create passes over, and the slugs that it finds taken.
const maxDraws = 32

// Created is the outcome of a create.
type Created struct {
	link.Link
	Reused      bool   // find-or-create found it, or this create is a repeat
	ManageToken string // for an anonymous caller, unless the link is shared
}

func (s *Service) create(ctx context.Context, caller auth.Caller, draft Draft) (Created, error) {
	if created, found, err := s.madeBefore(ctx, caller, draft); found || err != nil {
		return created, err
	}
	l, err := s.Check(draft)
	if err != nil {
		return Created{}, err
	}
	assign(&l, caller, draft)
	if err := s.admit(ctx, caller, l); err != nil {
		return Created{}, err
	}
	if err := s.requireLevel(l); err != nil {
		return Created{}, err
	}
	if l.PasswordHash == unhashed {
		if l.PasswordHash, err = s.HashPassword(ctx, draft.Password); err != nil {
			return Created{}, store.BeforeWrite(err)
		}
	}
	if draft.ticket != nil {
		l.ID = draft.ticket.id()
	}
	var manageToken string
	// Whoever made a shared link first must not be able to redirect all who share it.
	if !caller.HasToken() && !draft.Reuse {
		manageToken, l.ManageHash = draft.newManageToken()
	}
	var created Created
	switch who := (claimant{caller: caller, id: l.ID, imported: draft.KeepDeleted}); {
	case l.Slug != "":
		created, err = s.createCustom(ctx, who, l)
	case draft.Reuse:
		created, err = s.findOrCreate(ctx, l)
	case draft.ticket != nil:
		created, err = s.createAtAgreedSlug(ctx, who, draft.ticket, l)
	default:
		created, err = s.createGenerated(ctx, who, l)
	}
	if err == nil {
		created.ManageToken = manageToken
	}
	return created, err
}

func (s *Service) createGenerated(ctx context.Context, who claimant, l link.Link) (Created, error) {
	for range maxDraws {
		slug, err := s.draw(l.Domain)
		if err != nil {
			return Created{}, err
		}
		// Only ErrTaken allows another draw: after any other error this slug may
		// yet commit, and one create would leave two links.
		l.Slug = slug
		value, err := s.put(ctx, who, l, s.registers.Claim)
		if !errors.Is(err, kv.ErrTaken) {
			l.Version = value.Version
			return Created{Link: l}, err
		}
	}
	return Created{}, crowded()
}

func crowded() error {
	return refusal.New(refusal.Unavailable, "every slug that was drawn is taken; try again, or raise --slug-length")
}

// drawFromDeck returns a slug that has never been drawn and whose replicas look alive.
func (s *Service) drawFromDeck(domain string) (string, error) {
	deck := s.deck.Load()
	if deck == nil {
		return "", store.BeforeWrite(kv.ErrUnavailable)
	}
	for range maxDraws {
		slug, err := deck.deal(time.Now())
		if err != nil {
			return "", fmt.Errorf("draw a slug: %w", err)
		}
		if !s.store.Reachable(link.Name{Domain: domain, Slug: slug}.Key()) {
			deck.passOver(slug)
		} else if !input.Reserved(slug) {
			return slug, nil
		}
	}
	return "", refusal.New(refusal.Unavailable, "too few nodes are reachable to store a link, and nothing was stored; try again")
}
