package linkfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

// summarize returns a line for each row and note of a file, and for the error that ends it.
func summarize(file io.Reader, order DateOrder) (rows, notes []string) {
	options := Options{DateOrder: order, Note: func(note string) { notes = append(notes, note) }}
	err := Read(file, options, func(row Row) error {
		link := row.Link
		summary := link.Slug + " > " + link.Destination
		for _, detail := range [][2]string{
			{"title", link.Title}, {"tags", strings.Join(link.Tags, "+")}, {"created", link.CreatedAt},
			{"expires", link.ExpiresAt}, {"clicks", strings.TrimPrefix(fmt.Sprint(link.Clicks), "0")},
			{"password", link.Password}, {"starts", string(link.StartsAt)}, {"limit", strings.TrimPrefix(fmt.Sprint(link.MaxVisits), "0")},
		} {
			if detail[1] != "" {
				summary += " " + detail[0] + "=" + detail[1]
			}
		}
		if row.Problem != nil {
			summary = fmt.Sprintf("line %d: %v", row.Line, row.Problem)
		}
		rows = append(rows, summary)
		for _, note := range row.Notes {
			notes = append(notes, fmt.Sprintf("line %d: %s", row.Line, note))
		}
		return nil
	})
	if err != nil {
		rows = append(rows, "stopped: "+err.Error())
	}
	return rows, notes
}

// expect compares a file's rows with want, in which a last … stands for any ending.
func expect(t *testing.T, file string, want ...string) {
	t.Helper()
	got, _ := summarize(strings.NewReader(file), "")
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		start, open := strings.CutSuffix(want, "…")
		return got == want || open && strings.HasPrefix(got, start)
	}) {
		t.Errorf("%.300q\n got %.200q\nwant %q", file, got, want)
	}
}

