package disk

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/slugring/slugring/ring"
)

// Summary describes a partition. It is written in the same batch as the records,
// so that neither repair nor a start has to read them.
type Summary struct {
	Digest  uint64 // of committed versions and tallies' totals
	Records uint64
	Counted uint64 // committed values that the schema counts
}

const summaryBytes = 24

func (s Summary) encode() []byte {
	encoded := make([]byte, 0, summaryBytes)
	for _, number := range []uint64{s.Digest, s.Records, s.Counted} {
		encoded = binary.BigEndian.AppendUint64(encoded, number)
	}
	return encoded
}

func (d *Disk) loadSummaries() error {
	d.summaries = make([]Summary, d.View().Charter.Partitions)
	return d.each([]byte{summarySpace}, nil, func(key, value []byte) (bool, error) {
		if len(key) != 2 || len(value) != summaryBytes || int(binary.BigEndian.Uint16(key)) >= len(d.summaries) {
			return false, errors.New("damaged partition summary")
		}
		number := func(i int) uint64 { return binary.BigEndian.Uint64(value[8*i:]) }
		d.summaries[binary.BigEndian.Uint16(key)] = Summary{Digest: number(0), Records: number(1), Counted: number(2)}
		return true, nil
	})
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

// Count returns how many committed values the schema counts.
func (d *Disk) Count() (count uint64) {
	for _, summary := range d.Summaries() {
		count += summary.Counted
	}
	return count
}

func (d *Disk) publishSummaries(partitions int, changed map[int]Summary) {
	d.summariesMu.Lock()
	defer d.summariesMu.Unlock()
	if len(d.summaries) == 0 {
		d.summaries = make([]Summary, partitions)
	}
	for partition, summary := range changed {
		d.summaries[partition] = summary
	}
}

// Shared returns the partitions that this node and another hold, not counting
// those still being transferred to either, with their digests and the sum of those.
func (d *Disk) Shared(view *View, other ring.ID) (partitions []int, digests []uint64, sum uint64) {
	for partition, summary := range d.Summaries() {
		if old := view.Table.Partitions[partition].Old; slices.Contains(old, other) && slices.Contains(old, view.Self.ID) {
			partitions, digests = append(partitions, partition), append(digests, summary.Digest)
			sum += summary.Digest
		}
	}
	return partitions, digests, sum
}
