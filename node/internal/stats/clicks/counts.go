package clicks

import (
	"bytes"
	"encoding/binary"

	"github.com/slugring/slugring/node/internal/stats/visitor"
)

// sum is how many visits came from people, and how many from bots.
type sum struct{ clicks, bots uint64 }

func (s sum) visits() uint64     { return s.clicks + s.bots }
func (s sum) plus(other sum) sum { return sum{s.clicks + other.clicks, s.bots + other.bots} }

// counts is a link's visits in some period, and how many of its clicks had each trait.
type counts struct {
	sum
	shares []Share // their traits point into what was decoded or added
}

// Share is how many clicks had a trait.
type Share struct {
	Trait  visitor.Trait
	Clicks uint64
}

// maxValues bounds the distinct values of a dimension in one counts.
const maxValues = 50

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

func (c *counts) appendTo(data []byte) []byte {
	data = binary.AppendUvarint(binary.AppendUvarint(data, c.clicks), c.bots)
	for _, share := range c.shares {
		data = binary.AppendUvarint(append(data, share.Trait...), share.Clicks)
	}
	return data
}

// decode replaces c, and reuses its shares.
func (c *counts) decode(data []byte) error {
	in := read(data)
	c.sum, c.shares = sum{in.Uvarint(), in.Uvarint()}, c.shares[:0]
	for in.More() {
		c.shares = append(c.shares, Share{in.trait(), in.Uvarint()})
	}
	return in.err()
}
