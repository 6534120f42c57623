package web

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

//go:embed text
var textFiles embed.FS

const (
	defaultCatalogue = "text/en.json"
	// maxAcceptLanguage is far above what browsers send, and bounds the parser's work.
	maxAcceptLanguage = 512
)

// catalogue is every text of one language, for templates and scripts alike.
type catalogue struct {
	Language string
	Texts    map[string]string
}

type languages struct {
	catalogues []catalogue // the default first
	matcher    language.Matcher
}

func loadLanguages() (*languages, error) {
	names, err := fs.Glob(textFiles, "text/*.json")
	if err != nil {
		return nil, err
	}
	first := slices.Index(names, defaultCatalogue)
	names[0], names[first] = names[first], names[0]
	catalogues, tags := make([]catalogue, len(names)), make([]language.Tag, len(names))
	for i, name := range names {
		data, err := textFiles.ReadFile(name)
		if err == nil {
			err = json.Unmarshal(data, &catalogues[i].Texts)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		catalogues[i].Language = strings.TrimSuffix(path.Base(name), ".json")
		tags[i] = language.Make(catalogues[i].Language)
	}
	return &languages{catalogues, language.NewMatcher(tags)}, nil
}

func (l *languages) choose(acceptLanguage []byte) catalogue {
	if len(acceptLanguage) > maxAcceptLanguage {
		return l.catalogues[0]
	}
	_, index := language.MatchStrings(l.matcher, string(acceptLanguage))
	return l.catalogues[index]
}

// T returns a text. A missing key is an error, so that the page's test catches it.
func (c catalogue) T(key string) (string, error) {
	text, ok := c.Texts[key]
	if !ok {
		return "", fmt.Errorf("the catalogue %s has no text %q", c.Language, key)
	}
	return text, nil
}
