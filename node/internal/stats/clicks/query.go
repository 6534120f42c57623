package clicks

import (
	"math"
	"time"
)

// Resolution is the step of a history's times. Its methods round theirs down to one.
const Resolution = quarterHour

// Span returns when the visits began and ended, if there were any.
func (h *History) Span() (from, to time.Time, ok bool) {
	if len(h.points) == 0 {
		return time.Time{}, time.Time{}, false
	}
	return h.points[0].quarter.start(), (h.points[len(h.points)-1].quarter + 1).start(), true
}

// Visits counts those from one time up to, and not including, another.
func (h *History) Visits(from, to time.Time) (clicks, bots uint64) {
	total := h.between(quarterOf(from), quarterOf(to))
	return total.clicks, total.bots
}

// ImportedClicks have no time and no traits.
func (h *History) ImportedClicks() uint64 { return h.imported }

// AllClicks includes the imported ones.
func (h *History) AllClicks() uint64 { return h.imported + h.between(0, math.MaxUint32).clicks }

// Traits tells what the clicks between two times had in common. An old period
// that lies only partly between them is prorated, which makes the result an estimate.
func (h *History) Traits(from, to time.Time) (shares []Share, estimated bool) {
	traits := breakdown{}
	for _, period := range h.periods {
		inside := h.between(max(quarterOf(from), period.first), min(quarterOf(to), period.last+1)).clicks
		if inside == 0 {
			continue
		}
		whole := h.between(period.first, period.last+1).clicks
		estimated = estimated || inside < whole
		traits.addPart(period.traits, inside, whole)
	}
	traits.trim()
	return traits.shares(), estimated
}

func (h *History) between(from, to quarter) (total sum) {
	start, _ := h.search(from)
	for _, point := range h.points[start:] {
		if point.quarter >= to {
			break
		}
		total = total.plus(point.sum)
	}
	return total
}
