package disk

const (
	// maxRising is more than a node holds of the tallies that a cluster raises every second, and takes about 2 MiB.
	maxRising      = 1 << 15
	maxRisingBytes = 31
)

// rising has the stored totals of some tallies that have been raised, and so are likely to be
// again. Reading each from Pebble, and the fold that might cover it, costs more than writing it.
type rising map[risingKey]uint64

// risingKey gives the collector no pointer to follow.
type risingKey struct {
	length byte
	bytes  [maxRisingBytes]byte
}

func risingKeyOf(storeKey []byte) (key risingKey, fits bool) {
	key.length = byte(copy(key.bytes[:], storeKey))
	return key, len(storeKey) <= maxRisingBytes
}

func (r rising) total(storeKey []byte) (total uint64, known bool) {
	key, fits := risingKeyOf(storeKey)
	total, known = r[key]
	return total, known && fits
}

func (r rising) note(storeKey []byte, total uint64) {
	if len(r) >= maxRising {
		clear(r)
	}
	if key, fits := risingKeyOf(storeKey); fits {
		r[key] = total
	}
}
