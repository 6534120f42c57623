package quorum

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/tally"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	talliesPerCall = 1024 // each call costs an fsync
	tallyCallBytes = 512 << 10
	parallelCalls  = 4
)

// receipt is what one replica made of one tally.
type receipt struct{ synced, late bool }

// AddTallies stores tallies on their replicas. It returns the indexes of those that
// no quorum has synced, and of the others that a compacted tally has refused.
func (c *Caller) AddTallies(ctx context.Context, tallies []tally.Tally) (failed, late []int) {
	failed = make([]int, len(tallies))
	for i := range failed {
		failed[i] = i
	}
	// The error adds nothing to failed.
	_ = c.retry(ctx, retryLimit{total: 2 * BulkTimeout, failures: 2}, func(view *disk.View, _ time.Duration) error {
		var refused []int
		failed, refused = c.sendTallies(ctx, view, tallies, failed)
		if late = append(late, refused...); len(failed) == 0 {
			return nil
		}
		if c.disk.View() != view {
			return ErrRosterMoved
		}
		return errTimeout
	})
	return failed, late
}

// sendTallies sends the chosen tallies under one roster, each node's in a few calls.
func (c *Caller) sendTallies(ctx context.Context, view *disk.View, tallies []tally.Tally, chosen []int) (failed, late []int) {
	partitions := make([]int, len(tallies))
	records := make([]*wire.Record, len(tallies))
	for _, i := range chosen {
		partitions[i], records[i] = view.Table.Partition(tallies[i].Key), disk.TallyRecord(tallies[i])
	}
	// In the store's order, neighbours share the blocks that must be read.
	chosen = slices.Clone(chosen)
	slices.SortFunc(chosen, func(a, b int) int { return partitions[a] - partitions[b] })
	shares := map[ring.ID][]int{}
	for _, i := range chosen {
		for _, id := range view.Table.Partitions[partitions[i]].All {
			shares[id] = append(shares[id], i)
		}
	}
	receipts := map[ring.ID][]receipt{}
	var nodes errgroup.Group
	for id, share := range shares {
		marks := make([]receipt, len(tallies))
		receipts[id] = marks
		nodes.Go(func() error { return c.sendShare(ctx, view, id, records, share, marks) })
	}
	_ = nodes.Wait() // receipts tell what got through
	for _, i := range chosen {
		switch replicas := view.Table.Partitions[partitions[i]]; {
		case !replicas.Quorum(func(id ring.ID) bool { return receipts[id][i].synced }):
			failed = append(failed, i)
		// One replica's compacted tally is enough, since repair brings it to the others.
		case slices.ContainsFunc(replicas.All, func(id ring.ID) bool { return receipts[id][i].late }):
			late = append(late, i)
		}
	}
	slices.Sort(failed)
	return failed, late
}

// sendShare sends one node its records and fills in their receipts. It gives up on the node at the first failure.
func (c *Caller) sendShare(ctx context.Context, view *disk.View, to ring.ID, records []*wire.Record, share []int, receipts []receipt) error {
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(parallelCalls)
	for len(share) > 0 && ctx.Err() == nil {
		call := &wire.Records{}
		for size := 0; len(call.Records) < min(len(share), talliesPerCall) && size < tallyCallBytes; {
			record := records[share[len(call.Records)]]
			call.Records = append(call.Records, record)
			size += len(record.Key) + len(record.Value)
		}
		sent := share[:len(call.Records)]
		share = share[len(sent):]
		calls.Go(func() error {
			reply, err := c.Call(ctx, view, to, &wire.Request{Call: &wire.Request_AddTallies{AddTallies: call}}, phaseTimeout)
			for _, i := range sent {
				receipts[i].synced = err == nil
			}
			for _, place := range reply.GetLate() {
				if int(place) < len(sent) {
					receipts[sent[place]].late = true
				}
			}
			return err
		})
	}
	return calls.Wait()
}

// Tallies returns a key's tallies as a quorum holds them, a compacted tally first.
func (c *Caller) Tallies(ctx context.Context, key string) ([]tally.Tally, error) {
	view := c.disk.View()
	if view.Empty() {
		return nil, ErrUnavailable
	}
	return collectTallies(c.reopened(c.pages(ctx, view.Table.Partition(key), disk.TalliesOf(key), readLimit(), phaseTimeout)))
}

// collectTallies reads one key's tallies. A compacted tally that lands between two pages
// would hide tallies without showing itself, so then it starts again.
func collectTallies(fetch func([]byte) ([]*wire.Page, error)) ([]tally.Tally, error) {
	var previous []tally.Tally
	for range 3 {
		var tallies []tally.Tally
		pages := 0
		err := MergePages(
			func(after []byte) ([]*wire.Page, error) { pages++; return fetch(after) },
			func(item disk.Item) error { tallies = append(tallies, item.Tally); return nil })
		if err != nil || pages == 1 {
			return tallies, err
		}
		if len(previous) > 0 && len(tallies) > 0 && !isLaterCompaction(tallies[0], previous[0]) {
			return previous, nil
		}
		previous = tallies
	}
	return nil, errors.Join(ErrUnavailable, errors.New("the tallies keep being compacted"))
}

func isLaterCompaction(first, earlier tally.Tally) bool {
	return first.IsCompacted() && (!earlier.IsCompacted() || first.Beats(earlier))
}
