package account

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

func unknownUser(email string) error {
	return refusal.New(refusal.NotFound, "there is no user %s; an admin can invite them", email).WithCode(code.UserUnknown).About(email)
}

func (s *Service) view(email string, u *user) client.User {
	view := client.User{
		Email: email, Admin: s.isAdmin(u), Disabled: u.Disabled, CreatedAt: u.CreatedAt,
		HasPassword: u.Password != "", SSO: u.Identity != nil, Teams: memberships(s.caller(email, u)),
	}
	if u.Invitation != nil {
		view.InvitedUntil = &u.Invitation.ExpiresAt
	}
	return view
}

// User reads a user.
func (s *Service) User(ctx context.Context, given string) (client.User, error) {
	email, err := ParseEmail(given)
	if err != nil {
		return client.User{}, err
	}
	u, err := s.users.Newest(ctx, email)
	switch {
	case err != nil:
		return client.User{}, err
	case u == nil:
		return client.User{}, unknownUser(email)
	}
	return s.view(email, u), nil
}

// Users returns up to limit users whose address contains text, and comes after the cursor.
func (s *Service) Users(ctx context.Context, text, cursor string, limit int) (client.UserPage, error) {
	entries, err := s.users.List(ctx)
	page, text := client.UserPage{Users: []client.User{}}, strings.ToLower(strings.TrimSpace(text))
	for _, entry := range entries {
		if entry.Name <= cursor || !strings.Contains(entry.Name, text) {
			continue
		}
		if len(page.Users) == limit {
			page.NextCursor = page.Users[limit-1].Email
			break
		}
		page.Users = append(page.Users, s.view(entry.Name, entry.Record))
	}
	return page, err
}

// changeUser is Update for a user who must exist.
func (s *Service) changeUser(ctx context.Context, given string, change func(*user) error) (email string, _ *user, err error) {
	if email, err = ParseEmail(given); err != nil {
		return "", nil, err
	}
	if err := s.requireLevel("a user"); err != nil {
		return "", nil, err
	}
	changed, err := s.users.Update(ctx, email, func(u *user, exists bool) error {
		if !exists {
			return unknownUser(email)
		}
		return change(u)
	})
	return email, changed, err
}

// EditUser changes a user. Disabling ends their sessions and voids their invitation, and enabling brings back neither.
func (s *Service) EditUser(ctx context.Context, given string, edit client.UserEdit) (client.User, error) {
	if edit == (client.UserEdit{}) {
		return client.User{}, refusal.BadInput("name a field to change: admin or disabled")
	}
	email, changed, err := s.changeUser(ctx, given, func(u *user) error {
		if edit.Admin != nil {
			if u.Admin = *edit.Admin; !u.Admin && s.isAdmin(u) {
				return refusal.InField("admin", refusal.New(refusal.Conflict,
					"this user is an admin through the provider's group in the setting ssoAdminGroup; take them out of it there and end their sessions, or disable them"))
			}
		}
		if edit.Disabled != nil {
			if u.Disabled = *edit.Disabled; u.Disabled {
				u.Stamp, u.Invitation = rand.Text(), nil
			}
		}
		return nil
	})
	if err != nil {
		return client.User{}, err
	}
	return s.view(email, changed), nil
}

// DeleteUser removes a user and their sessions. Their links stay.
func (s *Service) DeleteUser(ctx context.Context, given string) error {
	email, err := ParseEmail(given)
	if err != nil {
		return err
	}
	if err := s.sessions.Delete(ctx, email, nil); err != nil {
		return err
	}
	return s.users.Delete(ctx, email, func(u *user) error {
		if u == nil {
			return unknownUser(email)
		}
		return nil
	})
}
