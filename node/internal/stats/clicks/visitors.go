package clicks

import (
	"encoding/binary"
	"slices"

	"github.com/axiomhq/hyperloglog"
	"github.com/klauspost/compress/huff0"
)

// maxListed visitors take half the bytes of a sketch.
const maxListed = 2048

// The first byte of an encoded set. An empty set has no bytes.
const (
	listedVisitors = iota
	sketchedVisitors
	compressedVisitors // a sketch under Huffman coding, which takes a third of the bytes
)

// maxSketchBytes is above the size of an encoded sketch.
const maxSketchBytes = 17 << 10

// visitorSet counts unique visitors. It is a HyperLogLog sketch of 2^14 registers, whose standard error is 0.8%.
// Most links have a handful in a quarter hour, and those are a plain list: the
// library's sparse form costs 20 bytes and several allocations for each set.
type visitorSet struct {
	listed []uint32 // with repeats, until normalise
	sketch *hyperloglog.Sketch
}

func (s *visitorSet) reset() { *s = visitorSet{listed: s.listed[:0]} }

func (s *visitorSet) add(visitor uint32) {
	if s.sketch != nil {
		var encoded [4]byte
		binary.BigEndian.PutUint32(encoded[:], visitor)
		s.sketch.Insert(encoded[:])
	} else if s.listed = append(s.listed, visitor); len(s.listed) > 2*maxListed {
		s.normalise()
	}
}

func (s *visitorSet) normalise() {
	slices.Sort(s.listed)
	if s.listed = slices.Compact(s.listed); len(s.listed) > maxListed {
		s.becomeSketch()
	}
}

func (s *visitorSet) becomeSketch() {
	s.sketch = hyperloglog.NewNoSparse()
	for _, visitor := range s.listed {
		s.add(visitor)
	}
	s.listed = s.listed[:0]
}

// merge adds an encoded set.
func (s *visitorSet) merge(encoded []byte) error {
	if len(encoded) == 0 {
		return nil
	}
	switch kind, data := encoded[0], encoded[1:]; {
	case kind == listedVisitors && len(data)%4 == 0:
		for ; len(data) > 0; data = data[4:] {
			s.add(binary.BigEndian.Uint32(data))
		}
		return nil
	case kind == sketchedVisitors:
		return s.mergeSketch(data)
	case kind == compressedVisitors:
		if table, coded, err := huff0.ReadTable(data, &huff0.Scratch{MaxDecodedSize: maxSketchBytes}); err == nil {
			if data, err = table.Decompress1X(coded); err == nil {
				return s.mergeSketch(data)
			}
		}
	}
	return errDamaged
}

func (s *visitorSet) mergeSketch(data []byte) error {
	if s.sketch == nil {
		s.becomeSketch()
	}
	var other hyperloglog.Sketch
	if other.UnmarshalBinary(data) != nil || s.sketch.Merge(&other) != nil {
		return errDamaged
	}
	return nil
}

func (s *visitorSet) count() uint64 {
	if s.normalise(); s.sketch != nil {
		return s.sketch.Estimate()
	}
	return uint64(len(s.listed))
}

func (s *visitorSet) appendTo(data []byte) []byte {
	if s.normalise(); s.sketch != nil {
		data, _ = s.sketch.AppendBinary(append(data, sketchedVisitors)) // only the zero Sketch fails
	} else if len(s.listed) > 0 {
		data = append(data, listedVisitors)
		for _, visitor := range s.listed {
			data = binary.BigEndian.AppendUint32(data, visitor)
		}
	}
	return data
}

// compress returns the smaller form of an encoded set, for one that is kept for long.
func compress(encoded []byte) []byte {
	if len(encoded) > 0 && encoded[0] == sketchedVisitors {
		if coded, _, err := huff0.Compress1X(encoded[1:], nil); err == nil {
			return append([]byte{compressedVisitors}, coded...)
		}
	}
	return encoded
}
