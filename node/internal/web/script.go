package web

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	importPattern = regexp.MustCompile(`(?:from |import |(withTexts\(\(\) => )?import(\())"\./([\w-]+\.js)"`)
	// stemPattern finds the first word of a text's key, at the start of a string.
	stemPattern = regexp.MustCompile("[\"`]([a-z][a-zA-Z]*)\\.")
)

// script is what a page's module needs, as read from its source and that of its imports.
type script struct {
	// Modules are those that it imports at once. The page preloads them, so that they take one round trip and not one for each depth.
	Modules []string
	stems   map[string]bool
}

func (a *assets) readScript(name string) (script, error) {
	s := script{stems: map[string]bool{}}
	eagerly := map[string]bool{} // by module that has been read
	var read func(name string, eager bool) error
	read = func(name string, eager bool) error {
		if was, seen := eagerly[name]; seen && (was || !eager) {
			return nil
		}
		file, ok := a.files["js/"+name]
		if !ok {
			return fmt.Errorf("there is no module %s", name)
		}
		if eagerly[name] = eager; eager {
			s.Modules = append(s.Modules, "js/"+name)
		}
		for _, match := range file.stems {
			s.stems[match[1]] = true
		}
		for _, match := range file.imports {
			fetchesTexts, lazy, module := match[1] != "", match[2] != "", match[3]
			if fetchesTexts {
				continue
			}
			if err := read(module, eager && !lazy); err != nil {
				return err
			}
		}
		return nil
	}
	err := read(name, true)
	return s, err
}

// ScriptTexts returns the texts that the page's script can name, so that a page does not carry those of all the others.
func (p page) ScriptTexts() map[string]string {
	texts := map[string]string{}
	for key, text := range p.Texts {
		if stem, _, _ := strings.Cut(key, "."); p.Script.stems[stem] {
			texts[key] = text
		}
	}
	return texts
}
