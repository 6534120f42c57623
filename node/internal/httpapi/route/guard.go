package route

import (
	"fmt"
	"math"
	"strings"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/auth/account"
	"github.com/slugring/slugring/node/internal/auth/audit"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/valyala/fasthttp"
)

// Guard applies each route's Access.
type Guard struct {
	Tokens    *auth.Authenticator
	Accounts  *account.Service
	Audit     *audit.Log
	Proxies   auth.Proxies
	Limiter   *auth.Limiter
	Anonymous bool   // may create
	BaseURL   string // with no trailing slash; empty is each request's own
	// HTTPSPort is set on a node that serves plain HTTP beside HTTPS.
	HTTPSPort string
}

func (g *Guard) admit(r *Request) (err error) {
	if r.route.Access == Public {
		return nil
	}
	if dialect := r.route.Dialect; dialect != nil && dialect.Caller != nil {
		r.Caller, err = dialect.Caller(r)
		if err != nil {
			return store.BeforeWrite(err)
		}
		return g.allow(r, false)
	}
	authorization, err := r.authorization()
	if err != nil {
		return err
	}
	authenticate := g.Tokens.Authenticate
	if r.route.BeforeJoin {
		authenticate = g.Tokens.AuthenticateObserver
	}
	if r.Caller, err = authenticate(r.Context(), authorization, r.Address()); err != nil {
		return store.BeforeWrite(err)
	}
	if err := g.addSession(r, len(authorization) > 0); err != nil {
		return store.BeforeWrite(err)
	}
	return g.allow(r, len(authorization) > 0)
}

// allow applies the route's Access to the request's Caller.
func (g *Guard) allow(r *Request, sentToken bool) error {
	unknown := !sentToken && !r.Caller.HasToken()
	refuse := func(needs string, wrongToken code.Code) *refusal.Error {
		if unknown {
			return refusal.New(refusal.Unauthenticated, `this needs %s; send it as "Authorization: Bearer TOKEN"`, needs).WithCode(code.TokenNeeded)
		}
		return refusal.New(refusal.Forbidden, "only %s may do this", needs).WithCode(wrongToken)
	}
	const anyToken, ownersToken = "the admin token or an API key", "the link's manage token, the API key that made it, or the admin token"

	switch r.route.Access {
	case Anyone:
	case Creator:
		if !r.Caller.HasToken() && !g.Anonymous {
			return refuse(anyToken, code.AnonymousOff).WithCode(code.AnonymousOff)
		}
		if !r.Caller.HasToken() && fromAnotherSite(r) {
			return refusal.New(refusal.Forbidden, "a page of another site cannot create links without a token").WithCode(code.AnotherSite)
		}
		return g.limit(r)
	case Token:
		if !r.Caller.HasToken() {
			return refuse(anyToken, code.KeyNeeded)
		}
	case Owner:
		if unknown {
			return refuse(ownersToken, code.NotOwner)
		}
	case Admin:
		if !r.Caller.IsAdmin() {
			return refuse("the admin token", code.AdminOnly)
		}
	case Manager:
		if !r.Caller.ManagesAnyTeam() {
			return refuse("the admin token or a team's manager", code.AdminOnly)
		}
	case User:
		if unknown {
			return refusal.New(refusal.Unauthenticated, "this needs a user's session; sign in").WithCode(code.SignInNeeded)
		} else if r.Caller.Principal.Email() == "" {
			return refusal.New(refusal.Forbidden, "this needs a user's session, and not a token").WithCode(code.SignInNeeded)
		}
	default:
		return fmt.Errorf("the route %s has no access rule", r.route.Path)
	}
	return nil
}

// fromAnotherSite reports a request that a foreign page made a browser send. It would spend
// the visitor's rate limit, and could plant links on a network that only the visitor reaches.
func fromAnotherSite(r *Request) bool {
	header := &r.HTTP.Request.Header
	if site := string(header.Peek("Sec-Fetch-Site")); site != "" {
		return site != "same-origin" && site != "none"
	}
	// Over plain HTTP a browser sends only Origin. Programs send none, and extensions a scheme of their own.
	origin := strings.ToLower(string(header.Peek(fasthttp.HeaderOrigin)))
	scheme, host, _ := strings.Cut(origin, "://")
	if scheme != "http" && scheme != "https" {
		return origin == "null"
	}
	return !strings.EqualFold(host, r.Host()) && !strings.EqualFold(origin, r.BaseURL())
}

func (g *Guard) limit(r *Request) error {
	if r.Caller.HasToken() {
		return nil
	}
	client, forwarded := g.Proxies.Client(r.HTTP)
	if client.IsLoopback() && !forwarded {
		return nil
	}
	wait := g.Limiter.Take(client, r.HTTP.Time())
	if wait == 0 {
		return nil
	}
	seconds := int(math.Ceil(wait.Seconds()))
	return refusal.New(refusal.TooMany, "too many links from this address; wait %d s, or send an API key", seconds).
		WithCode(code.RateLimited).WithValues(code.Values{Seconds: seconds})
}

// Prefix returns what short links start with in the answer to a request, with no trailing slash.
func (g *Guard) Prefix(request *fasthttp.RequestCtx) string {
	if g.BaseURL != "" {
		return g.BaseURL
	}
	return g.Proxies.Origin(request)
}

// MayCreate reports whether the caller has a token, or needs none to create links.
func (r *Request) MayCreate() bool { return r.Caller.HasToken() || r.table.guard.Anonymous }
