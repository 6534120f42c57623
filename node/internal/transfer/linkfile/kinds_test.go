package linkfile

import (
	"strings"
	"testing"
)

func TestAFileOfAnotherKindIsNamed(t *testing.T) {
	const columns = "CREATE TABLE `links` (\n  `url` text NOT NULL,\n  `timestamp` timestamp\n);\n"
	for file, want := range map[string]string{
		"-- MySQL dump 10.13\n--\n" + columns:                                       "this is an SQL dump",
		"/*M!999999\\- enable the sandbox mode */\n" + columns:                      "this is an SQL dump",
		"--\n-- PostgreSQL database dump\n--\n\\restrict x\n":                       "this is an SQL dump",
		"\ufeff# saved\r\n\r\n" + columns:                                           "this is an SQL dump",
		"PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n":                            "this is an SQL dump",
		"insert into links (slug, url, title) values\n('a','https://a.test','');":   "this is an SQL dump",
		"SQLite format 3\x00\x10\x00":                                               "this is an SQLite database",
		"\x28\xb5\x2f\xfd\x04":                                                      "the file is compressed",
		"%PDF-1.7\n":                                                                "this is a PDF",
		"{\\rtf1\\ansi https://a.test}":                                             "this is a PDF or RTF",
		"\x89PNG\r\n\x1a\n\x00\x00":                                                 "this is a picture",
		"u\x00r\x00l\x00\n\x00a\x00.\x00b\x00":                                      "the file is not UTF-8",
		"# old\nRedirect 301 /a https://a.test\n":                                   "these are a web server's redirect rules",
		"<?xml version=\"1.0\"?>\n<root>\n<url>\nhttps://a.test\n</url>\n</root>":   "found neither a table, JSON nor a list of URLs: this is HTML or XML",
		"```json\n[{\"url\": \"https://a.test\"}]\n```":                             "this is JSON below a comment",
		"// saved today\n{\"url\": \"https://a.test\"}":                             "this is JSON below a comment",
		`{"title":"Invalid API key","status":401}`:                                  "found no link in this JSON",
		strings.Repeat(`{"referer":"https://a.test","date":"2024-01-01"}`+"\n", 99): "found no link in this JSON",
		`[{"type":"header"},{"type":"table","name":"log","data":[{"id":1}]}]`:       "no table of this export has a column of destinations",
	} {
		expect(t, file, "stopped: "+want+"…")
	}
}

func TestLinksAreNotTakenForAnotherKind(t *testing.T) {
	for _, top := range []string{"Create table of links\n", "Use with care; old\n", "<Links>\n", "# INSERT INTO links VALUES\n", "BM links\n", "```csv\n"} {
		expect(t, top+"slug,url,title\na,a.test,\"x\nINSERT INTO t VALUES (1);\"\n```", "a > a.test title=x\nINSERT INTO t VALUES (1);")
	}
	expect(t, "```\nhttps://a.test\n```\n", " > https://a.test")
	expect(t, "slug,url,title\na,a.test,\x1b[1;32mGreen\x1b[0m\n", "a > a.test title=Green")
}

func TestPagesAndLinksAreToldApart(t *testing.T) {
	const a, b = `{"slug":"a","url":"a.test"}`, `{"slug":"b","url":"b.test"}`
	for _, file := range []string{
		`[{"data":[` + a + `]},{"data":[]},{"shortUrls":{"data":[` + b + `]}}]`,
		`{"result":[` + a + "," + b + `],"url":"https://api.test/list"}`,
		`{"data":"x","slug":"a","url":"a.test"}` + "\n" + b,
		"{\n" + `"data":"x","slug":"a","url":"a.test"}` + "\n" + b,
		`[{"links":{"self":"x"},"slug":"a","url":"a.test"},` + b + `]`,
	} {
		expect(t, file, "a > a.test", "b > b.test")
	}
	const count = 12_000 // more than one row may take
	table := `[{"type":"header"},{"type":"table","name":"links","data":[` + strings.Repeat(a+",", count) + b + "]}]"
	if rows, _ := summarize(strings.NewReader(table), ""); len(rows) != count+1 || rows[count] != "b > b.test" {
		t.Errorf("%d rows, the last %q", len(rows), rows[len(rows)-1])
	}
}
