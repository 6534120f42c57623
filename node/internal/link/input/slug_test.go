package input

import (
	"slices"
	"strings"
	"testing"
)

func goodSlugs() []string {
	return []string{
		"a", "7", "API", "apis", "admin", "v1.2_final-B", "$-_.+!*,()", ".a", strings.Repeat("é", 100),
		"меню", "菜单〇", "コーヒー", "हिन्दी", "น้ำ", "مرحبًا٣", "می\u200cخواهم", "ශ්\u200dරී", "q\u0307",
		"☕", "❤\ufe0f", "❤\ufe0e", "👍🏽", "🇳🇵", "1\ufe0f\u20e3", "*\u20e3", "go🚀now", "\U0001fae9",
		"👩\u200d👩\u200d👧", "🏳\ufe0f\u200d🌈", "🧑🏿\u200d🚀",
		"🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
	}
}

func TestSlug(t *testing.T) {
	accepted := map[string]string{
		" docs\n": "docs", "1/2/3/4/5/6/7/8": "1/2/3/4/5/6/7/8", "de/api": "de/api", "\ufeffdocs\u200b": "docs", "cafe\u0301": "café", "\u1106\u1166": "메",
		strings.Repeat("e\u0301", 100): strings.Repeat("é", 100),
	}
	for _, slug := range goodSlugs() {
		accepted[slug] = slug
	}
	for given, want := range accepted {
		if got, err := Slug(given); got != want || err != nil {
			t.Errorf("%+q: got %+q, %v; want %+q", given, got, err, want)
		}
	}
	for cause, list := range map[string][]string{
		"empty":           {"", " "},
		"limit is 100":    {strings.Repeat("a", 101), strings.Repeat("🍕", 50_000)},
		"only dots":       {".", "..."},
		"1 to 8 segments": {"/a", "a/", "a//b", "a/../b", "a/.", "1/2/3/4/5/6/7/8/9"},
		"reserved":        {"api", "api/v2", ".well-known/x", " metrics", "readyz", "openapi.json", "shorten", "favicon.ico", "robots.txt", ".well-known"},
		"cannot hold": {
			`a\b`, "a%20b", "a&b", "a=b", "a:b", "a@b", "a~b", "a'b", "<b>", "a\tb", "a\x00", "a\xff", "a\ufffd", "a€", "a→b", "a／b", "#\ufe0f\u20e3",
			"a\u00a0b", "a\u200bb", "a\u200db", "a\u200cb", "a\u00adb", "a\u202eb", "a\u034fb", "a\u3164", "\u2800", "a\ufe0f", "1\ufe0f", "a\ufe00", "\ue000",
			"\u0301a", "-\u0301", "a\u20e3", "a\u20dd", "🍕\u200d", "\u200d🍕", "🍕\ufe0f\ufe0f", "a\U000e0067\U000e007f", "🏴\U000e0067",
		},
	} {
		for _, given := range list {
			_, err := Slug(given)
			wantRefusal(t, given, err, cause)
		}
	}
}

func TestSpellings(t *testing.T) {
	for path, want := range map[string][]string{
		"sale":                    {"sale"},
		"sale/":                   {"sale"},
		"Sale":                    {"Sale", "sale"},
		"Sale.":                   {"Sale.", "Sale", "sale.", "sale"},
		"go(1)).":                 {"go(1)).", "go(1))", "go(1)", "go(1"},
		"sale!!!!!":               {"sale!!!!!", "sale!!!!", "sale!!!", "sale"},
		"sale/\">;":               {"sale"},
		"sale\u200b":              {"sale"},
		"菜单。":                     {"菜单"},
		"menü»…":                  {"menü"},
		"CAFE\u0301":              {"CAFÉ", "café"},
		"sale-":                   {"sale-"},
		"Metrics":                 {"Metrics"},
		"":                        nil,
		"../":                     nil,
		"a/b":                     {"a/b"},
		"a\xff":                   nil,
		"favicon.ico":             nil,
		strings.Repeat("a", 101):  nil,
		strings.Repeat("a", 9000): nil,
	} {
		if got := Spellings(nil, path); !slices.Equal(got, want) {
			t.Errorf("%.40q: got %q, want %q", path, got, want)
		}
	}
}

func FuzzAVisitTriesOnlySlugsAndTheExactOneFirst(f *testing.F) {
	for _, slug := range goodSlugs() {
		f.Add(slug)
		f.Add(strings.ToUpper(slug) + ").")
	}
	f.Fuzz(func(t *testing.T, text string) {
		spellings := Spellings(nil, text)
		if len(spellings) > MaxSpellings {
			t.Fatalf("%d spellings", len(spellings))
		}
		for _, spelling := range spellings {
			if slug, err := Slug(spelling); slug != spelling {
				t.Fatalf("tries %+q, which as a slug is %+q, %v", spelling, slug, err)
			}
		}
		if slug, err := Slug(text); err == nil && slices.Index(Spellings(nil, slug), slug) != 0 {
			t.Fatalf("a visit to %+q tries %+q", slug, Spellings(nil, slug))
		}
	})
}

func BenchmarkSpellings(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		var buffer [MaxSpellings]string
		Spellings(buffer[:0], "x7Kp2Qa")
	}
}
