package clicks

import (
	"bytes"
	"encoding/binary"

	"github.com/slugring/slugring/node/internal/visitor"
)

// sum is how many visits came from people, and how many from bots.
type sum struct{ clicks, bots uint64 }

func (s sum) visits() uint64     { return s.clicks + s.bots }
func (s sum) plus(other sum) sum { return sum{s.clicks + other.clicks, s.bots + other.bots} }

// counts is a link's visits in some period, and how many of its clicks had each trait.
type counts struct {
	sum
	cells []cell
}

type cell struct {
	trait  visitor.Trait // points into what was decoded or added
	clicks uint64
}

// maxValues bounds the distinct values of a dimension in one counts.
const maxValues = 50

// addTrait counts a trait, among the "other" values if its dimension is full.
func (c *counts) addTrait(trait visitor.Trait, clicks uint64) {
	values := 0
	for i := range c.cells {
		known := &c.cells[i]
		if known.trait.Dimension() != trait.Dimension() {
			continue
		}
		if bytes.Equal(known.trait, trait) {
			known.clicks += clicks
			return
		}
		values++
	}
	if values >= maxValues && len(trait.Value()) > 0 {
		c.addTrait(otherTrait(trait.Dimension()), clicks)
		return
	}
	c.cells = append(c.cells, cell{trait, clicks})
}

func otherTrait(dimension visitor.Dimension) visitor.Trait {
	return visitor.AppendTrait(nil, dimension, nil)
}

func (c *counts) appendTo(data []byte) []byte {
	data = binary.AppendUvarint(binary.AppendUvarint(data, c.clicks), c.bots)
	for _, cell := range c.cells {
		data = binary.AppendUvarint(append(data, cell.trait...), cell.clicks)
	}
	return data
}

// decode replaces c, and reuses its cells.
func (c *counts) decode(data []byte) error {
	in := reader{data: data}
	c.sum, c.cells = sum{in.uvarint(), in.uvarint()}, c.cells[:0]
	for in.more() {
		c.cells = append(c.cells, cell{in.trait(), in.uvarint()})
	}
	return in.err
}
