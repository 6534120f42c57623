package quorum

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// parallelReads bounds the majority reads that one scan or walk has in flight.
const parallelReads = 16

// Entry is a key and its committed value.
type Entry struct {
	Key   string
	Value register.Value
}

// sighting is an index entry, and the nodes that hold its newest version with nothing pending.
type sighting struct {
	Entry
	term      string
	witnesses []ring.ID
}

// Scanned is a page of the merged index.
type Scanned struct {
	Entries []Entry
	Next    []byte // empty at the end
	Partial bool   // some partitions lacked a quorum
}

// Scan merges the members' pages of the index, once every partition has a quorum. With
// allowPartial, a partition that has none is taken from the copies that answered.
func (c *Caller) Scan(ctx context.Context, query *wire.Scan, allowPartial bool) (Scanned, error) {
	var replies map[ring.ID]*wire.Reply
	var scanned *disk.View
	var whole bool
	err := c.retry(ctx, readLimit(), func(view *disk.View, timeout time.Duration) error {
		var failures error
		scanned, whole = view, false
		request := &wire.Request{Call: &wire.Request_Scan{Scan: query}}
		replies, failures = c.poll(ctx, view, ring.IDs(view.Roster.Everyone()), request, timeout, func(sofar map[ring.ID]*wire.Reply) bool {
			whole = !slices.ContainsFunc(view.Table.Partitions, func(replicas ring.Replicas) bool { return !replicas.Quorum(answered(sofar)) })
			return whole
		})
		switch {
		case whole:
			return nil
		case errors.Is(failures, disk.ErrIndexBuilding):
			return disk.ErrIndexBuilding
		case allowPartial && len(replies) > 0 && ctx.Err() == nil && c.disk.View() == view:
			return nil
		}
		return errors.New("some partitions lack a majority")
	})
	if err != nil {
		return Scanned{}, err
	}
	sightings, next, err := sight(replies)
	if err != nil {
		return Scanned{}, err
	}
	if before := string(query.Before); before != "" { // the first release scans past it
		maps.DeleteFunc(sightings, func(position string, _ *sighting) bool { return position >= before })
		if string(next) >= before {
			next = nil
		}
	}
	positions := slices.Sorted(maps.Keys(sightings))
	if limit := int(query.Limit); len(positions) > limit {
		positions, next = positions[:limit], []byte(positions[limit-1])
	}
	// An entry that no quorum agrees on may have been edited or deleted since.
	var reads errgroup.Group
	var unconfirmed atomic.Bool
	reads.SetLimit(parallelReads)
	for _, position := range positions {
		s := sightings[position]
		replicas := scanned.Replicas(s.Key)
		if replicas.Quorum(func(id ring.ID) bool { return slices.Contains(s.witnesses, id) }) || !replicas.Quorum(answered(replies)) {
			continue
		}
		reads.Go(func() error {
			value, err := c.Read(ctx, s.Key)
			if err != nil && allowPartial {
				unconfirmed.Store(true)
				return nil
			}
			if s.Value = value; !c.disk.Listed(s.term, query.Filter, s.Key, value) {
				s.Value = register.Value{}
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return Scanned{}, err
	}
	page := Scanned{Next: next, Partial: !whole || unconfirmed.Load()}
	for _, position := range positions {
		if s := sightings[position]; s.Value.Version > 0 {
			page.Entries = append(page.Entries, s.Entry)
		}
	}
	return page, nil
}

func answered(replies map[ring.ID]*wire.Reply) func(ring.ID) bool {
	return func(id ring.ID) bool { return replies[id] != nil }
}

// sight collects the entries, by position, as far as every node has looked.
func sight(replies map[ring.ID]*wire.Reply) (sightings map[string]*sighting, next []byte, err error) {
	for _, reply := range replies {
		next = earlier(next, reply.GetPage().GetNext())
	}
	sightings = map[string]*sighting{}
	for from, reply := range replies {
		for _, record := range reply.GetPage().GetRecords() {
			if beyond(record.GetKey(), next) {
				break
			}
			term, key, state, err := disk.DecodeScanned(record)
			if err != nil {
				return nil, nil, err
			}
			s := sightings[term+key]
			if s == nil || s.Value.Version < state.Committed.Version {
				s = &sighting{Entry: Entry{key, state.Committed}, term: term}
				sightings[term+key] = s
			}
			if s.Value.Version == state.Committed.Version && !state.Open() {
				s.witnesses = append(s.witnesses, from)
			}
		}
	}
	return sightings, next, nil
}

// earlier returns the nearer of two places where pages stopped. Empty is the very end.
func earlier(a, b []byte) []byte {
	if len(a) == 0 || beyond(a, b) {
		return b
	}
	return a
}

func beyond(position, stop []byte) bool { return len(stop) > 0 && bytes.Compare(position, stop) > 0 }
