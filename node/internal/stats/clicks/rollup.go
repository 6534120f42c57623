package clicks

import (
	"cmp"
	"slices"
	"time"
)

const (
	// A bucket is trimmed when it has crowdedBucket traits, to bucketValues of each dimension.
	crowdedBucket, bucketValues = 4000, 200
	bucketLeaders               = 200
)

// bucketSizes says how long the spans of a Rollup are, by their age.
var bucketSizes = []struct{ length, forAge quarter }{
	{quartersPerHour, 2 * quartersPerDay}, {quartersPerDay, 128 * quartersPerDay},
	{32 * quartersPerDay, 4096 * quartersPerDay}, {1024 * quartersPerDay, endOfTime},
}

// Rollup adds up any number of histories in bounded memory, so that reports of any range can be made from it.
// Its series is exact. Traits, visitors and the most clicked links are kept by ever longer buckets of time.
type Rollup struct {
	now    quarter
	filter Filter

	all, imported uint64
	sums, loose   map[quarter]sum // loose is those that the filter could not be applied to
	buckets       map[span]*bucket
	damage        error

	history History // from Finish on
}

type bucket struct {
	traits   breakdown
	visitors visitorSet
	leaders  Leaders
}

// NewRollup returns an empty rollup of the clicks that pass a filter.
func NewRollup(now time.Time, filter Filter) *Rollup {
	return &Rollup{now: quarterOf(now), filter: filter, sums: map[quarter]sum{}, loose: map[quarter]sum{}, buckets: map[span]*bucket{}}
}

// widen returns the span of the bucket that another lies in.
func (r *Rollup) widen(s span) span {
	age := r.now - min(r.now, s.first)
	for _, size := range bucketSizes {
		if age <= size.forAge && s.first/size.length == s.last/size.length {
			first := s.first - s.first%size.length
			return span{first, first + size.length - 1}
		}
	}
	return span{0, endOfTime - 1}
}

func (r *Rollup) bucket(s span) *bucket {
	s = r.widen(s)
	b := r.buckets[s]
	if b == nil {
		b = &bucket{traits: breakdown{}, leaders: Leaders{Keep: bucketLeaders}}
		r.buckets[s] = b
	} else if len(b.traits) > crowdedBucket {
		b.traits.trim(bucketValues)
	}
	return b
}

// Add adds a link's history, and returns its clicks of all time that pass the filter.
func (r *Rollup) Add(link uint64, slug string, h *History) (clicks uint64) {
	r.all, r.imported = r.all+h.AllClicks(), r.imported+h.imported
	if r.filter != nil {
		for _, point := range h.points {
			r.loose[point.quarter] = r.loose[point.quarter].plus(sum{clicks: point.loose()})
		}
		h = h.where(r.filter)
	}
	for rest := h.points; len(rest) > 0; {
		s, inBucket := r.widen(span{rest[0].quarter, rest[0].quarter}), uint64(0)
		first := rest[0].quarter
		for ; len(rest) > 0 && r.widen(span{rest[0].quarter, rest[0].quarter}) == s; rest = rest[1:] {
			r.sums[rest[0].quarter] = r.sums[rest[0].quarter].plus(rest[0].sum)
			inBucket += rest[0].clicks
		}
		r.bucket(span{first, first}).leaders.Add(Ranked{link, slug, inBucket})
	}
	for _, cell := range h.cells {
		r.bucket(span{cell.quarter, cell.quarter}).traits.addCombination(cell.combination)
	}
	for _, period := range h.periods {
		r.bucket(period.span).traits.addPart(period.traits, 1, 1)
	}
	for _, audience := range h.audiences {
		r.damage = cmp.Or(r.damage, r.bucket(audience.span).visitors.merge(audience.visitors))
	}
	return h.AllClicks()
}

// Finish ends the additions. From then on the rollup is safe for concurrent use.
func (r *Rollup) Finish() error {
	r.history.points = timelineOf(r.sums)
	for s, b := range r.buckets {
		b.traits.trim(bucketValues)
		r.history.periods = append(r.history.periods, period{s, b.traits})
		r.history.audiences = append(r.history.audiences, audience{s, b.visitors.appendTo(nil)})
		b.visitors = visitorSet{}
	}
	return r.damage
}

// Report returns the report of a range.
func (r *Rollup) Report(within Range) *Report {
	report := NewReport(within, nil)
	report.Add(&r.history)
	report.AllClicks, report.ImportedClicks = r.all, r.imported
	report.Unfiltered = timelineOf(r.loose).between(within.quarters()).clicks
	return report
}

// Candidates names the links that are likely to be a range's most clicked. Their counts are rough.
func (r *Rollup) Candidates(within Range, limit int) []Ranked {
	from, to := within.quarters()
	board := leaderboard{}
	for s, b := range r.buckets {
		if s.last >= from && s.first < to {
			for _, leader := range b.leaders.links {
				board.add(leader)
			}
		}
	}
	return board.first(limit)
}

// Leaders keeps the most clicked of the links that it is given, each once.
type Leaders struct {
	Keep  int // at least, and half of how many at most
	links []Ranked
	last  Ranked // no link that was left off comes before it
}

// Add passes over a link with no clicks.
func (l *Leaders) Add(link Ranked) {
	if link.Count == 0 || ByCount(link, l.last) >= 0 {
		return
	}
	if l.links = append(l.links, link); len(l.links) == 2*l.Keep {
		slices.SortFunc(l.links, ByCount)
		l.links, l.last = l.links[:l.Keep], l.links[l.Keep]
	}
}

// Sorted returns up to Keep links, most clicked first.
func (l *Leaders) Sorted() []Ranked {
	slices.SortFunc(l.links, ByCount)
	return l.links[:min(len(l.links), l.Keep)]
}

// ByCount puts the higher count first, and equal ones in the order of their slugs.
func ByCount(a, b Ranked) int {
	if a.Count != b.Count {
		return cmp.Compare(b.Count, a.Count)
	}
	return cmp.Compare(a.Slug, b.Slug)
}
