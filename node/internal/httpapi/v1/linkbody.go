package linkapi

import (
	"bytes"
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/problem"
)

// readCreate reads a create from JSON, however it is labelled, or from a form.
func readCreate(r *route.Request) (api.Create, error) {
	var body api.ReceivedCreate
	form, err := readForm(r)
	if err == nil && form == nil {
		err = r.DecodeJSON(&body)
	} else if err == nil {
		err = setForm(&body, form)
	}
	if err != nil {
		return api.Create{}, err
	}
	return body.Resolve()
}

// readForm returns nil if the body is not a form.
func readForm(r *route.Request) (url.Values, error) {
	contentType, body := strings.ToLower(string(r.HTTP.Request.Header.ContentType())), r.Body()
	if strings.HasPrefix(contentType, "multipart/form-data") {
		form, err := r.HTTP.Request.MultipartFormWithLimit(route.DefaultMaxBody)
		if err != nil || len(form.File) > 0 {
			return nil, problem.BadRequest("the body is not a multipart form of text fields")
		}
		return form.Value, nil
	}
	if strings.Contains(contentType, "json") || bytes.IndexAny(body, `{["'`) == 0 || !bytes.ContainsRune(body, '=') {
		return nil, nil
	}
	// A semicolon is data, as it is to a browser.
	form, err := url.ParseQuery(strings.ReplaceAll(string(body), ";", "%3B"))
	if err != nil {
		return nil, problem.BadRequest("the form is not valid: %.200v. With curl, use --data-urlencode", err)
	}
	return form, nil
}

func setForm(b *api.ReceivedCreate, form url.Values) error {
	texts := map[string]*string{
		"destination": &b.Destination, "url": &b.URL, "slug": &b.Slug,
		"expiresAt": (*string)(&b.ExpiresAt), "expireAt": (*string)(&b.ExpireAt), "title": &b.Title,
	}
	switches := map[string]*bool{"reuse": &b.Reuse, "forwardQuery": &b.ForwardQuery}
	for _, name := range slices.Sorted(maps.Keys(form)) {
		values := form[name]
		var err error
		switch value := values[0]; {
		case name == "tags":
			b.Tags = values
		case len(values) > 1:
			return problem.BadRequest("the form has the field %.100q twice", name)
		case texts[name] != nil:
			*texts[name] = value
		case switches[name] != nil:
			*switches[name], err = parseSwitch(value)
		case name == "redirectStatus":
			b.RedirectStatus, err = strconv.Atoi(cmp.Or(value, "0"))
		default:
			return problem.BadRequest("unknown field %.100q. If it is part of the destination, encode that: with curl, use --data-urlencode", name)
		}
		if err != nil {
			return problem.BadRequest("%s cannot be %.100q", name, values[0])
		}
	}
	return nil
}

// parseSwitch reads a boolean as a checkbox or a person sends it.
func parseSwitch(value string) (bool, error) {
	switch value = strings.ToLower(value); value {
	case "on", "yes":
		return true, nil
	case "off", "no", "":
		return false, nil
	}
	return strconv.ParseBool(value)
}
