package clicks

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const endOfTime quarter = math.MaxUint32

// point is the visits of a quarter hour or, in an old and busy history, of the day that it lies in.
type point struct {
	quarter quarter
	sum
	combined uint64 // of its clicks, those that are in cells
}

func (p point) loose() uint64 { return p.clicks - min(p.clicks, p.combined) }

// timeline is points in order of time.
type timeline []point

func timelineOf(sums map[quarter]sum) timeline {
	points := make(timeline, 0, len(sums))
	for _, at := range slices.Sorted(maps.Keys(sums)) {
		points = append(points, point{quarter: at, sum: sums[at]})
	}
	return points
}

// search returns the place of the first point that is not before a quarter.
func (t timeline) search(at quarter) (place int, found bool) {
	return slices.BinarySearchFunc(t, at, func(p point, q quarter) int { return cmp.Compare(p.quarter, q) })
}

// slice returns the points from one quarter up to, and not including, another.
func (t timeline) slice(from, to quarter) timeline {
	start, _ := t.search(from)
	end, _ := t.search(to)
	return t[start:max(start, end)]
}

// between adds up a slice.
func (t timeline) between(from, to quarter) (total point) {
	for _, point := range t.slice(from, to) {
		total.sum, total.combined = total.plus(point.sum), total.combined+point.combined
	}
	return total
}
