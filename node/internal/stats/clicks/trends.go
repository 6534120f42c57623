package clicks

import (
	"sync"
	"time"
)

const slotsPerMinute = 12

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

func (t *trends) follow(links int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.visits.slotLinks = links
}

func (t *trends) newShortlist() shortlist {
	t.mu.Lock()
	defer t.mu.Unlock()
	return shortlist{keep: max(shortlistLinks, t.visits.slotLinks)}
}

func (t *trends) add(now time.Time, busiest shortlist, clicked []Ranked) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, link := range busiest.links {
		t.visits.slot(t.visits.slotNumber(now)).add(Ranked{link.id, link.slug, link.visits()})
	}
	if busiest.floor > 0 {
		t.visits.slot(t.visits.slotNumber(now)).passed += busiest.floor
	}
	for _, link := range clicked {
		t.clicks.slot(t.clicks.slotNumber(now)).add(link)
	}
}

func (t *trends) lastMinute(now time.Time) (board leaderboard, unseen uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.visits.recent(now, slotsPerMinute)
}

func (t *trends) answer(now time.Time, asked question) []Ranked {
	if asked.Quarters != 0 {
		t.mu.Lock()
		defer t.mu.Unlock()
		board, _ := t.clicks.recent(now, asked.Quarters)
		return board.first(slotLinks)
	}
	board, _ := t.lastMinute(now)
	if len(asked.Links) == 0 {
		return board.first(slotLinks)
	}
	var named []Ranked
	for _, id := range asked.Links {
		if link, found := board[id]; found {
			named = append(named, Ranked{Link: id, Count: link.Count})
		}
	}
	return named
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
