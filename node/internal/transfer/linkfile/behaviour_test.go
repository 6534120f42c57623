package linkfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// expectNotes checks that a file gets one note for each text, in order.
func expectNotes(t *testing.T, file string, want ...string) {
	t.Helper()
	if _, notes := summarize(strings.NewReader(file), ""); !slices.EqualFunc(notes, want, strings.Contains) {
		t.Errorf("%.300q\n got %q\nwant %q", file, notes, want)
	}
}

func TestAStatusThatIsNotUnderstoodIsNotedOnce(t *testing.T) {
	expectNotes(t, "slug,url,status\na,a.test,Active\nb,b.test,\nc,c.test,disabled\n")
	expectNotes(t, "slug,url,State\na,a.test,on\nb,b.test,gesperrt\nc,c.test,301\n", `"State" has values that are not understood, such as "gesperrt"`)
	expectNotes(t, `{"slug":"a","url":"a.test","status":301}`, "name the column redirectStatus")
}

func TestClosedLinksAreLeftOut(t *testing.T) {
	for _, test := range []struct{ column, open, closed, reason string }{
		{"secret_key", "", "a1b2", "it was secret"},
		{"is_disabled", "0", "1", "it was disabled"},
		{"Disabled", "FALSE", "WAHR", "it was disabled"},
		{"disabledAt", `\N`, "2024-01-01", "it was disabled"},
		{"enabled", "true", "false", "it was disabled"},
		{"is_active", "", "0", "it was disabled"},
		{"active", "1.0", "FALSCH", `"FALSCH" does not say`},
		{"deleted_at", "0000-00-00 00:00:00", "2024-01-01 00:00:00", "it was deleted"},
		{"status", "archived", "Paused", "its status was paused"},
		{"status", "done", "expired", "its status was expired"},
		{"status", "301", "410 Gone", "its status was 410 gone"},
		{"expired", "no", "yes", "it had expired"},
		{"Start date", "13/04/2001", "03/04/2999", "start time: "},
		{"startsAt", "0", "soon", "start time: "},
	} {
		expect(t, fmt.Sprintf("slug,url,%s\na,a.test,%s\nb,b.test,%s\n", test.column, test.open, test.closed), "a > a.test", "line 3: "+test.reason+"…")
		const row = `{"slug":%q,"url":"a.test",%q:%q}` + "\n"
		expect(t, fmt.Sprintf(row+row, "a", test.column, test.open, "b", test.column, test.closed), "a > a.test", "line 2: "+test.reason+"…")
	}
	expect(t, "url,clicksLimit,valid_since,start date\na.test,NULL,2001-01-01,\nb.test,10,2001-01-01,2999-01-01\n", " > a.test", " > b.test starts=2999-01-01 limit=10")
	// No column hides another of its kind.
	expect(t, "slug,url,deleted,is_deleted,expires,valid_until,status\na,a.test,0,1,,,\nb,b.test,0,0,never,2020-01-01,expired\n",
		"line 2: it was deleted…", "b > b.test expires=2020-01-01")
	expect(t, "url,expiry_time\na.test,1650000000.0\nb.test,0.0\n", " > a.test expires=1650000000", " > b.test")
}

func TestWhatALinkLosesIsNamed(t *testing.T) {
	expectNotes(t, `[{"slug":"a","url":"a.test","owner":{"id":7,"name":null},"extra":[],"image":null,"deviceLongUrls":{"ios":null}},
		{"slug":"b","url":"b.test","deeplinks":[{"os":"ios"}],"testVariants":"two","rewrite":true,"geo":{}}]`,
		"line 2: its split is not imported", "line 2: its app targets", "line 2: its cloaking",
		`fields that are not imported: ["deeplinks" "owner" "rewrite"]`)
	expectNotes(t, `{"code":"a","url":"a.test"}`, `fields that are not imported: ["code"]`, "no column holds slugs")
}

