package account

import (
	"context"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/refusal"
)

// maxTeamsOfUser keeps a user's record within a collection's limit.
const maxTeamsOfUser = 500

// SetMember gives a user a role in a team that the caller manages.
func (s *Service) SetMember(ctx context.Context, caller auth.Caller, givenTeam, givenEmail string, givenRole auth.Role) (client.Member, error) {
	name, err := s.RequireTeam(ctx, caller, auth.ManageTeam, givenTeam)
	if err != nil {
		return client.Member{}, err
	}
	role, err := auth.ParseRole(givenRole)
	if err != nil {
		return client.Member{}, err
	}
	email, changed, err := s.changeUser(ctx, givenEmail, func(u *user) error {
		if u.Roles == nil {
			u.Roles = map[string]auth.Role{}
		}
		if u.Roles[name] = role; len(u.Roles) > maxTeamsOfUser {
			return refusal.New(refusal.Conflict, "a user is in at most %d teams", maxTeamsOfUser)
		}
		return nil
	})
	if err != nil {
		return client.Member{}, err
	}
	// A delete of the team that this read misses has yet to dismiss its members.
	if found, err := s.teams.Newest(ctx, name); err == nil && found == nil {
		if err := s.dismiss(ctx, name); err != nil {
			return client.Member{}, err
		}
		return client.Member{}, unknownTeam(name)
	}
	return s.member(name, email, changed), nil
}

// RemoveMember takes a user out of a team that the caller manages. That they are not in it is no error.
func (s *Service) RemoveMember(ctx context.Context, caller auth.Caller, givenTeam, givenEmail string) error {
	name, err := s.RequireTeam(ctx, caller, auth.ManageTeam, givenTeam)
	if err != nil {
		return err
	}
	_, _, err = s.changeUser(ctx, givenEmail, func(u *user) error {
		had := u.Roles[name] != ""
		if delete(u.Roles, name); !had && s.rolesOf(u)[name] != "" {
			return refusal.New(refusal.Conflict,
				"this user is in the team through a group of the single sign-on provider; take them out of it there, and have an admin end their sessions")
		}
		return nil
	})
	return err
}
