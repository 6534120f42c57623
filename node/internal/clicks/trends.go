package clicks

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

const (
	slotsPerMinute = 12
	shortlistLinks = 2 * slotLinks
)

// trends is this node's view of which links are busy.
type trends struct {
	mu     sync.Mutex // guards the windows; Record never takes it
	visits window     // of the last minute, bots included
	clicks window     // of the last day, by quarter
}

func newTrends() *trends {
	return &trends{
		visits: newWindow(time.Minute/slotsPerMinute, slotsPerMinute),
		clicks: newWindow(quarterHour, quartersPerDay+1),
	}
}

func (t *trends) add(now time.Time, links []listed) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, link := range links {
		t.visits.slot(t.visits.slotNumber(now)).add(Ranked{link.id, link.slug, link.visits()})
		if link.clicks > 0 {
			t.clicks.slot(t.clicks.slotNumber(now)).add(Ranked{link.id, link.slug, link.clicks})
		}
	}
}

// question is what one node asks of all: the leaders by clicks in that many
// quarters, or with none by visits in the last minute.
type question struct {
	Quarters int64 `json:"quarters"`
}

func (t *trends) leaders(now time.Time, asked question) []Ranked {
	t.mu.Lock()
	defer t.mu.Unlock()
	if asked.Quarters == 0 {
		return t.visits.leaders(now, slotsPerMinute)
	}
	return t.clicks.leaders(now, asked.Quarters)
}

func (t *trends) encode() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.clicks.encode()
}

func (t *trends) decode(saved []byte) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.clicks.decode(saved)
}

// shortlist picks the busiest links of one drain, so that the long tail costs
// trends no more than a comparison each.
type shortlist struct {
	links []listed
	floor uint64
}

type listed struct {
	id   uint64
	slug string
	sum
}

func (s *shortlist) add(rows []row) {
	for same := range runs(rows, len(rows), sameLink) {
		var total sum
		for i := range same {
			_, visits, _ := same[i].parts()
			total = total.plus(visits)
		}
		if total.visits() <= s.floor {
			continue
		}
		slug, _, _ := same[0].parts()
		if s.links = append(s.links, listed{same[0].link, string(slug), total}); len(s.links) == 2*shortlistLinks {
			slices.SortFunc(s.links, func(a, b listed) int { return cmp.Compare(b.visits(), a.visits()) })
			s.links, s.floor = s.links[:shortlistLinks], s.links[shortlistLinks].visits()
		}
	}
}
