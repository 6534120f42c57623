package quorum

import (
	"bytes"
	"context"
	"slices"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/tally"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// Compaction is kv.Compaction for stored tallies.
type Compaction struct {
	Through uint64
	Ready   func(key string) bool
	Merge   func([]tally.Tally) (detail []byte, ok bool)
	Confirm func() error
}

// Compact replaces the tallies up to a bucket by one, for each key that this node
// is the primary of. It reads every replica, since a tally that it missed would be lost, and
// leaves a partition for later if one is down.
func (c *Caller) Compact(ctx context.Context, pacer *clock.Pacer, compaction Compaction) error {
	view := c.disk.View()
	if view.Empty() {
		return ErrUnavailable
	}
	down := func(id ring.ID) bool { return !c.Alive(id) }
	for partition, replicas := range view.Table.Partitions {
		if replicas.Old[0] != view.Self.ID || slices.ContainsFunc(replicas.All, down) || c.disk.Summary(partition).Records == 0 {
			continue
		}
		var pending []tally.Tally
		flush := func() error {
			if len(pending) == 0 {
				return nil
			}
			if err := compaction.Confirm(); err != nil {
				return err
			}
			failed, _ := c.AddTallies(ctx, pending)
			if pending = nil; len(failed) > 0 {
				return ErrUnavailable
			}
			return nil
		}
		err := c.eachCompactable(ctx, pacer, partition, compaction.Through, func(key string) error {
			if !compaction.Ready(key) {
				return nil
			}
			tallies, err := collectTallies(c.reopened(c.everyPage(ctx, view, partition, disk.TalliesOf(key))))
			if compacted, worthwhile := compaction.of(tallies); err == nil && worthwhile {
				pending = append(pending, compacted)
			}
			if err == nil && len(pending) == talliesPerCall {
				return flush()
			}
			return err
		})
		if err == nil {
			err = flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c Compaction) of(tallies []tally.Tally) (compacted tally.Tally, worthwhile bool) {
	count := slices.IndexFunc(tallies, func(t tally.Tally) bool { return t.Bucket > c.Through })
	if count >= 0 {
		tallies = tallies[:count]
	}
	if len(tallies) < 2 {
		return tally.Tally{}, false
	}
	compacted = tally.Tally{Key: tallies[0].Key, Bucket: c.Through}
	for _, t := range tallies {
		compacted.Total += t.Total
	}
	compacted.Detail, worthwhile = c.Merge(tallies)
	return compacted, worthwhile
}

// reopened wraps a fetch function for MergePages. A replica that still holds a compacted tally
// that was made too early would otherwise hide the tallies that the others have taken since.
func (c *Caller) reopened(fetch func([]byte) ([]*wire.Page, error)) func([]byte) ([]*wire.Page, error) {
	tallies := disk.AllTallies()
	return func(after []byte) ([]*wire.Page, error) {
		pages, err := fetch(after)
		for _, page := range pages {
			for i, record := range page.GetRecords() {
				if !bytes.HasPrefix(record.GetKey(), tallies) {
					continue
				}
				item, err := disk.DecodeRecord(record)
				if err != nil || !item.Tally.IsCompacted() {
					continue // MergePages reports a damaged one
				}
				if compacted := c.disk.Reopened(item.Tally); compacted.Bucket != item.Tally.Bucket {
					page.Records[i] = disk.TallyRecord(compacted)
				}
			}
		}
		return pages, err
	}
}

// eachCompactable visits the keys of which this node holds at least two tallies up to a bucket.
func (c *Caller) eachCompactable(ctx context.Context, pacer *clock.Pacer, partition int, through uint64, visit func(key string) error) error {
	fetch := func(after []byte) ([]*wire.Page, error) {
		pages := make([]*wire.Page, 1)
		return pages, pacer.Do(ctx, func() (err error) {
			pages[0], err = c.disk.Page(&wire.Pull{Partition: uint32(partition), Prefix: disk.AllTallies(), After: after})
			return err
		})
	}
	var key string
	var count int
	return MergePages(fetch, func(item disk.Item) error {
		if item.Key != key {
			key, count = item.Key, 0
		}
		if item.Tally.Bucket > through {
			return nil
		}
		if count++; count == 2 {
			return visit(key)
		}
		return nil
	})
}
