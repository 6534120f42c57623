package repair

import (
	"context"
	"errors"
	"math/rand/v2"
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
		view, interval := r.Disk.View(), clock.RepairInterval
		if !view.Empty() && !r.Pass(ctx, view) {
			interval = behindInterval
		}
		pause = clock.Wait(ctx, r.Clock, interval, view.Outdated())
	}
}

// comparison is how this node's partitions differ from one peer's.
type comparison struct {
	peer      ring.ID
	differing []difference
	err       error
}

// Pass repairs from every peer, and reports whether that covered a majority of each partition held.
func (r *Repairer) Pass(ctx context.Context, view *disk.View) (caughtUp bool) {
	defer r.Passes.Add(1)
	ctx, cancel := during(ctx, view)
	defer cancel()
	start := r.Clock.Now()
	matched := map[ring.ID]bool{view.Self.ID: true}
	// One peer after another, so that what the first sent is not sent again by the second.
	rest := r.compareAll(ctx, view)
	for ; !coversMajorities(view, matched); rest = rest[1:] {
		if len(rest) == 0 {
			return false
		}
		matched[rest[0].peer] = r.pullAll(ctx, view, rest[0], func() bool { return true }) == nil
	}
	r.Recency.CaughtUp(view, start)
	// A peer that is far behind must not put off the next pass, which keeps this node up to date.
	until := r.Clock.Now().Add(clock.RepairInterval)
	for _, compared := range rest {
		_ = r.pullAll(ctx, view, compared, func() bool { return r.Clock.Now().Before(until) }) // what is left still differs next time
	}
	return true
}

func coversMajorities(view *disk.View, matched map[ring.ID]bool) bool {
	return !slices.ContainsFunc(view.Table.Partitions, func(replicas ring.Replicas) bool {
		return slices.Contains(replicas.Old, view.Self.ID) && !ring.Majority(replicas.Old, func(id ring.ID) bool { return matched[id] })
	})
}

// compareAll returns the peers that answered, those with the fewest differences first.
func (r *Repairer) compareAll(ctx context.Context, view *disk.View) []comparison {
	peers := slices.DeleteFunc(ring.IDs(view.Roster.Voters()), func(id ring.ID) bool { return id == view.Self.ID })
	all := make([]comparison, len(peers))
	var compares sync.WaitGroup
	for i, peer := range peers {
		compares.Go(func() {
			differing, err := r.differences(ctx, view, peer)
			all[i] = comparison{peer, differing, err}
		})
	}
	compares.Wait()
	all = slices.DeleteFunc(all, func(c comparison) bool { return c.err != nil })
	slices.SortStableFunc(all, func(a, b comparison) int { return len(a.differing) - len(b.differing) })
	return all
}

// differences returns the partitions whose digests keep differing from a peer's.
func (r *Repairer) differences(ctx context.Context, view *disk.View, peer ring.ID) ([]difference, error) {
	var suspects []difference
	for round := range comparisons {
		if round > 0 && !clock.Wait(ctx, r.Clock, betweenCompares, nil) {
			return nil, ctx.Err()
		}
		differing, err := r.compare(ctx, view, peer)
		if round > 0 {
			differing = slices.DeleteFunc(differing, func(d difference) bool {
				_, suspect := slices.BinarySearchFunc(suspects, d, func(a, b difference) int { return a.partition - b.partition })
				return !suspect
			})
		}
		if suspects = differing; err != nil || len(suspects) == 0 {
			return nil, err
		}
	}
	return suspects, nil
}

func (r *Repairer) compare(ctx context.Context, view *disk.View, peer ring.ID) (differing []difference, err error) {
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
		if theirs := (difference{partition, reply.Digests[i], reply.Boot}); theirs.digest != own[i] && !r.absorbed.has(view.Roster.Number, peer, theirs) {
			differing = append(differing, theirs)
		}
	}
	return differing, nil
}

// pullAll begins to pull each differing partition, for as long as inTime says so.
func (r *Repairer) pullAll(ctx context.Context, view *disk.View, from comparison, inTime func() bool) error {
	pulls, ctx := errgroup.WithContext(ctx)
	pulls.SetLimit(parallelPulls)
	// At random, or a busy peer's first partitions could take all the time of every pass.
	for _, i := range rand.Perm(len(from.differing)) {
		pulls.Go(func() error {
			if err := ctx.Err(); err != nil || !inTime() {
				return err
			}
			err := r.pull(ctx, view, from.peer, from.differing[i].partition, &r.Repaired)
			if err == nil {
				r.absorbed.add(view.Roster.Number, from.peer, from.differing[i])
			}
			return err
		})
	}
	return pulls.Wait()
}
