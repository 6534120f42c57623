package quorum

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/tally"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// BulkTimeout is longer than a phase's, since bulk calls wait behind each other.
const BulkTimeout = 10 * time.Second

// MergePages visits a partition's records in order, merged across the copies that
// fetch returns pages of. It leaves out tallies that a compacted tally covers.
func MergePages(fetch func(after []byte) ([]*wire.Page, error), visit func(disk.Item) error) error {
	var compacted tally.Tally // a key's compacted tally comes before its other tallies
	for after := []byte(nil); ; {
		pages, err := fetch(after)
		if err != nil {
			return err
		}
		items, next, err := mergePage(pages)
		if err != nil {
			return err
		}
		if len(next) > 0 && bytes.Compare(next, after) <= 0 {
			return errors.New("a replica's pages do not advance")
		}
		for _, item := range items {
			if item.IsTally && item.Tally.IsCompacted() {
				compacted = item.Tally
			} else if item.IsTally && compacted.Covers(item.Tally) {
				continue
			}
			if err := visit(item); err != nil {
				return err
			}
		}
		if after = next; len(after) == 0 {
			return nil
		}
	}
}

// mergePage merges as far as every copy's page reaches.
func mergePage(pages []*wire.Page) (items []disk.Item, next []byte, err error) {
	for _, page := range pages {
		next = earlier(next, page.GetNext())
	}
	merged := map[string]disk.Item{}
	var floor uint64
	copies := map[string]int{} // of each register's committed values, if any page has a floor
	for _, page := range pages {
		floor = max(floor, page.GetFloorVersion())
	}
	for _, page := range pages {
		for _, record := range page.GetRecords() {
			if beyond(record.GetKey(), next) {
				break
			}
			item, err := disk.DecodeRecord(record)
			if err != nil {
				return nil, nil, err
			}
			if floor > 0 && item.Register.Committed.Live() {
				copies[string(record.Key)]++
			}
			if other, found := merged[string(record.Key)]; found {
				item = item.Merge(other)
			}
			merged[string(record.Key)] = item
		}
	}
	for _, key := range slices.Sorted(maps.Keys(merged)) {
		item := merged[key]
		item.BelowFloor = item.Register.Committed.Live() && item.Register.Committed.Version < floor && copies[key] < len(pages)
		items = append(items, item)
	}
	return items, next, nil
}

// Walk visits the partitions in order, as a quorum holds each. Every register that it passes
// on is committed, unless full disks refuse the round. It reads a few ahead, or the network's delay would set its pace.
// A prefix keeps to one kind of record. With allowPartial, a partition that has no quorum at the start is taken as its live copies hold it.
func (c *Caller) Walk(ctx context.Context, partitions int, prefix []byte, allowPartial bool, visit func(disk.Item) error) error {
	var up map[ring.ID]*wire.Status
	if view := c.disk.View(); allowPartial {
		up = c.Statuses(ctx, view, ring.IDs(view.Roster.Everyone()))
	}
	type reading struct {
		items chan disk.Item
		err   error // set before items is closed
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	readings := make([]*reading, partitions)
	for started, partition := 0, 0; partition < partitions; partition++ {
		for ; started < min(partitions, partition+parallelReads); started++ {
			r, ahead := &reading{items: make(chan disk.Item, 16)}, started
			readings[ahead] = r
			readers.Go(func() {
				defer close(r.items)
				r.err = c.walkPartition(ctx, ahead, prefix, up, func(item disk.Item) error {
					select {
					case r.items <- item:
						return nil
					case <-ctx.Done():
						return ctx.Err()
					}
				})
			})
		}
		for item := range readings[partition].items {
			if err := visit(item); err != nil {
				return err
			}
		}
		if err := readings[partition].err; err != nil {
			return fmt.Errorf("partition %d of %d: %w", partition+1, partitions, err)
		}
		readings[partition] = nil
	}
	return nil
}

// walkPartition takes the nodes that are up if the walk may be partial, and otherwise nil.
func (c *Caller) walkPartition(ctx context.Context, partition int, prefix []byte, up map[ring.ID]*wire.Status, visit func(disk.Item) error) error {
	fetch := c.pages(ctx, partition, prefix, retryLimit{total: 3 * BulkTimeout, failures: 8}, BulkTimeout)
	view := c.disk.View()
	replicas := view.Table.Partitions[partition]
	short := up != nil && !replicas.Quorum(func(id ring.ID) bool { return up[id] != nil })
	if short {
		fetch = c.pagesOf(ctx, view, slices.DeleteFunc(slices.Clone(replicas.All), func(id ring.ID) bool { return up[id] == nil }), partition, prefix)
	}
	return MergePages(fetch, func(item disk.Item) error {
		if !short && (item.Register.Open() || item.BelowFloor && c.disk.Droppable(c.disk.View(), item.Key)) {
			switch value, err := c.Read(ctx, item.Key); {
			case err == nil:
				item.Register = register.State{Committed: value}
			case !errors.Is(err, ErrDiskFull): // a full cluster needs its backup most, and the value may yet commit
				return err
			}
		}
		return visit(item)
	})
}

// pages returns a fetch function for MergePages that asks a quorum.
func (c *Caller) pages(ctx context.Context, partition int, prefix []byte, limit retryLimit, timeout time.Duration) func([]byte) ([]*wire.Page, error) {
	return func(after []byte) (pages []*wire.Page, err error) {
		err = c.retry(ctx, limit, func(view *disk.View, _ time.Duration) error {
			answers, err := c.gather(ctx, view, view.Table.Partitions[partition], pullRequest(partition, prefix, after), timeout, nil)
			pages = pages[:0]
			for _, a := range answers {
				pages = append(pages, a.reply.Page)
			}
			return err
		})
		return pages, err
	}
}

// everyPage returns a fetch function for MergePages that needs every replica's answer.
func (c *Caller) everyPage(ctx context.Context, view *disk.View, partition int, prefix []byte) func([]byte) ([]*wire.Page, error) {
	return c.pagesOf(ctx, view, view.Table.Partitions[partition].All, partition, prefix)
}

func (c *Caller) pagesOf(ctx context.Context, view *disk.View, replicas []ring.ID, partition int, prefix []byte) func([]byte) ([]*wire.Page, error) {
	return func(after []byte) (pages []*wire.Page, err error) {
		for _, reply := range c.Poll(ctx, view, replicas, pullRequest(partition, prefix, after), BulkTimeout) {
			pages = append(pages, reply.Page)
		}
		if len(pages) < len(replicas) {
			return nil, ErrUnavailable
		}
		return pages, nil
	}
}

func pullRequest(partition int, prefix, after []byte) *wire.Request {
	return &wire.Request{Call: &wire.Request_Pull{Pull: &wire.Pull{Partition: uint32(partition), Prefix: prefix, After: after}}}
}
