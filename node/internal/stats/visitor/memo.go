package visitor

import "sync/atomic"

const memoSlots = 1 << 14

// memo remembers a 16-bit answer for each of the keys seen lately, with no lock
// and no allocation. A slot holds the top 48 bits of a key's hash and its answer.
type memo [memoSlots]atomic.Uint64

func (m *memo) get(hash uint64, compute func() uint16) uint16 {
	slot, tag := &m[hash%memoSlots], hash>>16|1
	if entry := slot.Load(); entry>>16 == tag {
		return uint16(entry)
	}
	answer := compute()
	slot.Store(tag<<16 | uint64(answer))
	return answer
}
