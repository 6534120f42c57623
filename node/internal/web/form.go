package web

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	v1 "github.com/slugring/slugring/node/internal/httpapi/v1"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// form holds the values of the home page's form, from a bookmarklet or a browser without JavaScript, and any error.
type form struct {
	values            *fasthttp.Args
	Error, ErrorField string
}

// ShowsOptions reports whether the optional fields hold something that the user should see.
func (f form) ShowsOptions() bool {
	if f.Error == "" {
		return f.values != nil && len(f.values.Peek("title")) > 0
	}
	return f.ErrorField != "" && f.ErrorField != "destination"
}

// IdempotencyKey is sent again when a browser repeats the form, so that a reload finds the same link.
// A refused form keeps its key, since the refused create may yet take effect.
func (p page) IdempotencyKey() string {
	if p.Form.values != nil && len(p.Form.values.Peek("idempotencyKey")) > 0 {
		return string(p.Form.values.Peek("idempotencyKey"))
	}
	return rand.Text()
}

// field is one input with its label, hint and error.
type field struct{ ID, Name, Type, Label, Hint, Placeholder, Value, Error string }

// Field describes an input. Its texts have keys that start with field.NAME.
func (p page) Field(formID, name, inputType string) (f field, err error) {
	key := "field." + name
	f = field{ID: formID + "-" + name, Name: name, Type: inputType, Hint: p.Texts[key+".hint"], Placeholder: p.Texts[key+".example"]}
	if formID == "create" && p.Form.values != nil {
		f.Value = string(p.Form.values.Peek(name))
		if p.Form.ErrorField == name {
			f.Error = p.Form.Error
		}
	}
	f.Label, err = p.T(key)
	return f, err
}

// home shows the form, filled from the query's url and title. It creates nothing.
func (s *Site) home(r *route.Request) error {
	p := s.newPage(r.HTTP, "home")
	p.Form.values = &fasthttp.Args{}
	if raw, ok := unencodedURL(string(r.HTTP.URI().QueryString())); ok {
		p.Form.values.Set("destination", raw)
	} else {
		p.Form.values.Set("destination", r.Query("url"))
		p.Form.values.Set("title", r.Query("title"))
	}
	return s.send(r.HTTP, p)
}

// unencodedURL returns a URL that follows "url=" without percent-encoding. Decoding would change
// its + and %2F, and cut its own query at the first &.
func unencodedURL(query string) (string, bool) {
	raw, ok := strings.CutPrefix(query, "url=")
	first, _, more := strings.Cut(raw, "&")
	return raw, ok && strings.Contains(first, "://") && (!more || strings.Contains(first, "?"))
}

func (s *Site) shorten(r *route.Request) error {
	if !strings.HasPrefix(string(r.HTTP.Request.Header.ContentType()), "application/x-www-form-urlencoded") {
		return problem.New(http.StatusUnsupportedMediaType, code.UnsupportedMediaType, "this path takes the home page's form; programs use POST /api/v1/links")
	}
	values := map[string]string{"destination": "", "slug": "", "expiresAt": "", "title": "", "tags": "", "idempotencyKey": ""}
	for name, value := range r.HTTP.PostArgs().All() {
		if _, known := values[string(name)]; !known {
			return refusal.BadInput("unknown field %.100q; programs use POST /api/v1/links", name)
		}
		values[string(name)] = string(value)
	}
	draft, err := v1.Draft(client.Create{
		Destination: values["destination"], Slug: values["slug"], ExpiresAt: values["expiresAt"],
		Title: values["title"], Tags: []string{values["tags"]},
	}, r.Host())
	if err != nil {
		return err
	}
	once := links.Idempotency{Key: values["idempotencyKey"], Body: route.EncodeJSON(values), PerBody: true}
	created, err := s.Links.CreateOnce(r.Context(), r.Caller, once, draft)
	if err != nil {
		return err
	}
	p := s.newPage(r.HTTP, "home")
	p.Created = v1.View(r.BaseURL(), created.Link)
	p.Created.ManageToken = created.ManageToken
	r.HTTP.SetStatusCode(http.StatusCreated)
	return s.send(r.HTTP, p)
}

// refuseForm shows a browser the form again, with all that was typed.
func (s *Site) refuseForm(request *fasthttp.RequestCtx, why *client.Problem) {
	if !wantsPage(request) {
		return
	}
	p := s.newPage(request, "home")
	p.Form = form{Error: p.explain(why), ErrorField: why.Field}
	// Drop the values of a form that another site sent: one click would submit them as the visitor's own.
	if why.Status != http.StatusForbidden {
		p.Form.values = request.PostArgs()
	}
	if why.Code == code.LinkDeleted {
		// The key's link is gone, and sending the form again should make a new one.
		request.PostArgs().Del("idempotencyKey")
	}
	_ = s.send(request, p) // if that fails, the problem document stays
}

// explain translates a problem by its code. The function refused, in static/js/problem.js, does the same for scripts.
func (c catalogue) explain(why *client.Problem) string {
	text := cmp.Or(c.Texts["problem."+string(why.Code)], c.Texts["problem.other"])
	if why.Code == code.OutcomeUnknown {
		text += " " + c.Texts["home.sendAgain"]
	}
	printer := message.NewPrinter(language.Make(c.Language))
	return strings.NewReplacer(
		"{value}", why.Values.Value, "{length}", printer.Sprint(why.Values.Length),
		"{limit}", printer.Sprint(why.Values.Limit), "{seconds}", printer.Sprint(why.Values.Seconds),
	).Replace(text)
}
