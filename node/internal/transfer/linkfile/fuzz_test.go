package linkfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link/input"
)

// sqlSpellings are the ways in which dumps write a value.
var sqlSpellings = []func(string) string{
	func(v string) string {
		return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`, `"`, `\"`, "\x00", `\0`, "\n", `\n`, "\r", `\r`, "\x1a", `\Z`).Replace(v) + "'"
	},
	func(v string) string { return "_binary '" + strings.NewReplacer(`\`, `\\`, "'", "''").Replace(v) + "'" },
	func(v string) string { return `"` + strings.NewReplacer(`\`, `\\`, `"`, `""`).Replace(v) + `"` },
	func(v string) string { return fmt.Sprintf("0x%X", v) },
	func(v string) string { return fmt.Sprintf("X'%x'", v) },
	func(v string) string { return fmt.Sprintf("UNHEX('%x')", v) },
}

// FuzzSQLValues checks that no value can end its row, and that a dump which is cut off gives no other row.
func FuzzSQLValues(f *testing.F) {
	for spelling := range sqlSpellings {
		f.Add("it's \\", "\"); -- /*\n\x00", byte(spelling), uint16(40+spelling))
	}
	f.Fuzz(func(t *testing.T, a, b string, spelling byte, cut uint16) {
		if len(a)+len(b) > maxRowBytes/4 {
			return
		}
		spell := sqlSpellings[int(spelling)%len(sqlSpellings)]
		dump := fmt.Sprintf("INSERT INTO `t` VALUES (%s,%s),\n(%s,NULL,-1);", spell(a), spell(b), spell(b))
		read := func(dump string) (rows [][]string, err error) {
			statements := sqlStatements{sqlScanner: sqlScanner{text: bufio.NewReader(strings.NewReader(dump))}, visit: func(row sqlRow) error {
				rows = append(rows, row.cells)
				return row.problem
			}}
			err = statements.read()
			return rows, err
		}
		want := [][]string{{a, b}, {b, "", "-1"}}
		if rows, err := read(dump); err != nil || !reflect.DeepEqual(rows, want) {
			t.Fatalf("%q gave %q, %v", dump, rows, err)
		}
		short := dump[:max(len("INSERT"), int(cut)%len(dump))]
		if rows, err := read(short); err == nil || !slices.EqualFunc(rows, want[:len(rows)], slices.Equal) {
			t.Fatalf("%q gave %q, %v", short, rows, err)
		}
	})
}

// FuzzGolinkTemplate runs each template that is accepted, as golink would.
func FuzzGolinkTemplate(f *testing.F) {
	for _, end := range []string{
		"t/{{.Path}}/view", "?q={{ .Path | QueryEscape }}", "x{{with .Path}}/{{.}}{{end}}", "{{if $.Path}}{{urlquery .Path}}{{else}}{{end}}",
		"{{- PathEscape .Path -}} {{/* c */}}", `{{define "a"}}b{{end}}{{.Path}}`, "{{with .Path}}{{with .}}{{$.Path}}{{end}}{{end}}",
	} {
		f.Add("https://a.test/" + end)
	}
	f.Fuzz(func(t *testing.T, long string) {
		destination, _, err := golinkDestination(long)
		if err != nil || !strings.Contains(long, "{{") {
			return
		}
		original, err := template.New("").Funcs(template.FuncMap{"PathEscape": url.PathEscape, "QueryEscape": url.QueryEscape}).Parse(long)
		if err != nil {
			return // in a part that is never run, and golink stores no such link
		}
		for _, path := range []string{"", "rest"} {
			got := strings.ReplaceAll(destination, pathPlaceholder, path)
			if path != "" && !strings.Contains(destination, pathPlaceholder) {
				got += "/" + path
			}
			var want strings.Builder
			if err := original.Execute(&want, struct{ Path string }{path}); err != nil || got != want.String() {
				t.Fatalf("%q with the path %q leads to %q, and in golink to %q, %v", long, path, got, &want, err)
			}
		}
	})
}

// FuzzExportComesBack exports whatever the server would store.
func FuzzExportComesBack(f *testing.F) {
	f.Add("docs", "https://a.test/?a=1,2", `A "title"; | more`, "red,blue", "old")
	f.Add("-007", "a.test/é", "=1+1", `["a"]`, "null")
	f.Add("NULL", "https://a.test/#'", `\N`, "none", "a,b")
	rules, err := input.NewRules([]string{"https", "http"}, "https://short.test")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, slug, destination, title, tags, alias string) {
		link := client.ExportedLink{CreatedAt: time.Unix(1<<30, 0).UTC(), RedirectStatus: 302, Aliases: make([]string, 1)}
		var errs [5]error
		link.Slug, errs[0] = input.Slug(slug)
		link.Aliases[0], errs[1] = input.Slug(alias)
		link.Destination, errs[2] = rules.Destination(destination, "")
		link.Title, errs[3] = input.Title(title)
		link.Tags, errs[4] = input.Tags([]string{tags})
		if slices.ContainsFunc(errs[:], func(err error) bool { return err != nil }) || len(destination) > 1000 {
			return
		}
		link.ShortURL, link.FallbackURL, link.Card.Description = "https://short.test/"+url.PathEscape(link.Slug), link.Destination, link.Title
		link.Rules = []client.Rule{{If: client.Conditions{Query: map[string]string{"q": link.Title}}, Destination: link.Destination}}
		const fields = "%q %q %q %q %q %q %q %q"
		want := fmt.Sprintf(fields, link.Slug, link.Aliases, link.Destination, link.Title, link.Tags, link.FallbackURL, link.Card, link.Rules)
		for _, newWriter := range []func(io.Writer) Writer{NewCSVWriter, NewJSONLinesWriter} {
			var file bytes.Buffer
			if w := newWriter(&file); w.Write(link) != nil || w.Flush() != nil {
				t.Fatal("the link was not written")
			}
			var got string
			err := Read(bytes.NewReader(file.Bytes()), Options{Note: func(string) {}}, func(row Row) error {
				l := row.Link
				got += fmt.Sprintf(fields, l.Slug, l.Aliases, l.Destination, l.Title, l.Tags, l.FallbackURL, l.Card, l.Rules)
				return row.Problem
			})
			if err != nil || got != want {
				t.Fatalf("%s got %s, %v\nwant %s", &file, got, err, want)
			}
		}
	})
}
