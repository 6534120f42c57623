package account

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	invitationLifetime = 7 * duration.Day
	// The token is the fragment, which no server or proxy logs.
	invitationPage = "/app/invitation#"
)

type invitation struct {
	Hash      auth.Hash `json:"hash"`
	ExpiresAt time.Time `json:"expiresAt"`
}

func (s *Service) newInvitation(email, baseURL string) (url string, _ *invitation) {
	token, hash := newToken(invitationPrefix, email)
	return baseURL + invitationPage + token, &invitation{hash, s.now().Add(invitationLifetime)}
}

// Invite makes a user, and returns them with the URL at which they choose a password.
func (s *Service) Invite(ctx context.Context, wanted client.NewUser, baseURL string) (client.User, error) {
	email, err := ParseEmail(wanted.Email)
	if err != nil {
		return client.User{}, err
	}
	if err := s.requireLevel("a user"); err != nil {
		return client.User{}, err
	}
	url, invited := s.newInvitation(email, baseURL)
	made, err := s.users.Update(ctx, email, func(u *user, exists bool) error {
		if exists {
			return refusal.InField("email", refusal.New(refusal.Conflict, "the user %s exists; reset them to get a new invitation", email).
				WithCode(code.NameTaken).About(email))
		}
		*u = user{CreatedAt: s.now(), Admin: wanted.Admin, Invitation: invited, Stamp: rand.Text()}
		return nil
	})
	if committed(err) != nil {
		return client.User{}, err
	}
	view := s.view(email, made)
	view.InviteURL = url
	return view, nil
}

// Reset is Invite for a user who exists. It voids their password, their sessions and their tie to the provider's account.
func (s *Service) Reset(ctx context.Context, given, baseURL string) (client.User, error) {
	email, err := ParseEmail(given)
	if err != nil {
		return client.User{}, err
	}
	url, invited := s.newInvitation(email, baseURL)
	_, reset, err := s.changeUser(ctx, email, func(u *user) error {
		if u.Disabled {
			return refusal.New(refusal.Conflict, "the user %s is disabled; enable them first", email)
		}
		u.Password, u.Identity, u.Invitation, u.Stamp = "", nil, invited, rand.Text()
		return nil
	})
	if err != nil {
		return client.User{}, err
	}
	view := s.view(email, reset)
	view.InviteURL = url
	return view, nil
}

func invitationToken(given string) string {
	return strings.TrimSpace(given[strings.LastIndexByte(given, '#')+1:])
}

func (s *Service) requireInvited(u *user, token string) error {
	if u == nil || u.Invitation == nil || !sameHash(u.Invitation.Hash, auth.HashToken(token)) || !s.now().Before(u.Invitation.ExpiresAt) {
		return refusal.New(refusal.Gone, "the invitation is used, expired or incomplete; ask an admin for a new one").WithCode(code.InvitationInvalid)
	}
	return nil
}

// CheckInvitation says whose an invitation is. given is its token or its whole URL.
func (s *Service) CheckInvitation(ctx context.Context, given string) (client.Invitation, error) {
	token := invitationToken(given)
	email := emailIn(invitationPrefix, token)
	u, err := s.users.Newest(ctx, email)
	if err != nil {
		return client.Invitation{}, auth.CannotCheck(err)
	}
	if err := s.requireInvited(u, token); err != nil {
		return client.Invitation{}, err
	}
	return client.Invitation{Email: email, ExpiresAt: u.Invitation.ExpiresAt}, nil
}

// Accept uses up an invitation to set its user's password, and signs them in.
func (s *Service) Accept(ctx context.Context, acceptance client.Acceptance, from Browser) (SignIn, error) {
	invited, err := s.CheckInvitation(ctx, acceptance.Token)
	if err != nil {
		return SignIn{}, err
	}
	hash, err := s.hashNewPassword(ctx, acceptance.Password)
	if err != nil {
		return SignIn{}, err
	}
	email, accepted, err := s.changeUser(ctx, invited.Email, func(u *user) error {
		err := s.requireInvited(u, invitationToken(acceptance.Token))
		u.Password, u.Invitation = hash, nil
		return err
	})
	if committed(err) != nil {
		return SignIn{}, err
	}
	return s.startSession(ctx, email, accepted, from)
}
