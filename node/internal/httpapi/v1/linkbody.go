package v1

import (
	"bytes"
	"cmp"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
)

// readCreate reads a create from JSON, however it is labelled, or from a form.
func readCreate(r *route.Request) (client.Create, error) {
	var body receivedCreate
	form, err := readForm(r)
	if err == nil && form == nil {
		err = r.DecodeJSON(&body)
	} else if err == nil {
		err = setForm(&body, form)
	}
	if err != nil {
		return client.Create{}, err
	}
	return body.resolve()
}

// readForm returns nil if the body is not a form.
func readForm(r *route.Request) (url.Values, error) {
	contentType, body := strings.ToLower(string(r.HTTP.Request.Header.ContentType())), r.Body()
	if strings.HasPrefix(contentType, "multipart/form-data") {
		form, err := r.HTTP.Request.MultipartFormWithLimit(route.DefaultMaxBody)
		if err != nil || len(form.File) > 0 {
			return nil, refusal.BadInput("the body is not a multipart form of text fields")
		}
		return form.Value, nil
	}
	if strings.Contains(contentType, "json") || bytes.IndexAny(body, `{["'`) == 0 || !bytes.ContainsRune(body, '=') {
		return nil, nil
	}
	// A semicolon is data, as it is to a browser.
	form, err := url.ParseQuery(strings.ReplaceAll(string(body), ";", "%3B"))
	if err != nil {
		return nil, refusal.BadInput("the form is not valid: %.200v. With curl, use --data-urlencode", err)
	}
	return form, nil
}

// setForm takes each field of a create that is a text, a list of texts, a number or a switch, under its JSON name.
func setForm(body *receivedCreate, form url.Values) error {
	for _, name := range slices.Sorted(maps.Keys(form)) {
		values := form[name]
		var target any
		if index, known := formFields[name]; known {
			target = reflect.ValueOf(body).Elem().FieldByIndex(index).Addr().Interface()
		}
		if list, ok := target.(*[]string); ok {
			*list = values
			continue
		}
		if len(values) > 1 {
			return refusal.BadInput("the form has the field %.100q twice", name)
		}
		var err error
		switch field := target.(type) {
		case *string:
			*field = values[0]
		case *client.TimeText:
			*field = client.TimeText(values[0])
		case *bool:
			*field, err = parseSwitch(values[0])
		case *int:
			*field, err = strconv.Atoi(cmp.Or(values[0], "0"))
		case **uint64:
			if values[0] != "" {
				*field = new(uint64)
				**field, err = strconv.ParseUint(values[0], 10, 64)
			}
		case nil:
			return refusal.BadInput("unknown field %.100q. If it is part of the destination, encode that: with curl, use --data-urlencode", name)
		default:
			return refusal.BadInput("a form cannot hold %s; send JSON", name)
		}
		if err != nil {
			return refusal.BadInput("%s cannot be %.100q", name, values[0])
		}
	}
	return nil
}

// formFields finds the fields of a receivedCreate by their JSON names.
var formFields = func() map[string][]int {
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[receivedCreate]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = field.Index
		}
	}
	return fields
}()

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
