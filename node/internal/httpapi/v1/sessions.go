package v1

import (
	_ "embed"
	"log/slog"
	"net/http"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth/account"
	"github.com/slugring/slugring/node/internal/auth/audit"
	"github.com/slugring/slugring/node/internal/auth/sso"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
)

//go:embed openapi/sessions.yaml
var sessionsOpenAPI string

// maxSignInBody holds two passwords of any script, escaped.
const maxSignInBody = 8 << 10

type sessionRoutes struct {
	accounts *account.Service
	provider *sso.Provider
	audit    *audit.Log
	log      *slog.Logger
}

// AddSessions adds the routes by which people sign in and look after their own account. provider may be nil.
func AddSessions(table *route.Table, accounts *account.Service, provider *sso.Provider, audit *audit.Log, log *slog.Logger) {
	h := sessionRoutes{accounts, provider, audit, log}
	table.Add(sessionsOpenAPI,
		route.Route{Method: http.MethodGet, Path: "/api/v1/sign-in", Access: route.Public, Handle: h.options},
		route.Route{Method: http.MethodPost, Path: "/api/v1/session", Access: route.Public, Handle: h.signIn, Audit: "session.start"},
		route.Route{Method: http.MethodDelete, Path: "/api/v1/session", Access: route.Public, Handle: h.signOut},
		route.Route{Method: http.MethodPost, Path: "/api/v1/invitations/check", Access: route.Public, Handle: h.checkInvitation},
		route.Route{Method: http.MethodPost, Path: "/api/v1/invitations/accept", Access: route.Public, Handle: h.accept, Audit: "session.start"},
		route.Route{Method: http.MethodGet, Path: ssoStartPath, Access: route.Public, Handle: h.orSignInPage(h.startSSO), Pool: route.SignOns},
		route.Route{Method: http.MethodGet, Path: ssoCallbackPath, Access: route.Public, Handle: h.orSignInPage(h.finishSSO), Pool: route.SignOns},
		route.Route{Method: http.MethodGet, Path: "/api/v1/me", Access: route.Anyone, Handle: h.me},
		route.Route{Method: http.MethodPut, Path: "/api/v1/me/password", Access: route.User, Handle: h.changePassword, Audit: "user.password"},
		route.Route{Method: http.MethodGet, Path: "/api/v1/me/sessions", Access: route.User, Handle: h.sessions},
		route.Route{Method: http.MethodDelete, Path: "/api/v1/me/sessions/{id}", Access: route.User, Handle: h.endSession},
	)
}

func (h sessionRoutes) options(r *route.Request) error {
	return r.JSON(http.StatusOK, client.SignInOptions{Available: h.accounts.Available(), Setup: h.accounts.NeedsSetup(), SSO: h.provider != nil})
}

func (h sessionRoutes) me(r *route.Request) error {
	return r.JSON(http.StatusOK, h.accounts.Me(r.Caller))
}

// decodeSignIn also keeps another site from signing its visitor in to an account of its choice.
func decodeSignIn(r *route.Request, body any) error {
	if err := r.RequireSameSite(); err != nil {
		return err
	}
	if len(r.Body()) > maxSignInBody {
		return refusal.New(refusal.TooLarge, "the body has over %d bytes", maxSignInBody).WithCode(code.BodyTooLarge)
	}
	return r.DecodeJSON(body)
}

// begin makes a new session the request's.
func begin(r *route.Request, session account.SignIn, means string) {
	r.SetCookie(route.SessionCookie, session.Token, "/", session.Lifetime)
	r.Caller = session.Caller
	r.Audited(session.Caller.Principal.Email(), means)
}

func (h sessionRoutes) signIn(r *route.Request) error {
	var body client.Credentials
	if err := decodeSignIn(r, &body); err != nil {
		return err
	}
	session, err := h.accounts.SignIn(r.Context(), body, r.Browser())
	if err != nil {
		// Only a user's failures are listed: those are limited in number, and a stranger's text may be a password.
		if email := h.accounts.KnownEmail(body.Email); email != "" && refusal.HasCode(err, code.SignInFailed) {
			h.audit.RecordLater(r.AuditEntry("session.refuse", email, "password"))
		}
		return err
	}
	begin(r, session, "password")
	return h.me(r)
}

func (h sessionRoutes) signOut(r *route.Request) error {
	if err := r.RequireSameSite(); err != nil {
		return err
	}
	// Even if the cluster cannot be told: this browser may be a shared one.
	r.SetCookie(route.SessionCookie, "", "/", 0)
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.accounts.SignOut(r.Context(), r.Cookie(route.SessionCookie))
}

func (h sessionRoutes) checkInvitation(r *route.Request) error {
	var body client.Acceptance
	if err := decodeSignIn(r, &body); err != nil {
		return err
	}
	invitation, err := h.accounts.CheckInvitation(r.Context(), body.Token)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, invitation)
}

func (h sessionRoutes) accept(r *route.Request) error {
	var body client.Acceptance
	if err := decodeSignIn(r, &body); err != nil {
		return err
	}
	session, err := h.accounts.Accept(r.Context(), body, r.Browser())
	if err != nil {
		return err
	}
	begin(r, session, "invitation")
	return h.me(r)
}

func (h sessionRoutes) changePassword(r *route.Request) error {
	var body client.PasswordChange
	if err := decodeSignIn(r, &body); err != nil {
		return err
	}
	session, err := h.accounts.ChangePassword(r.Context(), r.Caller.Principal.Email(), body, r.Browser())
	if err != nil {
		return err
	}
	begin(r, session, "")
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return nil
}

func (h sessionRoutes) sessions(r *route.Request) error {
	list, err := h.accounts.Sessions(r.Context(), r.Caller.Principal.Email(), r.Cookie(route.SessionCookie))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, client.Sessions{Sessions: list})
}

func (h sessionRoutes) endSession(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.accounts.EndSession(r.Context(), r.Caller.Principal.Email(), r.Param("id"))
}
