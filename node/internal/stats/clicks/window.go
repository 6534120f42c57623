package clicks

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/slugring/slugring/node/internal/store/field"
)

// slotLinks is how many links a slot usually keeps at least, and half of how many at most.
const slotLinks = 256

// Ranked is a link and how often it was visited.
type Ranked struct {
	Link  uint64 `json:"link"`
	Slug  string `json:"slug"`
	Count uint64 `json:"count"`
}

func idsOf(links []Ranked) []uint64 {
	ids := make([]uint64, len(links))
	for i, link := range links {
		ids[i] = link.Link
	}
	return ids
}

// window knows the busiest links of the recent past, in bounded memory.
type window struct {
	slotLength time.Duration
	slotLinks  int
	slots      []slot // a ring
}

// slot is a Space-Saving summary (Metwally, Agrawal and El Abbadi): a link with
// more than its 1/slotLinks share of the slot's visits is always among its links.
type slot struct {
	number int64
	links  map[uint64]contender
	keep   int    // its window's slotLinks
	floor  uint64 // no link that was forgotten had more visits
	passed uint64 // nor were more of any link's visits left off the shortlists
}

type contender struct {
	Ranked        // the visits since it was last taken in, so never too many
	before uint64 // the most that it can have had until then
}

func newWindow(slotLength time.Duration, slots int) window {
	return window{slotLength, slotLinks, make([]slot, slots)}
}

func (w *window) slotNumber(moment time.Time) int64 { return moment.UnixNano() / int64(w.slotLength) }

func (w *window) slot(number int64) *slot {
	s := &w.slots[uint64(number)%uint64(len(w.slots))]
	if s.number != number || s.links == nil {
		*s = slot{number: number, links: map[uint64]contender{}}
	}
	s.keep = w.slotLinks
	return s
}

func (s *slot) add(visits Ranked) {
	known, found := s.links[visits.Link]
	if !found {
		known = contender{Ranked{Link: visits.Link, Slug: visits.Slug}, s.floor}
	}
	known.Count += visits.Count
	s.links[visits.Link] = known
	if len(s.links) < 2*s.keep {
		return
	}
	losers := slices.SortedFunc(maps.Values(s.links), func(a, b contender) int {
		return cmp.Compare(b.before+b.Count, a.before+a.Count)
	})[s.keep:]
	s.floor = losers[0].before + losers[0].Count
	for _, loser := range losers {
		delete(s.links, loser.Link)
	}
}

// recent adds up the last slots, the running one included. No link had more than unseen visits besides.
func (w *window) recent(now time.Time, slots int64) (board leaderboard, unseen uint64) {
	board = leaderboard{}
	for _, slot := range w.slots {
		if age := w.slotNumber(now) - slot.number; 0 <= age && age < slots {
			slot.addTo(board)
			unseen += slot.floor + slot.passed
		}
	}
	return board, unseen
}

func (s *slot) addTo(board leaderboard) {
	for _, contender := range s.links {
		board.add(contender.Ranked)
	}
}

func (w *window) encode() []byte {
	saved := []byte{format}
	for _, slot := range w.slots {
		for _, contender := range slot.links {
			saved = binary.AppendUvarint(saved, uint64(slot.number))
			saved = field.AppendSized(binary.BigEndian.AppendUint64(saved, contender.Link), contender.Slug)
			saved = binary.AppendUvarint(saved, contender.Count)
		}
	}
	return saved
}

func (w *window) decode(saved []byte) error {
	in := readDetail(saved)
	for in.More() {
		w.slot(int64(in.Uvarint())).add(Ranked{in.Uint64(), string(in.Sized()), in.Uvarint()})
	}
	return in.err()
}

// leaderboard adds up counts by link.
type leaderboard map[uint64]Ranked

func (b leaderboard) add(more Ranked) {
	more.Count += b[more.Link].Count
	b[more.Link] = more
}

func (b leaderboard) first(limit int) []Ranked {
	return slices.SortedFunc(maps.Values(b), ByCount)[:min(limit, len(b))]
}
