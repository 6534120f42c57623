package kutt

import (
	"encoding/json"
	"maps"
	"net/url"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
)

func readPost(contentType, body string) (fields, error) {
	var request fasthttp.RequestCtx
	request.Request.Header.SetContentType(contentType)
	request.Request.SetBodyString(body)
	return readFields(&request)
}

// FuzzFields takes one text as a body, as a field's value, as an expiry and as a slug.
func FuzzFields(f *testing.F) {
	for _, text := range []string{`{"target":"a","reuse":true,"password":false}`, "target=a+b&domain", "2 days", "1.5 years", "2030-01-31T09:00:00.000Z", "café/x"} {
		f.Add(text)
	}
	const form = "application/x-www-form-urlencoded"
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if given, err := readPost(form, text); err == nil && len(given) > len(fieldNames) {
			t.Fatalf("it read unknown fields: %q", given)
		}
		if !utf8.ValidString(text) {
			return
		}
		want := fields{"target": text, "password": text, "expire_in": text}
		document, _ := json.Marshal(want)
		for _, body := range []string{string(document), url.Values{"target": {text}, "password": {text}, "expire_in": {text}}.Encode()} {
			if got, err := readPost(form, body); err != nil || !maps.Equal(got, want) {
				t.Fatalf("%q gave %q, %v", body, got, err)
			}
		}
		if at, err := want.expiry(now); err == nil && !at.IsZero() {
			shown := fields{"expire_in": formatTime(at)}
			if again, err := shown.expiry(now); err != nil || !again.Equal(at.Truncate(time.Millisecond)) {
				t.Fatalf("%q is shown as %q, and that is read as %v, %v", text, shown, again, err)
			}
		}
		nameIn(text)
		if slug, err := input.Slug(text); err == nil {
			for _, name := range []link.Name{{Slug: slug}, {Domain: "go.test", Slug: slug}} {
				if got, ok := nameIn(idOf(link.Link{Name: name})); !ok || got != name {
					t.Fatalf("the id of %q names %q", name, got)
				}
			}
		}
	})
}
