package web

import (
	"html/template"
	"net/http"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/redirect"
	"github.com/valyala/fasthttp"
)

// gatePolicy lets a form lead anywhere. Browsers apply form-action to the redirect that answers it, and to name the destination would give it away.
func gatePolicy(policy []byte) string {
	return strings.Replace(string(policy), "form-action 'self'; ", "", 1)
}

// gate is what a visitor gets in place of a redirect: a password's form, a button or a card.
type gate struct {
	Kind redirect.PageKind
	Card client.Card
	// Href is a card's destination, marked as safe: its scheme was checked when the link was saved.
	Href  template.URL
	Error string
}

// sendGate sends a page to programs too, since previewers accept anything. Only one that asks for JSON gets a problem document.
func (s *Site) sendGate(request *fasthttp.RequestCtx, asked *redirect.Page) {
	p, header := s.newPage(request, "gate"), &request.Response.Header
	p.Gate = gate{Kind: asked.Kind, Card: asked.Card, Href: template.URL(asked.Destination)}
	if asked.Refusal != nil {
		why := route.WriteProblem(request, asked.Refusal)
		if why.Status == http.StatusUnauthorized {
			header.Set(fasthttp.HeaderWWWAuthenticate, "Form") // no browser knows it, so none opens a dialog of its own
		}
		if strings.Contains(string(request.Request.Header.Peek(fasthttp.HeaderAccept)), "json") && !wantsPage(request) {
			return
		}
		if why.Code != code.PasswordNeeded {
			p.Gate.Error = p.explain(why)
		}
	}
	if err := s.send(request, p); err != nil {
		_ = route.WriteProblem(request, err)
		return
	}
	header.Set(fasthttp.HeaderContentSecurityPolicy, gatePolicy(header.Peek(fasthttp.HeaderContentSecurityPolicy)))
	header.Set(fasthttp.HeaderReferrerPolicy, "no-referrer") // or statistics would name the link as its own referrer
}
