package repair

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

const (
	behindInterval = 500 * time.Millisecond // while some partition has not matched a majority
	// A node with many peers compares less often, so that its idle cost grows slowly.
	// The longest interval leaves a comparison 6 s before the last one's trust ends.
	intervalPerPeer = 750 * time.Millisecond
	longestInterval = clock.TrustedFor - 2*clock.RepairInterval
)

// RunRepair compares this node with its peers and pulls what differs, until ctx ends.
func (r *Repairer) RunRepair(ctx context.Context) {
	for ctx.Err() == nil {
		view, start := r.Disk.View(), r.Clock.Now()
		peers := peersOf(view)
		interval := min(max(time.Duration(len(peers))*intervalPerPeer, clock.RepairInterval), longestInterval)
		// Only the peers that have not matched are asked again, so that one short partition costs little.
		for caughtUp := view.Empty(); !caughtUp && r.Clock.Now().Sub(start).Abs() < interval; {
			began := r.Clock.Now()
			if peers, caughtUp = r.pass(ctx, view, peers, start); caughtUp {
				break
			}
			if !clock.Wait(ctx, r.Clock, min(behindInterval, behindInterval-r.Clock.Now().Sub(began)), view.Outdated()) || r.Disk.View() != view {
				break
			}
		}
		clock.Wait(ctx, r.Clock, interval-r.Clock.Now().Sub(start).Abs(), view.Outdated())
	}
}

// peersOf returns the nodes that share a partition with this one.
func peersOf(view *disk.View) []ring.ID {
	return slices.DeleteFunc(ring.IDs(view.Roster.Voters()), func(id ring.ID) bool { return id == view.Self.ID || len(view.SharedWith(id)) == 0 })
}

// Pass repairs from every peer, and reports whether that covered a majority of each partition held.
func (r *Repairer) Pass(ctx context.Context, view *disk.View) (caughtUp bool) {
	_, caughtUp = r.pass(ctx, view, peersOf(view), r.Clock.Now())
	return caughtUp
}

// pass repairs from some peers. It returns those that did not match at once, and
// whether every partition has matched a majority since a time.
func (r *Repairer) pass(ctx context.Context, view *disk.View, peers []ring.ID, since time.Time) (unmatched []ring.ID, caughtUp bool) {
	defer r.Passes.Add(1)
	ctx, cancel := during(ctx, view)
	defer cancel()
	start, held := r.Clock.Now(), view.SharedWith(view.Self.ID)
	r.Recency.Matched(view, view.Self.ID, held, start)
	short := func(partition int) bool { return !r.Recency.MatchedSince(partition, since) }
	compared := r.compareAll(ctx, view, peers, start)
	// What lacks a majority comes first, and from one peer after another, so that the second does not send it again.
	r.pullFromEach(ctx, view, compared, start, short)
	if caughtUp = !slices.ContainsFunc(held, short); caughtUp {
		r.Recency.CaughtUp(since)
	}
	r.pullFromEach(ctx, view, compared, start, func(int) bool { return true })
	for _, c := range compared {
		if c.err != nil || len(c.differing) > 0 {
			unmatched = append(unmatched, c.peer)
		}
	}
	return unmatched, caughtUp
}

// comparison is how this node's partitions differ from one peer's.
type comparison struct {
	peer      ring.ID
	differing []difference
	err       error // of the comparison, or of a pull after it
}

// compareAll records the partitions that match, and returns the peers with the fewest differences first.
func (r *Repairer) compareAll(ctx context.Context, view *disk.View, peers []ring.ID, start time.Time) []comparison {
	all := make([]comparison, len(peers))
	var compares sync.WaitGroup
	for i, peer := range peers {
		compares.Go(func() {
			differing, err := r.differences(ctx, view, peer)
			if all[i] = (comparison{peer, differing, err}); err == nil {
				same := slices.DeleteFunc(slices.Clone(view.SharedWith(peer)), func(partition int) bool { return lists(differing, partition) })
				r.Recency.Matched(view, peer, same, start)
			}
		})
	}
	compares.Wait()
	slices.SortStableFunc(all, func(a, b comparison) int { return len(a.differing) - len(b.differing) })
	return all
}

// pullFromEach pulls the wanted partitions that differ, and begins none after RepairInterval: a peer that is
// far ahead or behind must not put off the next pass, which keeps the other partitions up to date.
func (r *Repairer) pullFromEach(ctx context.Context, view *disk.View, compared []comparison, start time.Time, wanted func(partition int) bool) {
	began := r.Clock.Now()
	due := func(partition int) bool {
		return r.Clock.Now().Sub(began).Abs() < clock.RepairInterval && wanted(partition)
	}
	for i, c := range compared {
		if c.err != nil {
			continue
		}
		if compared[i].err = r.pullAll(ctx, view, c, start, due); compared[i].err != nil {
			began = r.Clock.Now() // or a peer whose pulls time out would take the others' time in every pass
		}
	}
}

// pullAll pulls each differing partition that is still due when its time comes.
func (r *Repairer) pullAll(ctx context.Context, view *disk.View, from comparison, start time.Time, due func(partition int) bool) error {
	pulls, ctx := errgroup.WithContext(ctx)
	pulls.SetLimit(r.parallelPulls())
	// At random, or a busy peer's first partitions could take all the time of every pass.
	for _, i := range rand.Perm(len(from.differing)) {
		d := from.differing[i]
		pulls.Go(func() error {
			if err := ctx.Err(); err != nil || !due(d.partition) || r.absorbed.has(view.Roster.Number, from.peer, d) {
				return err
			}
			err := r.pull(ctx, view, from.peer, d.partition, &r.Repaired)
			if err == nil {
				r.absorbed.add(view.Roster.Number, from.peer, d)
				r.Recency.Matched(view, from.peer, []int{d.partition}, start)
			}
			return err
		})
	}
	return pulls.Wait()
}