func TestATableWithNoHeaderIsNoListOfURLs(t *testing.T) {
	for _, file := range []string{
		"https://a.test/lunch,lunch", "https://a.test/lunch,lunch\nhttps://a.test/hours,hours\n", "a.test/x;x\r\na.test/y;y\r\n",
		"https://a.test/x|x\n", "https://a.test/x x\n", "https://a.test/x, x\n", "https://a.test/?q=1,x\n", "https://a.test/x,x,2020/01/02\n",
		`"https://a.test/x","x"`, "https://a.test/1,101\nhttps://a.test/2,102\n", "https://a.test/x,x\nhttps://a.test/y\nhttps://a.test/z,z,Title\n",
		"https://a.test/x,x\nhttps://a.test/y,\n", "My links\nhttps://a.test/x,x\n", "https://a.test/@1.5,2.5,map\n", "https://a.test/x\tx\n",
	} {
		if rows, _ := summarize(strings.NewReader(file), ""); len(rows) != 1 || !strings.HasPrefix(rows[0], "stopped: ") || !strings.Contains(rows[0], "header such as") {
			t.Errorf("%q: %q", file, rows)
		}
	}
	for _, urls := range [][]string{
		{"https://a.test/@52.5,13.4,15z", "https://a.test/@48.8,-2.3,12z"}, {"https://a.test/wiki/Washington,_D.C."},
		{"https://a.test/x;jsessionid=1"}, {"https://a.test/annual report.pdf"}, {"https://a.test/w_100,h_50/a.png"},
	} {
		file := strings.Join(urls, "\n")
		expect(t, file, strings.Split(" > "+strings.Join(urls, "\n > "), "\n")...)
		expectNotes(t, file)
	}
	expect(t, "url\nhttps://a.test/a,b\n", " > https://a.test/a,b")
	expectNotes(t, "https://a.test/a,b\nhttps://b.test\n\"https://c.test/c,d\"\n", "line 1: the whole line is taken for the destination")
}

func TestShiftedCellsAreReported(t *testing.T) {
	expect(t, "url,slug,title\nhttps://a.test/@1,2,map,\nhttps://b.test,b,\n", "line 2: the row has 4 cells and the header 3…", "b > https://b.test")
	// As a spreadsheet saves that file again.
	expect(t, "url,slug,title,\nhttps://a.test/@1,2,map,Map\nhttps://b.test,b,,\n", "line 2: the row has a value after the last column…", "b > https://b.test")
}

func TestEncodedSlugs(t *testing.T) {
	for cell, want := range map[string]string{
		"%E7%89%B9": "特", "a%2Bb+c": "a+b+c", "caf%E9": "caf%E9", "100%": "100%", "a%2541": "a%2541",
		"xn--bcher-kva": "bücher", "xn--Bcher-kva": "Bücher", "xn--vi8h": "🍕", "xn--a": "xn--a", "xn--": "xn--",
	} {
		expect(t, "slug,url\n"+cell+",a.test\n", want+" > a.test")
		expect(t, "shortUrl,url\nhttps://go.test/"+cell+",a.test\n", want+" > a.test")
	}
	expect(t, "shortUrl,url\ndocs/start,a.test\ngo/docs,b.test\n/faq,c.test\n", "docs/start > a.test", "docs > b.test", "faq > c.test")
}

func TestADatabasesNullIsNoText(t *testing.T) {
	for _, null := range []string{"NULL", `\N`} {
		expect(t, strings.ReplaceAll("slug,url,title,tags,shortUrl\na,a.test,?,?,?\n?,b.test,,,go.test/b\nc,?,,,\n", "?", null),
			"a > a.test", "b > b.test", "line 4: the row has no destination")
	}
	expect(t, "slug,url,title\nnull,a.test,null\nb,b.test,None\n", "null > a.test", "b > b.test title=None")
}

func TestAnExportIsReadAsItWasWritten(t *testing.T) {
	expect(t, "slug,shortUrl,destination,title,tags,redirectStatus\nxn--vi8h,,a.test,NULL,null,302\nNULL,,b.test,\\N,,302\n",
		"xn--vi8h > a.test title=NULL tags=null", `NULL > b.test title=\N`)
}

func TestABasePathIsWhatAllShortLinksShare(t *testing.T) {
	const header = "shortCode,longUrl,visits\n"
	expect(t, header+"x/y/a,a.test,0\n,,1\nx/y/b/c,b.test,0\n", "a > a.test", "line 3: the row has no destination", "b/c > b.test")
	expect(t, header+"docs/a,a.test,0\ndocs2/b,b.test,0\n", "docs/a > a.test", "docs2/b > b.test")
	expect(t, "slug,url\ndocs/a,a.test\n", "docs/a > a.test")
	expectNotes(t, `{"shortCode":"a","shortUrl":"https://go.test/x/a","longUrl":"a.test","dateCreated":null}`, `lie under "/x/"`)

	for count, want := range map[int][]string{
		1000:   {"docs/a > a.test", "b > b.test"},
		20_000: {"a > a.test", `line 20002: it is not under "/docs/", which was taken for the base path of the rows above; check their slugs`},
	} {
		rows, _ := summarize(strings.NewReader(header+strings.Repeat("docs/a,a.test,0\n", count)+"b,b.test,0\n"), "")
		if len(rows) != count+1 || !slices.Equal(slices.Compact(rows), want) {
			t.Errorf("after %d rows alike: %q", count, rows[:min(3, len(rows))])
		}
	}
}
