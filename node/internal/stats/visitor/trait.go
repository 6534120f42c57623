// Package visitor reduces a request to the few facts that statistics keep:
// whether it came from a bot, and its agent, country, referrer and source tag.
// No address is among them. It also tells a link's rules who is visiting. Of this project it imports only auth and rule.
package visitor

import "iter"

// Dimension is a kind of fact about a click. Its values are stored.
type Dimension uint8

// The dimensions. A Trait has room for four.
const (
	Agent Dimension = iota
	Country
	Referrer
	Source
	Dimensions
)

const (
	lengthBits    = 6
	maxValueBytes = 1<<lengthBits - 1
	// MaxTraitsBytes is the most that Describe appends.
	MaxTraitsBytes = int(Dimensions) * (1 + maxValueBytes)
)

// Trait is a dimension and its value, in the stored form: a byte that holds the
// dimension and the value's length, then the value.
type Trait []byte

// AppendTrait appends a trait whose value has at most 63 bytes. An empty value
// stands for all those that were unreadable or too many to keep.
func AppendTrait(traits []byte, dimension Dimension, value []byte) []byte {
	return append(append(traits, byte(dimension)<<lengthBits|byte(len(value))), value...)
}

// CutTrait splits the first trait off data, if a whole one is there.
func CutTrait(data []byte) (trait Trait, rest []byte, ok bool) {
	if len(data) == 0 {
		return nil, nil, false
	}
	size := 1 + int(data[0]&maxValueBytes)
	if size > len(data) {
		return nil, nil, false
	}
	return data[:size], data[size:], true
}

// Traits yields the traits that Describe appended.
func Traits(traits []byte) iter.Seq[Trait] {
	return func(yield func(Trait) bool) {
		for {
			trait, rest, ok := CutTrait(traits)
			if !ok || !yield(trait) {
				return
			}
			traits = rest
		}
	}
}

// Dimension returns the kind of fact that t is.
func (t Trait) Dimension() Dimension { return Dimension(t[0] >> lengthBits) }

// Value is text, except that an Agent's is for AgentNames.
func (t Trait) Value() []byte { return t[1:] }
