package link

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/auth"
)

func randomLink(random *rand.Rand) Link {
	at := func() time.Time { return time.UnixMicro(1 + random.Int64N(1<<52)).UTC() }
	l := Link{Name: Name{Slug: "slug"}, ID: random.Uint64(), CreatedAt: at(), Options: Options{Destination: "https://Example.com/", RedirectStatus: DefaultStatus}}
	for _, set := range []func(){
		func() { l.Domain = "go.example" }, func() { l.ExpiresAt = at() }, func() { l.ManageHash[3] = 1 }, func() { l.Owner = auth.KeyPrincipal("ci") },
		func() { l.Title = "Title" }, func() { l.Tags = []string{"a", "b"} }, func() { l.Aliases, l.Renamed = []string{"x", "y"}, "x" },
		func() { l.Team = "red" }, func() { l = l.InTrash(at()) }, func() { l.MaxVisits = 3 }, func() { l.ForwardQuery = true },
	} {
		if random.IntN(4) == 0 {
			set()
		}
	}
	return l
}

// listed returns the fields that skim reads.
func listed(l Link) []any {
	return []any{l.Name, l.ID, l.CreatedAt, l.Destination, l.ExpiresAt, l.Owner, l.Title, fmt.Sprintf("%q %q", l.Tags, l.Aliases), l.Renamed, l.Team, l.Deleted, l.DeletedAt, l.MaxVisits}
}

func TestSkimReadsWhatDecodeReads(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	var skimmed Link // used again, as in a pass
	for range 2000 {
		l := randomLink(random)
		data := l.Encode()
		if !skimmed.skim(l.Key(), data) || !reflect.DeepEqual(listed(skimmed), listed(l)) {
			t.Fatalf("skimmed %+v from %+v", skimmed, l)
		}
		short := data[:random.IntN(len(data))]
		if _, err := Decode(l.Name, kv.Value{Data: short}); skimmed.skim(l.Key(), short) != (err == nil) {
			t.Fatalf("skim and Decode (%v) disagree on %q", err, short)
		}
	}
}

func TestLowerASCIIChangesOnlyCapitals(t *testing.T) {
	for c := range 256 {
		for place := range 11 {
			text, want := []byte("@AZ[`az{\x7fQ\x00"), []byte("@az[`az{\x7fq\x00")
			if text[place], want[place] = byte(c), byte(c); 'A' <= c && c <= 'Z' {
				want[place] += 'a' - 'A'
			}
			if ascii := lowerASCII(text); ascii != (c < 128) || string(text) != string(want) {
				t.Fatalf("with %#x at %d: %q, %t", c, place, text, ascii)
			}
		}
	}
}

func searchFor(t testing.TB, text string) kv.Reducer {
	question, _ := Pass{Scopes: []Scope{{}}, Filter: Filter(text), Keep: 50}.Question()
	reducer, err := Schema{}.Reducer(question)
	if err != nil {
		t.Fatal(err)
	}
	return reducer
}

func TestAPassAllocatesNothingForALinkThatItPassesOver(t *testing.T) {
	reducer, random := searchFor(t, "absent"), rand.New(rand.NewPCG(1, 0))
	for range 50 {
		l := randomLink(random)
		key, data := []byte(l.Key()), l.Encode()
		if allocations := testing.AllocsPerRun(5, func() { reducer.Add(key, data) }); allocations > 0 {
			t.Fatalf("%v allocations for %+v", allocations, l)
		}
	}
}

func BenchmarkPass(b *testing.B) {
	const destination = "https://example.com/5f2b9c0e7a1d4b36/articles/09c4e1d27b3a8f65?utm_source=3c9e1f"
	for name, options := range map[string]Options{
		"plain":    {Destination: destination},
		"titled":   {Destination: destination, Title: "The Spring Sale: All You Need to Know", Tags: []string{"print", "sale"}, Team: "red"},
		"escaped":  {Destination: destination + "&q=spring%20sale"},
		"accented": {Destination: destination, Title: "Frühjahrsangebote – alles über unsere Größen"},
		"cyrillic": {Destination: destination, Title: "Весенняя распродажа: всё, что нужно знать"},
	} {
		b.Run(name, func(b *testing.B) {
			l, reducer := Link{Name: Name{Slug: "aB3dE9x"}, Options: options}, searchFor(b, "c4e1d27c")
			for key, data := []byte(l.Key()), l.Encode(); b.Loop(); {
				reducer.Add(key, data)
			}
		})
	}
}
