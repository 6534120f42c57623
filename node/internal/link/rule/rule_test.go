package rule

import (
	"encoding/json"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp"
)

var checker = Checker{KnowsCountries: true, Destination: func(given string) (string, error) { return new(input.Rules).Destination(given, "") }}

// ruleOf returns options with one rule, whose conditions are JSON.
func ruleOf(t *testing.T, conditions string) Options {
	t.Helper()
	rule := client.Rule{Destination: "https://example.com/rule"}
	if err := json.Unmarshal([]byte(conditions), &rule.If); err != nil {
		t.Fatal(err)
	}
	return Options{Rules: []client.Rule{rule}}
}

func planOf(t *testing.T, o Options) (plan Plan) {
	t.Helper()
	checked, err := checker.Check(o, Options{})
	if err != nil {
		t.Fatal(err)
	}
	plan.Load(checked.AppendPlan(nil))
	return plan
}

func TestConditionsAreStoredInOneSpelling(t *testing.T) {
	checked, err := checker.Check(ruleOf(t, `{"system":[" iOS","Mac OS","macos"],"device":["Phone"],"browser":["Samsung Browser","android_browser","Facebook App"],
		"language":["PT_br","iw"],"country":["uk","de ","USA"],"network":["10.1.2.3/8","192.0.2.1","::ffff:10.0.0.0/104"],"after":"2030-01-01 01:00 +01:00"}`), Options{})
	want := ruleOf(t, `{"system":["ios","macos"],"device":["mobile"],"browser":["samsung","android","facebook"],
		"language":["pt-BR","iw"],"country":["GB","DE","US"],"network":["10.0.0.0/8","192.0.2.1/32"],"after":"2030-01-01T00:00:00Z"}`)
	if err != nil || !reflect.DeepEqual(checked, want) {
		t.Fatalf("got %+v, %v", checked.Rules, err)
	}
	if again, err := checker.Check(checked, Options{}); err != nil || !reflect.DeepEqual(again, want) {
		t.Errorf("the stored form becomes %+v, %v", again.Rules, err)
	}
}

func TestARefusalNamesThePart(t *testing.T) {
	for conditions, field := range map[string]string{
		`{}`: "", `{"system":[]}`: ".system", `{"system":["symbian"]}`: ".system", `{"language":["German"]}`: ".language", `{"language":[""]}`: ".language",
		`{"country":["EU"]}`: ".country", `{"country":["Germany"]}`: ".country", `{"network":["10.0.0.0/33"]}`: ".network", `{"query":{" ":"x"}}`: ".query",
		`{"before":"soon"}`: ".before", `{"after":"2031-01-01","before":"2030-01-01"}`: ".before",
		`{"country":[` + strings.Repeat(`"DE",`, maxValues) + `"DE"]}`: ".country",
	} {
		if _, err := checker.Check(ruleOf(t, conditions), Options{}); err == nil || refusal.Of(err).Field != "rules[0].if"+field {
			t.Errorf("%.60s: got %v", conditions, err)
		}
	}
}

func TestWhatWasAcceptedIsNotJudgedAgain(t *testing.T) {
	stored := ruleOf(t, `{"country":["DE"]}`)
	strict := Checker{Destination: func(string) (string, error) { return "", refusal.BadInput("blocked") }}
	if _, err := strict.Check(stored, stored); err != nil {
		t.Error(err)
	}
	if _, err := strict.Check(stored, Options{}); !refusal.HasCode(err, code.NoCountrySource) {
		t.Errorf("got %v", err)
	}
}

func TestConditionsHold(t *testing.T) {
	var parameters fasthttp.Args
	parameters.Parse("src=qr&note=a+b&flag")
	v := Visitor{
		System: "ios", Device: "mobile", Browser: "safari", Language: []byte("DE-at"), Country: [2]byte{'A', 'T'},
		Address: netip.MustParseAddr("10.1.2.3"), Query: &parameters, Time: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	for conditions, want := range map[string]bool{
		`{"system":["android","ios"],"device":["mobile"],"browser":["safari"],"country":["DE","AT"]}`: true,
		`{"system":["ios"],"device":["tablet"]}`:                                                      false, `{"browser":["chrome"]}`: false, `{"country":["DE"]}`: false,
		`{"language":["de"]}`: true, `{"language":["de-AT"]}`: true, `{"language":["de-CH"]}`: false, `{"language":["del"]}`: false,
		`{"network":["::/0","10.0.0.0/8"]}`: true, `{"network":["::/0","10.2.0.0/16"]}`: false,
		`{"query":{"src":"qr","note":"a b","flag":""}}`: true, `{"query":{"src":"*"}}`: true,
		`{"query":{"src":""}}`: false, `{"query":{"src":"qr","other":"*"}}`: false, `{"query":{"other":""}}`: false,
		`{"after":"2030-01-01"}`: true, `{"before":"2030-01-01"}`: false, `{"after":"2030-01-02"}`: false, `{"before":"2030-01-02"}`: true,
	} {
		plan := planOf(t, ruleOf(t, conditions))
		if got := plan.Choose(1, &v).Rule == 0; got != want {
			t.Errorf("%s holds: %v", conditions, got)
		}
	}
}

func TestFirstLanguage(t *testing.T) {
	for header, want := range map[string]string{
		"en-US,en;q=0.9,de;q=0.3": "en-US", "de;q=0.3, en": "en", "fr;q=0.5, de ; q=0.8,it;q=0.8": "de", "de;q=0": "", "*, de;q=0.1": "de", "": "", "de;q=x,en;q=0.1": "en",
	} {
		if got := string(FirstLanguage([]byte(header))); got != want {
			t.Errorf("%q prefers %q, want %q", header, got, want)
		}
	}
}

func TestASplitFollowsItsWeightsAndKeepsItsVisitors(t *testing.T) {
	split := func(first, second int) Plan {
		return planOf(t, Options{Split: []client.Variant{{Destination: "a.example", Weight: first}, {Destination: "b.example", Weight: second}}})
	}
	const visitors = 20_000
	before, after := split(1, 3), split(30, 70)
	var inFirst, moved, inFirstOfBoth float64
	for i := range visitors {
		v := Visitor{Address: netip.AddrFrom4([4]byte{10, 0, 0, byte(i)}), UserAgent: fmt.Append(nil, strings.Repeat("x", 600), i>>8)}
		variant := before.Choose(1, &v).Variant
		inFirst += float64(1 - variant)
		inFirstOfBoth += float64((1 - variant) * (1 - before.Choose(2, &v).Variant))
		moved += math.Abs(float64(variant - after.Choose(1, &v).Variant))
	}
	for what, share := range map[string][2]float64{"first variant": {inFirst, 0.25}, "moved": {moved, 0.05}, "first of two links": {inFirstOfBoth, 0.0625}} {
		if got := share[0] / visitors; math.Abs(got-share[1]) > 0.01 {
			t.Errorf("%s: a share of %.3f, want %.3f", what, got, share[1])
		}
	}
}
