package account

import (
	"context"
	"crypto/rand"
	"net/netip"
	"time"
	"unicode/utf8"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/refusal"
)

const minPasswordLength, maxPasswordLength = 10, 256

// guesses limits wrong passwords. One address runs out of guesses at an account
// long before the account does, so that it cannot lock the account's user out.
type guesses struct{ byAddress, byBoth, byAccount *auth.Attempts }

func newGuesses(cluster *kv.Store) guesses {
	return guesses{
		byAddress: auth.NewAttempts(cluster, "sign-in/address", 100, 5*time.Second),
		byBoth:    auth.NewAttempts(cluster, "sign-in/both", 10, time.Minute),
		byAccount: auth.NewAttempts(cluster, "sign-in/account", 50, 30*time.Second),
	}
}

// try runs check if every limit allows it. Only a wrong guess counts.
func (g guesses) try(ctx context.Context, email string, from netip.Addr, check func() (bool, error)) (right bool, err error) {
	for _, limit := range []struct {
		*auth.Attempts
		subject string
	}{{g.byAddress, from.String()}, {g.byBoth, from.String() + " " + email}, {g.byAccount, email}} {
		if err := limit.Take(ctx, limit.subject); err != nil {
			return false, err
		}
		defer func() {
			if right || err != nil {
				limit.Refund(ctx, limit.subject)
			}
		}()
	}
	return check()
}

// checkPassword returns the user if the password is theirs. It takes as long for an address that has no user.
func (s *Service) checkPassword(ctx context.Context, email, password string, from Browser) (u *user, _ error) {
	right, err := s.guesses.try(ctx, email, from.Address, func() (_ bool, err error) {
		if u, err = s.users.Newest(ctx, email); err != nil {
			return false, auth.CannotCheck(err)
		}
		hash := ""
		if u != nil && !u.Disabled {
			hash = u.Password
		}
		return s.config.Hasher.Verify(ctx, hash, password)
	})
	if !right {
		return nil, err
	}
	return u, nil
}

// SignIn starts a session. Its refusal does not tell whether the user exists, or is disabled.
func (s *Service) SignIn(ctx context.Context, credentials client.Credentials, from Browser) (SignIn, error) {
	email, u, err := s.checkCredentials(ctx, credentials, from)
	if err != nil {
		return SignIn{}, err
	}
	return s.startSession(ctx, email, u, from)
}

// AuthenticatePassword is SignIn for one request, with no session.
func (s *Service) AuthenticatePassword(ctx context.Context, credentials client.Credentials, from Browser) (auth.Caller, error) {
	email, u, err := s.checkCredentials(ctx, credentials, from)
	if err != nil {
		return auth.Caller{}, err
	}
	return s.caller(email, u), nil
}

func (s *Service) checkCredentials(ctx context.Context, credentials client.Credentials, from Browser) (email string, u *user, err error) {
	if email, err = ParseEmail(credentials.Email); err != nil {
		return "", nil, err
	}
	if err := s.requireLevel("signing in"); err != nil {
		return "", nil, err
	}
	if u, err = s.checkPassword(ctx, email, credentials.Password, from); err == nil && u == nil {
		err = refusal.New(refusal.Unauthenticated, "the e-mail address or the password is wrong").WithCode(code.SignInFailed)
	}
	return email, u, err
}

// KnownEmail returns the stored spelling of a user's address, or "" if this node knows no such user.
func (s *Service) KnownEmail(given string) string {
	if email, err := ParseEmail(given); err == nil && s.users.Get(email) != nil {
		return email
	}
	return ""
}

// ChangePassword ends all of a user's sessions, and starts one in place of the caller's.
func (s *Service) ChangePassword(ctx context.Context, email string, change client.PasswordChange, from Browser) (SignIn, error) {
	if err := checkNewPassword(change.Password); err != nil {
		return SignIn{}, err
	}
	checked, err := s.checkPassword(ctx, email, change.Current, from)
	switch {
	case err != nil:
		return SignIn{}, err
	case checked == nil:
		return SignIn{}, refusal.InField("current", refusal.New(refusal.Forbidden, "the current password is wrong").WithCode(code.PasswordWrong))
	}
	hash, err := s.hashNewPassword(ctx, change.Password)
	if err != nil {
		return SignIn{}, err
	}
	_, changed, err := s.changeUser(ctx, email, func(u *user) error {
		if u.Stamp != checked.Stamp { // reset or disabled meanwhile
			return sessionEnded()
		}
		u.Password, u.Stamp = hash, rand.Text()
		return nil
	})
	if err != nil {
		return SignIn{}, err
	}
	return s.startSession(ctx, email, changed, from)
}

func (s *Service) hashNewPassword(ctx context.Context, password string) (string, error) {
	if err := checkNewPassword(password); err != nil {
		return "", err
	}
	return s.config.Hasher.Hash(ctx, password)
}

func checkNewPassword(password string) error {
	switch length := utf8.RuneCountInString(password); {
	case length < minPasswordLength:
		return refusal.InField("password", refusal.BadInput("a password has at least %d characters", minPasswordLength).
			WithCode(code.PasswordTooShort).Over(length, minPasswordLength))
	case length > maxPasswordLength:
		return refusal.InField("password", refusal.BadInput("a password has at most %d characters", maxPasswordLength).
			WithCode(code.PasswordTooLong).Over(length, maxPasswordLength))
	}
	return nil
}
