package link

import (
	"bytes"
	"math/rand/v2"
	"net/url"
	"reflect"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
)

// FuzzRecordOfLevel2 gives a record to everything that reads one. A restore stores whatever bytes its file has.
func FuzzRecordOfLevel2(f *testing.F) {
	l := Link{Name: Name{Slug: "s"}, Owner: auth.KeyPrincipal("ci"), CreatedAt: time.UnixMicro(1 << 50)}
	l.Destination, l.Title, l.Tags, l.Team = "https://example.com/", "Title", []string{"a", "b"}, "red"
	l.Aliases, l.Renamed, l.MaxVisits, l.FallbackURL = []string{"x", "y"}, "x", 3, "https://example.com/gone"
	l.Rules = []client.Rule{{If: client.Conditions{System: []string{"ios"}, Query: map[string]string{"a": "*"}}, Destination: "https://example.com/ios"}}
	l.Split = []client.Variant{{Destination: "https://example.com/a", Weight: 1}, {Destination: "https://example.com/b", Weight: 2}}
	trashed := l.InTrash(time.UnixMicro(1 << 51))
	for _, whole := range [][]byte{l.Encode(), trashed.Encode(), {formatAlias, 0, 1, 's'}} {
		f.Add(whole)
		f.Add(whole[:len(whole)/2])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		key, value := l.Key(), kv.Value{Data: data}
		_, counted := Schema{}.IndexAt(2, key, data)
		Schema{}.Matches(Filter("title"), key, data)
		_, aliasErr := DecodeAlias(value)
		first, err := Decode(l.Name, value)
		if counted != (err == nil && !first.Deleted) || err == nil && aliasErr == nil && IsAlias(value) {
			t.Fatalf("counted is %v for %+v, %v; as an alias %v", counted, first, err, aliasErr)
		}
		if err != nil {
			return
		}
		if level := LevelOf(data); level > kv.MaxLevel {
			t.Fatalf("a record of level %d was read", level)
		}
		again, err := Decode(l.Name, kv.Value{Data: first.Encode()})
		if err != nil || !bytes.Equal(again.Encode(), first.Encode()) || again.Destination != first.Destination || again.Concealed() != first.Concealed() {
			t.Fatalf("%+v came back as %+v, %v", first, again, err)
		}
	})
}

// FuzzSkim lets skim take a record that Decode refuses, since it does not look into the fields that lists ignore.
func FuzzSkim(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 20 {
		before, l := randomLink(random), randomLink(random)
		f.Add(before.Encode(), l.Encode())
	}
	f.Add([]byte{}, []byte("\x02\x00\x08\x02\xeb0\xc40"))       // a group that ends under another number
	f.Add([]byte{}, []byte("\x02\x00\x08\x82\x80\x80\x80\x10")) // a level of over 32 bits
	f.Fuzz(func(t *testing.T, before, data []byte) {
		name := Name{Slug: "s"}
		var skimmed Link
		skimmed.skim(name.Key(), before) // a pass uses one Link for all records
		ok := skimmed.skim(name.Key(), data)
		if want, err := Decode(name, kv.Value{Data: data}); err == nil && (!ok || !reflect.DeepEqual(listed(skimmed), listed(want))) {
			t.Fatalf("skim says %t and %v, and Decode %v", ok, listed(skimmed), listed(want))
		}
	})
}

func FuzzSearchShortcuts(f *testing.F) {
	for _, text := range []string{"Plain", "Größe´s Œuvre", "ΟΔΟΣ İı", "τῷ ᾠδή", "Ꭰꮀ", "a\u1ffdb", "е\u0308 ﬁ 漢字", "a%20b%C3%A9", "100%", "한\u200b글"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if want, err := url.PathUnescape(text); err == nil && string(appendUnescaped(nil, text)) != want {
			t.Fatalf("unescaped as %q, want %q", appendUnescaped(nil, text), want)
		}
		if !utf8.ValidString(text) {
			return
		}
		if got, want := appendSearchFold(nil, text), searchFold(text); string(got) != want {
			t.Fatalf("%+q is folded as %+q, want %+q", text, got, want)
		}
		if l := (Link{Options: Options{Title: text}}); !l.Matches(Filter(text)) {
			t.Fatalf("a search for %+q misses the link with that title", text)
		}
	})
}
