package route

import (
	"net"
	"net/http"
	"strings"

	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp"
)

// needsHTTPS reports a request for the app or the API on the plain port of a node that has HTTPS.
func (g *Guard) needsHTTPS(r *Request) bool {
	return g.HTTPSPort != "" && !r.route.HealthCheck && !r.HTTP.IsTLS()
}

// upgrade sends a browser to HTTPS. It refuses a write or a token, since a client that followed would go on sending those in the clear first.
func (g *Guard) upgrade(r *Request) error {
	origin := g.BaseURL
	if !strings.HasPrefix(origin, "https://") {
		host := r.Host()
		if bare, _, err := net.SplitHostPort(host); err == nil {
			host = bare
		}
		origin = "https://" + strings.TrimSuffix(net.JoinHostPort(strings.Trim(host, "[]"), g.HTTPSPort), ":443")
	}
	if !r.HTTP.IsGet() && !r.HTTP.IsHead() || r.route.Dialect != nil || len(r.HTTP.Request.Header.Peek(fasthttp.HeaderAuthorization)) > 0 {
		return refusal.New(refusal.Forbidden, "this port serves only short links; use %s", origin)
	}
	r.HTTP.SetStatusCode(http.StatusFound)
	r.HTTP.Response.Header.Set(fasthttp.HeaderLocation, origin+string(r.HTTP.URI().RequestURI()))
	return nil
}

// VisitRoute returns the route under which visitors' requests are counted.
func (t *Table) VisitRoute() *Route { return t.routes[visitIndex] }
