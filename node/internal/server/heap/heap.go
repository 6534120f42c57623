// Package heap keeps a node within its memory: it sizes the caches and Go's soft
// limit from the cgroup's limit, and paces the garbage collector. It imports
// nothing of this module.
package heap

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// minGarbageBytes keeps a small heap from being collected many times a second.
	minGarbageBytes = 32 << 20
	checkInterval   = 250 * time.Millisecond
)

// Pace lets the heap grow by as much as the collector has to scan, and returns the garbage of a burst to the
// system, until ctx ends. It does nothing if GOGC is set.
//
// By default a heap may double between collections. Most of a node's is caches that hold
// no pointers: doubling those would double its memory, and save the collector no work.
func Pace(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	var quiet lull
	for current := 0; ; {
		metrics.Read(samples)
		// Setting it stops the world, so changes of under 10% are skipped.
		if wanted := percent(samples[0].Value.Uint64(), samples[1].Value.Uint64()); 10*max(wanted-current, current-wanted) > current {
			current = wanted
			debug.SetGCPercent(current)
		}
		if quiet.due(samples[2].Value.Uint64(), samples[1].Value.Uint64()) {
			debug.FreeOSMemory()
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// percent returns the GOGC for a heap. Before its first collection nothing is known to be live.
func percent(live, scanned uint64) int {
	return int(max(1, 100*max(scanned, minGarbageBytes)/max(live, minGarbageBytes)))
}
