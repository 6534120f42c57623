package kv

import (
	"context"
	"fmt"

	"github.com/slugring/slugring/kv/internal/wire"
)

const maxPage = 1000

// Query asks for a page of the index.
type Query struct {
	Prefix string // of the terms
	After  string // a Page's Next, or empty
	Filter []byte // for Schema.Matches; empty matches all
	Limit  int    // 1 to 1,000
}

// Page is part of a Scan. Each node does bounded work for it, so it may be short
// or empty and still have a Next. Next is binary, works on any node, and is empty at the end.
type Page struct {
	Entries []Entry
	Next    string
}

// Scan merges the members' indexes. It needs a majority of every partition.
func (s *Store) Scan(ctx context.Context, query Query) (Page, error) {
	if query.Limit < 1 || query.Limit > maxPage {
		return Page{}, fmt.Errorf("a page holds 1 to %d entries, not %d", maxPage, query.Limit)
	}
	entries, next, err := s.caller.Scan(ctx, &wire.Scan{
		Prefix: []byte(query.Prefix), After: []byte(query.After), Filter: query.Filter, Limit: uint32(query.Limit),
	})
	page := Page{Next: string(next)}
	for _, entry := range entries {
		page.Entries = append(page.Entries, Entry{entry.Key, valueOf(entry.Value)})
	}
	return page, err
}
