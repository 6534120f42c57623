package v1

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/time/rate"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	ssoPath         = "/api/v1/sso/"
	ssoStartPath    = ssoPath + "start"
	ssoCallbackPath = ssoPath + "callback"

	// ssoCookie holds a sign-in's secret, and the page to end at.
	ssoCookie    = "slugring_sso"
	ssoTimeout   = 15 * time.Minute
	maxNextBytes = 1000
)

func seeOther(r *route.Request, location string) error {
	r.HTTP.Response.Header.Set(fasthttp.HeaderLocation, location)
	return r.Send(http.StatusSeeOther, "text/plain; charset=utf-8", nil)
}

// orSignInPage sends a browser whose sign-in failed back to that page with a code. Only the log has the cause.
func (h sessionRoutes) orSignInPage(handle func(*route.Request) error) func(*route.Request) error {
	warnings := rate.NewLimiter(1, 20)
	return func(r *route.Request) error {
		if h.provider == nil {
			return refusal.New(refusal.NotFound, "single sign-on is off; start the nodes with --oidc-issuer")
		}
		err := handle(r)
		if err == nil {
			return nil
		}
		if warnings.Allow() {
			h.log.Warn("a single sign-on did not succeed", "error", err)
		}
		cause := code.SSOUnavailable
		for _, known := range []code.Code{code.SSOFailed, code.SSORefused, code.SSOUnverified} {
			if refusal.HasCode(err, known) {
				cause = known
			}
		}
		return seeOther(r, "/app/sign-in?error="+string(cause))
	}
}

// appPage returns next if it is a page of the web app, and else the first page. Any other path could be a short link to anywhere.
func appPage(next string) string {
	parsed, err := url.Parse(next)
	if err != nil || len(next) > maxNextBytes || !strings.HasPrefix(next, "/app/") || strings.Contains(parsed.Path, "..") || strings.Contains(next, `\`) {
		return "/"
	}
	return parsed.String()
}

func (h sessionRoutes) startSSO(r *route.Request) error {
	next := appPage(r.Query("next"))
	// The cookie must be set for the host that the provider returns to. A proxy may hide that it is, so move only once.
	base, err := url.Parse(r.BaseURL())
	if here := (url.URL{Host: r.Host()}); err == nil && !strings.EqualFold(base.Hostname(), here.Hostname()) && r.Query("moved") == "" {
		return seeOther(r, r.BaseURL()+ssoStartPath+"?"+url.Values{"next": {next}, "moved": {"true"}}.Encode())
	}
	location, secret, err := h.provider.Start(r.BaseURL() + ssoCallbackPath)
	if err != nil {
		return err
	}
	r.SetCookie(ssoCookie, secret+"."+base64.RawURLEncoding.EncodeToString([]byte(next)), ssoPath, ssoTimeout)
	return seeOther(r, location)
}

func (h sessionRoutes) finishSSO(r *route.Request) error {
	secret, encoded, _ := strings.Cut(r.Cookie(ssoCookie), ".")
	next, _ := base64.RawURLEncoding.DecodeString(encoded)
	query, _ := url.ParseQuery(string(r.HTTP.URI().QueryString()))
	person, err := h.provider.Finish(r.Context(), r.BaseURL()+ssoCallbackPath, secret, query)
	if err != nil {
		return err
	}
	r.SetCookie(ssoCookie, "", ssoPath, 0)
	session, err := h.accounts.SignInVouched(r.Context(), person, r.Browser())
	if err != nil {
		if refusal.Is(err, refusal.Forbidden) {
			h.audit.RecordLater(r.AuditEntry("session.refuse", person.Email, err.Error()))
		}
		return err
	}
	begin(r, session, "")
	h.audit.Record(r.AuditEntry("session.start", session.Caller.Principal.Email(), "single sign-on"))
	return seeOther(r, appPage(string(next)))
}
