package links

import (
	"cmp"
	"context"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// maxClaims is the most links that one call claims.
const maxClaims = 1000

// Claim is an anonymous link and its manage token.
type Claim struct {
	link.Name
	ManageToken string
}

// ClaimAll makes anonymous links the caller's, or a team's, and ends their manage tokens.
// A link that the caller may change already is left as it is, so a repeat is harmless.
func (s *Service) ClaimAll(ctx context.Context, caller auth.Caller, claims []Claim, team string) ([]Outcome, error) {
	if len(claims) > maxClaims {
		return nil, refusal.New(refusal.TooLarge, "one call claims at most %d links, and this names %d", maxClaims, len(claims)).Over(len(claims), maxClaims)
	}
	if err := store.RequireLevel(s.store, 2, "claiming a link"); err != nil {
		return nil, err
	}
	team = cmp.Or(storedTeam(team), caller.DefaultTeam())
	return inParallel(claims, func(claim Claim) Outcome { return outcomeOf(claim.Name, s.claim(ctx, caller, claim, team)) }), nil
}

func (s *Service) claim(ctx context.Context, caller auth.Caller, claim Claim, team string) error {
	holder := caller.WithManageToken(claim.ManageToken)
	owned, err := s.Owned(ctx, holder, claim.Name)
	if err != nil {
		return err
	}
	_, err = s.replace(ctx, holder, owned, AnyVersion, func(l link.Link) (link.Link, error) {
		if l.Owner != auth.Anonymous || l.Team != "" {
			return l, errUnchanged
		}
		// The admin may change any link, but claims only those that it has the token of.
		if !l.OwnedBy(auth.Caller{}.WithManageToken(claim.ManageToken)) {
			return l, refusal.New(refusal.Forbidden, "this is not the link's manage token").WithCode(code.NotOwner)
		}
		l.Owner, l.Team, l.ManageHash, l.Edit.Action = caller.Principal, team, auth.ManageHash{}, link.Claimed
		return l, s.admit(ctx, caller, l)
	})
	return err
}
