// Package repair brings this node the records that its peers have and it lacks:
// after a fault, and in the transfer that a change of the roster needs. Both pull,
// page by page, only the parts of a partition whose digests differ.
package repair

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/quorum"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/replica"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	// Parallel pulls hide the network's delay. The pacer, not this, bounds the work.
	fewestPulls, mostPulls = 8, 32
	delayPerPull           = 5 * time.Millisecond
	// A job holds up users' writes for as long as it runs.
	recordsPerJob = 256
	// A page that a deletion overtakes is asked for again, up to this many times in a row.
	maxOvertaken = 8
)

var errOvertaken = errors.New("registers were deleted while the page was on its way")

// Repairer runs one node's repair and transfer.
type Repairer struct {
	Disk    *disk.Disk
	Caller  *quorum.Caller
	Clock   clock.Clock
	Pacer   *clock.Pacer
	Recency *replica.Recency
	Logger  *slog.Logger
	// TransferRate limits the bytes that a transfer receives. It may be nil.
	TransferRate *rate.Limiter

	Repaired, Transferred Traffic
	Passes                atomic.Uint64
	progress              atomic.Pointer[progress]
	absorbed              absorbed
	storedRoster          atomic.Uint64 // see storedByAll
}

// Traffic counts what one kind of work has moved.
type Traffic struct{ Records, Bytes atomic.Uint64 }

func (r *Repairer) call(ctx context.Context, view *disk.View, to ring.ID, request *wire.Request, timeout time.Duration, traffic *Traffic) (*wire.Reply, error) {
	reply, err := r.Caller.Call(ctx, view, to, request, timeout)
	traffic.Bytes.Add(uint64(request.SizeVT() + reply.SizeVT()))
	return reply, err
}

func (r *Repairer) parallelPulls() int {
	return min(fewestPulls+int(r.Caller.Farthest()/delayPerPull), mostPulls)
}

// throttle waits until a page that a transfer has received is within TransferRate.
func (r *Repairer) throttle(ctx context.Context, page *wire.Page) {
	for size := page.SizeVT(); r.TransferRate != nil && size > 0; size -= r.TransferRate.Burst() {
		now := r.Clock.Now()
		clock.Wait(ctx, r.Clock, r.TransferRate.ReserveN(now, min(size, r.TransferRate.Burst())).DelayFrom(now), nil)
	}
}

// pull merges in a peer's copy of a partition. It does not sync.
func (r *Repairer) pull(ctx context.Context, view *disk.View, from ring.ID, partition int, traffic *Traffic) error {
	pull := &wire.Pull{Partition: uint32(partition)}
	if err := r.Pacer.Do(ctx, func() (err error) { pull.Have, err = r.Disk.Buckets(partition); return err }); err != nil {
		return err
	}
	for overtaken := 0; ; {
		// A replica that stays needs little, and adding a node is how a full cluster gets room.
		stays := traffic == &r.Transferred && slices.Contains(view.Table.Partitions[partition].Old, view.Self.ID)
		if _, low := r.Disk.Space(); low && !stays {
			return quorum.ErrDiskFull
		}
		_, deletions := r.Disk.Floor(partition)
		reply, err := r.call(ctx, view, from, &wire.Request{Call: &wire.Request_Pull{Pull: pull}}, quorum.BulkTimeout, traffic)
		if err != nil {
			return err
		}
		page := reply.GetPage()
		traffic.Records.Add(uint64(len(page.GetRecords())))
		err = r.mergePage(ctx, view, partition, page, deletions)
		if traffic == &r.Transferred {
			r.throttle(ctx, page)
		}
		switch {
		case errors.Is(err, errOvertaken) && overtaken < maxOvertaken:
			overtaken++
		case err != nil || len(page.GetNext()) == 0:
			return err
		default:
			pull, overtaken = &wire.Pull{Partition: pull.Partition, After: page.Next, Wanted: page.Wanted}, 0
		}
	}
}

// mergePage takes the partition's count of deletions from before the page was asked for.
func (r *Repairer) mergePage(ctx context.Context, view *disk.View, partition int, page *wire.Page, deletions uint64) error {
	for records := range slices.Chunk(page.GetRecords(), recordsPerJob) {
		if err := r.Pacer.Do(ctx, func() error { return r.merge(view, partition, records, deletions) }); err != nil {
			return err
		}
	}
	// A new replica inherits the floor in place of the tombstones that it will never see.
	floor := register.Floor{Round: page.GetFloorRound(), Version: page.GetFloorVersion()}
	if own, _ := r.Disk.Floor(partition); own.Merge(floor) == own {
		return nil
	}
	return r.Disk.Write(false, func(txn *disk.Txn) error { txn.RaiseFloor(partition, floor); return nil })
}

func (r *Repairer) merge(view *disk.View, partition int, records []*wire.Record, deletions uint64) error {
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
		floor, deletionsNow := r.Disk.Floor(partition)
		for _, item := range items {
			// A page that was asked for after a deletion cannot hold the value, since the peer had synced the tombstone by then.
			if deletionsNow != deletions && !item.IsTally && r.Disk.Droppable(view, item.Key) && !floor.Allows(item.Register.Accepted) {
				return errOvertaken
			}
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
