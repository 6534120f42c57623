package disk

import (
	"hash/maphash"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/slugring/slugring/kv/internal/wire"
)

const (
	filterProbes = 5
	// A word with more bits set lets over a tenth of absent keys pass.
	crowdedBits = 40
	// A scan reads this many records in the time of one lookup that reads a block.
	recordsPerLookup = 32
	// maxFilteredRecords bounds the length of a scan. No filter has room for many partitions of that size.
	maxFilteredRecords = 1 << 14
)

// filter is a Bloom filter of the registers' keys, in front of Pebble's own, which are
// checked table by table. With 500,000 links it saves 36% of the CPU of an unknown slug
// and 7% of a create's. The writer adds a key before it stores it. Keys from before this
// start are added by a scan of their partition, once its misses have cost as much as the scan will.
type filter struct {
	seed       maphash.Seed
	words      []atomic.Uint64 // a key's bits lie in one
	scanning   sync.Mutex      // held by the one scan that may run at a time
	partitions [maxPartitions]struct {
		misses                      atomic.Uint32
		scanned, complete, tooLarge atomic.Bool
	}
}

func newFilter(bytes int64) *filter {
	return &filter{seed: maphash.MakeSeed(), words: make([]atomic.Uint64, bytes/8+1)}
}

func (f *filter) locate(key string) (word *atomic.Uint64, mask uint64) {
	hash := maphash.String(f.seed, key)
	for probe := range filterProbes {
		mask |= 1 << (hash >> (6 * probe) % 64)
	}
	return &f.words[(hash>>32)%uint64(len(f.words))], mask
}

func (f *filter) add(key string) {
	word, mask := f.locate(key)
	word.Or(mask)
}

// skipEmpty spares the partitions that have no records at the start their misses and their scans.
func (f *filter) skipEmpty(summaries []Summary) {
	for partition := range f.partitions {
		if partition >= len(summaries) || summaries[partition].Records == 0 {
			f.partitions[partition].scanned.Store(true)
			f.partitions[partition].complete.Store(true)
		}
	}
}

// lacks reports whether a key is sure to have no register.
func (f *filter) lacks(partition int, key string) bool {
	if key == wire.RosterKey || !f.partitions[partition].complete.Load() {
		return false
	}
	word, mask := f.locate(key)
	return word.Load()&mask != mask
}

// overloaded reports that a key which the filter let pass may well be absent. Otherwise a
// read skips the filters of Pebble's bottom level, which would fill its cache.
func (f *filter) overloaded(partition int, key string) bool {
	word, _ := f.locate(key)
	return f.partitions[partition].tooLarge.Load() || bits.OnesCount64(word.Load()) > crowdedBits
}

// missed notes a lookup that found nothing in a partition of that many records.
func (d *Disk) missed(partition int, records uint64) {
	state := &d.filter.partitions[partition]
	state.tooLarge.Store(records > maxFilteredRecords)
	if records > maxFilteredRecords || uint64(state.misses.Add(1))*recordsPerLookup < records {
		return
	}
	if state.scanned.Load() || !d.filter.scanning.TryLock() {
		return
	}
	state.scanned.Store(true)
	// The caller may be the writer, for which every write waits.
	go func() {
		defer d.filter.scanning.Unlock()
		err := d.each(partitionKey(registerSpace, partition, ""), nil, func(key, _ []byte) (bool, error) {
			d.filter.add(string(key))
			return true, nil
		})
		state.complete.Store(err == nil) // otherwise lookups go on to Pebble, and meet the error there
	}()
}
