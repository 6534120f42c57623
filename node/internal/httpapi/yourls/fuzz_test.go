package yourls

import (
	"encoding/json"
	"encoding/xml"
	"net/url"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/input"
)

// FuzzATitleIsEchoed sends a title after any query, and reads it from the answer in the format that the query asks for.
func FuzzATitleIsEchoed(f *testing.F) {
	for _, query := range []string{"", "format=JSON&title=first", "format=jsonp&callback=a.b[1]", "format=jsonp&jsonp=alert(1)", "format=simple"} {
		f.Add(query, `</title> & "é" ]]>`)
	}
	f.Fuzz(func(t *testing.T, query, title string) {
		r := &route.Request{HTTP: &fasthttp.RequestCtx{}}
		r.HTTP.Request.SetRequestURI("/yourls-api.php?" + query)
		r.HTTP.Request.Header.SetContentType("application/x-www-form-urlencoded")
		r.HTTP.Request.SetBodyString("title=" + url.QueryEscape(title))
		given, err := readForm(r.HTTP)
		if err != nil || given.exact("title") != title {
			t.Fatalf("read %q, %v", given, err)
		}
		if title, err = input.Title(title); err != nil {
			return
		}
		if err := (answer{status: 200, body: object{{"title", text(title)}}, simple: title}).send(r, given); err != nil {
			t.Fatal(err)
		}
		var got struct {
			Title string `xml:"title"`
		}
		body := string(r.HTTP.Response.Body())
		switch kind, _, _ := strings.Cut(string(r.HTTP.Response.Header.ContentType()), ";"); kind {
		case "application/xml":
			err = xml.Unmarshal([]byte(body), &got)
			title = strings.NewReplacer("\ufffe", "\ufffd", "\uffff", "\ufffd").Replace(title) // XML cannot hold these
		case "application/json":
			err = json.Unmarshal([]byte(body), &got)
		case "application/javascript":
			callback, argument, _ := strings.Cut(body, "(")
			if len(callback) > maxCallbackBytes || strings.ContainsAny(callback, ";=/'\"`, \n") || strings.ContainsAny(body, "<>") {
				t.Fatalf("%q is more than one call", body)
			}
			err = json.Unmarshal([]byte(strings.TrimSuffix(argument, ")")), &got)
		case "text/plain":
			got.Title = body
		default:
			t.Fatalf("the answer is %s", kind)
		}
		if err != nil || got.Title != title {
			t.Fatalf("%q has the title %q, %v", body, got.Title, err)
		}
	})
}
