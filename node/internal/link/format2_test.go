package link

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link/record"
	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"
)

// laterField is a field that no build knows yet.
var laterField = protowire.AppendString(protowire.AppendTag(nil, 9000, protowire.BytesType), "later")

func TestARewriteKeepsUnknownFields(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := anyLink(t)
		want.unknown = laterField
		got, err := Decode(want.Name, kv.Value{Version: want.Version, Data: want.Encode()})
		if want.ExpiresAt.UnixMicro() == 0 {
			want.ExpiresAt = fromMicros(1)
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
		got.Title = "another"
		if data := got.Encode(); got.Level() != 2 || !bytes.Contains(data, laterField) || IsLive(kv.Value{Data: data}) == want.Deleted {
			t.Fatalf("rewritten at level %d as %q", got.Level(), data)
		}
		if tombstone := got.Tombstone(); bytes.Contains(tombstone.Encode(), laterField) {
			t.Fatal("the tombstone keeps an unknown field")
		}
	})
}

func TestARecordOfAHigherLevelIsRefused(t *testing.T) {
	data, err := (&record.Link{Level: kv.MaxLevel + 1, Id: 1, Destination: "https://example.com/"}).MarshalVT()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Decode(Name{}, kv.Value{Data: append([]byte{format2, 0}, data...)}); !errors.Is(err, ErrTooNew) || errors.Is(err, ErrCorrupt) {
		t.Errorf("got %v, want ErrTooNew", err)
	}
}

func TestNoSlugReachesAnotherDomainsKey(t *testing.T) {
	names := []Name{{Slug: "sale"}, {Slug: "a.example/sale"}, {"a.example", "sale"}, {"a.example", "de/sale"}, {"b.example", "sale"}}
	for _, name := range names {
		if got, ok := NameOf(name.Key()); !ok || got != name {
			t.Errorf("the key of %+v names %+v", name, got)
		}
	}
}
