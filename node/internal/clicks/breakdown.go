package clicks

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/slugring/slugring/node/internal/visitor"
)

// breakdown is how many clicks had each trait.
type breakdown map[string]uint64

func (b breakdown) addCells(cells []cell) {
	for _, cell := range cells {
		b[string(cell.trait)] += cell.clicks
	}
}

// addShare adds part/whole of another breakdown.
func (b breakdown) addShare(other breakdown, part, whole uint64) {
	for trait, clicks := range other {
		if part != whole {
			clicks = uint64(math.Round(float64(clicks) * float64(part) / float64(whole)))
		}
		if clicks > 0 {
			b[trait] += clicks
		}
	}
}

// cells returns the traits, most clicked first.
func (b breakdown) cells() []cell {
	cells := make([]cell, 0, len(b))
	for trait, clicks := range b {
		cells = append(cells, cell{visitor.Trait(trait), clicks})
	}
	slices.SortFunc(cells, func(a, b cell) int {
		return cmp.Or(cmp.Compare(b.clicks, a.clicks), bytes.Compare(a.trait, b.trait))
	})
	return cells
}

// trim keeps the most clicked values of each dimension, and counts the rest as "other".
func (b breakdown) trim() {
	var values [visitor.Dimensions]int
	for _, cell := range b.cells() {
		dimension := cell.trait.Dimension()
		if len(cell.trait.Value()) == 0 {
			continue
		}
		if values[dimension]++; values[dimension] > maxValues {
			delete(b, string(cell.trait))
			b[string(otherTrait(dimension))] += cell.clicks
		}
	}
}
