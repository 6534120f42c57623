package repair

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/clock"
	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	compareTimeout = 2 * time.Second
	// Under load some digests always differ, by writes in flight. Only a partition
	// that differs in every one of a few comparisons is read.
	comparisons     = 4
	betweenCompares = 100 * time.Millisecond // and a round trip
)

// differences returns, in order, the partitions in which a peer may have something that this node lacks.
func (r *Repairer) differences(ctx context.Context, view *disk.View, peer ring.ID) (suspects []difference, _ error) {
	for round := range comparisons {
		differing, copies, err := r.compare(ctx, view, peer, suspects)
		if round > 0 {
			differing = slices.DeleteFunc(differing, func(d difference) bool { return !lists(suspects, d.partition) })
		}
		if err != nil || len(differing) == 0 {
			return nil, err
		}
		// Meanwhile the writes that the peer had first arrive here too.
		if !clock.Wait(ctx, r.Clock, betweenCompares+r.Caller.RoundTrip(peer), nil) {
			return nil, ctx.Err()
		}
		included := r.Disk.Includes(copies)
		if suspects = slices.DeleteFunc(differing, func(d difference) bool { return included[d.partition] }); len(suspects) == 0 {
			break
		}
	}
	return suspects, nil
}

func lists(differences []difference, partition int) bool {
	_, found := slices.BinarySearchFunc(differences, partition, func(d difference, partition int) int { return d.partition - partition })
	return found
}

// compare returns the partitions whose digests differ from a peer's, and its copies of them. It asks for the latest changes of the suspects.
func (r *Repairer) compare(ctx context.Context, view *disk.View, peer ring.ID, suspects []difference) (differing []difference, copies map[int]disk.PeerCopy, err error) {
	partitions, own, sum := r.Disk.Shared(view, peer)
	call := &wire.Compare{From: uint64(view.Self.ID), Sum: sum}
	for _, d := range suspects {
		call.ChangesOf = append(call.ChangesOf, uint32(d.partition))
	}
	reply, err := r.call(ctx, view, peer, &wire.Request{Call: &wire.Request_Compare{Compare: call}}, compareTimeout, &r.Repaired)
	if err != nil || len(reply.Digests) == 0 {
		return nil, nil, err
	}
	if len(reply.Digests) != len(own) {
		return nil, nil, errors.New("the peer places partitions differently")
	}
	deltas := map[int][]uint64{}
	for _, changes := range reply.Changes {
		deltas[int(changes.GetPartition())] = changes.GetDeltas()
	}
	copies = map[int]disk.PeerCopy{}
	for i, partition := range partitions {
		if reply.Digests[i] == own[i] {
			continue
		}
		_, deletions := r.Disk.Floor(partition)
		if theirs := (difference{partition, reply.Digests[i], reply.Boot, deletions}); !r.absorbed.has(view.Roster.Number, peer, theirs) {
			differing, copies[partition] = append(differing, theirs), disk.PeerCopy{Digest: theirs.digest, Deltas: deltas[partition]}
		}
	}
	return differing, copies, nil
}
