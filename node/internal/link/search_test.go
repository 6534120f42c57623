package link

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/internal/store"
)

func TestSearchIgnoresCaseAccentsAndTypography(t *testing.T) {
	finds := func(text, title string) bool {
		l := Link{Options: Options{Destination: "https://x.example", Title: title}}
		return Schema{}.Matches(Filter(text), store.Links.Key("0"), l.Encode())
	}
	for _, pair := range [][2]string{
		{"istanbul", "İstanbul"}, {"DIYARBAKIR", "Diyarbakır"}, {"creme", "Crème"}, {"crème", "cre\u0300me"},
		{"women's", "Women’s"}, {"women's", "Women´s"}, {"lodz", "Łódź"}, {"strasse", "Straße"}, {"tieng viet", "Tiếng Việt"},
		{"2029-2030", "2029–2030"}, {"office", "oﬃce"}, {"sale", "ＳＡＬＥ"}, {"newsletter", "news\u00adletter"},
		{"❤", "❤\ufe0f"}, {"αθηνα", "ΑΘΉΝΑ"}, {"مرحبا", "مَرْحَبًا"},
	} {
		if !finds(pair[0], pair[1]) || !finds(pair[1], pair[0]) {
			t.Errorf("%q and %q do not find each other", pair[0], pair[1])
		}
	}
	for _, pair := range [][2]string{{"かき", "かぎ"}, {"कम", "काम"}, {"하", "한"}, {"creme brulee", "Crème"}} {
		if finds(pair[0], pair[1]) {
			t.Errorf("%q finds %q", pair[0], pair[1])
		}
	}
}

func TestADestinationIsSearchedAsStoredAndAsTyped(t *testing.T) {
	l := Link{Options: Options{Destination: "https://xn--mnchen-3ya.example/Stra%C3%9Fe?off=50%&q=a%2Bb%2"}}
	for text, want := range map[string]bool{"münchen": true, "xn--mn": true, "strasse?off=50%&": true, "%c3%9f": true, "a+b%2": true, "a+b+": false} {
		if l.Matches(Filter(text)) != want {
			t.Errorf("%q finds it: %t", text, !want)
		}
	}
}

func TestFoldingRuneByRuneIsFoldingTheWhole(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	random, tabled := rand.New(rand.NewPCG(seed, 0)), slices.Sorted(maps.Keys(runeFolds()))
	others := []rune("aeiIsSΣ .漢か\u3099\u0301\u0345❤")
	for _, r := range tabled {
		for range 20 {
			text := string([]rune{others[random.IntN(len(others))], r, tabled[random.IntN(len(tabled))], others[random.IntN(len(others))]})
			if got := string(appendSearchFold([]byte("A"), text)); got != "A"+searchFold(text) {
				t.Fatalf("%+q folds to %+q, and as a whole to %+q", text, got[1:], searchFold(text))
			}
		}
	}
}

func TestTermsAndFiltersAreAsTheFirstReleaseMadeThem(t *testing.T) {
	l := Link{Options: Options{Destination: "https://x.example", Tags: []string{"crème’s straße"}}}
	terms, _ := Schema{}.Index(store.Links.Key("0"), l.Encode())
	if !slices.ContainsFunc(terms, func(term string) bool { return strings.HasPrefix(term, "tcrème’s strasse\x00") }) {
		t.Errorf("the terms are %q", terms)
	}
	if got := string(Filter(" Crème’s İ ")); got != "crème’s i\u0307" {
		t.Errorf("the filter is %+q", got)
	}
}
