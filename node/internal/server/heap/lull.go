package heap

const (
	// A node is quiet once it has allocated under quietBytes at each of quietChecks checks running.
	quietBytes, quietChecks = 256 << 10, 8
	// leastToFree is worth a collection.
	leastToFree = 4 << 20
)

// lull notices that a node has gone quiet. Go keeps the memory that the heap may grow
// into, so a node at rest would otherwise stay as large as its last burst of work made it.
type lull struct {
	checks          int
	atCheck, atFree uint64 // bytes allocated, ever
}

// due reports whether to collect now. That costs what there is to scan, so as much must have been allocated.
func (l *lull) due(allocated, scanned uint64) bool {
	if l.checks++; allocated-l.atCheck >= quietBytes {
		l.checks = 0
	}
	l.atCheck = allocated
	if l.checks < quietChecks || allocated-l.atFree < max(leastToFree, scanned) {
		return false
	}
	l.atFree = allocated
	return true
}
