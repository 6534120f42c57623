package repair

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	transferRetry = 250 * time.Millisecond
	distanceStep  = 20 * time.Millisecond
)

// progress is the transfer under one joint roster. It is not stored: after a
// crash the digests show what has already arrived, and that is not sent again.
type progress struct {
	roster uint64
	toCopy int
	copied atomic.Int64
	synced atomic.Bool
}

// Progress reports on the transfer under a roster.
func (r *Repairer) Progress(roster uint64) *wire.Status {
	status := &wire.Status{TransferRecords: r.Transferred.Records.Load(), RepairRecords: r.Repaired.Records.Load()}
	if p := r.progress.Load(); p != nil && p.roster == roster {
		status.Transferred, status.Copied, status.ToCopy = p.synced.Load(), uint32(p.copied.Load()), uint32(p.toCopy)
	}
	return status
}

// RunTransfers fills this node under each joint roster, until ctx ends.
func (r *Repairer) RunTransfers(ctx context.Context) {
	for ctx.Err() == nil {
		view := r.Disk.View()
		viewCtx, cancel := during(ctx, view)
		for view.Roster.Joint() {
			err := r.Transfer(viewCtx, view)
			if err == nil || !clock.Wait(viewCtx, r.Clock, transferRetry, nil) {
				break
			}
		}
		<-viewCtx.Done()
		cancel()
	}
}

// Transfer copies every partition that is moving and of which this node is a
// new replica. That includes those that it stays a replica of: it may have missed
// a write that only the leaver and one other hold.
func (r *Repairer) Transfer(ctx context.Context, view *disk.View) error {
	var moving []int
	for partition, replicas := range view.Table.Partitions {
		if replicas.Changing() && slices.Contains(replicas.New, view.Self.ID) {
			moving = append(moving, partition)
		}
	}
	p := &progress{roster: view.Roster.Number, toCopy: len(moving)}
	r.progress.Store(p)
	var copies errgroup.Group
	copies.SetLimit(r.parallelPulls())
	for _, partition := range moving {
		copies.Go(func() error {
			copied := map[ring.ID]bool{view.Self.ID: true}
			for r.copyPartition(ctx, view, partition, copied) != nil {
				if !clock.Wait(ctx, r.Clock, transferRetry, nil) {
					return ctx.Err()
				}
			}
			p.copied.Add(1)
			return nil
		})
	}
	if err := copies.Wait(); err != nil {
		return err
	}
	if err := r.Disk.Write(true, func(*disk.Txn) error { return nil }); err != nil {
		return err
	}
	p.synced.Store(true)
	return nil
}

// copyPartition pulls from a majority of the old replicas. Each has stored the
// joint roster before it answers, so nothing can be decided without the new ones after that.
// copied outlasts a failure: pulling from the same replica again would pass for progress.
func (r *Repairer) copyPartition(ctx context.Context, view *disk.View, partition int, copied map[ring.ID]bool) error {
	replicas := view.Table.Partitions[partition]
	done := func() bool { return replicas.OldQuorum(func(id ring.ID) bool { return copied[id] }) }
	// The first sends the records and the next only what differs, so the nearest goes first. Steps keep equals in their order.
	distance := func(id ring.ID) int { return int(r.Caller.RoundTrip(id) / distanceStep) }
	for _, from := range slices.SortedStableFunc(slices.Values(replicas.Old), func(a, b ring.ID) int { return distance(a) - distance(b) }) {
		if done() {
			break
		}
		if !copied[from] && r.pull(ctx, view, from, partition, &r.Transferred) == nil {
			copied[from] = true
		}
	}
	if !done() {
		return errors.New("too few old replicas answered")
	}
	return nil
}
