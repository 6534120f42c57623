package web

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func mustLoadLanguages(t *testing.T) *languages {
	t.Helper()
	l, err := loadLanguages()
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestAcceptLanguageChoosesTheCatalogue(t *testing.T) {
	l := mustLoadLanguages(t)
	for header, want := range map[string]string{
		"": "en", "*": "en", "fr": "en", ";;q=": "en", "en-GB,de;q=0.9": "en", "de;q=0,en": "en",
		"de": "de", "DE-at": "de", "fr,de;q=0.8,en;q=0.5": "de", "en;q=0.2,de-CH": "de",
		strings.Repeat("de,", 10_000): "en",
	} {
		if got := l.choose([]byte(header)).Language; got != want {
			t.Errorf("%.30q chose %s, want %s", header, got, want)
		}
	}
}

func TestCataloguesHaveTheSameKeysAndPlaceholders(t *testing.T) {
	catalogues := mustLoadLanguages(t).catalogues
	placeholder := regexp.MustCompile(`\{\w+\}`)
	placeholders := func(text string) []string { return slices.Sorted(slices.Values(placeholder.FindAllString(text, -1))) }
	english := catalogues[0].Texts
	for _, other := range catalogues[1:] {
		all := maps.Clone(english)
		maps.Copy(all, other.Texts)
		for key := range all {
			if english[key] == "" || other.Texts[key] == "" || !slices.Equal(placeholders(english[key]), placeholders(other.Texts[key])) {
				t.Errorf("%s is %q in en and %q in %s", key, english[key], other.Texts[key], other.Language)
			}
		}
	}
}

// A script names a text, or the stem of several, in a string with a dot.
func TestScriptsNameOnlyTextsThatExist(t *testing.T) {
	keys := slices.Collect(maps.Keys(mustLoadLanguages(t).catalogues[0].Texts))
	names, _ := fs.Glob(staticFiles, "static/js/*.js")
	key, found := regexp.MustCompile(`"([a-z]+(?:\.[a-zA-Z]+)+)"`), 0
	for _, name := range names {
		source, _ := staticFiles.ReadFile(name)
		for _, match := range key.FindAllStringSubmatch(string(source), -1) {
			if strings.HasPrefix(match[1], "slugring.") || strings.HasSuffix(match[1], ".example") {
				continue
			}
			found++
			if !slices.ContainsFunc(keys, func(key string) bool { return key == match[1] || strings.HasPrefix(key, match[1]+".") }) {
				t.Errorf("%s names the text %s, which the catalogue lacks", name, match[1])
			}
		}
	}
	if found == 0 {
		t.Error("found no text in any script")
	}
}