func TestOtherShorteners(t *testing.T) {
	// Shlink
	expect(t, `"createdAt","domain","shortCode","shortUrl","longUrl","title","tags","visits"
"2024-06-01T08:00:00+02:00","go.test","Xy","https://go.test/Xy","https://a.test/?q=1%2B1","A, ""b""","red|blue",9`,
		`Xy > https://a.test/?q=1%2B1 title=A, "b" tags=red+blue created=2024-06-01T08:00:00+02:00 clicks=9`)
	expect(t, `{"shortUrls":{"data":[{"shortCode":"Xy","longUrl":"https://a.test","dateCreated":"2024-06-01T08:00:00Z","tags":["red"],
		"meta":{"validUntil":"2025-01-01T00:00:00Z","maxVisits":null},"visitsSummary":{"total":4},"title":null},
		{"shortCode":"once","longUrl":"https://b.test","meta":{"maxVisits":1}}]}}`,
		"Xy > https://a.test tags=red created=2024-06-01T08:00:00Z expires=2025-01-01T00:00:00Z clicks=4", "once > https://b.test limit=1")
	// YOURLS
	expect(t, "source,target,hits\r\n/wiki/,https://a.test,6\r\n/007/,https://b.test,0\r\n", "wiki > https://a.test clicks=6", "007 > https://b.test")
	expect(t, "keyword,url,title,timestamp,ip,clicks\nshop,https://a.test,Shop,2018-05-06 07:08:09,192.0.2.9,2500\n",
		"shop > https://a.test title=Shop created=2018-05-06 07:08:09 clicks=2500")
	expect(t, "url,source\nhttps://a.test,newsletter\n", " > https://a.test")
	// Dub
	expect(t, "Short link,Destination URL,Clicks,Tags\nhttps://go.test/caf%C3%A9,https://a.test,3,\"red, dark blue\"\nhttps://go.test,https://b.test,,\n",
		"café > https://a.test tags=red+dark blue clicks=3", `line 3: the short link "https://go.test" has no slug`)
	expect(t, `[{"key":"k","url":"https://a.test","tags":[{"id":"t1","name":"red"}],"password":"hunter2"},{"key":"j","url":"https://a.test","tags":[{"name":"red"}]}]`,
		"k > https://a.test tags=red password=hunter2", "j > https://a.test tags=red")
	// Bitly
	expect(t, "Link,Custom Link,Destination URL,Engagements,Status\ngo.test/1a,\"go.test/x,y,go.test/z, go.test/1a\",https://a.test,50,Active\ngo.test/2b,,https://b.test,1,Deleted\n",
		"1a > https://a.test clicks=50", "x,y > https://a.test", "z > https://a.test", "line 3: its status was deleted…")
	// Kutt
	expect(t, `{"total": 3, "data": [
		{"address": "k1", "link": "https://go.test/k1", "target": "https://a.test", "description": "Note", "password": false, "expire_in": "2020-01-01T00:00:00.000Z", "visit_count": 2},
		{"address": "k2", "target": "https://b.test", "password": true},
		{"address": "k3", "target": "https://c.test", "banned": true}]}`,
		"k1 > https://a.test title=Note expires=2020-01-01T00:00:00.000Z clicks=2", "line 3: it had a password…", "line 4: it was banned…")
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "slug,title,destination,clicks\na,Café,https://a.test,1204\nb,,https://b.test,0\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	files := []string{
		clean, utf16, "\ufeff" + clean, strings.TrimSpace(clean), "sep=,\n" + clean, "URL\n\n" + clean,
		"[Export] of \"links,,,\nFrom,https://go.test,,\n,,,\n" + clean + ",,,\n\n",
		strings.Replace(clean, "slug,title,destination,clicks", " SLUG ,Title,Long_URL,Clicks (all time)", 1),
		strings.Replace(clean, "\nb", "\n  \n\nslug,title,destination,clicks\nb", 1),
	}
	for _, change := range [][2]string{
		{"\n", "\r\n"}, {"\n", "\r"}, {"\n", ",\n"}, {",", ";"}, {",", "\t"}, {",", "|"}, {",", " , "}, {"Café", ` "Café"`},
		{"Café", "Ca\u0081fé"}, {".test", ".test\x00\x00"},
		{"1204", `"1,204" `}, {"1204", "1.204"}, {"1204", "1\u202f204"}, {"1204", "1'204"}, {"1204", "1204.0"},
		{"1204", `"1.204,00"`}, {"1204", "1.204E+03"}, {"1204", "１２０４"}, {",0\n", ",NULL\n"}, {",0\n", "\n"},
	} {
		files = append(files, strings.ReplaceAll(clean, change[0], change[1]))
	}
	for _, file := range files {
		expect(t, file, "a > https://a.test title=Café clicks=1204", "b > https://b.test")
	}
}

func TestABadRowCostsOnlyItself(t *testing.T) {
	for row, want := range map[string]string{
		`x,https://x.test,"open,1`:        "line 4: a quoted cell does not end…",
		`x,https://x.test,"a" b,1`:        "line 4: a quoted cell does not end…",
		`x,https://x.test,5" disk,1`:      `x > https://x.test title=5" disk clicks=1`,
		`x,https://x.test/1,2,title,1`:    "line 4: the row has 5 cells and the header 4…",
		"x,https://x.test,Caf\xe9,1":      "line 4: the row is not UTF-8…",
		`Total,,,12`:                      "line 4: the row has no destination",
		`x,https://x.test,,1.5`:           `line 4: clicks: "1.5" is not a whole number…`,
		`x,https://x.test,,-1`:            `line 4: clicks: "-1"…`,
		`x,https://x.test,,NaN`:           `line 4: clicks: "NaN"…`,
		`x,https://x.test,,1e30`:          `line 4: clicks: "1e30"…`,
		`x,https://x.test,,"1,20,400"`:    "x > https://x.test clicks=120400",
		`x,https://x.test,'=1+1 or 'a',0`: "x > https://x.test title==1+1 or 'a'",
	} {
		expect(t, "slug,url,title,clicks\na,https://a.test,\"two\nlines\",0\n"+row+"\nb,https://b.test,,0\nc,https://c.test,\"C\",0\nd,,,\n",
			"a > https://a.test title=two\nlines", want, "b > https://b.test", "c > https://c.test title=C", "line 7: the row has no destination")
	}
	expect(t, "slug,url,title\na,https://a.test/lo", "line 2: the file ends after 2 of this row's 3 cells…")
}

