// Package sso signs people in through an OpenID Connect provider, by the code flow with PKCE.
// All that a sign-in must remember follows from one secret that the browser keeps, so it can end on any node.
// The package imports only refusal.
package sso

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

const callTimeout = 10 * time.Second

// At these providers anybody can make an account.
var publicProviders = []string{"accounts.google.com", "gitlab.com", "codeberg.org", "appleid.apple.com", "login.live.com", "www.linkedin.com"}

// Provider is this node's client at the provider.
type Provider struct {
	issuer, clientID, clientSecret string
	public                         bool
	http                           *http.Client

	discovering singleflight.Group
	discovered  atomic.Pointer[discovery]
}

type discovery struct {
	*oidc.Provider
	Issuer string   `json:"issuer"`
	Scopes []string `json:"scopes_supported"`
}

// New checks the flags. It does not call the provider, so that a node starts while that is down.
func New(issuer, clientID, clientSecret string) (*Provider, error) {
	issuer = strings.TrimSuffix(strings.TrimSpace(issuer), "/.well-known/openid-configuration")
	parsed, err := url.Parse(issuer)
	switch {
	case err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Host == "":
		return nil, fmt.Errorf("--oidc-issuer is %q; use a URL such as https://id.example.com", issuer)
	case strings.TrimSpace(clientID) == "":
		return nil, errors.New("--oidc-issuer needs --oidc-client-id, which the provider gives when you register slugring there")
	}
	return &Provider{
		issuer: issuer, clientID: strings.TrimSpace(clientID), clientSecret: clientSecret,
		public: slices.Contains(publicProviders, strings.ToLower(parsed.Hostname())), http: &http.Client{Timeout: callTimeout},
	}, nil
}

func (p *Provider) discover() (*discovery, error) {
	if known := p.discovered.Load(); known != nil {
		return known, nil
	}
	_, err, _ := p.discovering.Do("", func() (any, error) {
		ctx := oidc.ClientContext(context.Background(), p.http)
		provider, err := oidc.NewProvider(ctx, p.issuer)
		// Operators cannot know whether their provider's name ends with a slash.
		if other, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok && strings.TrimRight(other.Discovered, "/") == strings.TrimRight(p.issuer, "/") {
			provider, err = oidc.NewProvider(ctx, other.Discovered)
		}
		if err != nil {
			return nil, err
		}
		found := &discovery{Provider: provider}
		if err := provider.Claims(found); err != nil {
			return nil, err
		}
		p.discovered.Store(found)
		return nil, nil
	})
	if err != nil {
		return nil, unavailable("read its configuration", err)
	}
	return p.discovered.Load(), nil
}

func (p *Provider) client(provider *discovery, callback string) *oauth2.Config {
	scopes := []string{oidc.ScopeOpenID, "email"}
	// Providers keep groups under either, and some refuse a scope that they do not know.
	for _, optional := range []string{"profile", "groups"} {
		if slices.Contains(provider.Scopes, optional) {
			scopes = append(scopes, optional)
		}
	}
	return &oauth2.Config{ClientID: p.clientID, ClientSecret: p.clientSecret, Endpoint: provider.Endpoint(), RedirectURL: callback, Scopes: scopes}
}

// derive returns the state, the nonce or the PKCE verifier of a sign-in. None gives away the others.
func derive(secret, purpose string) string {
	sum := sha256.Sum256([]byte(purpose + " " + secret))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Start returns where to send the browser, and the secret that it must bring back to callback.
func (p *Provider) Start(callback string) (location, secret string, _ error) {
	provider, err := p.discover()
	if err != nil {
		return "", "", err
	}
	secret = rand.Text()
	return p.client(provider, callback).AuthCodeURL(derive(secret, "state"),
		oidc.Nonce(derive(secret, "nonce")), oauth2.S256ChallengeOption(derive(secret, "verifier"))), secret, nil
}

// Finish returns whom the provider vouches for, given the query with which it sent the browser to callback.
func (p *Provider) Finish(ctx context.Context, callback, secret string, query url.Values) (Person, error) {
	if secret == "" || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(derive(secret, "state"))) != 1 {
		return Person{}, failed("this browser did not start the sign-in, or took too long")
	}
	provider, err := p.discover()
	switch {
	case err != nil:
		return Person{}, err
	case query.Has("iss") && query.Get("iss") != provider.Issuer:
		return Person{}, failed("the answer is from another issuer, %s", refusal.Quoted(query.Get("iss")))
	case query.Has("error"):
		return Person{}, failed("the provider answered %s: %s", refusal.Quoted(query.Get("error")), refusal.Quoted(query.Get("error_description")))
	}
	ctx = oidc.ClientContext(ctx, p.http)
	tokens, err := p.client(provider, callback).Exchange(ctx, query.Get("code"), oauth2.VerifierOption(derive(secret, "verifier")))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refused.ErrorCode != "" {
		return Person{}, failed("the provider refused the code with %s", refusal.Quoted(refused.ErrorCode))
	} else if err != nil {
		return Person{}, unavailable("exchange the code", err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	id, err := provider.Verifier(&oidc.Config{ClientID: p.clientID}).Verify(ctx, raw)
	switch {
	case err != nil:
		return Person{}, failed("%.200v", err)
	case id.Nonce != derive(secret, "nonce") || id.Subject == "":
		return Person{}, failed("the ID token is not that of this sign-in")
	}
	person, err := describe(ctx, provider, id, tokens)
	person.PublicProvider = p.public
	return person, err
}

func failed(format string, args ...any) error {
	return refusal.New(refusal.Unauthenticated, "single sign-on failed: "+format, args...).WithCode(code.SSOFailed)
}

func unavailable(step string, cause error) error {
	return refusal.New(refusal.Unavailable, "cannot reach the single sign-on provider to %s: %.300v", step, cause).WithCode(code.SSOUnavailable)
}
