package disk

import (
	"slices"

	"github.com/slugring/slugring/ring"
)

// Summary describes a partition. It is written in the same batch as the records,
// so that neither repair nor a start has to read them.
type Summary struct {
	Digest  uint64 // of committed versions and tallies' totals
	Records uint64
	Counted uint64 // committed values that the schema counts
	Open    uint64 // registers with a value that is not known to be committed
	// Lulls counts the times that Open fell to zero. It is not stored.
	Lulls uint64
	// LastEdit numbers the last committed value past version 1, among all since this start. It is not stored.
	LastEdit uint64
}

// Summaries returns every partition's summary.
func (d *Disk) Summaries() []Summary {
	d.summariesMu.Lock()
	defer d.summariesMu.Unlock()
	return slices.Clone(d.summaries)
}

// Summary returns one partition's summary.
func (d *Disk) Summary(partition int) Summary {
	d.summariesMu.Lock()
	defer d.summariesMu.Unlock()
	return d.summaries[partition]
}

// EditedAfter returns the partitions whose LastEdit is above a number, and the highest of all.
func (d *Disk) EditedAfter(edit uint64) (partitions []uint32, last uint64) {
	d.summariesMu.Lock()
	defer d.summariesMu.Unlock()
	for partition, summary := range d.summaries {
		if last = max(last, summary.LastEdit); summary.LastEdit > edit {
			partitions = append(partitions, uint32(partition))
		}
	}
	return partitions, last
}

// Count returns how many committed values the schema counts.
func (d *Disk) Count() (count uint64) {
	d.summariesMu.Lock()
	defer d.summariesMu.Unlock()
	for _, summary := range d.summaries {
		count += summary.Counted
	}
	return count
}

func (d *Disk) publishSummaries(partitions int, changed map[int]Summary, changes []change) {
	d.summariesMu.Lock()
	defer d.summariesMu.Unlock()
	if len(d.summaries) == 0 {
		d.summaries = make([]Summary, partitions)
	}
	for partition, summary := range changed {
		d.summaries[partition] = summary
	}
	for _, c := range changes {
		d.changes.add(c)
	}
}

// Shared returns the partitions that this node and another hold, not counting
// those still being transferred to either, with their digests and the sum of those.
func (d *Disk) Shared(view *View, other ring.ID) (partitions []int, digests []uint64, sum uint64) {
	partitions = view.shared[other]
	digests = make([]uint64, len(partitions))
	d.summariesMu.Lock()
	defer d.summariesMu.Unlock()
	for i, partition := range partitions {
		digests[i] = d.summaries[partition].Digest
		sum += digests[i]
	}
	return partitions, digests, sum
}
