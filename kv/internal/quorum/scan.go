package quorum

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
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

// Scan merges the members' pages of the index. next is empty at the end.
func (c *Caller) Scan(ctx context.Context, query *wire.Scan) (entries []Entry, next []byte, err error) {
	var sightings map[string]*sighting
	var scanned *disk.View
	err = c.retry(ctx, readLimit(), func(view *disk.View, timeout time.Duration) error {
		replies, failures := c.poll(ctx, view, ring.IDs(view.Roster.Everyone()), &wire.Request{Call: &wire.Request_Scan{Scan: query}}, timeout)
		answered := func(id ring.ID) bool { return replies[id] != nil }
		if slices.ContainsFunc(view.Table.Partitions, func(replicas ring.Replicas) bool { return !replicas.Quorum(answered) }) {
			if errors.Is(failures, disk.ErrIndexBuilding) {
				return disk.ErrIndexBuilding
			}
			return errors.New("some partitions lack a majority")
		}
		scanned = view
		sightings, next, err = sight(replies)
		return err
	})
	if err != nil {
		return nil, nil, err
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
	reads.SetLimit(parallelReads)
	for _, position := range positions {
		s := sightings[position]
		if scanned.Replicas(s.Key).Quorum(func(id ring.ID) bool { return slices.Contains(s.witnesses, id) }) {
			continue
		}
		reads.Go(func() (err error) {
			if s.Value, err = c.Read(ctx, s.Key); !c.disk.Listed(s.term, query.Filter, s.Key, s.Value) {
				s.Value = register.Value{}
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, nil, err
	}
	for _, position := range positions {
		if s := sightings[position]; s.Value.Version > 0 {
			entries = append(entries, s.Entry)
		}
	}
	return entries, next, nil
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
