package shlink

import (
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/rule"
	"github.com/slugring/slugring/node/internal/refusal"
)

func readPost(text string) (*body, error) {
	r := &route.Request{HTTP: &fasthttp.RequestCtx{}}
	r.HTTP.Request.Header.SetContentType("application/x-www-form-urlencoded")
	r.HTTP.Request.SetBodyString(text)
	return readBody(r)
}

// FuzzBody takes one text as a whole body, and as a value in JSON and in a form.
func FuzzBody(f *testing.F) {
	for _, text := range []string{`{"a":[1,"b",null]}`, `{"a":{}}`, "null", "a[]=1&a[]=%ff", " Yes", "12", "2030-01-31T09:00:00+02:00"} {
		f.Add(text)
	}
	readEachWay := func(b *body) string {
		return fmt.Sprintf("%q %q %t %d %v %v", b.text("a"), b.texts("a"), b.flag("a", true), b.number("a", 1), b.time("a"), b.err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		b, err := readPost(text)
		if err == nil {
			readEachWay(b)
			err = b.err
		}
		if err != nil && (!refusal.Is(err, refusal.Invalid) || len(err.Error()) > 2000) {
			t.Fatalf("not a short refusal: %v", err)
		}
		inForm, err := readPost("a=" + url.QueryEscape(text))
		if (err == nil) != utf8.ValidString(text) {
			t.Fatalf("as a form: %v", err)
		} else if err != nil {
			return
		}
		inJSON, err := readPost(string(route.EncodeJSON(map[string]string{"a": text})))
		if err != nil || inJSON.text("a") != strings.TrimSpace(text) || readEachWay(inJSON) != readEachWay(inForm) {
			t.Fatalf("as JSON %s, %v; as a form %s", readEachWay(inJSON), err, readEachWay(inForm))
		}
	})
}

// meaning returns, for each run of rules with one destination, every choice of one value from each list.
func meaning(rules []client.Rule) (runs []map[string]bool) {
	for i, r := range rules {
		if i == 0 || r.Destination != rules[i-1].Destination {
			runs = append(runs, map[string]bool{})
		}
		choices := []string{fmt.Sprintf("%q %q %q %q", r.Destination, r.If.Query, r.If.After, r.If.Before)}
		for _, l := range listsOf(&r.If) {
			var longer []string
			for _, choice := range choices {
				for _, value := range *l.values {
					longer = append(longer, choice+" "+l.kind+"="+value)
				}
			}
			if longer != nil {
				choices = longer
			}
		}
		for _, choice := range choices {
			runs[len(runs)-1][choice] = true
		}
	}
	return runs
}

// FuzzRulesComeBack is a client that reads a link's rules and saves them. Each three bytes of picks make a rule, and the last has the given condition.
func FuzzRulesComeBack(f *testing.F) {
	f.Add([]byte{0x0f, 0x31, 0}, "query-param", "a", "b")
	f.Add([]byte{0xff, 0x3f, 1, 0x3b, 0xf0, 1}, "ip-address", "", "10.1.*.*")
	f.Add([]byte{0x1c, 0, 0}, "after-date", "", "2030-01-31T09:00:00+02:00")
	f.Add([]byte{}, "language", "", "pt-BR")
	f.Add([]byte{}, "device", "", "mobile")
	checker := rule.Checker{KnowsCountries: true, Destination: func(given string) (string, error) { return given, nil }}
	pick := func(bits byte, values ...string) (picked []string) {
		for i, value := range values {
			if bits>>i&1 != 0 {
				picked = append(picked, value)
			}
		}
		return picked
	}
	f.Fuzz(func(t *testing.T, picks []byte, kind, key, value string) {
		var given []client.Rule
		for p := range slices.Chunk(picks[:len(picks)/3*3], 3) {
			given = append(given, client.Rule{Destination: fmt.Sprint(p[2] & 1), If: client.Conditions{
				System: pick(p[0], "ios", "linux"), Device: pick(p[0]>>2, "tablet", "desktop", "mobile"), Browser: pick(p[0]>>5, "android", "edge", "ie"),
				Language: pick(p[1], "de", "fr", "pt-BR"), Country: pick(p[1]>>3, "DE", "US", "FR"), Network: pick(p[1]>>6, "10.0.0.0/8", "::1"),
			}})
		}
		last := client.Rule{Destination: "last"}
		if (condition{kind, new(scalar(key)), new(scalar(value))}).addTo(&last.If) == nil {
			given = append(given, last)
		}
		stored, err := checker.Check(rule.Options{Rules: given}, rule.Options{})
		hasFraction := func(r client.Rule) bool { return strings.Contains(string(r.If.After+r.If.Before), ".") }
		if err != nil || slices.ContainsFunc(stored.Rules, hasFraction) { // Shlink's times are whole seconds
			return
		}
		shown, err := viewRules(stored.Rules)
		if err != nil {
			return
		}
		var sent []redirectRule
		if err := json.Unmarshal(route.EncodeJSON(shown), &sent); err != nil || len(sent) > maxRules {
			t.Fatalf("%d rules are shown, %v", len(sent), err)
		}
		read, err := readRules(sent)
		if err != nil {
			t.Fatal(err)
		}
		again, err := checker.Check(rule.Options{Rules: read}, stored)
		if err != nil || !reflect.DeepEqual(meaning(again.Rules), meaning(stored.Rules)) {
			t.Fatalf("%+v came back as %+v, %v", stored.Rules, again.Rules, err)
		}
	})
}
