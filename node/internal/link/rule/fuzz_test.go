package rule

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/refusal"
)

func FuzzRules(f *testing.F) {
	const to = `"destination": "https://example.com/a"`
	for _, seed := range []string{
		`{"rules": [{"if": {"system": [" iOS"], "device": ["Phone"], "browser": ["safari"], "country": ["uk", "AT"]}, ` + to + `}]}`,
		`{"rules": [{"if": {"language": ["PT_br", "iw"]}, ` + to + `}, {"if": {"language": ["de"]}, "destination": "example.com/de"}]}`,
		`{"rules": [{"if": {"network": ["10.1.2.3/8", "::ffff:10.0.0.0/104"], "query": {"src": "*", "a": ""}}, ` + to + `}]}`,
		`{"rules": [{"if": {"after": "2030-01-01 01:00 +01:00", "before": "2031-01-01"}, ` + to + `}], "card": {"title": " T "}}`,
		`{"split": [{"weight": 1, ` + to + `}, {"weight": 10000, "destination": "https://example.com/b"}]}`,
		`{"split": [{"weight": -1}], "rules": [{"if": {}}]}`,
	} {
		f.Add(seed, "src=qr&a", "en;q=0.5, de-AT")
	}
	f.Fuzz(func(t *testing.T, document, query, languages string) {
		var given client.Behaviour
		if json.Unmarshal([]byte(document), &given) != nil {
			return
		}
		checked, err := checker.Check(Options{Rules: given.Rules, Split: given.Split, Card: given.Card}, Options{})
		if _, isRefusal := errors.AsType[*refusal.Error](err); isRefusal {
			return
		} else if err != nil {
			t.Fatalf("%v is no refusal, so the caller would get 500", err)
		}
		if again, err := checker.Check(checked, Options{}); err != nil || !reflect.DeepEqual(again, checked) {
			t.Fatalf("the stored %+v is checked as %+v, %v", checked, again, err)
		}
		if checked.IsPlain() {
			return
		}
		var (
			plan       Plan
			parameters fasthttp.Args
		)
		plan.Load(checked.AppendPlan(nil))
		parameters.Parse(query)
		choice := plan.Choose(1, &Visitor{
			System: "ios", Device: "mobile", Browser: "safari", Country: [2]byte{'A', 'T'}, Language: FirstLanguage([]byte(languages)),
			Address: netip.MustParseAddr("10.1.2.3"), Query: &parameters, Time: time.Date(2030, 6, 1, 0, 0, 0, 0, time.UTC),
		})
		want := ""
		if choice.Rule >= 0 {
			want = checked.Rules[choice.Rule].Destination
		} else if len(checked.Split) > 0 {
			want = checked.Split[choice.Variant].Destination
		}
		if string(choice.Destination) != want || plan.HasCard() && plan.Card() != checked.Card {
			t.Fatalf("%+v chose %+v", checked, choice)
		}
	})
}

func FuzzFirstLanguage(f *testing.F) {
	for _, seed := range []string{"", "*", "de", "en;q=0.5, de-AT", " fr ; q = 0.9 ,*;q=1", "de;q=NaN,en;q=1e999", ";;q=,,", "de;q=0"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, header []byte) {
		before := slices.Clone(header)
		first := FirstLanguage(header)
		if !bytes.Equal(header, before) || !bytes.Contains(header, first) || bytes.ContainsAny(first, ",;") || !bytes.Equal(FirstLanguage(first), first) {
			t.Fatalf("%q prefers %q", before, first)
		}
	})
}
