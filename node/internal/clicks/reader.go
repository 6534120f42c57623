package clicks

import (
	"encoding/binary"

	"github.com/slugring/slugring/node/internal/visitor"
)

// reader takes stored fields off the front of data. After a fault it yields
// zeros, so that a decoder checks err once.
type reader struct {
	data []byte
	err  error
}

// readDetail starts after the format of a tally's detail.
func readDetail(detail []byte) reader {
	if len(detail) == 0 || detail[0] != format {
		return reader{err: errDamaged}
	}
	return reader{data: detail[1:]}
}

func (r *reader) more() bool { return len(r.data) > 0 }

func (r *reader) fail() { r.data, r.err = nil, errDamaged }

func (r *reader) uvarint() uint64 {
	number, size := binary.Uvarint(r.data)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.data = r.data[size:]
	return number
}

func (r *reader) uint64() uint64 {
	if len(r.data) < 8 {
		r.fail()
		return 0
	}
	number := binary.BigEndian.Uint64(r.data)
	r.data = r.data[8:]
	return number
}

// sized reads what appendSized wrote.
func (r *reader) sized() []byte {
	size := r.uvarint()
	if size > uint64(len(r.data)) {
		r.fail()
		return nil
	}
	field := r.data[:size]
	r.data = r.data[size:]
	return field
}

func appendSized[Bytes string | []byte](data []byte, field Bytes) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}

func (r *reader) trait() visitor.Trait {
	trait, rest, ok := visitor.CutTrait(r.data)
	if r.data = rest; !ok {
		r.fail()
	}
	return trait
}
