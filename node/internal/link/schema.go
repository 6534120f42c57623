package link

import (
	"encoding/binary"
	"math"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/store"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Schema indexes live links, newest first, in one list for each way that they can be asked for.
type Schema struct{ store.Schema }

// ListPrefix returns the prefix of the terms of the links that have a tag (any, if
// empty) and that viewer may list. The admin lists every link.
func ListPrefix(viewer auth.Principal, tag string) string {
	switch {
	case hasOwnList(viewer):
		return store.TermOwner + string(viewer) + "\x00" + fold(tag) + "\x00"
	case tag != "":
		return store.TermTag + fold(tag) + "\x00"
	default:
		return store.TermAll
	}
}

func hasOwnList(owner auth.Principal) bool { return owner != auth.Anonymous && owner != auth.Admin }

// Index implements kv.Schema.
func (Schema) Index(key string, data []byte) (terms []string, counted bool) {
	l, ok := decodeLive(key, data)
	if !ok {
		return nil, false
	}
	return l.listTerms(), true
}

func (l *Link) listTerms() (terms []string) {
	age := string(binary.BigEndian.AppendUint64(nil, math.MaxInt64-uint64(l.CreatedAt.UnixMicro())))
	add := func(tag string) {
		terms = append(terms, ListPrefix(auth.Admin, tag)+age)
		if hasOwnList(l.Owner) {
			terms = append(terms, ListPrefix(l.Owner, tag)+age)
		}
	}
	add("")
	for _, tag := range l.Tags {
		add(tag)
	}
	return terms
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
	if terms = l.purgeTerms(); !l.Deleted {
		terms = append(terms, l.listTerms()...)
	}
	return terms, !l.Deleted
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
	if text == "" {
		return ""
	}
	return cases.Fold().String(norm.NFC.String(text))
}
