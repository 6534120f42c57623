package clicks

import (
	"bytes"
	"encoding/binary"

	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/store/field"
)

// sum is how many visits came from people, and how many from bots.
type sum struct{ clicks, bots uint64 }

func (s sum) visits() uint64     { return s.clicks + s.bots }
func (s sum) plus(other sum) sum { return sum{s.clicks + other.clicks, s.bots + other.bots} }

// counts is a link's visits in some period. Its bytes point into what was decoded or added.
type counts struct {
	sum
	combinations []combination
	// shares are the traits of the loose clicks: those in no combination, because the
	// first release counted them, or because they came when there was no more room.
	shares   []Share
	visitors []byte // an encoded visitorSet
}

// combination is how many clicks had all of some traits, and no others.
type combination struct {
	traits []byte
	clicks uint64
}

// Share is how many clicks had a trait.
type Share struct {
	Trait  visitor.Trait
	Clicks uint64
}

// Bounds on one counts.
const (
	maxValues           = 50 // of a dimension, in its shares
	maxCombinations     = 512
	maxCombinationBytes = 16 << 10
)

func (c *counts) reset() { *c = counts{combinations: c.combinations[:0], shares: c.shares[:0]} }

// add counts like visits, in as much detail as a format holds.
func (c *counts) add(visits sum, traits []byte, format byte) {
	c.sum = c.plus(visits)
	if visits.clicks == 0 || format == combinedFormat && c.combine(traits, visits.clicks) {
		return
	}
	for trait := range visitor.Traits(traits) {
		if format == combinedFormat || trait.Dimension() < visitor.Campaign {
			c.addTrait(trait, visits.clicks)
		}
	}
}

// combine reports false if the combination is new and there is no room for it.
func (c *counts) combine(traits []byte, clicks uint64) bool {
	size := len(traits)
	for i := range c.combinations {
		known := &c.combinations[i]
		if bytes.Equal(known.traits, traits) {
			known.clicks += clicks
			return true
		}
		size += len(known.traits)
	}
	if len(c.combinations) >= maxCombinations || size > maxCombinationBytes {
		return false
	}
	c.combinations = append(c.combinations, combination{traits, clicks})
	return true
}

// addTrait counts a trait, among the "other" values if its dimension is full.
func (c *counts) addTrait(trait visitor.Trait, clicks uint64) {
	values := 0
	for i := range c.shares {
		known := &c.shares[i]
		if known.Trait.Dimension() != trait.Dimension() {
			continue
		}
		if bytes.Equal(known.Trait, trait) {
			known.Clicks += clicks
			return
		}
		values++
	}
	if values >= maxValues && len(trait.Value()) > 0 {
		c.addTrait(otherTrait(trait.Dimension()), clicks)
		return
	}
	c.shares = append(c.shares, Share{trait, clicks})
}

func otherTrait(dimension visitor.Dimension) visitor.Trait {
	return visitor.AppendTrait(nil, dimension, nil)
}

func (c *counts) appendTo(data []byte, format byte) []byte {
	data = binary.AppendUvarint(binary.AppendUvarint(data, c.clicks), c.bots)
	if format == combinedFormat {
		data = binary.AppendUvarint(field.AppendSized(data, c.visitors), uint64(len(c.combinations)))
		for _, combination := range c.combinations {
			data = binary.AppendUvarint(field.AppendSized(data, combination.traits), combination.clicks)
		}
	}
	for _, share := range c.shares {
		data = binary.AppendUvarint(append(data, share.Trait...), share.Clicks)
	}
	return data
}

// decode replaces c, and reuses its slices.
func (c *counts) decode(data []byte, format byte) error {
	in := read(data)
	c.reset()
	c.sum = sum{in.Uvarint(), in.Uvarint()}
	if format == combinedFormat {
		c.visitors = in.Sized()
		for left := in.Uvarint(); left > 0 && !in.Damaged; left-- {
			c.combinations = append(c.combinations, combination{in.Sized(), in.Uvarint()})
		}
	}
	for in.More() {
		c.shares = append(c.shares, Share{in.trait(), in.Uvarint()})
	}
	return in.err()
}
