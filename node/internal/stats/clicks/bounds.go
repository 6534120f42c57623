package clicks

import (
	"cmp"
	"maps"
	"slices"

	"github.com/slugring/slugring/kv"
)

// A compacted history is bounded by these, and by what a tally holds. Only one
// that passes them loses detail, oldest first, and no total ever changes.
const (
	maxPoints  = 400 * quartersPerDay
	maxPeriods = 128
	maxCells   = 50_000
	// maxDictionaryBytes is for the traits of all combinations, which cells name by number.
	maxDictionaryBytes = 192 << 10
	maxAudienceBytes   = 384 << 10
)

// compact brings a history within its bounds, and returns its stored form. It reports false if a part cannot be read.
func (h *History) compact() (detail []byte, ok bool) {
	h.mergeCells()
	h.points = coarsen(h.points, maxPoints, func(p *point) quarter { return p.quarter }, func(into, next *point) {
		into.sum = into.plus(next.sum)
	})
	for shift := 0; ; shift++ {
		h.limitCells(maxCells>>shift, maxDictionaryBytes>>shift)
		h.limitPeriods(max(1, maxPeriods>>shift))
		if h.limitAudiences(maxAudienceBytes>>shift) != nil {
			return nil, false
		}
		if detail := h.encode(); len(detail) <= kv.MaxDataBytes || maxPeriods>>shift <= 1 {
			return detail, true
		}
	}
}

// limitCells makes loose clicks of the oldest cells, and of those with the rarest combinations.
func (h *History) limitCells(cells, dictionaryBytes int) {
	oldest := max(0, len(h.cells)-cells)
	kept := commonest(h.cells[oldest:], dictionaryBytes)
	all := h.cells
	h.cells = h.cells[:0]
	for i, cell := range all {
		place, found := h.points.search(cell.quarter)
		switch {
		case found && i >= oldest && kept[string(cell.traits)]:
			h.cells = append(h.cells, cell)
			continue
		case found:
			h.points[place].combined -= cell.clicks
		default:
			place-- // its point was merged into the one before
		}
		h.looseTraits(h.points[place].quarter).addCombination(cell.combination)
	}
}

// commonest returns the most clicked combinations that fit into some bytes.
func commonest(cells []cell, room int) map[string]bool {
	clicks := map[string]uint64{}
	for _, cell := range cells {
		clicks[string(cell.traits)] += cell.clicks
	}
	kept := map[string]bool{}
	for _, traits := range slices.SortedFunc(maps.Keys(clicks), func(a, b string) int {
		return cmp.Or(cmp.Compare(clicks[b], clicks[a]), cmp.Compare(a, b))
	}) {
		if room -= len(traits) + 1; room < 0 {
			break
		}
		kept[traits] = true
	}
	return kept
}

func (h *History) limitPeriods(limit int) {
	h.periods = coarsen(h.periods, limit, func(p *period) quarter { return p.first }, func(into, next *period) {
		into.last = next.last
		into.traits.addPart(next.traits, 1, 1)
	})
	for _, period := range h.periods {
		period.traits.trim(maxValues)
	}
}

// audienceSpans are what audiences merge into, in turn: quarter hours, days, and then ever longer spans.
var audienceSpans = []quarter{1, quartersPerDay, 8 * quartersPerDay, 32 * quartersPerDay, 1024 * quartersPerDay, endOfTime}

// limitAudiences merges those of each quarter hour, and then the oldest until they fit into some bytes.
func (h *History) limitAudiences(room int) error {
	slices.SortStableFunc(h.audiences, func(a, b audience) int { return cmp.Compare(a.first, b.first) })
	size := 0
	for i := range h.audiences {
		h.audiences[i].visitors = compress(h.audiences[i].visitors)
		size += h.audiences[i].size()
	}
	for _, length := range audienceSpans {
		rest := h.audiences
		h.audiences = h.audiences[:0]
		for len(rest) > 0 && (length == 1 || size > room) {
			end := 1
			for end < len(rest) && rest[end].first/length == rest[0].first/length {
				end++
			}
			merged, saved, err := mergeAudiences(rest[:end])
			if err != nil {
				return err
			}
			h.audiences, rest, size = append(h.audiences, merged), rest[end:], size-saved
		}
		h.audiences = append(h.audiences, rest...)
	}
	return nil
}

// size includes the most that its span and length take.
func (a audience) size() int { return len(a.visitors) + 8 }

func mergeAudiences(audiences []audience) (merged audience, savedBytes int, _ error) {
	if merged = audiences[0]; len(audiences) == 1 {
		return merged, 0, nil
	}
	var union visitorSet
	for _, next := range audiences {
		if err := union.merge(next.visitors); err != nil {
			return audience{}, 0, err
		}
		merged.last, savedBytes = max(merged.last, next.last), savedBytes+next.size()
	}
	merged.visitors = compress(union.appendTo(nil))
	return merged, savedBytes - merged.size(), nil
}

// coarsen merges the oldest items of one UTC day until no more than limit are
// left. If that is not enough it goes on to spans of 32 days, and then 1,024.
func coarsen[Item any](items []Item, limit int, start func(*Item) quarter, merge func(into, next *Item)) []Item {
	for span := quarter(quartersPerDay); len(items) > limit; span *= 32 {
		kept, excess := items[:1], len(items)-limit
		for _, next := range items[1:] {
			if last := &kept[len(kept)-1]; excess > 0 && start(last)/span == start(&next)/span {
				merge(last, &next)
				excess--
			} else {
				kept = append(kept, next)
			}
		}
		items = kept
	}
	return items
}
