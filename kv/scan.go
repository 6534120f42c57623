package kv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/wire"
)

const maxPage = 1000

// ErrIndexBuilding means that too few nodes have the terms of a Query's Level yet. Such an error is also ErrUnavailable.
var ErrIndexBuilding = disk.ErrIndexBuilding

// LeveledSchema is a Schema whose terms differ by level. When the level rises, each node rebuilds its index in the background.
type LeveledSchema interface {
	Schema
	// IndexAt is Index for a level above 1. It must count the same values, and keep every
	// term that the level before is queried by: those serve until the rebuild ends.
	IndexAt(level int, key string, data []byte) (terms []string, counted bool)
}

// IndexLevel returns the level whose terms this node's index has in full.
func (s *Store) IndexLevel() int { return s.disk.IndexLevel() }

// Query asks for a page of the index.
type Query struct {
	Prefix string // of the terms
	After  string // a Page's Next, or empty
	Filter []byte // for Schema.Matches; empty matches all
	Limit  int    // 1 to 1,000
	Before string // unless empty, the scan ends before this term+key
	Level  int    // the level that brought the terms; 0 means 1
	// Examine, unless 0, lowers the bound on the entries that each node looks at for the page.
	Examine int
	// AllowPartial lets Scan answer from the copies in reach when some partitions lack a majority.
	AllowPartial bool
}

func (s *Store) checkQuery(query Query) (*wire.Scan, error) {
	if query.Limit < 1 || query.Limit > maxPage {
		return nil, fmt.Errorf("a page holds 1 to %d entries, not %d", maxPage, query.Limit)
	}
	return &wire.Scan{
		Prefix: []byte(query.Prefix), After: []byte(query.After), Before: []byte(query.Before),
		Filter: query.Filter, Limit: uint32(query.Limit), Level: uint32(max(0, query.Level)), Examine: uint32(max(0, query.Examine)),
	}, s.needLevel(query.Level)
}

// Page is part of a Scan. Each node does bounded work for it, so it may be short
// or empty and still have a Next. Next is binary, works on any node, and is empty at the end.
type Page struct {
	Entries []Entry
	Next    string
	// Partial means that some partitions lacked a majority: their entries may be missing, outdated or deleted since.
	Partial bool
}

// Scan merges the members' indexes. It needs a majority of every partition, and does not wait for the rest.
func (s *Store) Scan(ctx context.Context, query Query) (Page, error) {
	scan, err := s.checkQuery(query)
	if err != nil {
		return Page{}, err
	}
	scanned, err := s.caller.Scan(ctx, scan, query.AllowPartial)
	page := Page{Next: string(scanned.Next), Partial: scanned.Partial}
	for _, entry := range scanned.Entries {
		page.Entries = append(page.Entries, Entry{entry.Key, valueOf(entry.Value)})
	}
	return page, err
}

// ScanAll yields the entries of every page of a Scan, and ends after an error. Limit may be 0.
func (s *Store) ScanAll(ctx context.Context, query Query) iter.Seq2[Entry, error] {
	query.Limit = cmp.Or(query.Limit, maxPage)
	return func(yield func(Entry, error) bool) {
		for query, more := query, true; more; {
			page, err := s.Scan(ctx, query)
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, entry := range page.Entries {
				if !yield(entry, nil) {
					return
				}
			}
			query.After, more = page.Next, page.Next != ""
		}
	}
}

// ScanPrimary is Scan over this node's own copies of the keys that it Owns, so that the members share
// background work between them. It touches no network. A copy may be stale: decide inside Update or Drop.
func (s *Store) ScanPrimary(query Query) (Page, error) {
	view := s.disk.View()
	if view.Empty() {
		return Page{}, ErrUnavailable
	}
	scan, err := s.checkQuery(query)
	if err != nil {
		return Page{}, err
	}
	scanned, err := s.disk.Scan(view, scan, func(partition int) bool {
		primary, _ := s.caller.Primary(view.Table.Partitions[partition])
		return primary == view.Self.ID
	})
	if errors.Is(err, ErrIndexBuilding) {
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if err != nil {
		return Page{}, err
	}
	page := Page{Next: string(scanned.Next)}
	for _, record := range scanned.Records {
		_, key, state, err := disk.DecodeScanned(record)
		if err != nil {
			return Page{}, err
		}
		page.Entries = append(page.Entries, Entry{key, valueOf(state.Committed)})
	}
	return page, nil
}
