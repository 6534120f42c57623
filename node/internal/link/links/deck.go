package links

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	// maxDeck bounds the slugs that a restart wastes, and the pause of drawing them.
	maxDeck = 1024
	// A deck that was used up within briskDeal is followed by one of twice the size, and any other by a single slug.
	briskDeal = 2 * time.Second
)

// deck draws slugs ahead while a node is busy, and deals those with the same replicas one after another.
// Creates that are in flight together then share their peer calls and fsyncs, as they do in a cluster of three.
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

// passOver drops the slugs that are placed like one whose replicas look down. The
// next deck is a single slug, so that an outage does not use the lane up deck by deck.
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
	if d.size = min(2*d.size, maxDeck); now.Sub(d.drawn) > briskDeal {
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
	shuffle := rand.Uint64() | 1 // or the nodes would all turn to the same replicas first
	slices.SortFunc(d.cards, func(a, b card) int {
		return cmp.Or(cmp.Compare(len(a.slug), len(b.slug)), cmp.Compare(a.placement*shuffle, b.placement*shuffle))
	})
	return nil
}