func TestAnOpenQuoteDoesNotSwallowALargeFile(t *testing.T) {
	const count = 40_000
	rows, _ := summarize(strings.NewReader("slug,url\nx,\"https://x.test\n"+strings.Repeat("a,https://a.test\n", count)), "")
	if len(rows) != count+1 || !strings.HasPrefix(rows[0], "line 2: a quoted cell") || rows[count] != "a > https://a.test" {
		t.Errorf("%d rows, the first %q", len(rows), rows[0])
	}
}

func TestLists(t *testing.T) {
	for _, top := range []string{"", "URL\n", "# mine\n\n"} {
		expect(t, top+"https://a.test/x,y;z\r\n\r\n b.test/?to=1,https://c.test \r\n\"https://d.test/1,2\"",
			" > https://a.test/x,y;z", " > b.test/?to=1,https://c.test", " > https://d.test/1,2")
	}
	expect(t, "https://a.test\nurl\nx,https://x.test\nhttps://b.test\n",
		" > https://a.test", " > url", "line 3: the line has several columns…", " > https://b.test")
}

func TestJSON(t *testing.T) {
	const a, b = `{"slug":"a","destination":"https://a.test","clicks":"7"}`, `{"slug":12,"url":"https://b.test"}`
	spread := strings.NewReplacer("{", "{\n", ",", ",\n").Replace
	for _, file := range []string{
		a + "\n\n" + b, a + ",\r\n" + b + "\r\n", "\ufeff[" + a + "," + b + "]", "[\n" + a + ",\n" + b + "\n]\n", spread(a + "\n" + b),
		`{"links":[` + a + `]}{"links":[` + b + `],"nextCursor":null}`, spread(`{"skip":0,"data":[` + a + "," + b + "]}"),
	} {
		expect(t, file, "a > https://a.test clicks=7", "12 > https://b.test")
	}
	expect(t, `["https://a.test", 5]`, " > https://a.test", "line 1: the row is not a JSON object")
	expect(t, "{\"slug\": oops}\n"+b+"\nnull\n{\"url\":\"\xff\"}", "line 1: the row is not valid JSON…", "12 > https://b.test",
		"line 3: the row has no destination", "line 4: the row is not UTF-8…")
	expect(t, "[\n"+strings.Repeat(" ", 9000)+"\n{\n},\n"+b+",\n{\"slug\"", "line 3: the row has no destination", "12 > https://b.test", "stopped: the JSON is cut off…")
	expect(t, "[\n"+b+",\n]", "12 > https://b.test", "stopped: the JSON is not valid from line 2 on…")
}

func TestFilesThatCannotBeRead(t *testing.T) {
	for file, want := range map[string]string{
		"\ufeff \n":                               "the file is empty",
		"PK\x03\x04":                              "this is a workbook…",
		"\x1f\x8b\x08":                            "the file is compressed…",
		"slugring backup 1\n":                     "this is a backup…",
		"a,https://a.test\nb,https://b.test\n":    "found neither…",
		"https://go.test/a;https://a.test\n":      "found neither…",
		"Link,Title\ngo.test/a,A\ngo.test/b,B":    "found neither…",
		"<!doctype html>\n<title>Sign in</title>": "found neither…",
		strings.Repeat("x", 2*maxRowBytes):        "line 1 is longer than 256 KiB…",
		`["` + strings.Repeat("x", 2*maxRowBytes): "line 1: found no link in 256 KiB…",
	} {
		expect(t, file, "stopped: "+want)
	}
}

