package link

import (
	"bytes"
	"testing"
	"time"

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
