package heap

import "github.com/KimMachineGun/automemlimit/memlimit"

const (
	minMemtable = 8 << 20
	// A larger memtable makes each insert slower, and the start after a crash.
	maxMemtable          = 32 << 20
	memtablePerProcessor = 4 << 20
	// A busy store has four memtables, which may take a 64th of the memory.
	memtablesInMemory = 4 * 64
	// Their flushes and logs must fit in the disk's reserve.
	memtablesInReserve = 8
)

// Available returns the cgroup's limit or else the machine's memory, or 0 if neither is known.
func Available() uint64 {
	machine, _ := memlimit.FromSystem() // zero on any error
	if limit := uint64(CgroupLimit()); limit > 0 && (limit < machine || machine == 0) {
		return limit
	}
	return machine
}

// MemtableSize returns the size of the store's memtable. More processors write
// faster, and with a larger memtable fewer compactions follow.
func MemtableSize(processors int, memory, minFreeDisk uint64) uint64 {
	size := min(uint64(processors)*memtablePerProcessor, memory/memtablesInMemory, minFreeDisk/memtablesInReserve, maxMemtable)
	return max(size>>20<<20, minMemtable)
}