func TestAFailedReadGivesNoHalfRow(t *testing.T) {
	file := strings.NewReader(strings.Repeat("https://a.test/whole\n", 5000) + "https://a.test/ha")
	rows, _ := summarize(io.MultiReader(file, iotest.ErrReader(errors.New("disk fault"))), "")
	if got := slices.Compact(rows); !slices.Equal(got, []string{" > https://a.test/whole", "stopped: disk fault"}) {
		t.Errorf("got %q", got)
	}
}

func TestNotes(t *testing.T) {
	for file, want := range map[string]string{
		"keyword,url,ip\n":                                     `columns that are not imported: ["ip"]`,
		"slug,url,title\na,a.test,x\x1by":                      "line 2: control characters are dropped",
		"url,title\n":                                          "no column holds slugs",
		`{"total":30,"data":[{"url":"a.b"}]}`:                  "holds 1 of the 30 links",
		"slug,url,title\na,a.test," + strings.Repeat("é", 600): "line 2: the title is cut to 512",
	} {
		if _, notes := summarize(strings.NewReader(file), ""); len(notes) != 1 || !strings.Contains(notes[0], want) {
			t.Errorf("%.40q: %q, want %q", file, notes, want)
		}
	}
}

func TestDates(t *testing.T) {
	for _, test := range []struct {
		order      DateOrder
		cell, want string
	}{
		{"", "03/04/2024 10:00", "--date-order dmy"},
		{"", "31/04/24", "--date-order dmy"},
		{"", "13/04/2024", "created=13/04/2024"},
		{DayFirst, "03/04/2024 10:00", "created=2024-04-03 10:00"},
		{MonthFirst, "3/4/24 1:00 PM", "created=2024-03-04 1:00 PM"},
		{MonthFirst, "13/04/2024", "has no month 13"},
		{MonthFirst, "2024-04-03", "created=2024-04-03"},
		{"", "45292.75", "created=2024-01-01T18:00:00Z"},
		{"", "0000-00-00 00:00:00", "a.test clicks=1"},
	} {
		rows, _ := summarize(strings.NewReader("url,date,clicks\na.test,"+test.cell+",1\n"), test.order)
		if len(rows) != 1 || !strings.Contains(rows[0], test.want) {
			t.Errorf("%q as %q: %q, want %q", test.cell, test.order, rows, test.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("slug;url;custom link\n\"a\n;b.test;c/d,e\n")
	f.Add(`{"data":{"links":[{"url":"a","tags":[{}]}]},"total":1}`)
	f.Add("{\"url\":1}\n")
	f.Add("https://a.test\r")
	f.Add(urlTable + "INSERT INTO `go_url` VALUES " + twoLinks)
	f.Add(`INSERT INTO log VALUES (1,'2024-06-01 10:16:00','a','https://n.test','curl/8','','de');/* c */` +
		`INSERT INTO options VALUES (7,'matthew_pwprotection','{\"b\":1}');INSERT INTO url (keyword,url) VALUES (0x61,UNHEX('62')),('b','c');`)
	f.Add(`{"Short":"a","Long":"https://a.test/{{.Path}}","Created":"2024-06-01T10:16:00Z","LastEdit":"2024-06-01T10:16:00Z","Owner":"o"}`)
	f.Add("slug,url,password,max visits,rules,geo\na,a.test,no,3,\"[{\"\"if\"\":{\"\"system\"\":[\"\"ios\"\"]},\"\"destination\"\":\"\"b.test\"\"}]\",{}\n")
	f.Fuzz(func(t *testing.T, file string) {
		previous := 1
		_ = Read(strings.NewReader(file), Options{Note: func(string) {}}, func(row Row) error {
			if row.Line < previous || row.Problem == nil && row.Link.Destination == "" {
				t.Fatalf("%+v after line %d", row, previous)
			}
			previous = row.Line
			return nil
		})
	})
}
