package web

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	v1 "github.com/slugring/slugring/node/internal/httpapi/v1"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp"
)

// form is the home page's form as a browser without JavaScript sent it, and why it was refused.
type form struct {
	values            *fasthttp.Args
	Error, ErrorField string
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

func (s *Site) shorten(r *route.Request) error {
	if !strings.HasPrefix(string(r.HTTP.Request.Header.ContentType()), "application/x-www-form-urlencoded") {
		return problem.New(http.StatusUnsupportedMediaType, code.UnsupportedMediaType, "this path takes the home page's form; programs use POST /api/v1/links")
	}
	values := map[string]string{"destination": "", "slug": "", "expiresAt": "", "title": "", "tags": ""}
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
	created, err := s.Links.Create(r.Context(), r.Caller, draft)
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
	// Another site's values would be one click from being sent as the visitor's own.
	if why.Status != http.StatusForbidden {
		p.Form.values = request.PostArgs()
	}
	_ = s.send(request, p) // failing that, the problem document stays
}

// explain words a problem as explain in static/js/api.js does.
func (c catalogue) explain(why *client.Problem) string {
	text := cmp.Or(c.Texts["problem."+strconv.Itoa(why.Status)], c.Texts["problem."+why.Field], c.Texts["problem.other"])
	first, size := utf8.DecodeRuneInString(why.Detail)
	return strings.Replace(text, "{detail}", string(unicode.ToUpper(first))+why.Detail[size:], 1)
}
