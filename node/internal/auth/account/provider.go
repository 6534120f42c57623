package account

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth/sso"
	"github.com/slugring/slugring/node/internal/refusal"
)

// identity ties a user to an account at the single sign-on provider.
type identity struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
	// Groups are those of the last sign-in that gave a role. Roles follow from them anew on each request.
	Groups []string `json:"groups,omitempty"`
	// GroupsUntil ends them, so that a user who also has a password cannot keep them by staying away from the provider.
	GroupsUntil time.Time `json:"groupsUntil"`
}

func (s *Service) groupsOf(u *user) []string {
	if u.Identity == nil || !s.now().Before(u.Identity.GroupsUntil) {
		return nil
	}
	return u.Identity.Groups
}

// SignInVouched starts a session for whom the provider vouches, and makes their account if the settings allow it.
func (s *Service) SignInVouched(ctx context.Context, person sso.Person, from Browser) (SignIn, error) {
	refuse := func(why code.Code, format string, args ...any) error {
		return refusal.New(refusal.Forbidden, format, args...).WithCode(why)
	}
	email, err := ParseEmail(person.Email)
	if err != nil || !person.Verified {
		return SignIn{}, refuse(code.SSOUnverified, "the provider gave no verified e-mail address, but %s", refusal.Quoted(person.Email))
	}
	if err := s.requireLevel("signing in"); err != nil {
		return SignIn{}, err
	}
	settings, err := s.config.Settings.Newest(ctx)
	if err != nil {
		return SignIn{}, err
	}
	_, domain, _ := strings.Cut(email, "@")
	allowed := settings.SSODomains.Has(domain) || settings.SSODomains == "" && !person.PublicProvider
	grants := s.grants.Get()
	groups := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(person.Groups))), func(group string) bool {
		return group == "" || grants[group] == nil && group != settings.SSOAdminGroup
	})
	vouched, err := s.users.Update(ctx, email, func(u *user, exists bool) error {
		switch {
		case !allowed && (!exists || settings.SSODomains != ""):
			return refuse(code.SSORefused, "the domain of %s is not in the setting ssoDomains", email)
		case !exists:
			*u = user{CreatedAt: s.now(), Stamp: rand.Text()}
		case u.Disabled:
			return refuse(code.SSORefused, "the user %s is disabled", email)
		case u.Identity != nil && u.Identity.Issuer == person.Issuer && u.Identity.Subject != person.Subject:
			return refuse(code.SSORefused, "the user %s is tied to another of the provider's accounts; an admin can reset them", email)
		}
		u.Identity, u.Invitation = &identity{person.Issuer, person.Subject, groups, s.now().Add(time.Duration(settings.SessionLifetime))}, nil
		return nil
	})
	if err != nil {
		return SignIn{}, err
	}
	return s.startSession(ctx, email, vouched, from)
}
