package disk

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/slugring/slugring/kv/internal/wire"
)

const (
	filterProbes = 5
	// A scan reads this many records in the time of one lookup.
	recordsPerLookup = 8
	// maxFilteredRecords bounds the pause of a scan. No filter has room for many partitions of that size.
	maxFilteredRecords = 1 << 14
)

// filter is a Bloom filter of the registers' keys, in front of Pebble's own. Those
// take a lookup through every level, and each create and unknown slug pays for one.
// The writer adds a key before it stores it. Keys from before this start are added
// by a scan of their partition, once its misses have cost as much as the scan will.
type filter struct {
	seed       maphash.Seed
	words      []atomic.Uint64 // a key's bits lie in one
	partitions [MaxPartitions]struct {
		misses             atomic.Uint32
		scanning, complete atomic.Bool
	}
}

func newFilter(bytes int64) *filter {
	return &filter{seed: maphash.MakeSeed(), words: make([]atomic.Uint64, bytes/8+1)}
}

func (f *filter) locate(key string) (word *atomic.Uint64, bits uint64) {
	hash := maphash.String(f.seed, key)
	for probe := range filterProbes {
		bits |= 1 << (hash >> (6 * probe) % 64)
	}
	return &f.words[(hash>>32)%uint64(len(f.words))], bits
}

func (f *filter) add(key string) {
	word, bits := f.locate(key)
	word.Or(bits)
}

// lacks reports whether a key is sure to have no register.
func (f *filter) lacks(partition int, key string) bool {
	if key == wire.RosterKey || !f.partitions[partition].complete.Load() {
		return false
	}
	word, bits := f.locate(key)
	return word.Load()&bits != bits
}

// missed notes a lookup that found nothing in a partition of that many records.
func (d *Disk) missed(partition int, records uint64) {
	state := &d.filter.partitions[partition]
	if records > maxFilteredRecords || uint64(state.misses.Add(1))*recordsPerLookup < records || state.scanning.Swap(true) {
		return
	}
	err := d.each(partitionKey(registerSpace, partition, ""), nil, func(key, _ []byte) (bool, error) {
		d.filter.add(string(key))
		return true, nil
	})
	state.complete.Store(err == nil) // otherwise lookups go on to Pebble, and meet the error there
}
