// Package repair brings this node the records that its peers have and it lacks:
// after a fault, and in the transfer that a change of the roster needs. Both pull,
// page by page, only the parts of a partition whose digests differ.
package repair

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/quorum"
	"github.com/slugring/slugring/kv/internal/replica"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	// parallelPulls hides the network's delay. The pacer, not this, bounds the work.
	parallelPulls = 8
	// A job holds up users' writes for as long as it runs.
	recordsPerJob = 256
)

// Repairer runs one node's repair and transfer.
type Repairer struct {
	Disk    *disk.Disk
	Caller  *quorum.Caller
	Clock   clock.Clock
	Pacer   *clock.Pacer
	Recency *replica.Recency
	Logger  *slog.Logger

	Repaired, Transferred Traffic
	Passes                atomic.Uint64
	progress              atomic.Pointer[progress]
	absorbed              absorbed
}

// Traffic counts what one kind of work has moved.
type Traffic struct{ Records, Bytes atomic.Uint64 }

func (r *Repairer) call(ctx context.Context, view *disk.View, to ring.ID, request *wire.Request, timeout time.Duration, traffic *Traffic) (*wire.Reply, error) {
	reply, err := r.Caller.Call(ctx, view, to, request, timeout)
	traffic.Bytes.Add(uint64(request.SizeVT() + reply.SizeVT()))
	return reply, err
}

// pull merges in a peer's copy of a partition. It does not sync.
func (r *Repairer) pull(ctx context.Context, view *disk.View, from ring.ID, partition int, traffic *Traffic) error {
	pull := &wire.Pull{Partition: uint32(partition)}
	if err := r.Pacer.Do(ctx, func() (err error) { pull.Have, err = r.Disk.Buckets(partition); return err }); err != nil {
		return err
	}
	for {
		// A replica that stays needs little, and adding a node is how a full cluster gets room.
		stays := traffic == &r.Transferred && slices.Contains(view.Table.Partitions[partition].Old, view.Self.ID)
		if _, low := r.Disk.Space(); low && !stays {
			return quorum.ErrDiskFull
		}
		reply, err := r.call(ctx, view, from, &wire.Request{Call: &wire.Request_Pull{Pull: pull}}, quorum.BulkTimeout, traffic)
		if err != nil {
			return err
		}
		page := reply.GetPage()
		traffic.Records.Add(uint64(len(page.GetRecords())))
		for records := range slices.Chunk(page.GetRecords(), recordsPerJob) {
			if err := r.Pacer.Do(ctx, func() error { return r.merge(view, records) }); err != nil {
				return err
			}
		}
		if len(page.GetNext()) == 0 {
			return nil
		}
		pull = &wire.Pull{Partition: pull.Partition, After: page.Next, Wanted: page.Wanted}
	}
}

func (r *Repairer) merge(view *disk.View, records []*wire.Record) error {
	items := make([]disk.Item, len(records))
	for i, record := range records {
		var err error
		if items[i], err = disk.DecodeRecord(record); err != nil {
			return err
		}
	}
	return r.Disk.Write(false, func(txn *disk.Txn) error {
		if txn.View().Roster.Number != view.Roster.Number {
			return quorum.ErrRosterMoved // the partition may have been dropped
		}
		for _, item := range items {
			if err := txn.Merge(item); err != nil {
				return err
			}
		}
		return nil
	})
}

// during returns a context that ends when the view is outdated.
func during(ctx context.Context, view *disk.View) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-view.Outdated():
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
