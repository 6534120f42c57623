package disk

import (
	"cmp"
	"runtime"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
)

const (
	// DefaultMemtableBytes suits two processors.
	DefaultMemtableBytes = 8 << 20
	// maxCompactions is more than the store's one writer can keep busy.
	maxCompactions = 8
)

func (d *Disk) pebbleOptions() *pebble.Options {
	memtableBytes := cmp.Or(d.options.MemtableBytes, DefaultMemtableBytes)
	options := &pebble.Options{
		FS:                 d.options.FS,
		Lock:               d.lock,
		FormatMajorVersion: pebble.FormatTableFormatV6, // pinned: upgrades are one-way
		// Pebble takes its memtables out of the block cache: the one in use, and one that it keeps for reuse.
		CacheSize:                   d.options.CacheBytes - d.options.CacheBytes/filterShare + 2*int64(memtableBytes),
		MemTableSize:                memtableBytes,
		MemTableStopWritesThreshold: 3,
		L0CompactionThreshold:       10, // five sublevels: few reads look through them, and each merge rewrites the level below
		L0StopWritesThreshold:       24,
		LBaseMaxBytes:               8 * int64(memtableBytes),
		CompactionConcurrencyRange:  func() (lower, upper int) { return 1, compactionsFor(runtime.GOMAXPROCS(0)) },
		Logger:                      pebbleLogger{d.options.Logger},
	}
	// One more compaction may start for each so many sublevels of L0, or bytes of debt. The defaults come too close to a write stall.
	options.Experimental.L0CompactionConcurrency = 6
	options.Experimental.CompactionDebtConcurrency = 256 << 20
	options.Experimental.SpanPolicyFunc = endTablesBetweenSpaces
	options.TargetFileSizes[0] = 8 << 20
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // lower levels inherit it
	return options
}

// compactionsFor leaves half of the processors to requests. GOMAXPROCS follows the cgroup's limit.
func compactionsFor(processors int) int { return min(max(1, processors/2), maxCompactions) }

// endTablesBetweenSpaces keeps the index, the registers and the tallies in tables of their own. A table that held
// the newest of two would span all that lies between: every read of a link would consult it, and its compaction rewrite the links.
func endTablesBetweenSpaces(start []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
	for _, last := range [...]byte{indexSpace, registerSpace} {
		if len(start) == 0 || start[0] <= last {
			return pebble.SpanPolicy{}, []byte{last + 1}, nil
		}
	}
	return pebble.SpanPolicy{}, nil, nil
}
