package disk

import (
	"iter"
	"maps"
	"slices"

	"github.com/slugring/slugring/kv/internal/wire"
)

// Far apart, two healthy replicas of a busy partition never have the same digest: each has writes that are still on
// their way to the other. A write adds the same amount to both digests, so a log of those amounts tells delay from loss.

const (
	maxLoggedChanges = 1 << 16
	// changesPerPartition covers a second of clicks from a hundred nodes.
	changesPerPartition = 256
)

// change is an amount that one write added to a partition's digest.
type change struct {
	partition int
	delta     uint64
}

// changeLog is a ring of the latest changes since the start.
type changeLog struct {
	changes []change
	oldest  int
}

func (l *changeLog) add(c change) {
	if len(l.changes) < maxLoggedChanges {
		l.changes = append(l.changes, c)
		return
	}
	l.changes[l.oldest], l.oldest = c, (l.oldest+1)%maxLoggedChanges
}

// latest returns the deltas of some partitions, newest first.
func (l *changeLog) latest(partitions iter.Seq[int], count int) [][]uint64 {
	deltas := make([][]uint64, count) // nil for one that is not wanted
	for partition := range partitions {
		if partition >= 0 && partition < count {
			deltas[partition] = []uint64{}
		}
	}
	for _, part := range [][]change{l.changes[:l.oldest], l.changes[l.oldest:]} {
		for _, c := range slices.Backward(part) {
			if found := deltas[c.partition]; found != nil && len(found) < changesPerPartition {
				deltas[c.partition] = append(found, c.delta)
			}
		}
	}
	return deltas
}

// setSummary stores the summary that follows one write.
func (t *Txn) setSummary(partition int, summary Summary) {
	if delta := summary.Digest - t.summary(partition).Digest; delta != 0 {
		t.changes = append(t.changes, change{partition, delta})
	}
	t.summaries[partition] = summary
}

// Changes returns the latest changes of some partitions. Read them after the digests that they are to explain.
func (d *Disk) Changes(partitions []uint32) (changes []*wire.Changes) {
	if len(partitions) == 0 {
		return nil
	}
	d.summariesMu.Lock()
	defer d.summariesMu.Unlock()
	wanted := make([]int, len(partitions))
	for i, partition := range partitions {
		wanted[i] = int(partition)
	}
	for partition, deltas := range d.changes.latest(slices.Values(wanted), len(d.summaries)) {
		if len(deltas) > 0 {
			changes = append(changes, &wire.Changes{Partition: uint32(partition), Deltas: deltas})
		}
	}
	return changes
}

// PeerCopy is what a peer said of its copy of a partition.
type PeerCopy struct {
	Digest uint64
	Deltas []uint64 // of its latest changes, if it sent them
}

// Includes reports, by partition, whether this node has all that a peer's copy held. It has if taking back some
// of its own latest changes gives the peer's digest. Timing cannot make that true of a node that lacks a write.
func (d *Disk) Includes(copies map[int]PeerCopy) map[int]bool {
	d.summariesMu.Lock()
	own, summaries := d.changes.latest(maps.Keys(copies), len(d.summaries)), slices.Clone(d.summaries)
	d.summariesMu.Unlock()
	included := map[int]bool{}
	for partition, theirs := range copies {
		digest := summaries[partition].Digest
		for _, delta := range own[partition] {
			if digest != theirs.Digest && !slices.Contains(theirs.Deltas, delta) {
				digest -= delta
			}
		}
		included[partition] = digest == theirs.Digest
	}
	return included
}
