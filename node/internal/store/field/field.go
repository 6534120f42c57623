// Package field reads and writes the numbers and byte strings that click counts
// and backups are made of. It imports nothing of this module.
package field

import "encoding/binary"

// Reader takes fields off the front of Rest. After a fault it yields zeros, so
// that a decoder checks Damaged once.
type Reader struct {
	Rest    []byte
	Damaged bool
}

// More reports whether any bytes are left.
func (r *Reader) More() bool { return len(r.Rest) > 0 }

// Fail notes a fault, and drops the rest.
func (r *Reader) Fail() { r.Rest, r.Damaged = nil, true }

// Uvarint reads what binary.AppendUvarint wrote.
func (r *Reader) Uvarint() uint64 {
	number, size := binary.Uvarint(r.Rest)
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.Rest = r.Rest[size:]
	return number
}

// Uint64 reads eight bytes, big-endian.
func (r *Reader) Uint64() uint64 {
	if len(r.Rest) < 8 {
		r.Fail()
		return 0
	}
	number := binary.BigEndian.Uint64(r.Rest)
	r.Rest = r.Rest[8:]
	return number
}

// Sized reads what AppendSized wrote. The result shares Rest's memory.
func (r *Reader) Sized() []byte {
	size := r.Uvarint()
	if size > uint64(len(r.Rest)) {
		r.Fail()
		return nil
	}
	field := r.Rest[:size:size]
	r.Rest = r.Rest[size:]
	return field
}

// AppendSized appends field after its length.
func AppendSized[Bytes string | []byte](data []byte, field Bytes) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}
