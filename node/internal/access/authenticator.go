package access

import (
	"context"
	"net/http"
	"strings"

	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/problem"
)

// Authenticator turns an Authorization header into a Caller.
type Authenticator struct {
	admin *Admin
	keys  *Keys
}

// NewAuthenticator returns one that knows the admin token, API keys and manage tokens.
func NewAuthenticator(admin *Admin, keys *Keys) *Authenticator { return &Authenticator{admin, keys} }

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
	hash, admin := HashToken(token), a.admin.accepted()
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
