package link

import (
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Schema indexes links, newest first, in one list for each way that they can be asked for.
type Schema struct{ store.Schema }

// Index implements kv.Schema.
func (Schema) Index(key string, data []byte) (terms []string, counted bool) {
	l, ok := decodeLive(key, data)
	if !ok {
		return nil, false
	}
	return l.ListTerms(), true
}

// IndexAt implements kv.LeveledSchema.
func (s Schema) IndexAt(_ int, key string, data []byte) (terms []string, counted bool) {
	name, isLink := NameOf(key)
	if !isLink {
		return s.Terms(key), false
	}
	l, err := Decode(name, kv.Value{Data: data})
	if err != nil {
		return nil, false
	}
	return append(l.ListTerms(), l.purgeTerms()...), !l.Deleted
}

func decodeLive(key string, data []byte) (Link, bool) {
	name, ok := NameOf(key)
	if !ok {
		return Link{}, false
	}
	l, err := Decode(name, kv.Value{Data: data})
	return l, err == nil && !l.Deleted
}

// fold is part of the stored index terms, so its results must never change.
func fold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	return cases.Fold().String(norm.NFC.String(text))
}
