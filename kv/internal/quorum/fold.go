package quorum

import (
	"context"
	"slices"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/tally"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// Fold replaces the tallies up to a bucket by one, for each key that this node
// owns. It reads every replica, since a tally that it missed would be lost, and
// leaves a partition for later if one is down.
func (c *Caller) Fold(ctx context.Context, pacer *clock.Pacer, through uint64, merge func([]tally.Tally) []byte, confirm func() error) error {
	view := c.disk.View()
	if view.Fresh() {
		return ErrUnavailable
	}
	down := func(id ring.ID) bool { return !c.Alive(id) }
	for partition, replicas := range view.Table.Partitions {
		if replicas.Old[0] != view.Self.ID || slices.ContainsFunc(replicas.All, down) || c.disk.Summary(partition).Records == 0 {
			continue
		}
		var folds []tally.Tally
		flush := func() error {
			if len(folds) == 0 {
				return nil
			}
			if err := confirm(); err != nil {
				return err
			}
			failed := c.AddTallies(ctx, folds)
			if folds = nil; len(failed) > 0 {
				return ErrUnavailable
			}
			return nil
		}
		err := c.eachFoldable(ctx, pacer, partition, through, func(key string) error {
			tallies, err := collectTallies(c.everyPage(ctx, view, partition, disk.TalliesOf(key)))
			if fold, worthwhile := foldOf(tallies, through, merge); err == nil && worthwhile {
				folds = append(folds, fold)
			}
			if err == nil && len(folds) == talliesPerCall {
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

func foldOf(tallies []tally.Tally, through uint64, merge func([]tally.Tally) []byte) (fold tally.Tally, worthwhile bool) {
	count := slices.IndexFunc(tallies, func(t tally.Tally) bool { return t.Bucket > through })
	if count >= 0 {
		tallies = tallies[:count]
	}
	if len(tallies) < 2 {
		return tally.Tally{}, false
	}
	fold = tally.Tally{Key: tallies[0].Key, Bucket: through, Detail: merge(tallies)}
	for _, t := range tallies {
		fold.Total += t.Total
	}
	return fold, true
}

// eachFoldable visits the keys of which this node holds at least two tallies up to a bucket.
func (c *Caller) eachFoldable(ctx context.Context, pacer *clock.Pacer, partition int, through uint64, visit func(key string) error) error {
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
