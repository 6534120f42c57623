package heap

import (
	"log/slog"
	"os"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const (
	// leastLimit is the smallest limit that a busy node stays within.
	leastLimit = 128 << 20
	// workingBytes is what a busy node needs beside its caches: its code, memtables, unsent clicks and garbage.
	workingBytes = 96 << 20
	// codeBytes is the part of that which the cgroup counts and Go's soft limit does not.
	codeBytes = 32 << 20

	minDefaultCache = 4 << 20
	maxDefaultCache = 256 << 20
)

// Limit is the memory that a process may use, in bytes. Zero is no limit.
type Limit uint64

// CgroupLimit returns the limit that a container engine or systemd has set for this process.
var CgroupLimit = sync.OnceValue(func() Limit {
	bytes, _ := memlimit.FromCgroup() // zero on any error; the usual one means that there is no limit
	return Limit(bytes)
})

// CacheSize returns the default size of a node's caches. They get half of what
// is spare, since connections and bursts of requests need memory too.
func (l Limit) CacheSize() uint64 {
	if l == 0 {
		return maxDefaultCache
	}
	const wholeMiB = 1<<20 - 1
	return min(max(l.spare()/2&^wholeMiB, minDefaultCache), maxDefaultCache)
}

func (l Limit) spare() uint64 { return uint64(l - min(l, workingBytes)) }

// soft returns the size at which Go must collect, to stay within the limit.
func (l Limit) soft() uint64 { return uint64(l - min(max(codeBytes, l/10), l/2)) }

// Apply sets Go's soft limit unless GOMEMLIMIT has, logs the result, and warns if the node cannot fit.
func (l Limit) Apply(cacheSize uint64, log *slog.Logger) {
	if l == 0 {
		return
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(l.soft()))
	}
	limit, caches := humanize.IBytes(uint64(l)), humanize.IBytes(cacheSize)
	log.Info("memory is limited", "limit", limit, "cacheSize", caches, "goSoftLimit", humanize.IBytes(uint64(debug.SetMemoryLimit(-1))))
	switch {
	case l < leastLimit:
		log.Warn("the memory limit is too low, and the node may be killed under load; raise it", "limit", limit, "least", humanize.IBytes(leastLimit))
	case cacheSize > l.spare():
		log.Warn("--cache-size does not fit in the memory limit, so the node will stall or be killed as the caches fill; leave the flag out, or raise the limit",
			"cacheSize", caches, "limit", limit, "mostThatFits", humanize.IBytes(l.spare()))
	}
}
