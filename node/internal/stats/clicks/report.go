package clicks

import (
	"cmp"
	"time"
)

// Resolution is the step of a history's times. Times that are given to this package are rounded down to one.
const Resolution = quarterHour

// A breakdown that is being added to is trimmed when it has crowdedTraits, to valuesKept of each dimension.
const crowdedTraits, valuesKept = 16_000, 1000

// Filter chooses clicks by their traits. No bot passes one, nor a loose click, of
// which only each trait alone is known. A nil Filter is none, and all visits pass it.
type Filter func(traits []byte) bool

// Range is the time from From up to, and not including, To. An end that is zero is open.
type Range struct{ From, To time.Time }

func (r Range) quarters() (from, to quarter) {
	if r.To.IsZero() {
		return quarterOf(r.From), endOfTime
	}
	return quarterOf(r.From), quarterOf(r.To)
}

// Report adds up histories over a range. Read it only after the last Add.
type Report struct {
	// AllClicks are of all time, whatever the filter, and include ImportedClicks, which have no time and no traits.
	AllClicks, ImportedClicks uint64
	// Unfiltered is the loose clicks in the range, which a filter could not be applied to.
	Unfiltered uint64
	// Estimated means that the range cuts through an old period, which was prorated.
	Estimated bool

	filter   Filter
	from, to quarter
	sums     map[quarter]sum // of all time
	points   timeline        // sums in order, once they are read
	traits   breakdown
	visitors visitorSet
	damage   error
}

// NewReport returns an empty report.
func NewReport(within Range, filter Filter) *Report {
	r := &Report{filter: filter, sums: map[quarter]sum{}, traits: breakdown{}}
	r.from, r.to = within.quarters()
	return r
}

// Add adds a history, and returns its clicks that are in the range and pass the filter.
func (r *Report) Add(h *History) (clicks uint64) {
	r.AllClicks, r.ImportedClicks = r.AllClicks+h.AllClicks(), r.ImportedClicks+h.imported
	if r.filter != nil {
		r.Unfiltered += h.points.between(r.from, r.to).loose()
		h = h.where(r.filter)
	}
	for _, point := range h.points {
		r.sums[point.quarter] = r.sums[point.quarter].plus(point.sum)
	}
	for _, cell := range h.cells {
		if r.from <= cell.quarter && cell.quarter < r.to {
			r.traits.addCombination(cell.combination)
		}
	}
	for _, period := range h.periods {
		if inside, whole := r.overlap(h, period.span); inside.loose() > 0 {
			r.Estimated = r.Estimated || inside.loose() < whole.loose()
			r.traits.addPart(period.traits, inside.loose(), whole.loose())
		}
	}
	for _, audience := range h.audiences {
		if inside, whole := r.overlap(h, audience.span); inside.clicks > 0 {
			r.Estimated = r.Estimated || inside.clicks < whole.clicks
			r.damage = cmp.Or(r.damage, r.visitors.merge(audience.visitors))
		}
	}
	if len(r.traits) > crowdedTraits {
		r.traits.trim(valuesKept)
	}
	return h.points.between(r.from, r.to).clicks
}

// overlap returns a history's visits in the part of a span that is in the range, and in all of the span.
func (r *Report) overlap(h *History, s span) (inside, whole point) {
	if s.last < r.from || s.first >= r.to {
		return inside, whole
	}
	return h.points.between(max(r.from, s.first), min(r.to, s.last+1)), h.points.between(s.first, s.last+1)
}

// where returns the history of the clicks that pass a filter.
func (h *History) where(filter Filter) *History {
	passed := &History{}
	for _, cell := range h.cells {
		if filter(cell.traits) {
			passed.add(cell.quarter, counts{sum: sum{clicks: cell.clicks}, combinations: []combination{cell.combination}})
		}
	}
	return passed
}

func (r *Report) timeline() timeline {
	if r.points == nil {
		r.points = timelineOf(r.sums)
	}
	return r.points
}

// Span returns when the visits began and ended, if there were any. It is not limited to the range.
func (r *Report) Span() (from, to time.Time, ok bool) {
	points := r.timeline()
	if len(points) == 0 {
		return time.Time{}, time.Time{}, false
	}
	return points[0].quarter.start(), (points[len(points)-1].quarter + 1).start(), true
}

// Visits counts those from one time up to, and not including, another. The times need not be in the range.
func (r *Report) Visits(from, to time.Time) (clicks, bots uint64) {
	total := r.timeline().between(quarterOf(from), quarterOf(to))
	return total.clicks, total.bots
}

// Traits tells what the clicks in the range had in common, most clicked first.
func (r *Report) Traits() []Share {
	r.traits.trim(maxValues)
	return r.traits.shares()
}

// Visitors returns the unique visitors in the range. They are not known by their traits, so with a filter there are none.
func (r *Report) Visitors() (uint64, error) {
	// A sketch can overshoot, and so can an audience that reaches outside the range.
	return min(r.visitors.count(), r.timeline().between(r.from, r.to).clicks), r.damage
}
