package input

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

func FuzzDomain(f *testing.F) {
	for _, seed := range []string{
		"brand.example", " HTTPS://Brand.Example./ ", "bücher.example:8443", "xn--bcher-kva.example", "go", "ｇｏ。example", "faß.example",
		"0x7f.1", "[::1]", "*.example", "a..b", "-a.example", "user@brand.example", "brand.example/x", "xn--.example",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, given string) {
		host, _, err := Domain(given)
		if err != nil {
			return
		}
		// A slash or a colon would let one domain's keys reach another's.
		if host == "" || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-.") != "" {
			t.Fatalf("%+q is stored as %+q", given, host)
		}
		if again, port, err := Domain(host); again != host || port != "" {
			t.Fatalf("%+q is stored as %q, which is read as %q and %q, %v", given, host, again, port, err)
		}
	})
}

func FuzzSlugOnADomain(f *testing.F) {
	for _, seed := range []string{"api", "de/Katalog", "a//b", "a/../b", ".well-known/x", "cafe\u0301/❤️", "a/b/c/d/e/f/g/h/i", "x:y", "sale)."} {
		f.Add(seed)
	}
	const domain = "brand.example"
	f.Fuzz(func(t *testing.T, text string) {
		for _, spelling := range slices.Concat(SpellingsOn(domain, nil, text), PrefixSpellings(domain, nil, text)) {
			if slug, err := SlugOn(domain, spelling); slug != spelling {
				t.Fatalf("tries %+q, which as a slug is %+q, %v", spelling, slug, err)
			}
		}
		slug, err := SlugOn(domain, text)
		if err != nil {
			return
		}
		if tried := SpellingsOn(domain, nil, slug); slices.Index(tried, slug) != 0 || len(tried) > MaxSpellings {
			t.Fatalf("a visit to %+q tries %+q", slug, tried)
		}
		if path := (&url.URL{Path: "/"}).JoinPath(slug).Path; path != "/"+slug || strings.ContainsAny(slug, ":?#%\\") {
			t.Fatalf("the slug %+q is the path %+q", slug, path)
		}
	})
}
