package repair

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	passInterval   = 3 * time.Second
	behindInterval = 500 * time.Millisecond // while the node is not caught up
	compareTimeout = 2 * time.Second
	// Under load some digests always differ, by writes in flight. Only a partition
	// that differs in every one of a few comparisons is read.
	comparisons     = 4
	betweenCompares = 100 * time.Millisecond
)

// RunRepair compares this node with its peers and pulls what differs, until ctx ends.
func (r *Repairer) RunRepair(ctx context.Context) {
	for pause := true; pause; {
		view, interval := r.Disk.View(), passInterval
		if !view.Fresh() && !r.Pass(ctx, view) {
			interval = behindInterval
		}
		pause = clock.Wait(ctx, r.Clock, interval, view.Outdated())
	}
}

// Pass repairs from every peer, and reports whether that covered a majority of each partition held.
func (r *Repairer) Pass(ctx context.Context, view *disk.View) (caughtUp bool) {
	ctx, cancel := during(ctx, view)
	defer cancel()
	start := r.Clock.Now()
	peers := slices.DeleteFunc(ring.IDs(view.Roster.Voters()), func(id ring.ID) bool { return id == view.Self.ID })
	differing, failures := make([][]int, len(peers)), make([]error, len(peers))
	var compares sync.WaitGroup
	for i, peer := range peers {
		compares.Go(func() { differing[i], failures[i] = r.differences(ctx, view, peer) })
	}
	compares.Wait()
	// One peer after another, so that what the first sent is not sent again by the second.
	level := map[ring.ID]bool{view.Self.ID: true}
	for i, peer := range peers {
		level[peer] = failures[i] == nil && r.pullAll(ctx, view, peer, differing[i]) == nil
	}
	r.Passes.Add(1)
	for _, replicas := range view.Table.Partitions {
		if slices.Contains(replicas.Old, view.Self.ID) && !ring.Majority(replicas.Old, func(id ring.ID) bool { return level[id] }) {
			return false
		}
	}
	r.Freshness.CaughtUp(view, start)
	return true
}

// differences returns the partitions whose digests keep differing from a peer's.
func (r *Repairer) differences(ctx context.Context, view *disk.View, peer ring.ID) ([]int, error) {
	var suspects []int
	for round := range comparisons {
		if round > 0 && !clock.Wait(ctx, r.Clock, betweenCompares, nil) {
			return nil, ctx.Err()
		}
		differing, err := r.compare(ctx, view, peer)
		if round > 0 {
			differing = slices.DeleteFunc(differing, func(partition int) bool {
				_, suspect := slices.BinarySearch(suspects, partition)
				return !suspect
			})
		}
		if suspects = differing; err != nil || len(suspects) == 0 {
			return nil, err
		}
	}
	return suspects, nil
}

func (r *Repairer) compare(ctx context.Context, view *disk.View, peer ring.ID) (differing []int, err error) {
	partitions, own, sum := r.Disk.Shared(view, peer)
	if len(partitions) == 0 {
		return nil, nil
	}
	request := &wire.Request{Call: &wire.Request_Compare{Compare: &wire.Compare{From: uint64(view.Self.ID), Sum: sum}}}
	reply, err := r.call(ctx, view, peer, request, compareTimeout, &r.Repaired)
	if err != nil || len(reply.Digests) == 0 {
		return nil, err
	}
	if len(reply.Digests) != len(own) {
		return nil, errors.New("the peer places partitions differently")
	}
	for i, partition := range partitions {
		if own[i] != reply.Digests[i] {
			differing = append(differing, partition)
		}
	}
	return differing, nil
}

func (r *Repairer) pullAll(ctx context.Context, view *disk.View, peer ring.ID, partitions []int) error {
	pulls, ctx := errgroup.WithContext(ctx)
	pulls.SetLimit(parallelPulls)
	for _, partition := range partitions {
		pulls.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return r.pull(ctx, view, peer, partition, &r.Repaired)
		})
	}
	return pulls.Wait()
}
