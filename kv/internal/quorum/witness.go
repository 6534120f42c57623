package quorum

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	// witnessLevel brought the calls Witness, Reduce and TalliesOf.
	witnessLevel = 2
	// recordsPerCall bounds a call that reads whole partitions, to some 20 ms. A larger partition is read alone.
	recordsPerCall = 1 << 15
)

var errNoMajority = errors.New("some partitions lack a majority")

// share is a partition, as far as its replicas have described it.
type share struct {
	partition      uint32
	count, records uint64
	// witnesses have every write that was acknowledged before they were asked.
	witnesses []witness
}

// witness is a node until its next start, which may lose commits that were not synced.
type witness struct {
	id   ring.ID
	boot uint64
}

// confirm finds the witnesses of partitions. An acknowledged write is on some node of every quorum, either committed or open.
// So if a quorum has equal digests and nothing open, each of those nodes has committed all such writes.
//
// Writes on their way keep copies apart for a moment, so the rest are asked about again, and at last without their
// tallies. A few may stay without a witness, since it takes only one more round trip to read those from a quorum.
func (c *Caller) confirm(ctx context.Context, view *disk.View, shares []*share, timeout time.Duration) error {
	for _, s := range shares {
		if s.witnesses = nil; !view.Table.Partitions[s.partition].Quorum(c.Alive) {
			return errDown
		}
	}
	if view.Roster.Level() < witnessLevel {
		return nil
	}
	nodes, doubted := ring.IDs(view.Roster.Everyone()), slices.Clone(shares)
	for _, registersOnly := range []bool{false, false, true, true} {
		for rest := doubted; len(rest) > 0; {
			batch := rest
			if registersOnly {
				batch = rest[:oneCall(rest)]
			}
			var err error
			if nodes, err = c.compare(ctx, view, nodes, batch, registersOnly, timeout); err != nil {
				return err
			}
			rest = rest[len(batch):]
		}
		if doubted = slices.DeleteFunc(doubted, (*share).witnessed); len(doubted) <= parallelReads {
			break
		}
	}
	return nil
}

func (s *share) witnessed() bool { return len(s.witnesses) > 0 }

// oneCall returns how many of the first shares one call may read.
func oneCall(shares []*share) int {
	var records uint64
	for i, s := range shares {
		if records += s.records; records > recordsPerCall && i > 0 {
			return i
		}
	}
	return len(shares)
}

func partitionsOf(shares []*share) []uint32 {
	partitions := make([]uint32, len(shares))
	for i, s := range shares {
		partitions[i] = s.partition
	}
	return partitions
}

// compare asks nodes for their digests, and returns those that answered, so that a frozen one is waited for only once.
func (c *Caller) compare(ctx context.Context, view *disk.View, nodes []ring.ID, shares []*share, registersOnly bool, timeout time.Duration) ([]ring.ID, error) {
	// The new replicas must answer too: otherwise the change may have ended, and the old ones be left behind.
	whole := func(replies map[ring.ID]*wire.Reply) bool {
		return !slices.ContainsFunc(shares, func(s *share) bool { return !view.Table.Partitions[s.partition].Quorum(answered(replies)) })
	}
	request := &wire.Request{Call: &wire.Request_Witness{Witness: &wire.Witness{Partitions: partitionsOf(shares), RegistersOnly: registersOnly}}}
	replies, failures := c.poll(ctx, view, nodes, request, timeout, whole)
	if !whole(replies) {
		return nil, errors.Join(errNoMajority, failures)
	}
	unread := map[ring.ID][]*wire.Digest{} // a reply is in the order of the request
	for id, reply := range replies {
		unread[id] = reply.Witnessed
	}
	for _, s := range shares {
		replicas := view.Table.Partitions[s.partition]
		var digests [disk.MaxReplicas]*wire.Digest
		for i, id := range replicas.Old {
			if rest := unread[id]; len(rest) > 0 && rest[0].GetPartition() == s.partition {
				digests[i], unread[id] = rest[0], rest[1:]
				s.records = max(s.records, rest[0].GetRecords())
			}
		}
		for _, candidate := range digests {
			agrees := func(id ring.ID) bool {
				digest := digests[slices.Index(replicas.Old, id)]
				return digest != nil && !digest.Open && digest.Sum == candidate.Sum
			}
			if candidate == nil || candidate.Open || !replicas.OldQuorum(agrees) {
				continue
			}
			s.count, s.witnesses = candidate.Count, make([]witness, 0, len(replicas.Old))
			for _, id := range replicas.Old {
				if agrees(id) {
					s.witnesses = append(s.witnesses, witness{id, replies[id].Boot})
				}
			}
			break
		}
	}
	return slices.Collect(maps.Keys(replies)), nil
}
