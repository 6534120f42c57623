package clicks

import (
	"context"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// Misses is an ID that no link has. Its history is that of the visits that found no link, whose one trait is their Path.
const Misses = 0

// storedMisses is how many paths a node stores for a quarter hour.
const storedMisses = 64

// misses follows the paths that people asked for most and found no link at. A link's counts keep the
// values that come first, and a scan would fill those; a Space-Saving summary keeps the busiest.
type misses struct {
	mu      sync.Mutex // guards current, and is never held over I/O
	current missed
	ended   []missed // those of past quarters that are not delivered yet; it belongs to Run
}

// missed is one node's misses in a quarter hour.
type missed struct {
	sum
	paths     slot
	quarter   quarter
	origin    uint64
	delivered uint64 // of its visits
}

// RecordMiss counts a visit that found no link. path is from visitor.Describer, and is copied.
func (c *Counter) RecordMiss(path []byte, bot bool) {
	id := xxhash.Sum64(path)
	c.misses.mu.Lock()
	defer c.misses.mu.Unlock()
	m := &c.misses.current
	if bot {
		m.bots++
		return
	}
	if m.paths.links == nil {
		m.paths = slot{links: map[uint64]contender{}, keep: slotLinks}
	}
	visit := Ranked{Link: id, Count: 1}
	if _, known := m.paths.links[id]; !known {
		visit.Slug = string(path)
	}
	m.clicks++
	m.paths.add(visit)
}

// send dates the misses by the flush that first sees them, and delivers what has changed.
func (m *misses) send(ctx context.Context, store *kv.Store, now quarter) {
	m.mu.Lock()
	current := &m.current
	if store.Level() < combinedFormat {
		*current = missed{}
	}
	if current.origin == 0 && current.visits() > 0 {
		current.quarter, current.origin = now, newOrigin()
	}
	if current.origin != 0 && current.quarter != now {
		m.end()
	}
	var tallies []kv.Tally
	for i := range m.ended {
		tallies = append(tallies, m.ended[i].tally())
	}
	visits := current.visits()
	if visits > current.delivered {
		tallies = append(tallies, current.tally())
	}
	m.mu.Unlock()

	if len(tallies) == 0 || !store.Reachable(linkKey(Misses)) {
		return
	}
	if failed, _ := addTallies(ctx, store, tallies); len(failed) == 0 {
		m.mu.Lock()
		defer m.mu.Unlock()
		current.delivered, m.ended = visits, nil
	}
}

// end needs mu.
func (m *misses) end() {
	m.ended, m.current = append(m.ended[max(0, len(m.ended)-quartersPerDay):], m.current), missed{}
}

func (m *missed) tally() kv.Tally {
	board := leaderboard{}
	m.paths.addTo(board)
	stored := counts{sum: m.sum}
	for _, path := range board.first(storedMisses) {
		stored.combinations = append(stored.combinations, combination{visitor.AppendTrait(nil, visitor.Path, []byte(path.Slug)), path.Count})
	}
	return kv.Tally{
		Key: linkKey(Misses), Bucket: uint64(m.quarter), Origin: m.origin,
		Total: m.visits(), Detail: stored.appendTo([]byte{combinedFormat}, combinedFormat),
	}
}
