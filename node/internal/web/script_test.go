package web

import (
	"slices"
	"testing"
)

func TestCommentsGoAndLinesStay(t *testing.T) {
	const source = "// a\n/**\n * b\n */\n  const url = \"https://example.com/*\"; // c\n/** d */\n\t* { margin: 0 } /* e */\n"
	const want = "\n\n\n\nconst url = \"https://example.com/*\"; // c\n\n* { margin: 0 } /* e */\n"
	if got := string(withoutComments([]byte(source))); got != want {
		t.Errorf("got %q", got)
	}
}

func TestAPageGetsWhatItsScriptNeeds(t *testing.T) {
	a, err := sharedAssets()
	if err != nil {
		t.Fatal(err)
	}
	home := page{catalogue: mustLoadLanguages(t).catalogues[0], Script: a.scripts["home"]}
	if modules := home.Script.Modules; !slices.Contains(modules, "js/waiting.js") || slices.Contains(modules, "js/link-row.js") {
		t.Errorf("it preloads %v, which should have the imports of imports and no lazy module", modules)
	}
	texts := home.ScriptTexts()
	for key, want := range map[string]bool{"home.failed": true, "problem.slug_taken": true, "edit.heading": true, "users.title": false} {
		if _, got := texts[key]; got != want {
			t.Errorf("it has %s: %t", key, got)
		}
	}
}
