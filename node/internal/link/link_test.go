package link

import (
	"encoding/hex"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/store"
	"pgregory.net/rapid"
)

func anyLink(t *rapid.T) Link {
	moment := rapid.Map(rapid.Int64Range(-1e15, 2.5e17), func(micros int64) time.Time { return time.UnixMicro(micros).UTC() })
	l := Link{
		Name: Name{Slug: "slug"}, Version: 3, ID: rapid.Uint64Min(1).Draw(t, "id"), CreatedAt: moment.Draw(t, "created"),
		Owner:      rapid.SampledFrom([]auth.Principal{auth.Anonymous, auth.Admin, auth.KeyPrincipal("ci")}).Draw(t, "owner"),
		ManageHash: auth.ManageHash{15: rapid.Byte().Draw(t, "hash")}, Shared: rapid.Bool().Draw(t, "shared"), Deleted: rapid.Bool().Draw(t, "deleted"),
		Options: Options{
			Destination: rapid.String().Draw(t, "destination"), ExpiresAt: rapid.OneOf(moment, rapid.Just(time.Time{})).Draw(t, "expires"),
			Title: rapid.String().Draw(t, "title"), RedirectStatus: rapid.SampledFrom(RedirectStatuses()).Draw(t, "status"),
			ForwardQuery: rapid.Bool().Draw(t, "forward"),
		},
	}
	l.Tags = append(l.Tags, rapid.SliceOf(rapid.String()).Draw(t, "tags")...)
	return l
}

func TestEncodingRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := anyLink(t)
		value := kv.Value{Version: want.Version, Data: want.Encode()}
		if got, err := Decode(want.Name, value); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
		if IsLive(value) == want.Deleted {
			t.Fatalf("IsLive is %v of a link whose Deleted is too", want.Deleted)
		}
	})
}

// A stored record must stay readable for good.
func TestFormatOneIsStable(t *testing.T) {
	want := Link{
		Name: Name{Slug: "s"}, Version: 1, ID: 7, CreatedAt: time.UnixMicro(1).UTC(), Owner: auth.Admin, ManageHash: auth.ManageHash{9},
		Options: Options{Destination: "http://a", ExpiresAt: time.UnixMicro(2).UTC(), Title: "T", Tags: []string{"x", "y"}, RedirectStatus: 308, ForwardQuery: true},
	}
	record := "013f03" + "0000000000000007" + "0000000000000001" + "08687474703a2f2f61" + "0000000000000002" +
		"09000000000000000000000000000000" + "0561646d696e" + "0154" + "01780179"
	if got := hex.EncodeToString(want.Encode()); got != record {
		t.Errorf("encoded as %s, want %s", got, record)
	}
}

func TestNewerFormatIsNamed(t *testing.T) {
	_, err := Decode(Name{Slug: "s"}, kv.Value{Data: []byte{format2 + 1, 0, 0}})
	if !errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	whole := (&Link{Owner: auth.Admin, ManageHash: auth.ManageHash{1}, Options: Options{Destination: "https://example.com", Title: "t", Tags: []string{"a"}}}).Encode()
	for length := range whole {
		f.Add(whole[:length])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := Decode(Name{Slug: "s"}, kv.Value{Data: data})
		if err != nil {
			return
		}
		if again, err := Decode(Name{Slug: "s"}, kv.Value{Data: first.Encode()}); err != nil || !reflect.DeepEqual(again, first) {
			t.Errorf("%+v came back as %+v, %v", first, again, err)
		}
	})
}

func TestUsualLinkIsSmall(t *testing.T) {
	l := Link{CreatedAt: time.Now(), ManageHash: auth.ManageHash{1}, Options: Options{Destination: strings.Repeat("x", 80)}}
	key, data := store.Links.Key("abcdefg"), l.Encode()
	size := len(key) + len(data)
	terms, _ := Schema{}.Index(key, data)
	for _, term := range terms {
		size += len(term) + len(key)
	}
	if size > 150 {
		t.Errorf("an anonymous link to an 80-byte URL takes %d bytes with its index", size)
	}
}

func TestIndexListsNewestFirstForEachViewer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		older := Link{Owner: auth.KeyPrincipal("ci"), CreatedAt: anyLink(t).CreatedAt, Options: Options{Tags: []string{"news"}}}
		newer := older
		newer.CreatedAt = older.CreatedAt.Add(time.Duration(rapid.Int64Range(1, 1e15).Draw(t, "later")) * time.Microsecond)
		olderTerms, _ := Schema{}.Index(store.Links.Key("a"), older.Encode())
		newerTerms, _ := Schema{}.Index(store.Links.Key("b"), newer.Encode())
		for i := range olderTerms {
			if newerTerms[i] >= olderTerms[i] {
				t.Fatalf("%q does not sort before %q", newerTerms[i], olderTerms[i])
			}
		}
		for prefix, want := range map[string]bool{
			Scope{}.Prefix(""): true, Scope{}.Prefix("news"): true, Scope{Owner: auth.KeyPrincipal("ci")}.Prefix(""): true, Scope{Owner: auth.KeyPrincipal("ci")}.Prefix("news"): true,
			Scope{}.Prefix("new"): false, Scope{Owner: auth.KeyPrincipal("c")}.Prefix(""): false, Scope{Owner: auth.KeyPrincipal("ci")}.Prefix("new"): false,
		} {
			if got := slices.ContainsFunc(olderTerms, func(term string) bool { return strings.HasPrefix(term, prefix) }); got != want {
				t.Fatalf("listed under %q: %v", prefix, got)
			}
		}
	})
}

func TestIndexIgnoresTombstonesAndOtherRegisters(t *testing.T) {
	l := Link{Options: Options{Destination: "https://example.com"}}
	tombstone := l.Tombstone()
	for key, data := range map[string][]byte{store.Links.Key("a"): tombstone.Encode(), "keys": l.Encode(), store.Links.Key("b"): {0xff}} {
		if terms, counted := (Schema{}).Index(key, data); terms != nil || counted {
			t.Errorf("%s has the terms %q, counted %v", key, terms, counted)
		}
	}
}

func TestMatches(t *testing.T) {
	l := Link{Options: Options{Destination: "https://xn--bcher-kva.example/gr%C3%B6%C3%9Fe/annual%20report", Title: "Café Menü", Tags: []string{"spring"}}}
	for text, want := range map[string]bool{
		"SALE": true, "menü spring": true, "CAFE\u0301": true, "annual report": true, "größe": true, "bücher": true,
		"annual%20report": true, "xn--bcher": true, "menü winter": false, "sales": false,
	} {
		if got := (Schema{}).Matches(Filter(text), store.Links.Key("sale"), l.Encode()); got != want {
			t.Errorf("%q matches: %v", text, got)
		}
	}
}
