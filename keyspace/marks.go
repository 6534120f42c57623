package keyspace

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const marksFormat = 1

// marks holds a counter for each length, from MinLength up. One for each lets
// a lowered minimum length resume where the shorter slugs left off.
type marks [lengths]uint64

func (m marks) encode() []byte {
	saved := []byte{marksFormat}
	for _, mark := range m {
		saved = binary.BigEndian.AppendUint64(saved, mark)
	}
	return saved
}

func decodeMarks(saved []byte) (m marks, err error) {
	switch {
	case len(saved) == 0:
		return m, nil
	case saved[0] > marksFormat:
		return m, fmt.Errorf("the saved slug position has format %d and this build reads %d: run a newer build", saved[0], marksFormat)
	case saved[0] != marksFormat || len(saved) != 1+8*lengths:
		return m, errors.New("the saved slug position is damaged")
	}
	for i := range m {
		m[i] = binary.BigEndian.Uint64(saved[1+8*i:])
	}
	return m, nil
}
