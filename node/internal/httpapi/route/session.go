package route

import (
	"net/url"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth/account"
	"github.com/slugring/slugring/node/internal/httpapi/socket"
	"github.com/slugring/slugring/node/internal/refusal"
)

// SessionCookie holds the token of a user's session.
const SessionCookie = "slugring_session"

// readsCookie is false for other services' dialects, some of which write by GET.
func (r *Route) readsCookie() bool { return r.Path == "/" || strings.HasPrefix(r.Path, "/api/v1/") }

// addSession makes the user of the request's cookie its caller. A manage token that came with it still counts.
func (g *Guard) addSession(r *Request, sentToken bool) error {
	token := r.Cookie(SessionCookie)
	if token == "" || r.Caller.HasToken() || !r.route.readsCookie() || sentToken && fromAnotherSite(r) {
		return nil
	}
	if !r.HTTP.IsGet() && !r.HTTP.IsHead() {
		if err := r.RequireSameSite(); err != nil {
			return err
		}
	}
	user, err := g.Accounts.Authenticate(r.Context(), token)
	if refusal.HasCode(err, code.SessionEnded) {
		r.SetCookie(SessionCookie, "", "/", 0)
	}
	switch {
	case err == nil:
		r.Caller = r.Caller.WithUser(user)
	case !sentToken:
		return err
	}
	return nil
}

// RequireSameSite refuses a request that a page of another site made a browser send.
func (r *Request) RequireSameSite() error {
	if fromAnotherSite(r) {
		return refusal.New(refusal.Forbidden, "a page of another site cannot sign in or act for a user; send a token").WithCode(code.AnotherSite)
	}
	return nil
}

// Cookie returns the value of one of the request's cookies, or "".
func (r *Request) Cookie(name string) string { return string(r.HTTP.Request.Header.Cookie(name)) }

// SetCookie sets one that scripts cannot read and other sites' writes do not carry. With no lifetime it removes it.
func (r *Request) SetCookie(name, value, path string, lifetime time.Duration) {
	var cookie fasthttp.Cookie
	cookie.SetKey(name)
	cookie.SetValue(value)
	cookie.SetPath(path)
	cookie.SetHTTPOnly(true)
	cookie.SetSameSite(fasthttp.CookieSameSiteLaxMode)
	cookie.SetSecure(r.overHTTPS())
	if cookie.SetMaxAge(int(lifetime.Seconds())); lifetime == 0 {
		cookie.SetExpire(fasthttp.CookieExpireDelete)
	}
	r.HTTP.Response.Header.SetCookie(&cookie)
}

// overHTTPS also knows a proxy that is not trusted, by the base URL or the page's origin.
func (r *Request) overHTTPS() bool {
	base, err := url.Parse(r.BaseURL())
	return strings.HasPrefix(r.table.guard.Proxies.Origin(r.HTTP), "https:") ||
		strings.HasPrefix(string(r.HTTP.Request.Header.Peek(fasthttp.HeaderOrigin)), "https:") ||
		err == nil && base.Scheme == "https" && strings.EqualFold(base.Host, r.Host())
}

// Browser says where the request comes from.
func (r *Request) Browser() account.Browser {
	client, _ := r.table.guard.Proxies.Client(r.HTTP)
	return account.Browser{Address: socket.Subscriber(client), Agent: string(r.HTTP.UserAgent())}
}
