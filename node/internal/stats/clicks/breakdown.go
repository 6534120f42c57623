package clicks

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// breakdown is how many clicks had each trait.
type breakdown map[string]uint64

func (b breakdown) addShares(shares []Share) {
	for _, share := range shares {
		b[string(share.Trait)] += share.Clicks
	}
}

func (b breakdown) addCombination(c combination) {
	for trait := range visitor.Traits(c.traits) {
		b[string(trait)] += c.clicks
	}
}

// addPart adds part/whole of another breakdown.
func (b breakdown) addPart(other breakdown, part, whole uint64) {
	for trait, clicks := range other {
		if part != whole {
			clicks = uint64(math.Round(float64(clicks) * float64(part) / float64(whole)))
		}
		if clicks > 0 {
			b[trait] += clicks
		}
	}
}

// shares returns the traits, most clicked first.
func (b breakdown) shares() []Share {
	shares := make([]Share, 0, len(b))
	for trait, clicks := range b {
		shares = append(shares, Share{visitor.Trait(trait), clicks})
	}
	slices.SortFunc(shares, func(a, b Share) int {
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), bytes.Compare(a.Trait, b.Trait))
	})
	return shares
}

// trim keeps the most clicked values of each dimension, and counts the rest as "other".
func (b breakdown) trim(keep int) {
	var values [visitor.Dimensions]int
	for _, share := range b.shares() {
		dimension := share.Trait.Dimension()
		if len(share.Trait.Value()) == 0 {
			continue
		}
		if values[dimension]++; values[dimension] > keep {
			delete(b, string(share.Trait))
			b[string(otherTrait(dimension))] += share.Clicks
		}
	}
}
