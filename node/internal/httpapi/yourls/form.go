package yourls

import (
	"bytes"
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
)

const maxCallbackBytes = 200

// callbackName is a name, with the members and indexes that libraries add. It can hold no markup, string or call.
var callbackName = regexp.MustCompile(`^([\w$.]|\[\d+\])*$`)

// form is a request's parameters: those of its query, and then those of its body.
type form url.Values

// readForm returns the query's parameters even with an error.
func readForm(request *fasthttp.RequestCtx) (form, error) {
	given := url.Values{}
	for _, args := range []*fasthttp.Args{request.QueryArgs(), request.PostArgs()} {
		for name, value := range args.All() {
			given.Add(string(name), string(value))
		}
	}
	if bytes.HasPrefix(bytes.ToLower(request.Request.Header.ContentType()), []byte("multipart/form-data")) && request.IsPost() {
		parts, err := request.Request.MultipartFormWithLimit(route.DefaultMaxBody)
		if err != nil {
			return form(given), refusal.BadInput("the body is not a valid multipart form")
		}
		for name, values := range parts.Value {
			given[name] = append(given[name], values...)
		}
	}
	return form(given), nil
}

func (f form) has(name string) bool { return len(f[name]) > 0 }

// exact returns a parameter's last value, as PHP does.
func (f form) exact(name string) string {
	if !f.has(name) {
		return ""
	}
	return f[name][len(f[name])-1]
}

func (f form) get(name string) string { return strings.TrimSpace(f.exact(name)) }

// array returns the values of name[] and of name[0], name[1] and so on, in no order.
func (f form) array(name string) (values []string) {
	for key := range f {
		if key == name || strings.HasPrefix(key, name+"[") {
			values = append(values, f[key]...)
		}
	}
	return values
}

// count reads a whole number from 0 to most.
func (f form) count(name string, byDefault, most int) (int, error) {
	count, err := strconv.Atoi(cmp.Or(f.get(name), strconv.Itoa(byDefault)))
	if err != nil || count < 0 || count > most {
		return 0, refusal.BadInput("%s is %s; use a whole number from 0 to %d", name, refusal.Quoted(f.get(name)), most)
	}
	return count, nil
}

// choice reads one of some words in any case. The first is the default.
func (f form) choice(name string, words ...string) (string, error) {
	word := cmp.Or(strings.ToLower(f.get(name)), words[0])
	if !slices.Contains(words, word) {
		return "", refusal.BadInput("%s is %s; use one of %s", name, refusal.Quoted(f.get(name)), strings.Join(words, ", "))
	}
	return word, nil
}

func (f form) format() string { return cmp.Or(strings.ToLower(f.get("format")), "xml") }

func (f form) callback() string { return cmp.Or(f.get("callback"), f.get("jsonp")) }

func (f form) checkCallback() error {
	if name := f.callback(); f.format() == "jsonp" && (len(name) > maxCallbackBytes || !callbackName.MatchString(name)) {
		return refusal.BadInput("Invalid callback parameter")
	}
	return nil
}
