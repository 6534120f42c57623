package web

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
)

// captured returns what a pattern's group matches in the source files that a glob names.
func captured(t *testing.T, glob, pattern string) (values []string) {
	t.Helper()
	paths, _ := filepath.Glob(glob)
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
			values = append(values, string(match[1]))
		}
	}
	if len(values) == 0 {
		t.Fatalf("nothing in %s matches %s", glob, pattern)
	}
	return values
}

func TestEveryRefusalIsWordedWithoutServerFlags(t *testing.T) {
	for _, c := range mustLoadLanguages(t).catalogues {
		for _, code := range captured(t, "../../client/code/code.go", `Code += "(\w+)"`) {
			if text := c.Texts["problem."+code]; text == "" || strings.Contains(text, "--") {
				t.Errorf("in %s, problem.%s is %q", c.Language, code, text)
			}
		}
	}
}

func TestHistoryNamesEveryFieldOfALink(t *testing.T) {
	texts := mustLoadLanguages(t).catalogues[0].Texts
	neverListed := []string{"shortUrl", "createdAt", "deletedAt", "clicks", "visitsLeft", "blocked", "destinationHidden", "manageToken"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[client.Link]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && !slices.Contains(neverListed, name) && texts["history.field."+name] == "" && texts["field."+name] == "" {
			t.Errorf("history.field.%s has no text", name)
		}
	}
}

func TestEveryHealthFindingIsWorded(t *testing.T) {
	english := mustLoadLanguages(t).catalogues[0]
	for _, code := range captured(t, "../store/health/*.go", `\bCode(?::|[, .\w]* =) +"(\w+)"`) {
		if _, err := english.T("finding." + code); err != nil {
			t.Error(err)
		}
	}
}
