package disk

import (
	"bytes"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/slugring/slugring/kv/internal/wire"
)

const (
	pageBytes        = 256 << 10
	recordsPerBucket = 8
	maxBuckets       = 1 << 14
)

// Buckets returns digests of a partition's whole records, promises included,
// split by a hash of the key. It returns none for an empty partition.
func (d *Disk) Buckets(partition int) ([]uint64, error) {
	records := d.Summary(partition).Records
	if records == 0 {
		return nil, nil
	}
	return d.buckets(partition, int(min(records/recordsPerBucket+1, maxBuckets)))
}

func (d *Disk) buckets(partition, count int) ([]uint64, error) {
	digests := make([]uint64, count)
	return digests, d.eachRecord(partition, nil, nil, func(key, value []byte) bool {
		digests[bucketOf(key, count)] += fingerprint(key, xxhash.Sum64(value), 0)
		return true
	})
}

func bucketOf(recordKey []byte, count int) int { return int(xxhash.Sum64(recordKey) % uint64(count)) }

// Page returns the next records that a pull asks for. The caller must then check Still.
func (d *Disk) Page(pull *wire.Pull) (*wire.Page, error) {
	page, err := d.records(pull)
	floor, _ := d.Floor(int(pull.Partition))
	page.FloorRound, page.FloorVersion = floor.Round, floor.Version
	return page, err
}

func (d *Disk) records(pull *wire.Pull) (*wire.Page, error) {
	partition := int(pull.Partition)
	page := &wire.Page{}
	wanted := pull.Wanted
	if len(pull.Have) > 0 {
		own, err := d.buckets(partition, len(pull.Have))
		if err != nil || slices.Equal(own, pull.Have) {
			return page, err
		}
		wanted = make([]bool, len(own))
		for bucket := range own {
			wanted[bucket] = own[bucket] != pull.Have[bucket]
		}
	}
	size := 0
	return page, d.eachRecord(partition, pull.Prefix, pull.After, func(key, value []byte) bool {
		if len(wanted) > 0 && !wanted[bucketOf(key, len(wanted))] {
			return true
		}
		key = bytes.Clone(key)
		page.Records = append(page.Records, &wire.Record{Key: key, Value: bytes.Clone(value)})
		if size += len(key) + len(value); size > pageBytes {
			page.Next, page.Wanted = key, wanted
		}
		return page.Next == nil
	})
}

// eachRecord visits a partition's records that have a prefix and lie after a
// position, while visit says to go on. Its arguments are valid until it returns.
func (d *Disk) eachRecord(partition int, prefix, position []byte, visit func(key, value []byte) bool) error {
	var key []byte
	more := true
	for _, space := range []byte{registerSpace, tallySpace} {
		head := prefix
		if len(head) == 0 {
			head = []byte{space}
		}
		after, within := resume(head, position)
		if !more || !within || head[0] != space {
			continue
		}
		err := d.each(partitionKey(space, partition, head[1:]), after, func(rest, value []byte) (bool, error) {
			key = append(append(key[:0], head...), rest...)
			more = visit(key, value)
			return more, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Merge stores what a peer's copy of a record adds to this node's.
func (t *Txn) Merge(item Item) error {
	if item.IsTally {
		return t.AddTally(item.Tally)
	}
	return t.Change(item.Key, item.Register.Merge)
}
