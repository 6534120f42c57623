package linkfile

import (
	"strconv"
	"strings"
	"testing"
)

func TestGolinkTemplates(t *testing.T) {
	for long, want := range map[string]string{
		"https://a.test/docs":                                        "https://a.test/docs",
		"https://a.test/#/":                                          "https://a.test/#/{path}",
		"https://a.test/t/{{.Path}}/view":                            "https://a.test/t/{path}/view",
		"https://a.test/?q={{ .Path | QueryEscape }}":                "https://a.test/?q={path}",
		"https://a.test/x{{with .Path}}/{{.}}{{end}}":                "https://a.test/x",
		"https://a.test/?q={{if .Path}}{{QueryEscape .Path}}{{end}}": "https://a.test/?q={path}",
		"https://a.test/{{PathEscape .Path}}":                        "https://a.test/{path} with a loss",

		"https://a.test/{{if .Path}}search?q={{.Path}}{{end}}": "",
		"https://{{.Path}}.a.test/":                            "",
		"https://a.test/{{ToLower .Path}}":                     "",
		`https://a.test/{{.Now.Format "2006"}}`:                "",
		"https://a.test/{{range 1000000000}}x{{end}}":          "",
		"https://a.test/{{.Path":                               "",
	} {
		got, loss, err := golinkDestination(long)
		if loss != "" {
			got += " with a loss"
		}
		if got != want || want == "" && (err == nil || !strings.Contains(err.Error(), strconv.Quote(long))) {
			t.Errorf("%s: got %q and %v, want %q", long, got, err, want)
		}
	}
}
