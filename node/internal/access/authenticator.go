package access

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/problem"
)

// Authenticator turns an Authorization header into a Caller.
type Authenticator struct {
	keys  *Keys
	admin atomic.Pointer[Hash]
}

// NewAuthenticator returns one that knows no admin until SetAdmin.
func NewAuthenticator(keys *Keys) *Authenticator { return &Authenticator{keys: keys} }

// SetAdmin names the admin token.
func (a *Authenticator) SetAdmin(hash Hash) { a.admin.Store(&hash) }

// HasAdmin reports whether SetAdmin was called.
func (a *Authenticator) HasAdmin() bool { return a.admin.Load() != nil }

// Authenticate refuses a token that it does not know, even where none is needed:
// a mistyped key must not make an anonymous link.
func (a *Authenticator) Authenticate(ctx context.Context, authorization []byte) (Caller, error) {
	if len(authorization) == 0 {
		return Caller{}, nil
	}
	scheme, token, _ := strings.Cut(string(authorization), " ")
	token = strings.TrimSpace(token)
	if !strings.EqualFold(scheme, "Bearer") {
		return Caller{}, problem.New(http.StatusUnauthorized, `send the token as "Authorization: Bearer TOKEN"`)
	}
	hash, admin := HashToken(token), a.admin.Load()
	switch {
	case token == "":
		return Caller{}, problem.New(http.StatusUnauthorized, "the Authorization header has an empty token")
	case admin == nil:
		return Caller{}, problem.New(http.StatusServiceUnavailable, "this node cannot check tokens until it has joined its cluster; its log says what it waits for")
	case admin.equal(hash):
		return Caller{Owner: link.Admin}, nil
	case strings.HasPrefix(token, managePrefix):
		return Caller{manageHash: link.ManageHash(hash)}, nil
	case strings.HasPrefix(token, keyPrefix):
		return a.keys.authenticate(ctx, token)
	default:
		return Caller{}, unknownToken()
	}
}

func unknownToken() error {
	return problem.New(http.StatusUnauthorized, "the token is not this cluster's admin token or one of its API keys")
}
