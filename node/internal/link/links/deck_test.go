package links

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/slugring/slugring/keyspace"
)

// placements is how many sets of three there are among five nodes.
const placements = 10

// dealer is a deck over a real sequence.
type dealer struct {
	deck
	t       *testing.T
	now     time.Time
	draws   int
	saveErr error
}

func newDealer(t *testing.T, length int) *dealer {
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	d := &dealer{t: t, now: time.Now()}
	sequence, err := keyspace.NewSequence(keyspace.Config{
		Key: make([]byte, 16), Alphabet: keyspace.Base62, Lane: uint16(seed), Length: length,
		Save: func([]byte) error { return d.saveErr },
	})
	if err != nil {
		t.Fatal(err)
	}
	d.draw = func() (string, error) {
		slug, err := sequence.Next()
		if err == nil {
			d.draws++
		}
		return slug, err
	}
	d.placement = func(slug string) uint64 { return xxhash.Sum64String(slug) % placements }
	return d
}

func (d *dealer) dealEvery(pause time.Duration, count int) (slugs []string) {
	d.t.Helper()
	for range count {
		d.now = d.now.Add(pause)
		slug, err := d.deal(d.now)
		if err != nil {
			d.t.Fatal(err)
		}
		slugs = append(slugs, slug)
	}
	return slugs
}

func TestABusyDeckDealsEachSlugOnceInRunsAndShortestFirst(t *testing.T) {
	d := newDealer(t, keyspace.MinLength)
	slugs := d.dealEvery(time.Millisecond, 20_000)
	seen, runs := map[string]bool{slugs[0]: true}, 1
	for i, slug := range slugs[1:] {
		if seen[slug] || len(slug) < len(slugs[i]) {
			t.Fatalf("%q after %q: dealt twice, or too late", slug, slugs[i])
		}
		if seen[slug] = true; d.placement(slug) != d.placement(slugs[i]) {
			runs++
		}
	}
	if len(slugs)/runs < 50 {
		t.Errorf("%d slugs came in %d runs, want 50 or more to a run", len(slugs), runs)
	}
	if ahead := d.draws - len(slugs); ahead != len(d.cards) || ahead >= maxDeck {
		t.Errorf("%d slugs are drawn and not dealt, and the deck holds %d", ahead, len(d.cards))
	}
}

func TestAQuietDeckDrawsLittleAhead(t *testing.T) {
	for pause, allowed := range map[time.Duration]int{time.Minute: 0, time.Second: 4, 100 * time.Millisecond: 40} {
		d := newDealer(t, 7)
		for dealt := 1; dealt <= 500; dealt++ {
			if d.dealEvery(pause, 1); d.draws-dealt > allowed {
				t.Fatalf("with a create every %v, a restart would waste %d slugs", pause, d.draws-dealt)
			}
		}
	}
}

func TestADeckPassesOverAWholeRun(t *testing.T) {
	d := newDealer(t, 7)
	down := d.dealEvery(time.Millisecond, maxDeck)[maxDeck-1] // the first of a full deck
	drawnUnder := d.placement
	d.placement = func(slug string) uint64 { return placements + drawnUnder(slug) } // a member is replaced
	d.passOver(down)
	if len(d.cards) < maxDeck*3/4 {
		t.Errorf("only %d slugs are left", len(d.cards))
	}
	for _, slug := range d.dealEvery(time.Millisecond, len(d.cards)) {
		if d.placement(slug) == d.placement(down) {
			t.Fatalf("%q has the replicas of %q", slug, down)
		}
	}
}

func TestAnOutageWastesOneDeckAtMost(t *testing.T) {
	d := newDealer(t, 7)
	d.dealEvery(time.Millisecond, maxDeck)
	before := d.draws
	const tries = 1000
	for range tries {
		d.passOver(d.dealEvery(time.Millisecond, 1)[0])
	}
	if d.draws-before > tries {
		t.Errorf("%d tries drew %d slugs", tries, d.draws-before)
	}
}

func TestADeckDealsWhatItDrewBeforeASaveFailed(t *testing.T) {
	d := newDealer(t, 7)
	dealt := len(d.dealEvery(time.Millisecond, 100))
	d.saveErr = errors.New("the disk is gone")
	var err error
	for ; err == nil; dealt++ {
		_, err = d.deal(d.now)
	}
	if !errors.Is(err, d.saveErr) || dealt-1 != d.draws {
		t.Errorf("dealt %d of %d slugs, then: %v", dealt-1, d.draws, err)
	}
	d.saveErr = nil
	d.dealEvery(time.Millisecond, 1)
}
