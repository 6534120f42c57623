package linkfile

import (
	"encoding/json"
	"strings"
	"testing"
)

// expectLink checks that the first row of a file has each of the JSON texts.
func expectLink(t *testing.T, file string, want ...string) {
	t.Helper()
	var rows []Row
	if err := Read(strings.NewReader(file), Options{Note: func(string) {}}, func(row Row) error { rows = append(rows, row); return nil }); err != nil {
		t.Fatal(err)
	}
	got, _ := json.Marshal(rows[0].Link)
	for _, text := range want {
		if !strings.Contains(string(got), text) {
			t.Errorf("%.200q gives %s (%v), which lacks %s", file, got, rows[0].Problem, text)
		}
	}
}

func TestAWordIsAPasswordInAColumnOfPasswords(t *testing.T) {
	const header = "slug,url,password\n"
	for _, word := range []string{"0", "no", "none", "1", "false"} {
		expect(t, header+"a,a.test,"+word+"\nb,b.test,\nc,c.test,s3cret\nd,d.test,"+word+"\ne,e.test,NULL\n",
			"a > a.test password="+word, "b > b.test", "c > c.test password=s3cret", "d > d.test password="+word, "e > e.test")
		expect(t, `{"key":"k","domain":"d.test","url":"a.test","password":"x`+word+`"}`, "k > a.test password=x"+word)
	}
	expect(t, `{"key":"k","domain":"d.test","url":"a.test","password":"none"}`, "k > a.test password=none")
	for _, word := range []string{"0", "no", "None"} {
		expect(t, header+"a,a.test,"+word+"\n", "a > a.test password="+word)
		expect(t, `{"slug":"a","url":"a.test","password":"`+word+`"}`, "a > a.test password="+word)
		expectNotes(t, header+"a,a.test,"+word+"\nb,b.test,\n", "line 2: its password cell could mean yes or no")
	}
	expect(t, header+"a,a.test,0\nb,b.test,no\nc,c.test,none\nd,d.test,-\n", "a > a.test password=0", "b > b.test password=no", "c > c.test password=none", "d > d.test")
	expect(t, "slug,url,password,protected\na,a.test,0,yes\nb,b.test,,yes\nc,c.test,0,no\n", "a > a.test password=0", "line 3: it had a password…", "c > c.test")
	for _, hash := range []string{"$2a$12$" + strings.Repeat("x", 53), strings.Repeat("9f", 16), "********"} {
		expect(t, header+"a,a.test,"+hash+"\n", "line 2: it had a password, of which the file has only a hash…")
	}
}

func TestAPasswordColumnMayOnlySayWhichLinksHaveOne(t *testing.T) {
	const header = "slug,url,password\n"
	for _, words := range [][2]string{{"0", "1"}, {"No", "Yes"}, {"FALSE", "TRUE"}} {
		expect(t, header+"a,a.test,"+words[0]+"\nb,b.test,"+words[1]+"\n", "a > a.test", "line 3: it had a password…")
	}
	expect(t, header+"a,a.test,WAHR\n", "line 2: it had a password…")
	expectNotes(t, header+strings.Repeat("a,a.test,no\n", minFlagRows), `"no" is taken for no password`)
	expectNotes(t, header+strings.Repeat("a,a.test,no\n", 20_000)+"b,b.test,s3cret\n", `"no" is taken for no password`, "from line 2 on")
}

func TestRulesOfOtherServicesComeAcross(t *testing.T) {
	expectLink(t, `{"key":"k","domain":"d.test","url":"a.test","ios":"i.test","android":null,"geo":{"AT":"de.test","DE":"de.test","FR":"fr.test"},`+
		`"expiredUrl":"e.test","proxy":true,"title":"T","image":"p.test","testVariants":[{"url":"v.test","percentage":40},{"url":"w.test","percentage":"60"}]}`,
		`"rules":[{"if":{"system":["ios"]},"destination":"i.test"},{"if":{"country":["AT","DE"]},"destination":"de.test"},{"if":{"country":["FR"]}`,
		`"fallbackUrl":"e.test"`, `"card":{"title":"T","imageUrl":"p.test"}`, `"split":[{"destination":"v.test","weight":40},{"destination":"w.test","weight":60}]`)

	const shlink = `{"shortCode":"s","longUrl":"a.test","meta":{"maxVisits":50,"validSince":"2999-01-01"},"visitsSummary":{"total":20,"nonBots":5},"redirectRules":[` +
		`{"longUrl":"c.test","conditions":[{"type":"geolocation-city-name","matchValue":"Graz"}]},` +
		`{"longUrl":"r.test","conditions":[{"type":"device","matchKey":null,"matchValue":"android"},{"type":"ip-address","matchValue":"10.1.*.*"},` +
		`{"type":"any-value-query-param","matchKey":"ref"}]}]}`
	expectLink(t, shlink, `"maxVisits":50`, `"visitsLeft":30`, `"startsAt":"2999-01-01"`,
		`"rules":[{"if":{"system":["android"],"network":["10.1.0.0/16"],"query":{"ref":"*"}},"destination":"r.test"}]`)
	expectNotes(t, shlink, `its rule 1 is not imported: there is no condition like "geolocation-city-name"`)
	expectNotes(t, `{"slug":"s","url":"a.test","rules":[{"if":{"contry":["DE"],"system":["ios"]},"destination":"r.test"}]}`, `unknown field "contry"`)
	expect(t, "slug,url,max visits\na,a.test,ten\n", "line 2: visit limit: …")
}

func TestAShortRowThatASeparatorFillsIsReported(t *testing.T) {
	const header = "url,slug,title\n"
	for _, row := range []string{
		"https://a.test/@1.5,2.5,map", "https://a.test/?ll=52.5,-13.4,map", "https://a.test/?ids=1,2&x=3,list",
		"https://a.test/w_100,h_50/a.png,logo", "https://a.test/wiki/Washington,_D.C.,dc",
	} {
		expect(t, header+row+"\n", "line 2: the cell …")
	}
	expect(t, "slug,title,url,tags\nshop,Amazon,amazon.com,https://a.test\n", "line 2: the destination seems to stand…")
	expect(t, "slug,url,title,tags\nlist,https://a.test/?ids=1,2,Two things\n", "line 2: the cell …")
	expectNotes(t, header+"https://a.test/?ids=1,2,list\n", `line 2: "2" is taken for the slug`)
	expectNotes(t, "url,title,slug\nhttps://a.test,Hello, world\n", `line 2: "world" is taken for the column "slug"`)

	expect(t, header+"\"https://a.test/@1.5\",2.5,map\nhttps://a.test/?id=5,120,Count\nhttps://a.test/de,de/katalog,K\n",
		"2.5 > https://a.test/@1.5 title=map", "120 > https://a.test/?id=5 title=Count", "de/katalog > https://a.test/de title=K")
	expectNotes(t, "url,title,slug\nhttps://a.test, Hello, world\nhttps://a.test,\"Hello, world\",hi\n")
}
