package clicks

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/slugring/slugring/kv"
)

// History is all that is known of a link's visits.
type History struct {
	points    timeline
	cells     []cell
	periods   []period // in order of time
	audiences []audience
	imported  uint64 // the imported clicks that have no date
}

// span is the quarters from the first to the last.
type span struct{ first, last quarter }

// cell is the clicks of one combination in a quarter hour. Each origin may have one, until mergeCells.
type cell struct {
	quarter quarter
	combination
}

// period says what traits the loose clicks of a span had.
type period struct {
	span
	traits breakdown
}

// audience is the visitors of a span, as an encoded visitorSet. Spans may overlap.
type audience struct {
	span
	visitors []byte
}

// historyOf reads a link's tallies, which are in order of bucket. On an error it returns the rest.
func historyOf(tallies []kv.Tally) (h History, err error) {
	var decoded counts
	var reset kv.Tally // the latest mark so far
	var dated uint64   // of the imported clicks
	for i, tally := range tallies {
		switch {
		case tally.Bucket == datedBucket && tally.Origin == importedOrigin && !cancelsDated(tallies[i+1:], tally):
			var fault error
			dated, fault = h.addDated(tally.Detail)
			err = errors.Join(err, fault)
		case tally.Bucket == datedBucket:
		case tally.Origin == resetOrigin && tally.Bucket == importedBucket:
			h.imported -= min(h.imported, tally.Total)
		case tally.Origin == resetOrigin:
			h, reset = History{}, tally
		case cancels(reset, tally):
		case tally.Bucket == importedBucket:
			h.imported = tally.Total - min(tally.Total, dated)
		case tally.Origin == 0:
			err = errors.Join(err, h.decode(tally.Detail))
		default:
			in := readDetail(tally.Detail)
			if fault := cmp.Or(in.err(), decoded.decode(in.Rest, in.format)); fault != nil {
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
	i, found := h.points.search(at)
	if !found {
		h.points = slices.Insert(h.points, i, point{quarter: at})
	}
	h.points[i].sum = h.points[i].plus(added.sum)
	for _, combination := range added.combinations {
		h.cells = append(h.cells, cell{at, combination})
		h.points[i].combined += combination.clicks
	}
	if len(added.shares) > 0 {
		h.looseTraits(at).addShares(added.shares)
	}
	if len(added.visitors) > 0 {
		h.audiences = append(h.audiences, audience{span{at, at}, added.visitors})
	}
}

// looseTraits returns those of the period that a quarter lies in, which it adds if need be.
func (h *History) looseTraits(at quarter) breakdown {
	i, _ := slices.BinarySearchFunc(h.periods, at, func(p period, q quarter) int { return cmp.Compare(p.last, q) })
	if i == len(h.periods) || at < h.periods[i].first {
		h.periods = slices.Insert(h.periods, i, period{span{at, at}, breakdown{}})
	}
	return h.periods[i].traits
}

// mergeCells leaves one cell for each quarter and combination, in that order.
func (h *History) mergeCells() {
	compare := func(a, b cell) int {
		if a.quarter != b.quarter {
			return cmp.Compare(a.quarter, b.quarter)
		}
		return bytes.Compare(a.traits, b.traits)
	}
	slices.SortFunc(h.cells, compare)
	merged := h.cells[:0]
	for _, next := range h.cells {
		if last := len(merged) - 1; last >= 0 && compare(merged[last], next) == 0 {
			merged[last].clicks += next.clicks
		} else {
			merged = append(merged, next)
		}
	}
	h.cells = merged
}

// AllClicks includes the imported ones.
func (h *History) AllClicks() uint64 { return h.imported + h.points.between(0, endOfTime).clicks }

// AllBots returns the visits of bots.
func (h *History) AllBots() uint64 { return h.points.between(0, endOfTime).bots }
