package link

import (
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
