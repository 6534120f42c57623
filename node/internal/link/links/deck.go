package links

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	// maxDeck bounds the slugs that a restart wastes, and the time that a refill takes.
	maxDeck = 1024
	// A refill draws twice as many slugs if the last ran out within doubleWithin, and otherwise one.
	doubleWithin = 2 * time.Second
)

// deck draws a batch of slugs ahead while a node is busy, and returns them grouped by their replicas.
// Concurrent creates then share their peer calls and fsyncs, which gives five nodes 8% more creates a second.
type deck struct {
	draw      func() (string, error)
	placement func(slug string) uint64

	mu    sync.Mutex // guards the fields below
	cards []card
	size  int
	drawn time.Time
}

type card struct {
	slug      string
	placement uint64
}

// deal returns a slug that it has never returned.
func (d *deck) deal(now time.Time) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.cards) == 0 {
		if err := d.refill(now); len(d.cards) == 0 {
			return "", err
		}
	}
	slug := d.cards[0].slug
	d.cards = d.cards[1:]
	return slug, nil
}

// passOver drops the slugs with the same replicas as slug, since those look down. The
// next refill draws one slug, so that an outage does not waste batch after batch.
func (d *deck) passOver(slug string) {
	down := d.placement(slug)
	d.mu.Lock()
	defer d.mu.Unlock()
	// The roster may have changed since the cards were drawn.
	d.cards = slices.DeleteFunc(d.cards, func(c card) bool { return d.placement(c.slug) == down })
	d.drawn = time.Time{}
}

// refill keeps the slugs that it drew before an error.
func (d *deck) refill(now time.Time) error {
	if d.size = min(2*d.size, maxDeck); now.Sub(d.drawn) > doubleWithin {
		d.size = 1
	}
	d.cards, d.drawn = make([]card, 0, d.size), now
	for range d.size {
		slug, err := d.draw()
		if err != nil {
			return err
		}
		d.cards = append(d.cards, card{slug, d.placement(slug)})
	}
	shuffle := rand.Uint64() | 1 // or the nodes would all write to the same replicas first
	slices.SortFunc(d.cards, func(a, b card) int {
		return cmp.Or(cmp.Compare(len(a.slug), len(b.slug)), cmp.Compare(a.placement*shuffle, b.placement*shuffle))
	})
	return nil
}
