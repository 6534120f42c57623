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
	"pgregory.net/rapid"
)

func anyLink(t *rapid.T) Link {
	moment := rapid.Map(rapid.Int64Range(-1e15, 2.5e17), func(micros int64) time.Time { return time.UnixMicro(micros).UTC() })
	l := Link{
		Slug: "slug", Version: 3, ID: rapid.Uint64Min(1).Draw(t, "id"), Destination: rapid.String().Draw(t, "destination"),
		CreatedAt: moment.Draw(t, "created"), ExpiresAt: rapid.OneOf(moment, rapid.Just(time.Time{})).Draw(t, "expires"),
		Title: rapid.String().Draw(t, "title"), RedirectStatus: rapid.SampledFrom(RedirectStatuses()).Draw(t, "status"),
		Owner:        rapid.SampledFrom([]Owner{Anonymous, Admin, KeyOwner("ci")}).Draw(t, "owner"),
		ManageHash:   ManageHash{15: rapid.Byte().Draw(t, "hash")},
		ForwardQuery: rapid.Bool().Draw(t, "forward"), Shared: rapid.Bool().Draw(t, "shared"), Deleted: rapid.Bool().Draw(t, "deleted"),
	}
	l.Tags = append(l.Tags, rapid.SliceOf(rapid.String()).Draw(t, "tags")...)
	return l
}

func TestEncodingRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := anyLink(t)
		value := kv.Value{Version: want.Version, Data: want.Encode()}
		if got, err := Decode(want.Slug, value); err != nil || !reflect.DeepEqual(got, want) {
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
		Slug: "s", Version: 1, ID: 7, Destination: "http://a", CreatedAt: time.UnixMicro(1).UTC(), ExpiresAt: time.UnixMicro(2).UTC(),
		Title: "T", Tags: []string{"x", "y"}, RedirectStatus: 308, ForwardQuery: true, Owner: Admin, ManageHash: ManageHash{9},
	}
	record := "013f03" + "0000000000000007" + "0000000000000001" + "08687474703a2f2f61" + "0000000000000002" +
		"09000000000000000000000000000000" + "0561646d696e" + "0154" + "01780179"
	if got := hex.EncodeToString(want.Encode()); got != record {
		t.Errorf("encoded as %s, want %s", got, record)
	}
}

func TestNewerFormatIsNamed(t *testing.T) {
	_, err := Decode("s", kv.Value{Data: []byte{format + 1, 0, 0}})
	if !errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	whole := (&Link{Destination: "https://example.com", Title: "t", Tags: []string{"a"}, Owner: Admin, ManageHash: ManageHash{1}}).Encode()
	for length := range whole {
		f.Add(whole[:length])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := Decode("s", kv.Value{Data: data})
		if err != nil {
			return
		}
		if again, err := Decode("s", kv.Value{Data: first.Encode()}); err != nil || !reflect.DeepEqual(again, first) {
			t.Errorf("%+v came back as %+v, %v", first, again, err)
		}
	})
}

func TestUsualLinkIsSmall(t *testing.T) {
	l := Link{Destination: strings.Repeat("x", 80), CreatedAt: time.Now(), ManageHash: ManageHash{1}}
	key, data := Key("abcdefg"), l.Encode()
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
		older := Link{Owner: KeyOwner("ci"), Tags: []string{"news"}, CreatedAt: anyLink(t).CreatedAt}
		newer := older
		newer.CreatedAt = older.CreatedAt.Add(time.Duration(rapid.Int64Range(1, 1e15).Draw(t, "later")) * time.Microsecond)
		olderTerms, _ := Schema{}.Index(Key("a"), older.Encode())
		newerTerms, _ := Schema{}.Index(Key("b"), newer.Encode())
		for i := range olderTerms {
			if newerTerms[i] >= olderTerms[i] {
				t.Fatalf("%q does not sort before %q", newerTerms[i], olderTerms[i])
			}
		}
		for prefix, want := range map[string]bool{
			ListPrefix(Admin, ""): true, ListPrefix(Admin, "news"): true, ListPrefix(KeyOwner("ci"), ""): true, ListPrefix(KeyOwner("ci"), "news"): true,
			ListPrefix(Admin, "new"): false, ListPrefix(KeyOwner("c"), ""): false, ListPrefix(KeyOwner("ci"), "new"): false,
		} {
			if got := slices.ContainsFunc(olderTerms, func(term string) bool { return strings.HasPrefix(term, prefix) }); got != want {
				t.Fatalf("listed under %q: %v", prefix, got)
			}
		}
	})
}

func TestIndexIgnoresTombstonesAndOtherRegisters(t *testing.T) {
	l := Link{Destination: "https://example.com"}
	tombstone := l.Tombstone()
	for key, data := range map[string][]byte{Key("a"): tombstone.Encode(), "keys": l.Encode(), Key("b"): {0xff}} {
		if terms, counted := (Schema{}).Index(key, data); terms != nil || counted {
			t.Errorf("%s has the terms %q, counted %v", key, terms, counted)
		}
	}
}

func TestMatches(t *testing.T) {
	l := Link{Destination: "https://xn--bcher-kva.example/gr%C3%B6%C3%9Fe/annual%20report", Title: "Café Menü", Tags: []string{"spring"}}
	for text, want := range map[string]bool{
		"SALE": true, "menü spring": true, "CAFE\u0301": true, "annual report": true, "größe": true, "bücher": true,
		"annual%20report": true, "xn--bcher": true, "menü winter": false, "sales": false,
	} {
		if got := (Schema{}).Matches(Filter(text), Key("sale"), l.Encode()); got != want {
			t.Errorf("%q matches: %v", text, got)
		}
	}
}
