// Package visitor reduces a request to the few facts that statistics keep:
// whether it came from a bot, and its agent, country, referrer and UTM tags.
// No address is among them. It also tells a link's rules who is visiting. Of this project it imports only auth, rule and client.
package visitor

import (
	"encoding/binary"
	"iter"

	"github.com/cespare/xxhash/v2"
)

// Dimension is a kind of fact about a click. Its values are stored.
type Dimension uint8

// The dimensions. Those from Campaign on are stored only from level 2.
const (
	Agent Dimension = iota
	Country
	Referrer
	Source
	Campaign
	Medium
	Destination // a DestinationID
	Path        // of a visit that found no link
	Dimensions
)

const (
	lengthBits    = 6
	maxValueBytes = 1<<lengthBits - 1
	// MaxPathBytes is the longest value of a Path.
	MaxPathBytes = 255
	// firstEscape is the first byte of a Campaign. It would be that of an Agent of 60 bytes, and none is so long.
	firstEscape = 1<<lengthBits - byte(Dimensions-Campaign)
	// MaxTraitsBytes is the most that Describe and AppendDestination append together.
	MaxTraitsBytes = 3 + 3 + 2*(1+maxValueBytes) + 2*(2+maxValueBytes) + 6
)

// Trait is a dimension and its value, in the stored form: a byte that holds the dimension and the
// value's length, then the value. From Campaign on, the dimension and the length have a byte each.
type Trait []byte

// AppendTrait appends a trait whose value has at most 63 bytes, unless it is a Path. An empty
// value stands for all those that were unreadable or too many to keep.
func AppendTrait(traits []byte, dimension Dimension, value []byte) []byte {
	if dimension >= Campaign {
		return append(append(traits, firstEscape+byte(dimension-Campaign), byte(len(value))), value...)
	}
	return append(append(traits, byte(dimension)<<lengthBits|byte(len(value))), value...)
}

func isEscape(first byte) bool { return firstEscape <= first && first <= maxValueBytes }

// CutTrait splits the first trait off data, if a whole one is there.
func CutTrait(data []byte) (trait Trait, rest []byte, ok bool) {
	if len(data) == 0 {
		return nil, nil, false
	}
	size := 1 + int(data[0]&maxValueBytes)
	if isEscape(data[0]) && len(data) > 1 {
		size = 2 + int(data[1])
	}
	if size > len(data) {
		return nil, nil, false
	}
	return data[:size], data[size:], true
}

// Traits yields the traits that Describe appended.
func Traits(traits []byte) iter.Seq[Trait] {
	return func(yield func(Trait) bool) {
		for rest := traits; ; {
			trait, next, ok := CutTrait(rest)
			if !ok || !yield(trait) {
				return
			}
			rest = next
		}
	}
}

// Find returns the trait of a dimension, or nil if there is none.
func Find(traits []byte, dimension Dimension) Trait {
	for trait := range Traits(traits) {
		if trait.Dimension() == dimension {
			return trait
		}
	}
	return nil
}

// Dimension returns the kind of fact that t is.
func (t Trait) Dimension() Dimension {
	if isEscape(t[0]) {
		return Campaign + Dimension(t[0]-firstEscape)
	}
	return Dimension(t[0] >> lengthBits)
}

// Value is text, except that an Agent's is for AgentNames, and a Destination's is a DestinationID.
func (t Trait) Value() []byte {
	if isEscape(t[0]) {
		return t[2:]
	}
	return t[1:]
}

// DestinationID stands for a destination in counts, where the URL would be most of the bytes.
// It is a hash, so a report names it by looking through the link's destinations.
type DestinationID [4]byte

// IdentifyDestination returns a destination's ID. It is stored, so it must never change.
func IdentifyDestination(destination []byte) (id DestinationID) {
	binary.BigEndian.PutUint32(id[:], uint32(xxhash.Sum64(destination)))
	return id
}

// AppendDestination appends the trait of a click that was sent to a destination.
func AppendDestination(traits []byte, id DestinationID) []byte {
	return AppendTrait(traits, Destination, id[:])
}
