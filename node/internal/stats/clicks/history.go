package clicks

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store/field"
)

// A compacted history is bounded by these, and by what a tally holds. Only one
// that passes them loses detail, oldest first, and no total ever changes.
const (
	maxPoints  = 400 * quartersPerDay
	maxPeriods = 128
)

// History is all that is known of a link's visits.
type History struct {
	points   []point  // in order of time
	periods  []period // likewise
	imported uint64
}

// point is the visits of a quarter hour or, in an old and busy history, of the day that it lies in.
type point struct {
	quarter quarter
	sum
}

// period says what traits the clicks from the first to the last quarter had.
type period struct {
	first, last quarter
	traits      breakdown
}

// historyOf reads a link's tallies, which are in order of bucket. On an error it returns the rest.
func historyOf(tallies []kv.Tally) (h History, err error) {
	var decoded counts
	for _, tally := range tallies {
		switch {
		case tally.Bucket == importedBucket:
			h.imported = tally.Total
		case tally.Origin == 0:
			err = errors.Join(err, h.decode(tally.Detail))
		default:
			in := readDetail(tally.Detail)
			if fault := cmp.Or(in.err(), decoded.decode(in.Rest)); fault != nil {
				err = fault
				continue
			}
			h.add(quarter(tally.Bucket), decoded)
		}
	}
	return h, err
}

// add usually appends, but a history that a wrong clock compacted may reach into the future.
func (h *History) add(at quarter, added counts) {
	i, found := h.search(at)
	if !found {
		h.points = slices.Insert(h.points, i, point{quarter: at})
	}
	h.points[i].sum = h.points[i].plus(added.sum)

	i, _ = slices.BinarySearchFunc(h.periods, at, func(p period, q quarter) int { return cmp.Compare(p.last, q) })
	if i == len(h.periods) || at < h.periods[i].first {
		h.periods = slices.Insert(h.periods, i, period{at, at, breakdown{}})
	}
	h.periods[i].traits.addShares(added.shares)
}

// search returns the place of the first point that is not before a quarter.
func (h *History) search(at quarter) (place int, found bool) {
	return slices.BinarySearchFunc(h.points, at, func(p point, q quarter) int { return cmp.Compare(p.quarter, q) })
}

// compact brings a history within its bounds, and returns its stored form.
func (h *History) compact() []byte {
	h.points = coarsen(h.points, maxPoints, func(p *point) quarter { return p.quarter }, func(into, next *point) {
		into.sum = into.plus(next.sum)
	})
	for limit := maxPeriods; ; limit /= 2 {
		h.periods = coarsen(h.periods, limit, func(p *period) quarter { return p.first }, func(into, next *period) {
			into.last = next.last
			into.traits.addPart(next.traits, 1, 1)
		})
		for _, period := range h.periods {
			period.traits.trim()
		}
		if detail := h.encode(); len(detail) <= kv.MaxDataBytes || limit == 1 {
			return detail
		}
	}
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

func (h *History) encode() []byte {
	detail := binary.AppendUvarint([]byte{format}, uint64(len(h.points)))
	var previous quarter
	for _, point := range h.points {
		for _, number := range []uint64{uint64(point.quarter - previous), point.clicks, point.bots} {
			detail = binary.AppendUvarint(detail, number)
		}
		previous = point.quarter
	}
	for _, period := range h.periods {
		detail = binary.AppendUvarint(binary.AppendUvarint(detail, uint64(period.first)), uint64(period.last-period.first))
		detail = field.AppendSized(detail, (&counts{shares: period.traits.shares()}).appendTo(nil))
	}
	return detail
}

func (h *History) decode(detail []byte) error {
	in := readDetail(detail)
	var at quarter
	for left := in.Uvarint(); left > 0 && !in.Damaged; left-- {
		at += quarter(in.Uvarint())
		h.points = append(h.points, point{at, sum{in.Uvarint(), in.Uvarint()}})
	}
	var decoded counts
	for in.More() {
		first := quarter(in.Uvarint())
		next := period{first, first + quarter(in.Uvarint()), breakdown{}}
		if err := decoded.decode(in.Sized()); err != nil {
			return err
		}
		next.traits.addShares(decoded.shares)
		h.periods = append(h.periods, next)
	}
	return in.err()
}
