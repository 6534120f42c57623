package auth

import (
	"context"
	"errors"
	"net/netip"
	"strings"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store/mirror"
)

// Authenticator turns an Authorization header into a Caller.
type Authenticator struct {
	admin *AdminToken
	keys  *Keys
}

// NewAuthenticator returns one that knows the admin token, API keys and manage tokens.
func NewAuthenticator(admin *AdminToken, keys *Keys) *Authenticator {
	return &Authenticator{admin, keys}
}

// Authenticate refuses a token that it does not know, even where none is needed:
// a mistyped key must not make an anonymous link. It answers 503 while this node
// cannot tell whether the token was revoked or replaced. from is the client, whose guesses at short tokens are limited.
func (a *Authenticator) Authenticate(ctx context.Context, authorization []byte, from netip.Addr) (Caller, error) {
	if len(authorization) == 0 {
		return Caller{}, nil
	}
	token, err := bearerToken(authorization)
	if err != nil {
		return Caller{}, err
	}
	hash, admin := HashToken(token), a.admin.lastKnown()
	switch {
	case admin == nil:
		return Caller{}, refusal.New(refusal.Unavailable,
			"this node cannot check tokens until it has joined its cluster; its log says what it waits for").WithCode(code.NotReady)
	case admin.equal(hash): // an operator's own token may have any prefix
	case strings.HasPrefix(token, managePrefix):
		return Caller{manageHash: ManageHash(hash)}, nil
	case strings.HasPrefix(token, keyPrefix):
		return a.keys.authenticate(ctx, nameIn(token), token)
	}
	if admin, err = a.admin.confirmed(ctx); err != nil {
		return Caller{}, CannotCheck(err)
	}
	if !admin.equal(hash) {
		return a.keys.authenticateAdopted(ctx, token, from)
	}
	return Caller{Principal: Admin}, nil
}

// AuthenticateObserver is Authenticate for the routes that only show a node's state. An operator
// needs those most in an outage, so it takes the last admin token that this node knows.
func (a *Authenticator) AuthenticateObserver(ctx context.Context, authorization []byte, from netip.Addr) (Caller, error) {
	if token, err := bearerToken(authorization); err == nil && a.admin.lastKnown().equal(HashToken(token)) {
		return Caller{Principal: Admin}, nil
	}
	return a.Authenticate(ctx, authorization, from)
}

func bearerToken(authorization []byte) (string, error) {
	scheme, token, _ := strings.Cut(string(authorization), " ")
	switch token = strings.TrimSpace(token); {
	case !strings.EqualFold(scheme, "Bearer"):
		return "", refusal.New(refusal.Unauthenticated, `send the token as "Authorization: Bearer TOKEN"`).WithCode(code.TokenUnknown)
	case token == "":
		return "", refusal.New(refusal.Unauthenticated, "the Authorization header has an empty token").WithCode(code.TokenUnknown)
	}
	return token, nil
}

func unknownToken() error {
	return refusal.New(refusal.Unauthenticated, "the token is not this cluster's admin token or one of its API keys").WithCode(code.TokenUnknown)
}

// CannotCheck words the error of a node that cannot confirm its copy of the tokens or users.
func CannotCheck(cause error) error {
	if !errors.Is(cause, mirror.ErrUnconfirmed) {
		return cause
	}
	return refusal.New(refusal.Unavailable,
		"too few nodes answered for this one to know whether the token is valid; try again, or ask another node").WithCode(code.NotReady)
}
