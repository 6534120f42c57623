package account

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	// maxSessions is for one user. One more ends the oldest, so sessions cannot pile up.
	maxSessions    = 20
	maxAgentLength = 160
)

// sessions is apart from its user's record, so that no backup has it.
type sessions struct {
	List []session `json:"list"` // newest first
}

type session struct {
	Hash      auth.Hash `json:"hash"`
	Stamp     string    `json:"stamp"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt"`
	Agent     string    `json:"agent,omitempty"`
}

func (s session) id() string { return hex.EncodeToString(s.Hash[:min(8, len(s.Hash))]) }

// Browser is where a sign-in comes from.
type Browser struct {
	Address netip.Addr // of the subscriber
	Agent   string
}

// SignIn is a new session.
type SignIn struct {
	Caller   auth.Caller
	Token    string
	Lifetime time.Duration
}

func sessionEnded() error {
	return refusal.New(refusal.Unauthenticated, "the session has ended; sign in again").WithCode(code.SessionEnded)
}

// live returns the sessions that count. Both arguments may be nil.
func (s *Service) live(u *user, held *sessions) (list []session) {
	if u == nil || u.Disabled || held == nil {
		return nil
	}
	now := s.now()
	for _, each := range held.List {
		if each.Stamp == u.Stamp && now.Before(each.ExpiresAt) {
			list = append(list, each)
		}
	}
	return list
}

// startSession takes the user as they were when they proved who they are, so a reset since then voids the session.
func (s *Service) startSession(ctx context.Context, email string, u *user, from Browser) (SignIn, error) {
	token, hash := newToken(sessionPrefix, email)
	lifetime := time.Duration(s.config.Settings.Get().SessionLifetime)
	agent := fmt.Sprintf("%.*s", maxAgentLength, strings.ToValidUTF8(from.Agent, ""))
	started := session{Hash: hash, Stamp: u.Stamp, CreatedAt: s.now(), ExpiresAt: s.now().Add(lifetime), Agent: agent}
	_, err := s.sessions.Update(ctx, email, func(held *sessions, _ bool) error {
		// Nothing is dropped by this node's clock or copy of the user, which may be wrong.
		held.List = slices.Insert(held.List[:min(len(held.List), maxSessions-1)], 0, started)
		return nil
	})
	return SignIn{Caller: s.caller(email, u), Token: token, Lifetime: lifetime}, committed(err)
}

// Authenticate returns the user of a session's token. It usually reads only memory,
// and answers 503 while this node cannot tell whether the session has ended.
func (s *Service) Authenticate(ctx context.Context, token string) (auth.Caller, error) {
	email, hash := emailIn(sessionPrefix, token), auth.HashToken(token)
	if email == "" {
		return auth.Caller{}, sessionEnded()
	}
	// The session may have begun on another node a moment ago, so a miss asks the replicas.
	for _, read := range []func(context.Context, string) (*user, []session, error){s.currentSessions, s.newestSessions} {
		u, list, err := read(ctx, email)
		if err != nil {
			return auth.Caller{}, auth.CannotCheck(err)
		}
		if slices.ContainsFunc(list, func(each session) bool { return sameHash(each.Hash, hash) }) {
			return s.caller(email, u), nil
		}
	}
	return auth.Caller{}, sessionEnded()
}

func (s *Service) currentSessions(ctx context.Context, email string) (*user, []session, error) {
	u, err := s.users.Current(ctx, email)
	if err != nil {
		return nil, nil, err
	}
	held, err := s.sessions.Current(ctx, email)
	return u, s.live(u, held), err
}

func (s *Service) newestSessions(ctx context.Context, email string) (*user, []session, error) {
	u, err := s.users.Newest(ctx, email)
	if err != nil || u == nil {
		return nil, nil, err
	}
	held, err := s.sessions.Newest(ctx, email)
	return u, s.live(u, held), err
}

// Sessions lists a user's sessions, and marks the one with a token.
func (s *Service) Sessions(ctx context.Context, email, token string) ([]client.Session, error) {
	_, list, err := s.newestSessions(ctx, email)
	views := []client.Session{}
	for _, each := range list {
		views = append(views, client.Session{
			ID: each.id(), CreatedAt: each.CreatedAt, ExpiresAt: each.ExpiresAt, Agent: each.Agent, Current: sameHash(each.Hash, auth.HashToken(token)),
		})
	}
	return views, err
}

// EndSession ends one of a user's sessions. That it has ended already is no error.
func (s *Service) EndSession(ctx context.Context, email, id string) error {
	_, err := s.sessions.Update(ctx, email, func(held *sessions, _ bool) error {
		held.List = slices.DeleteFunc(held.List, func(each session) bool { return each.id() == id })
		return nil
	})
	return err
}

// SignOut ends the session of a token, if it has one.
func (s *Service) SignOut(ctx context.Context, token string) error {
	caller, err := s.Authenticate(ctx, token)
	switch {
	case refusal.HasCode(err, code.SessionEnded):
		return nil
	case err != nil:
		return err
	}
	return s.EndSession(ctx, caller.Principal.Email(), session{Hash: auth.HashToken(token)}.id())
}

// EndSessions ends all of a user's sessions. Their next single sign-on says anew which groups they are in.
func (s *Service) EndSessions(ctx context.Context, given string) error {
	_, _, err := s.changeUser(ctx, given, func(u *user) error {
		if u.Stamp = rand.Text(); u.Identity != nil {
			u.Identity.Groups = nil
		}
		return nil
	})
	return err
}
